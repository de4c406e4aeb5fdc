"""Running a program from Python texts, in place of its own files: with probes, or with an edit.

EML runs as its expansion. So one instrumenter serves both languages, and does so quickly.
"""

import ast
import builtins
import sys
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import eml_interp
from harness.instrument.hooks import Reads, at_end, replace_main
from harness.run.forkserver.execution import run_script
from harness.source.edits import Edit

if TYPE_CHECKING:  # A watched program would have to import all that this does.
    from harness.source.subject import Subject


class Probes(Hashable, Protocol):
    def instrumented(self, tree: ast.Module, file: int) -> ast.Module: ...

    def functions(self) -> dict[str, Callable[..., object]]:
        """Return what the probes call, by the names that they use."""

    def end_step(self, typed: int) -> list[object]: ...


class ScriptEdit(NamedTuple):
    file: int
    edit: Edit
    function: tuple[int, int] | None = None
    """Where the outermost function that holds the edit starts and ends. Only it is compiled."""


@dataclass(frozen=True)
class Script:
    texts: tuple[tuple[str, str], ...]
    """Each file's path from the entry's folder, and its Python."""
    probes: Probes | None = None
    edited: ScriptEdit | None = None

    @classmethod
    def of(cls, subject: "Subject") -> Self:
        folder = subject.entry.parent
        return cls(tuple((str(f.path.relative_to(folder)), f.python) for f in subject.files))

    def run(self, entry: Path, args: Sequence[str]) -> "eml_interp.Ending":
        entry = entry.absolute() if not entry.is_symlink() else entry.resolve()
        if self.probes:
            vars(builtins).update(self.probes.functions())
        paths = [entry.parent / name for name, _ in self.texts]
        modules = {path: partial(self._code, index, str(path)) for index, path in enumerate(paths)}
        return run_script(entry, args, modules)

    def end_step(self, typed: int) -> list[object]:
        return self.probes.end_step(typed) if self.probes else []

    def start(self, log: Callable[[object], None], entry: str, args: tuple[str, ...]) -> None:
        steps = _Steps(self, log)
        steps.follow_reads()
        at_end(log, steps.end)
        is_eml = entry.endswith(".eml")
        replace_main(lambda: self.run(Path(entry), args if is_eml else sys.argv[1:]).status)

    def _code(self, index: int, path: str) -> CodeType:
        text = self.texts[index][1]
        if self.edited and self.edited.file == index:
            return _edited_code(text, path, self.edited)
        return _compiled(text, path, self.probes, index)


class _Steps(Reads):
    def __init__(self, script: Script, log: Callable[[object], None]) -> None:
        self._script, self._log = script, log

    def on_asking(self, *, for_all: bool) -> None:
        self.end()

    def end(self) -> None:
        for record in self._script.end_step(self.lines_taken):
            self._log(record)


@lru_cache(maxsize=64)
def _compiled(text: str, path: str, probes: Probes | None = None, index: int = 0) -> CodeType:
    with warnings.catch_warnings(action="ignore", module=warnings):
        source = (
            ast.fix_missing_locations(probes.instrumented(ast.parse(text), index))
            if probes
            else text
        )
        return compile(source, path, "exec", dont_inherit=True)


@lru_cache(maxsize=1)
def _edited_code(text: str, path: str, edited: ScriptEdit) -> CodeType:
    """To compile a whole module takes several times as long as a short run of it."""
    if not edited.function:
        return _compiled.__wrapped__(edited.edit.applied(text), path)
    start, end = edited.function
    start = text.rfind("\n", 0, start) + 1
    line, growth = (
        text.count("\n", 0, start) + 1,
        len(edited.edit.replacement) - (edited.edit.end - edited.edit.start),
    )
    function = edited.edit.applied(text)[start : end + growth]

    def grafted(code: CodeType, owner: str) -> CodeType:
        constants = list(code.co_consts)
        for place, each in enumerate(constants):
            if (
                isinstance(each, CodeType)
                and each.co_firstlineno == line
                and each.co_name.isidentifier()
            ):
                header = f"class {owner}:" if function[0].isspace() else ""
                new = _compiled.__wrapped__(header + "\n" * (line - 1) + function, path)
                constants[place] = next(
                    c for c in _inner(new) if c.co_name == each.co_name and c.co_firstlineno == line
                )
            elif isinstance(each, CodeType) and each.co_firstlineno < line:
                constants[place] = grafted(each, each.co_name)
        return code.replace(co_consts=tuple(constants))

    return grafted(_compiled(text, path), "_")


def _inner(code: CodeType) -> list[CodeType]:
    codes = [code]
    for each in codes:
        codes += (constant for constant in each.co_consts if isinstance(constant, CodeType))
    return codes
