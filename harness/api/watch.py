"""Noticing saved files, and telling which runs they affect.

Files are polled, which works alike on network and container mounts. A report or a log that is
written into the suite must not set off another round, so what looks like one is passed over unless
a run is known to depend on it.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from harness.suite.commands import source_files, source_places
from harness.suite.folder import PARTS
from harness.suite.model import Implementation, Kind, Program, Selection
from harness.verdict.results import RunKey, run_key

Stamps: TypeAlias = Mapping[str, tuple[int, ...]]

_POLL_SECONDS = 0.2
_OUTPUT_SUFFIXES = ("", ".log", ".txt", ".out", ".json", ".xml", ".html", ".md")
_CASE_PART = re.compile(r"\.(in|screen|stderr|toml)$|\.(before|after)/")


def watched_places(root: Path, selections: Sequence[Selection]) -> set[Path]:
    places = {root / name for name in (*PARTS, "conformance.toml")}
    for program in (each.program for each in selections):
        for implementation in program.implementations:
            places.update(_sources(program, implementation))
    return places


def stamps(places: Iterable[Path]) -> Stamps:
    """For each file at or under these places, return what any save changes."""
    found = {}
    for file in (file for place in places for file in source_files(place)):
        with suppress(OSError, ValueError):
            status = file.stat()
            found[os.path.realpath(file)] = (status.st_ino, status.st_ctime_ns, status.st_size)
    return found


def triggers(root: Path, places: Iterable[Path], reports: Iterable[Path]) -> Stamps:
    """Return the stamps of the files whose saving starts a round."""
    others = (file for file in source_files(root) if file.suffix not in _OUTPUT_SUFFIXES)
    written = set(map(os.path.realpath, reports))
    return {file: each for file, each in stamps([*places, *others]).items() if file not in written}


def await_change(look: Callable[[], Stamps], before: Stamps) -> None:
    """Return once they differ from `before` and hold still, since one save can be many writes."""
    latest = before
    while True:
        time.sleep(_POLL_SECONDS)
        previous, latest = latest, look()
        if previous == latest != before:
            return


def fingerprints(
    root: Path, selections: Sequence[Selection], reports: Iterable[Path]
) -> dict[RunKey, object]:
    """For each run, return something that stays equal for as long as its result must.

    Any port may import any file of the suite, so what belongs to nobody counts for them all.
    """
    owned = stamps([*watched_places(root, selections), *reports]).keys()
    unowned = {file: stamp for file, stamp in stamps([root]).items() if file not in owned}
    ports = stamps([root / "reference"])
    found: dict[RunKey, object] = {}
    for selection in selections:
        program = selection.program
        sessions = stamps([root / "sessions" / program.name])
        checks = {file: stamp for file, stamp in sessions.items() if not _CASE_PART.search(file)}
        for each in program.implementations:
            code = stamps(_sources(program, each)), unowned, each.isolation
            how: object = ports if each.kind is Kind.PYTHON else None
            if each.is_configured:
                how = each.command, each.build, each.env
            for case in selection.cases:
                rules = checks, program.rules, program.known.get((case.name, each.name))
                found[run_key(program, case, each.name)] = code, how, case, rules
    return found


def _sources(program: Program, implementation: Implementation) -> Iterator[Path]:
    if program.bundle and implementation.is_in_bundle:
        yield program.bundle
    else:
        yield from source_places(implementation, program.suite)
