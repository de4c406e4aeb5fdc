"""The `cpython` engine: each module's expansion, compiled by CPython with its EML line numbers."""

import ast
import builtins
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import CodeType
from typing import Any

from eml_interp.analysis import Analysed
from eml_interp.diagnostics import CompileError, Diagnostic
from eml_interp.modules import Modules
from eml_interp.python import COMPILED_FILES
from eml_interp.python.transpiler import Expansion, expand
from eml_interp.recursion import own_recursion_limit, room_for_deep_trees
from eml_interp.source import Position


class CPython:
    def __init__(self, modules: Modules, by_file: Mapping[str, Analysed]) -> None:
        self._modules = modules
        self._code = {file: _compile(module) for file, module in by_file.items()}
        self._frames_beneath = 0
        COMPILED_FILES.update(by_file)

    @contextmanager
    def running(self) -> Iterator[None]:
        python_import = builtins.__import__

        def import_(name: str, *details: Any, **named: Any) -> Any:
            # A statement passes all five arguments; C code importing on its behalf passes a list.
            is_statement = len(details) == 4 and details[2] is None
            if is_statement and sys._getframe(1).f_code.co_filename in self._code:
                return self._modules.load(name)
            return python_import(name, *details, **named)

        builtins.__import__ = import_
        try:
            with own_recursion_limit(lambda limit: limit + self._frames_beneath):
                yield
        finally:
            builtins.__import__ = python_import

    def execute(self, module: Analysed, namespace: dict[str, Any]) -> None:
        if not self._frames_beneath:  # They are ours, and do not count against the program's limit.
            self._frames_beneath = sum(1 for _ in traceback.walk_stack(sys._getframe()))
            sys.setrecursionlimit(sys.getrecursionlimit())
        for code in self._code[module.source.name]:
            exec(code, namespace)


def _compile(module: Analysed) -> tuple[CodeType, CodeType]:
    """The part of the expansion that has no EML lines, and the rest."""
    expansion = expand(module)
    try:
        with room_for_deep_trees(), warnings.catch_warnings(action="ignore"):
            statements = ast.parse(expansion.text).body
            prelude = [each for each in statements if expansion.origin(each.lineno) is None]
            body = ast.Module([each for each in statements if expansion.origin(each.lineno)], [])
            return (
                compile(ast.Module(prelude, []), __file__, "exec", dont_inherit=True),
                compile(_relocated(body, expansion), module.source.name, "exec", dont_inherit=True),
            )
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise _too_complex(module, expansion, error) from None


def _relocated(tree: ast.Module, expansion: Expansion) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.excepthandler):
            column = node.col_offset if isinstance(node, ast.expr) else -1
            node.lineno = node.end_lineno = expansion.origin(node.lineno, column) or 1
            node.col_offset = node.end_col_offset = 0
    return tree


def _too_complex(module: Analysed, expansion: Expansion, error: Exception) -> CompileError:
    line, reason = 1, "it is nested too deeply"
    if isinstance(error, SyntaxError) and error.lineno:
        is_relocated = error.filename == module.source.name
        line = error.lineno if is_relocated else expansion.origin(error.lineno) or 1
        reason = error.msg
    message = f"CPython cannot compile the expansion: {reason}"
    return CompileError([Diagnostic.at(module.source, Position(line, 1), "E_PARSE", message)])
