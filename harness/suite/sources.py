"""The files of a suite that a run may read."""

import os
from collections.abc import Iterator
from pathlib import Path

_NOT_SOURCE = ("~", ".swp", ".pyc", "__pycache__", "node_modules")


def source_files(place: Path) -> Iterator[Path]:
    """Yield the files at or under `place`, without hidden ones, backups and installed packages."""
    if not os.path.isdir(place):  # noqa: PTH112 - unlike is_dir, it takes any name
        yield place
    for folder, _, names in _walk(place):
        yield from (Path(folder, name) for name in filter(_is_source, names))


def has_bytecode(place: Path) -> bool:
    """Say whether Python has cached any module at or under `place`."""
    return any(has_cache for _, has_cache, _ in _walk(place))


def _walk(place: Path) -> Iterator[tuple[str, bool, list[str]]]:
    for folder, subfolders, names in os.walk(place):
        if "pyvenv.cfg" in names:
            subfolders.clear()
            continue
        yield folder, "__pycache__" in subfolders, names
        subfolders[:] = filter(_is_source, subfolders)


def _is_source(name: str) -> bool:
    return not (name.startswith((".", "#")) or name.endswith(_NOT_SOURCE))
