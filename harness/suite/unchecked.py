"""Warnings about what is in a suite, looks as if it were checked, and is not."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from harness.suite.cases import visible_entries
from harness.suite.commands import source_places
from harness.suite.config import Config
from harness.suite.documents import suggestion
from harness.suite.journal import pending_cases
from harness.suite.model import Program

_ENTRIES = {"corpus": "main.eml", "reference": "main.py"}


def unchecked_in_program(
    config: Config, program: Program, known_screens: Collection[Path]
) -> Iterator[str]:
    sessions = program.suite / "sessions" / program.name
    if not program.cases:
        yield f"{program.name} has no sessions, so nothing checks it"
    for stray in sorted(sessions.glob("*/**/*.screen")):
        folder = stray.relative_to(sessions).parts[0]
        is_data = folder.endswith((".before", ".after")) or folder.startswith(".")
        if not (is_data or stray.resolve() in known_screens):
            yield f"{stray} is not directly in its program's folder, so it is not a case"
    for file in visible_entries(sessions):
        name = file.name.lower()
        is_module = name.endswith(".py") and not program.checks
        if file.name != "checks.py" and (is_module or name.startswith(("check.py", "checks.py"))):
            yield f"{file} is not run; a program's checks are in {sessions / 'checks.py'}"
    for name in sorted(pending_cases(sessions)):
        read = f"so it is read from .{name}.pending until it is next saved"
        yield f"saving {program.name}/{name} was interrupted, {read}"
    yield from _unused_sources(program)
    yield from _relative_paths(program)
    present = [each.name for each in program.implementations]
    for known in config.known:
        if known.program == program.name and known.implementation not in (*present, "published"):
            cause = f"{program.name} has no implementation '{known.implementation}'"
            yield str(known.table.error("implementation", cause))


def unchecked_in_suite(
    root: Path, config: Config, names: Collection[str], known_screens: Collection[Path]
) -> Iterator[str]:
    for stray in visible_entries(root / "sessions"):
        if stray.suffix == ".screen" and stray.resolve() not in known_screens:
            yield f"{stray} is not in a program's folder, so it is not a case"
        elif stray.suffix.lower() == ".py" and stray.stem.lower().startswith("check"):
            yield f"{stray} is not run; a program's checks are in sessions/PROGRAM/checks.py"
    for part in (*_ENTRIES, "sessions"):
        for entry in visible_entries(root / part):
            if not entry.exists() and entry.name not in names:
                yield f"{entry} is a link that leads nowhere"
    for command in config.commands:
        if command.programs == ():
            yield str(command.table.error("programs", "it names none, so the command never runs"))
    for known in config.known:
        if known.program not in names:
            yield str(known.table.error("case", f"no program '{known.program}' in the suite"))
    for pattern in config.patterns:
        if (name := pattern.program) is not None and name not in names:
            yield str(
                pattern.table.error("program", f"no program '{name}'{suggestion(name, names)}")
            )


def _unused_sources(program: Program) -> Iterator[str]:
    """Name whatever is called after the program, in `corpus` or `reference`, and is not run."""
    commands = (each for each in program.implementations if not each.source)
    used = [place for each in commands for place in source_places(each, program.suite)]
    for part, entry in _ENTRIES.items():
        folder = program.suite / part / program.name
        beside = folder.with_name(f"{program.name}{Path(entry).suffix}")
        for path in filter(os.path.lexists, (folder, beside)):
            absolute = path.absolute()
            if any(absolute.is_relative_to(each) or each.is_relative_to(absolute) for each in used):
                continue
            if path == beside:
                yield f"{path} is not run; an implementation starts from {folder / entry}"
            elif not (folder / entry).exists():
                yield f"{folder} has no {entry}, so it is not an implementation"


def _relative_paths(program: Program) -> Iterator[str]:
    given = {name for case in program.cases for name in case.input.files}
    for each in program.implementations:
        for word in (*each.command, *each.build):
            is_path = "." in word or "/" in word
            is_relative = is_path and not word.startswith("/") and word not in given
            if is_relative and os.path.isfile(program.suite / word):  # noqa: PTH113 - never raises
                advice = (
                    f"a run starts in an empty folder, so write {{suite}}/{os.path.normpath(word)}"
                )
                yield f"implementation '{each.name}' names {word} by a relative path; {advice}"
