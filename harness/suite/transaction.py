"""Replacing several of a suite's files and folders at once: all of them, or none.

A journal names each path, with a digest of its new content. While it exists, the old content lies
beside each path under a hidden name. If the process is killed, the next command puts that back,
except where someone has changed the visible file meanwhile.
"""

import fcntl
import hashlib
import json
import os
import shutil
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import eml_interp
from harness.suite.documents import Table
from harness.suite.errors import SuiteError
from harness.suite.model import Files
from harness.suite.snapshots import fill, remove, snapshot

Changes: TypeAlias = Mapping[Path, bytes | Files | None]
"""The new content of each file or folder, or `None` for one that is to be removed."""

_JOURNAL = ".eml-saving.json"
_INTERRUPTS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


@contextmanager
def locked(root: Path, *, to_write: bool = False) -> Iterator[None]:
    """Wait until nobody is saving into the suite, and undo a save that was interrupted."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX if to_write else fcntl.LOCK_SH)
        if os.path.lexists(root / _JOURNAL):
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            _undo(root)
        yield
    finally:
        os.close(descriptor)


def replace_all(root: Path, changes: Changes, verify: Callable[[], None]) -> None:
    """Make the changes, and undo them if `verify` then raises. The caller holds the lock."""
    for path in changes:
        _require_inside(root, path)
        remove(_beside(path, "old"))
    parents = {up for path in changes for up in path.parents if not os.path.lexists(up)}
    journal = {
        "paths": {str(path.relative_to(root)): _digest(new) for path, new in changes.items()},
        "created": [str(path.relative_to(root)) for path in changes if not path.exists()],
        "folders": sorted((str(up.relative_to(root)) for up in parents), reverse=True),
    }
    signals = signal.pthread_sigmask(signal.SIG_BLOCK, _INTERRUPTS)
    try:
        eml_interp.files.write(root / _JOURNAL, json.dumps(journal).encode())
        for path, new in changes.items():
            _stage(path, new)
        for path, new in changes.items():
            if path.is_file() and isinstance(new, bytes):
                shutil.copy2(path, _beside(path, "old"))  # So that it is never missing.
            elif path.exists():
                path.rename(_beside(path, "old"))
            if new is not None:
                _beside(path, "new").replace(path)
        verify()
        (root / _JOURNAL).unlink()
        for path in changes:
            remove(_beside(path, "old"))
    finally:
        _undo(root)
        signal.pthread_sigmask(signal.SIG_SETMASK, signals)


def _stage(path: Path, new: bytes | Files | None) -> None:
    remove(staged := _beside(path, "new"))
    try:
        if isinstance(new, bytes):
            path.parent.mkdir(parents=True, exist_ok=True)
            with staged.open("xb") as stream:
                stream.write(new)
                stream.flush()
                os.fsync(stream.fileno())
            if path.is_file():
                shutil.copymode(path, staged)
        elif new is not None:
            fill(staged, new)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _undo(root: Path) -> None:
    if not os.path.lexists(root / _JOURNAL):
        return
    journal = Table.read(root / _JOURNAL)
    created = set(journal.words("created"))
    for name, written in journal.table("paths").fields.items():
        _require_inside(root, path := root / name)
        old, new = _beside(path, "old"), _beside(path, "new")
        # Until the new content has been moved in, the path may hold the same, and be the user's.
        is_replaced = not new.exists() and (old.exists() or name in created)
        read = snapshot if path.is_dir() else Path.read_bytes
        if is_replaced and path.exists() and _digest(read(path)) == written:
            if path.is_file() and old.is_file():
                old.replace(path)
            else:
                path.rename(new)  # Half removed in its place, it would look edited.
        if old.exists() and not path.exists():
            old.rename(path)
        remove(old)
        remove(new)
    for name in journal.words("folders"):
        with suppress(OSError):
            (root / name).rmdir()  # An empty one would count as a program.
    (root / _JOURNAL).unlink()


def _require_inside(root: Path, path: Path) -> None:
    if not path.is_relative_to(root) or ".." in path.relative_to(root).parts:
        raise SuiteError(f"{path}: this is outside the suite, and is not written")
    for each in (path, *path.parents)[: len(path.relative_to(root).parts)]:
        if each.is_symlink():
            raise SuiteError(f"{each}: this is a symbolic link, and nothing is written through one")


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.{role}-content")


def _digest(content: bytes | Files | None) -> str:
    if isinstance(content, Mapping):  # A snapshot leaves out what only holds a folder's place.
        kept = (name for name in sorted(content) if not name.endswith(("/", ".gitkeep")))
        content = ascii([(name, _digest(os.fsencode(content[name]))) for name in kept]).encode()
    return "none" if content is None else hashlib.sha256(content).hexdigest()
