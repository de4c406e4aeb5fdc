"""Which of a program's implementations can be measured, and what they are made of."""

from collections.abc import Callable, Sequence
from pathlib import Path

from harness.coverage import eml, python
from harness.coverage.model import Subject
from harness.coverage.sources import sources_of
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Program
from harness.suite.selection import chosen


def principal(program: Program, names: Sequence[str]) -> list[str]:
    """Return the names that decide the exit status: those given, or the EML, or else the ports."""
    found = list(dict.fromkeys(names)) or (["interp"] if program.entry else _ports(program))
    if not found:
        raise SuiteError(
            f"{program.name} has no EML and no Python port; there is neither "
            f"corpus/{program.name}/main.eml nor reference/{program.name}/main.py"
        )
    return found


def subjects_of(
    program: Program, names: Sequence[str], warn: Callable[[str], None], *, with_ports: bool
) -> list[Subject]:
    """Return the principal subjects, and perhaps the ports that were not asked for by name.

    Raises `SuiteError` if a principal one cannot be measured, or does not compile.
    """
    subjects = [_subject(program, name) for name in principal(program, names)]
    for name in _ports(program) if with_ports and program.entry and not names else ():
        try:
            subjects.append(_subject(program, name))
        except SuiteError as error:
            warn(f"{name} is left out: {error}")
    return subjects


def _ports(program: Program) -> list[str]:
    return [each.name for each in program.implementations if python.entry_of(each)]


def _subject(program: Program, name: str) -> Subject:
    implementation = chosen(program, name)
    if name == "interp":
        sources = sources_of(program)
        files = tuple(eml.source_files(sources))
        return Subject(implementation, sources.entry, files, bool(program.bundle))
    if implementation.eml_entry:
        raise SuiteError(f"--impl {name}: EML is measured on the interpreter; use --impl interp")
    if entry := python.entry_of(implementation):
        return _port(program, implementation, entry.resolve() if entry.is_symlink() else entry)
    cause = "only EML, and a script that the command gives to Python, can be measured"
    raise SuiteError(f"--impl {name}: {cause}")


def _port(program: Program, implementation: Implementation, entry: Path) -> Subject:
    bundle = program.bundle if implementation.name == "published" else None
    shown_in, root = entry.parent, program.suite.absolute()
    if shown_in.is_relative_to(root):
        shown_in = program.suite / shown_in.relative_to(root)
    files = tuple(python.source_files(entry, bundle or shown_in))
    return Subject(implementation, entry, files, bool(bundle))
