"""What is in a suite, looks as if it were checked, and is not."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from harness.suite.cases import SUFFIXES, visible_entries
from harness.suite.commands import source_places
from harness.suite.documents import exists, suggestion
from harness.suite.folder import PARTS, Suite
from harness.suite.model import Program, Selection

_ENTRIES = {"corpus": "main.eml", "reference": "main.py"}
_BACKUP = re.compile(r"(?i)(~|\.(bak|old|orig|rej|swp))$")
_REPORT = re.compile(r"\.(html|json|log|md|xml)$")


def slips(suite: Suite, selections: Sequence[Selection], *, is_whole: bool) -> Iterator[str]:
    """Name what a check of these would pass over. With `is_whole`, all were asked for."""
    yield from _misnamed_in_root(suite)
    for each in selections:
        if not each.program.bundle:
            yield from _in_sessions(suite, each.program)
            yield from _unused_sources(suite, each.program) if each.cases else ()
    for command in suite.config.commands:
        if command.programs == ():
            yield str(command.table.error("programs", "it names none, so the command never runs"))
        # It may have been meant for a program that is selected.
        for name in command.programs or ():
            others = [s.program.name for s in selections if s.cases and s.program.name != name]
            if (is_whole or get_close_matches(name, others)) and not _parts_of(suite, name):
                key = "commands" if name in command.by_program else "programs"
                cause = f"no program '{name}'{suggestion(name, others)}"
                yield str(command.table.error(key, f"{cause} (`record {name}/CASE` would add it)"))
    if is_whole:
        yield from _outside_programs(suite)


def without_cases(suite: Suite, selections: Sequence[Selection]) -> Iterator[str]:
    """Name the programs that nothing checks. A folder that only holds shared code is none."""
    for program in (each.program for each in selections if not each.cases):
        if _parts_of(suite, program.name) and not _is_shared_code(suite, program):
            yield f"{program.name} has no sessions, so nothing checks it"


def warnings(suite: Suite, selections: Sequence[Selection], *, is_whole: bool) -> Iterator[str]:
    """Name the entries of `conformance.toml` that have no effect, or not the one that is meant."""
    present = {each.program.name: each for each in selections if not each.program.bundle}
    for selection in present.values():
        yield from _relative_paths(selection)
    for known in suite.config.known:
        if known.program in present:
            names = [each.name for each in present[known.program].program.implementations]
            if known.implementation not in (*names, "published"):
                cause = f"{known.program} has no implementation '{known.implementation}'"
                yield str(known.table.error("implementation", cause))
        elif is_whole and not any(map(known.is_about, suite.names)):
            yield str(known.table.error("case", f"no program '{known.program}' in the suite"))
    for pattern in suite.config.patterns if is_whole else ():
        if (name := pattern.program) is not None and name not in suite.names:
            cause = f"no program '{name}'{suggestion(name, suite.names)}"
            yield str(pattern.table.error("program", cause))


def _near_miss(name: str, wanted: Collection[str]) -> str | None:
    """Return what a name was probably meant to be: it differs in case, or by a letter or two."""
    close = get_close_matches(name.strip().lower(), wanted, n=1, cutoff=0.8)
    return close[0] if close and name not in wanted else None


def _parts_of(suite: Suite, name: str) -> list[str]:
    return [part for part in PARTS if os.path.lexists(suite.root / part / name)]


def _misnamed_in_root(suite: Suite) -> Iterator[str]:
    if (stray := suite.root / "sessions" / "conformance.toml").is_file():
        yield f"{stray} is not read; it belongs beside the folder sessions"
    for entry in sorted(suite.root.iterdir()):
        if entry.is_dir():
            meant = _near_miss(entry.name, PARTS)
            is_slip = meant and any(each.name in suite.names for each in visible_entries(entry))
        else:
            meant = _near_miss(entry.name.removesuffix(".txt"), ["conformance.toml"])
            meant = "conformance.toml" if entry.name == "conformance.toml.txt" else meant
            is_slip = meant and not (_BACKUP.search(entry.name) or _REPORT.search(entry.name))
        if is_slip:
            yield f"{entry} is not read; did you mean {meant}?"


def _in_sessions(suite: Suite, program: Program) -> Iterator[str]:
    sessions = suite.root / "sessions" / program.name
    for entry in visible_entries(sessions):
        if entry.suffix in SUFFIXES or _BACKUP.search(entry.name) or entry.name == "checks.py":
            continue
        name = entry.name.lower()
        if (name.endswith(".py") and not program.checks) or name.startswith(
            ("check.py", "checks.py")
        ):
            yield f"{entry} is not run; a program's checks are in {sessions / 'checks.py'}"
            continue
        stem, suffix = os.path.splitext(entry.name.removesuffix(".txt"))  # noqa: PTH122
        meant = suffix.lower() if suffix.lower() in SUFFIXES else None
        if not meant:  # The shorter suffixes are too like those of other files, such as `.ini`.
            meant = _near_miss(suffix, SUFFIXES if exists(sessions / f"{stem}.in") else [".screen"])
        if meant:
            yield f"{entry} is not read; did you mean {stem}{meant}?"
            continue
        for stray in sorted(entry.glob("**/*.screen")):
            if stray.resolve() not in suite.known_files:
                yield f"{stray} is not directly in its program's folder, so it is not a case"


def _outside_programs(suite: Suite) -> Iterator[str]:
    for stray in visible_entries(suite.root / "sessions"):
        if stray.suffix == ".screen" and stray.resolve() not in suite.known_files:
            yield f"{stray} is not in a program's folder, so it is not a case"
        elif stray.suffix.lower() == ".py" and stray.stem.lower().startswith("check"):
            yield f"{stray} is not run; a program's checks are in sessions/PROGRAM/checks.py"
    for part in PARTS:
        for entry in visible_entries(suite.root / part):
            if not entry.exists():
                yield f"{entry} is a link that leads nowhere"


def _is_shared_code(suite: Suite, program: Program) -> bool:
    name, others = program.name, set(suite.names) - {program.name}
    places = [suite.root / part / name / entry for part, entry in _ENTRIES.items()]
    return not (
        any(map(exists, (suite.root / "sessions" / name, *places)))
        or any(name in (command.programs or ()) for command in suite.config.commands)
        or _near_miss(name, others)
    )


def _unused_sources(suite: Suite, program: Program) -> Iterator[str]:
    """Name whatever is called after the program, in `corpus` or `reference`, and is not run."""
    commands = (each for each in program.implementations if each.is_configured)
    used = [place for each in commands for place in source_places(each, program.suite)]
    for part, entry in _ENTRIES.items():
        folder = program.suite / part / program.name
        beside = folder.with_name(f"{program.name}{Path(entry).suffix}")
        strays = () if exists(folder / entry) else _meant_for(suite, folder, entry)
        for path in filter(exists, (folder, beside, *strays)):
            absolute = path.absolute()
            if any(absolute.is_relative_to(each) or each.is_relative_to(absolute) for each in used):
                continue
            if path != folder:
                yield f"{path} is not run; an implementation starts from {folder / entry}"
            elif not exists(folder / entry) and (not path.is_dir() or visible_entries(path)):
                yield f"{folder} has no {entry}, so it is not an implementation"


def _meant_for(suite: Suite, folder: Path, entry: str) -> Iterator[Path]:
    """Yield what may be the missing entry of a program's folder, and is no other program's."""
    yield folder.with_name(entry)
    name = folder.name.lower()
    for other in visible_entries(folder.parent):
        is_like = other.name.lower().startswith(name) or _near_miss(other.name, [name])
        if is_like and other != folder and _parts_of(suite, other.name) == [folder.parent.name]:
            yield from (other / entry, other / f"{folder.name}{Path(entry).suffix}")


def _relative_paths(selection: Selection) -> Iterator[str]:
    program = selection.program
    given = {name for case in selection.cases for name in case.input.files}
    for each in program.implementations:
        for word in (*each.command, *each.build):
            is_path = "." in word or "/" in word
            is_relative = is_path and not word.startswith("/") and word not in given
            if is_relative and os.path.isfile(program.suite / word):  # noqa: PTH113 - never raises
                advice = (
                    f"a run starts in an empty folder, so write {{suite}}/{os.path.normpath(word)}"
                )
                yield f"implementation '{each.name}' names {word} by a relative path; {advice}"
