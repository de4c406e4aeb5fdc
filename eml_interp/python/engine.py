"""The `cpython` engine: each module's expansion, run by CPython."""

from __future__ import annotations

import builtins
import marshal
import sys
from types import CodeType

from eml_interp.cache import cached
from eml_interp.host.recursion import virtualize_recursion_limit
from eml_interp.python import COMPILED_FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from types import FrameType
    from typing import Any

    from eml_interp.analysis import Analysed
    from eml_interp.host import Changes
    from eml_interp.host.imports import Modules


def compiled(module: Analysed) -> tuple[CodeType, CodeType]:
    def make() -> tuple[CodeType, CodeType]:
        from eml_interp.python.bytecode import compile_module

        return compile_module(module)

    prelude, body = cached(f"code of {module.source.text}", make, marshal.dumps, marshal.loads)
    file = module.source.name
    return prelude, body if body.co_filename == file else _moved(body, file)


def _moved(code: CodeType, file: str) -> CodeType:
    constants = [_moved(each, file) if type(each) is CodeType else each for each in code.co_consts]
    return code.replace(co_filename=file, co_consts=tuple(constants))


class CPython:
    def __init__(self, modules: Modules, code: Mapping[str, tuple[CodeType, CodeType]]) -> None:
        self._modules = modules
        self._code = code
        self._frames_beneath = 0
        COMPILED_FILES.update(code)

    def prepare(self, changes: Changes) -> None:
        python_import = builtins.__import__

        def import_(name: str, *details: Any, **named: Any) -> Any:
            # A statement passes all five arguments; C code importing on its behalf passes a list.
            is_statement = len(details) == 4 and details[2] is None
            if is_statement and sys._getframe(1).f_code.co_filename in self._code:
                return self._modules.load(name)
            return python_import(name, *details, **named)

        changes.replace(builtins, __import__=import_)
        virtualize_recursion_limit(lambda limit: limit + self._frames_beneath, changes)

    def execute(self, module: Analysed, namespace: dict[str, Any]) -> None:
        if not self._frames_beneath:  # They are ours, and do not count against the program's limit.
            frame: FrameType | None = sys._getframe()
            while frame:
                self._frames_beneath, frame = self._frames_beneath + 1, frame.f_back
            sys.setrecursionlimit(sys.getrecursionlimit())
        for code in self._code[module.source.name]:
            exec(code, namespace)
