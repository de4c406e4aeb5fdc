"""A program: an entry file and the `.eml` modules beside it that it can import."""

# pathlib takes too long to import.
# ruff: noqa: PTH117, PTH118, PTH120, PTH109, PTH113, PTH119

from __future__ import annotations

import os

from eml_interp.analysis import Analysed
from eml_interp.cache import cached
from eml_interp.cache.packing import pack, unpack
from eml_interp.host.recursion import raised_recursion_limit
from eml_interp.records import Record
from eml_interp.syntax.diagnostics import CompileError
from eml_interp.syntax.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from eml_interp.syntax.nodes import Module


class ProgramModule(Record):
    file: str
    """The file's name, as it appears in tracebacks, probes and call stacks."""
    text: str
    """The source, without a BOM and with `\\n` as its only line end."""
    tree: Module


class Program(Record):
    """A parsed program that is ready to run. Only its attribute `modules` is public."""

    entry: Analysed
    folder: str
    siblings: Mapping[str, Analysed]
    """The modules, by the name that `import` takes."""
    by_file: Mapping[str, Analysed]

    @property
    def modules(self) -> tuple[ProgramModule, ...]:
        """The program's modules, with the entry module first."""
        return tuple(ProgramModule(f, m.source.text, m.tree) for f, m in self.by_file.items())


def read_program(path: str, in_memory: Sequence[Source] = ()) -> Program:
    """Reads every module up front, so that an error in any of them stops the run before it starts.

    `in_memory` holds modules that are not files, such as those of a bundle.
    Raises `CompileError` with the errors of all of them, or `OSError`.
    """
    modules = dict(read_modules([path], in_memory))
    if errors := [d for module in modules.values() for d in module.diagnostics if d.is_error]:
        raise CompileError(errors)
    valid = {file: module for file, module in modules.items() if isinstance(module, Analysed)}
    siblings = {
        os.path.basename(file).removesuffix(".eml"): module
        for file, module in valid.items()
        if file.endswith(".eml")
    }
    entry = next(iter(valid))
    absolute = entry if os.path.isabs(entry) else os.path.join(os.getcwd(), entry)
    return Program(valid[entry], os.path.dirname(absolute), siblings, valid)


def read_modules(
    paths: Sequence[str], in_memory: Sequence[Source], portable: bool = False
) -> Iterator[tuple[str, Analysed | CompileError]]:
    """Yield each of `paths`, then each module that they can import, analysed or with its errors."""
    files = [path.removeprefix("./") if path[2:3] not in ("", "/") else path for path in paths]
    found, held = set(files), {source.name: source for source in in_memory}
    for file in files:
        source = held.get(file) or Source.read(file)
        try:
            module = _analysed(source, portable)
        except CompileError as error:
            from eml_interp.syntax.recovery import scan_imports

            yield file, error
            imports = scan_imports(source)
        else:
            yield file, module
            imports = module.imports
        for name in imports:
            sibling = file.removesuffix(os.path.basename(file)) + f"{name}.eml"
            if sibling not in found and (sibling in held or os.path.isfile(sibling)):
                found.add(sibling)
                files.append(sibling)


def _analysed(source: Source, portable: bool) -> Analysed:
    """Analyse a module. The cache's key is the text alone, so a copy starts as quickly."""

    def make() -> Analysed:
        from eml_interp.analysis.passes import analyse

        return analyse(source, portable=portable)

    def dump(module: Analysed) -> bytes:
        with raised_recursion_limit():
            return pack(module.replacing(source=None))

    def load(entry: bytes) -> Analysed:
        module: Analysed = unpack(entry)
        diagnostics = tuple(each.replacing(file=source.name) for each in module.diagnostics)
        return module.replacing(source=source, diagnostics=diagnostics)

    kind = f"portable tree, BOM {source.had_bom}," if portable else "tree"
    return cached(f"{kind} of {source.text}", make, dump, load)
