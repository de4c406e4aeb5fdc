"""Noticing saved files, and telling which runs they affect.

Files are polled, which works alike on network and container mounts, and only those that a run is
known to depend on: a report or a log written into the suite must not set off another round.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from harness.suite.cases import SUFFIXES
from harness.suite.folder import PARTS
from harness.suite.model import Implementation, Program
from harness.verdict.results import RunKey, run_key

Stamps: TypeAlias = Mapping[str, tuple[int, ...]]

_POLL_SECONDS = 0.2
_NOT_SOURCE = ("~", ".swp", ".pyc", "__pycache__", "node_modules")


def watched_places(root: Path, programs: Sequence[Program]) -> set[Path]:
    places = {root / name for name in (*PARTS, "conformance.toml")}
    for program in programs:
        for implementation in program.implementations:
            places.update(_sources(program, implementation))
    return places


def stamps(places: Iterable[Path]) -> Stamps:
    """For each file at or under these, what any save changes."""
    found = {}
    for file in (file for place in places for file in _files(place)):
        with suppress(OSError, ValueError):
            status = file.stat()
            found[str(file)] = (status.st_ino, status.st_ctime_ns, status.st_size)
    return found


def await_change(places: set[Path], before: Stamps) -> None:
    """Returns once they differ from `before` and hold still, since one save can be many writes."""
    latest = before
    while True:
        time.sleep(_POLL_SECONDS)
        previous, latest = latest, stamps(places)
        if previous == latest != before:
            return


def fingerprints(programs: Sequence[Program]) -> dict[RunKey, object]:
    """For each run, something that stays equal for as long as its result must."""
    found: dict[RunKey, object] = {}
    for program in programs:
        sessions = stamps([program.suite / "sessions" / program.name])
        shared = {file: stamp for file, stamp in sessions.items() if not file.endswith(SUFFIXES)}
        for each in program.implementations:
            code = stamps(_sources(program, each)), None if each.source else each.command
            for case in program.cases:
                stem = case.origin.removesuffix(".screen")
                saved = [sessions.get(stem + suffix) for suffix in SUFFIXES]
                rules = shared, program.rules, program.known.get((case.name, each.name))
                found[run_key(program, case, each.name)] = code, case, saved, rules
    return found


def _sources(program: Program, implementation: Implementation) -> Iterator[Path]:
    if program.bundle and implementation.name != "reference":
        yield program.bundle
    elif implementation.source:
        yield implementation.source.parent
    else:
        # A command names its main file at most; the rest is taken to lie beside that.
        root = program.suite.absolute()
        for word in implementation.command:
            if (start := word.find(f"{root}{os.sep}")) >= 0:
                path = Path(word[start:])
                is_whole = path.parent == root or os.path.isdir(path)  # noqa: PTH112
                yield path if is_whole else path.parent


def _files(place: Path) -> Iterator[Path]:
    if not os.path.isdir(place):  # noqa: PTH112 - unlike is_dir, it takes any name
        yield place
    for folder, subfolders, names in os.walk(place):
        subfolders[:] = filter(_is_source, subfolders)
        yield from (Path(folder, name) for name in filter(_is_source, names))


def _is_source(name: str) -> bool:
    return not (name.startswith((".", "#")) or name.endswith(_NOT_SOURCE))
