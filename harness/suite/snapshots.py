"""The content of a folder as data: reading it without following links, and writing it out."""

import os
import stat
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from harness.suite.errors import SuiteError
from harness.suite.model import Files

MOST_FILES, LARGEST_FOLDER = 1000, 64 * 2**20
KEEP = ".gitkeep"
"""Git drops an empty folder, so an empty file of this name holds its place. It is not content."""


def snapshot(folder: Path, ignore: Sequence[str] = ()) -> Files:
    """Read all below `folder`. Past a limit, the result ends with an entry that says so."""
    found: dict[str, bytes | str] = {}
    folders, room = [], LARGEST_FOLDER
    for count, (name, path) in enumerate(_entries(folder, ignore), start=1):
        try:
            status = path.lstat()
            room -= status.st_size * stat.S_ISREG(status.st_mode)
            if count > MOST_FILES or room < 0:
                limits = f"{MOST_FILES:,} files and {LARGEST_FOLDER >> 20} MiB"
                return {**found, name: f"past the limits of {limits}"}
            if stat.S_ISDIR(status.st_mode):
                folders.append(f"{name}/")
                os.scandir(path).close()  # Raises if its content would go unseen.
            elif not stat.S_ISREG(status.st_mode):
                found[name] = "a symbolic link" if path.is_symlink() else "a pipe or a device"
            elif status.st_size or path.name != KEEP:
                found[name] = path.read_bytes()
        except OSError as error:
            found[name] = f"unreadable ({error.strerror})"
    parents = {f"{each}/" for name in (*found, *folders) for each in PurePosixPath(name).parents}
    return dict(sorted({**found, **{name: b"" for name in folders if name not in parents}}.items()))


def read_case_folder(folder: Path) -> Files | None:
    """Read a case's `.before` or `.after`, if it has one. Only plain files may be in it."""
    if not os.path.lexists(folder):
        return None
    if folder.is_symlink() or not folder.is_dir():
        raise SuiteError(f"{folder}: expected a folder, and not a file or a link")
    return require_plain(snapshot(folder), f"{folder}/")


def require_plain(files: Files, place: str) -> Files:
    for name, content in files.items():
        if isinstance(content, str):
            raise SuiteError(f"{place}{name}: {content}; a case holds only plain files")
    return files


def without_ignored(files: Files, ignore: Sequence[str]) -> Files:
    """Drop the files that a pattern names. A folder that is left empty stays, as in a snapshot."""
    kept: dict[str, bytes | str] = {}
    for name, content in files.items():
        steps = [*reversed(PurePosixPath(name).parents), PurePosixPath(name)][1:]
        if not (hidden := next((step for step in steps if _is_ignored(str(step), ignore)), None)):
            kept[name] = content
        elif hidden.parent.name:
            kept[f"{hidden.parent}/"] = b""
    parents = {f"{each}/" for name in kept for each in PurePosixPath(name).parents}
    return {name: content for name, content in kept.items() if name not in parents}


def laid_out(folder: Path, files: Files) -> dict[Path, bytes]:
    """Return the files to write into a suite, with a placeholder in each empty folder."""
    return {
        folder / (name + KEEP * name.endswith("/")): content
        for name, content in (files or {"./": b""}).items()
        if isinstance(content, bytes)
    }


def _entries(folder: Path, ignore: Sequence[str]) -> Iterator[tuple[str, Path]]:
    pending = [] if folder.is_symlink() else [folder]
    while pending:
        current = pending.pop()
        try:
            paths = sorted(current.iterdir())
        except OSError:  # `snapshot` has said so, or the program removed its own folder.
            continue
        for path in paths:
            if not _is_ignored(name := path.relative_to(folder).as_posix(), ignore):
                yield name, path
                if os.path.isdir(path) and not path.is_symlink():  # noqa: PTH112 - never raises
                    pending.append(path)


def _is_ignored(name: str, patterns: Sequence[str]) -> bool:
    """A pattern matches a whole path, or a name in any folder."""
    spellings = (name, name.rpartition("/")[2])
    return any(fnmatchcase(each, pattern.rstrip("/")) for each in spellings for pattern in patterns)
