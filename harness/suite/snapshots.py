"""The content of a folder as data: reading it without following links, and writing it out."""

import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path, PurePosixPath

from harness.suite.errors import SuiteError
from harness.suite.model import Executable, Files

MOST_FILES, LARGEST_FOLDER = 1000, 64 * 2**20

_KEEP = ".gitkeep"
"""Git drops an empty folder, so an empty file of this name holds its place. It is not content."""
_ACTED_ON = r"(?=%*\.(?:git|gitattributes|gitignore|gitmodules|editorconfig)(?:/|\Z))"
"""Git or an editor would act on such a file in a case, so there its name gets a `%` in front."""


def snapshot(folder: Path, ignore: Sequence[str] = ()) -> Files:
    """Read all below `folder`. Past a limit, the result ends with an entry that says so."""
    found: dict[str, bytes | str] = {}
    room, pending = LARGEST_FOLDER, [""]
    while pending:
        try:
            entries = sorted(os.scandir(folder / (above := pending.pop())), key=lambda e: e.name)
        except OSError as error:
            found[above or "./"] = f"unreadable ({error.strerror})"
            continue
        for entry in entries:
            if is_ignored(name := above + entry.name, ignore):
                continue
            content: bytes | str = b""
            try:
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    pending.append(name := f"{name}/")
                elif not stat.S_ISREG(status.st_mode):
                    content = "a symbolic link" if entry.is_symlink() else "a pipe or a device"
                elif entry.name == _KEEP and not status.st_size:
                    continue
                elif (room := room - status.st_size) >= 0:
                    content = Path(entry).read_bytes()
                    content = Executable(content) if status.st_mode & stat.S_IXUSR else content
            except OSError as error:
                content = f"unreadable ({error.strerror})"
            if len(found) == MOST_FILES or room < 0:
                limits = f"{MOST_FILES:,} files and {LARGEST_FOLDER >> 20} MiB"
                return {**_leaves(found), name: f"past the limits of {limits}"}
            found[name] = content
    return _leaves(found)


def read_case_folder(folder: Path) -> Files | None:
    """Read a case's `.before` or `.after`, if it has one. Only plain files may be in it."""
    if not os.path.lexists(folder):
        return None
    if folder.is_symlink() or not folder.is_dir():
        raise SuiteError(f"{folder}: expected a folder, and not a file or a link")
    files = require_plain(snapshot(folder), f"{folder}/")
    return {re.sub(f"(?<![^/])%{_ACTED_ON}", "", name): each for name, each in files.items()}


def as_case_folder(files: Files) -> Files:
    """Return the files as a suite stores them, so that Git keeps them all."""
    return {
        re.sub(f"(?<![^/]){_ACTED_ON}", "%", name) + (_KEEP if name.endswith("/") else ""): content
        for name, content in (files or {"./": b""}).items()
    }


def require_plain(files: Files, place: str) -> Files:
    for name, content in files.items():
        if isinstance(content, str):
            raise SuiteError(f"{place}{name}: {content}; a case holds only plain files")
    return files


def overlaid(lower: Files | None, upper: Files | None) -> Files:
    """Return the files of one folder after those of another have been copied into it."""
    return _leaves({**(lower or {}), **(upper or {})})


def without_ignored(files: Files, ignore: Sequence[str]) -> Files:
    """Drop the files that a pattern names. A folder that is left empty stays, as in a snapshot."""
    kept: dict[str, bytes | str] = {}
    for name, content in files.items():
        steps = [*reversed(PurePosixPath(name).parents), PurePosixPath(name)][1:] if ignore else ()
        if not (hidden := next((step for step in steps if is_ignored(str(step), ignore)), None)):
            kept[name] = content
        elif hidden.parent.name:
            kept[f"{hidden.parent}/"] = b""
    return _leaves(kept)


def is_ignored(name: str, patterns: Sequence[str]) -> bool:
    """A pattern matches a whole path, or a name in any folder."""
    spellings = (name, name.rpartition("/")[2])
    return any(fnmatchcase(each, pattern.rstrip("/")) for each in spellings for pattern in patterns)


def fill(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        os.makedirs(path if name.endswith("/") else path.parent, exist_ok=True)  # noqa: PTH103
        if not name.endswith("/") and isinstance(content, bytes):
            path.touch(0o777 if isinstance(content, Executable) else 0o666)
            path.write_bytes(content)


def remove(path: Path) -> None:
    """Remove a file, or a folder however deep or protected, without following links."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        empty(path)
        path.rmdir()


def discard(scratch: Path) -> None:
    with suppress(OSError):
        remove(scratch)


def empty(folder: Path) -> None:
    """Each subfolder is first moved to the top, where neither its path nor the stack is long."""
    folder.chmod(0o700)
    names = (f".{os.getpid()}-{n}" for n in count())
    paths = [(entry.path, entry.is_dir(follow_symlinks=False)) for entry in os.scandir(folder)]
    for path, is_folder in paths:
        if not is_folder:
            os.unlink(path)  # noqa: PTH108 - every run comes here
            continue
        try:
            os.rmdir(path)  # noqa: PTH106
        except OSError:
            Path(path).chmod(0o700)
            for inner in list(Path(path).iterdir()):
                if inner.is_symlink() or not inner.is_dir():
                    inner.unlink()
                    continue
                with suppress(OSError):
                    inner.chmod(0o700)
                paths.append((str(inner.rename(folder / next(names))), True))
            Path(path).rmdir()


def _leaves(files: Files) -> Files:
    """Put the files in order, without the folders that are not empty."""
    names = sorted(files)
    return {
        name: files[name]
        for name, following in zip(names, [*names[1:], ""], strict=False)
        if not (name.endswith("/") and following.startswith(name))
    }
