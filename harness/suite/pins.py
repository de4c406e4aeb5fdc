"""The files that pin a known divergence to one output and one ending.

An entry's `screen` holds the output. If the run does not end as the case says, the file of that
name with `.toml` added holds its ending, and the folder with `.after` added holds its files.
A piped run's standard error is in the file with `.stderr` added.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from harness.suite.cases import typed_at
from harness.suite.config import Known
from harness.suite.documents import Table, exists, read_bytes, suggestion
from harness.suite.model import Case, KnownDivergence, matching
from harness.suite.snapshots import read_case_folder


def pin_paths(screen: Path) -> tuple[Path, ...]:
    return tuple(Path(f"{screen}{suffix}") for suffix in ("", ".toml", ".after", ".stderr"))


def pin_of(screen: Path, program: str, case: str) -> Path:
    """Fill in the placeholders of an entry's `screen`."""
    return Path(str(screen).replace("{program}", program).replace("{case}", case))


def read_known(
    entries: Iterable[Known], program: str, cases: Sequence[Case]
) -> dict[tuple[str, str], KnownDivergence]:
    """Return a program's known divergences. An entry that names a case overrules a pattern."""
    by_name, found = {case.name: case for case in cases}, dict[tuple[str, str], KnownDivergence]()
    for entry in (each for each in entries if each.is_about(program)):
        if not (names := matching(entry.case, by_name)) and entry.program == program:
            cause = f"{program} has no case '{entry.case}'{suggestion(entry.case, by_name)}"
            raise entry.table.error("case", cause)
        for name in names if entry.applies else ():
            known, key = _divergence(entry, program, by_name[name]), (name, entry.implementation)
            if not (known.is_pattern and key in found):
                found[key] = known
    return found


def _divergence(entry: Known, program: str, case: Case) -> KnownDivergence:
    is_pattern = (entry.program, entry.case) != (program, case.name)
    screen = entry.screen and pin_of(entry.screen, program, case.name)
    known = KnownDivergence(entry.reason, entry.number, screen, is_pattern=is_pattern)
    if not screen or (screen != entry.screen and not exists(screen)):
        return known
    _, toml, after, stderr = pin_paths(screen)
    settings, files = Table.read_if_present(toml), read_case_folder(after)
    settings.allow_only("typed_at", "ending")
    pinned = replace(case.expected, screen=read_bytes(screen), typed_at=typed_at(settings))
    pinned = replace(pinned, stderr=read_bytes(stderr) if exists(stderr) else b"")
    pinned = pinned if files is None else replace(pinned, files=files)
    return replace(known, pinned=pinned, ending=settings.table("ending").fields or None)
