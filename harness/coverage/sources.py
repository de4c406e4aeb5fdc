"""A program's EML, for the commands that need some."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import eml_interp
from harness.suite.errors import SuiteError, compiling
from harness.suite.model import Implementation, Program


@dataclass(frozen=True)
class Sources:
    interpreter: Implementation
    entry: Path
    modules: tuple[eml_interp.ProgramModule, ...]
    """The entry, the modules that it can import, and then those that merely lie beside it."""
    shown_in: Path
    """The folder by which reports name them. A bundle's path stands in for its modules' folder."""

    def shown(self, module: eml_interp.ProgramModule) -> str:
        return str(self.shown_in / Path(module.file).name)


def sources_of(program: Program) -> Sources:
    """Load a program's EML. Raises `SuiteError` if there is none, or it does not compile."""
    if program.entry is None:
        raise SuiteError(f"{program.name} has no EML; there is no corpus/{program.name}/main.eml")
    entry = program.entry.absolute()
    with compiling():
        modules = list(eml_interp.load(program.entry).modules)
    imported = {Path(module.file).name for module in modules}
    for file in sorted(entry.parent.glob("[!.]*.eml")):
        if file.name not in imported:
            with suppress(eml_interp.CompileError, OSError):  # Then it is no part of any program.
                modules.append(eml_interp.load(file).modules[0])
    interpreter = next(each for each in program.implementations if each.source == program.entry)
    return Sources(interpreter, entry, tuple(modules), program.bundle or program.entry.parent)
