"""The files that pin a known divergence to one output and one ending.

An entry's `screen` holds the output. If the run does not end as the case says, the file of that
name with `.toml` added holds its ending, and the folder with `.after` added holds its files.
"""

from dataclasses import replace
from pathlib import Path

from harness.suite.cases import read_settings, typed_at
from harness.suite.config import Known
from harness.suite.documents import read_bytes
from harness.suite.model import Case, KnownDivergence
from harness.suite.snapshots import read_case_folder


def pin_paths(screen: Path) -> tuple[Path, Path, Path]:
    return screen, Path(f"{screen}.toml"), Path(f"{screen}.after")


def read_known(entry: Known, case: Case) -> KnownDivergence:
    known = KnownDivergence(entry.reason, entry.number, entry.screen)
    if not entry.screen:
        return known
    screen, toml, after = pin_paths(entry.screen)
    settings, files = read_settings(toml), read_case_folder(after)
    settings.allow_only("typed_at", "ending")
    pinned = replace(case.expected, screen=read_bytes(screen), typed_at=typed_at(settings))
    pinned = pinned if files is None else replace(pinned, files=files)
    return replace(known, pinned=pinned, ending=settings.table("ending").fields or None)
