"""Changing several of a case's files at once, so that a killed command leaves the case whole.

The new case is first made complete in a hidden folder, which gets its name in one rename. From
then on readers take the case from there, until it has been copied into place.
"""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from harness import files
from harness.suite.model import Files
from harness.suite.snapshots import laid_out

SUFFIXES = (".in", ".toml", ".before", ".after", ".screen")
"""Of a case's files and folders. The screen is last, since it makes a new case complete."""

_PENDING = ".pending"


def pending_cases(folder: Path) -> set[str]:
    return {each.stem[1:] for each in folder.glob(f".?*{_PENDING}")}


def case_paths(folder: Path, name: str) -> dict[str, Path]:
    """Return where each part of a case is to be read, by its suffix."""
    source = pending if (pending := folder / f".{name}{_PENDING}").is_dir() else folder
    return {suffix: source / f"{name}{suffix}" for suffix in SUFFIXES}


def change_case(folder: Path, name: str, parts: Mapping[str, bytes | Files | None]) -> list[Path]:
    """Replace the given parts of a case, removing those that are `None`, and return their paths."""
    _finish(folder, name)
    paths = case_paths(folder, name)
    contents = {paths[s]: part for s, part in parts.items() if isinstance(part, bytes)}
    is_new = not any(os.path.lexists(path) for path in contents)
    if len(contents) == len(parts) and (is_new or len(parts) == 1):
        files.write(contents, replace=not is_new)  # Half of a new case is an error, not a case.
    else:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
            (staged := Path(scratch, "case")).mkdir()
            for suffix, path in paths.items():
                if suffix not in parts:
                    _copy(path, staged / path.name)
                elif isinstance(part := parts[suffix], bytes):
                    files.write({staged / path.name: part})
                elif part is not None:
                    files.write(laid_out(staged / path.name, part))
            staged.rename(folder / f".{name}{_PENDING}")
        _finish(folder, name)
    return [paths[suffix] for suffix, part in parts.items() if part is not None]


def _finish(folder: Path, name: str) -> None:
    if not (pending := folder / f".{name}{_PENDING}").is_dir():
        return
    with tempfile.TemporaryDirectory(".partial", ".", folder) as scratch:
        for suffix in SUFFIXES:
            source, target = pending / f"{name}{suffix}", folder / f"{name}{suffix}"
            if source.is_file():
                files.write({target: source.read_bytes()})
                continue
            _copy(source, copy := Path(scratch, suffix))
            if os.path.lexists(target):
                target.rename(Path(scratch, f"old{suffix}"))
            if copy.exists():
                copy.rename(target)
        pending.rename(Path(scratch, "done"))


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    elif source.exists():
        shutil.copy(source, target)
