"""A program: an entry file and the `.eml` modules beside it that it can import."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from eml_interp.analysis import Analysed, analyse
from eml_interp.diagnostics import CompileError, Diagnostic
from eml_interp.source import Source
from eml_interp.syntax.nodes import Module


@dataclass(frozen=True)
class ProgramModule:
    file: str
    """As tracebacks, probes and call stacks name it."""
    text: str
    """Without a BOM, and with `\\n` as its only line end."""
    tree: Module


@dataclass(frozen=True)
class Program:
    """Of its attributes, only `modules` is public."""

    entry: Analysed
    folder: Path
    siblings: Mapping[str, Analysed]
    """By the name that `import` takes."""
    by_file: Mapping[str, Analysed]

    @property
    def modules(self) -> tuple[ProgramModule, ...]:
        """The entry first."""
        return tuple(ProgramModule(f, m.source.text, m.tree) for f, m in self.by_file.items())


def read_program(path: Path) -> Program:
    """Reads every module up front, so that an error in any of them stops the run before it starts.

    Raises `CompileError` with the errors of all of them, or `OSError`.
    """
    modules = dict(_reachable(path))
    if errors := [d for module in modules.values() for d in module.diagnostics if d.is_error]:
        raise CompileError(errors)
    valid = {file: module for file, module in modules.items() if isinstance(module, Analysed)}
    siblings = {file.stem: module for file, module in valid.items() if file.suffix == ".eml"}
    by_file = {module.source.name: module for module in valid.values()}
    return Program(valid[path], path.absolute().parent, siblings, by_file)


def diagnose(path: Path) -> Iterator[tuple[Path, tuple[Diagnostic, ...]]]:
    """The diagnostics of `path` and of each module that it can import."""
    for file, module in _reachable(path):
        yield file, module.diagnostics


def _reachable(entry: Path) -> Iterator[tuple[Path, Analysed | CompileError]]:
    files = [entry]
    for file in files:
        try:
            module = analyse(Source.of(file.read_bytes(), str(file)))
        except CompileError as error:
            yield file, error
            continue
        yield file, module
        for name in module.imports:
            sibling = entry.with_name(f"{name}.eml")
            if sibling not in files and sibling.is_file():
                files.append(sibling)
