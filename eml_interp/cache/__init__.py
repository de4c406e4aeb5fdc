"""Results kept between runs, in a folder that is private to the user.

The cache is only a shortcut: whatever is wrong with it, a result is made again, in silence.
An entry holds its whole key, which includes this Python and the state of every file of this
package that has a part in a result, so a stale one is never served.
"""

# pathlib and contextlib take too long to import.
# ruff: noqa: PTH108, PTH118, PTH120, PTH123, SIM105

from __future__ import annotations

import os
import sys
from _imp import source_hash  # What checks a .pyc file. Unlike `zlib`, it is loaded already.

from eml_interp.folders import cache_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    _Result = TypeVar("_Result")

# Entries are spread over buckets, so that a write need tidy only a small one.
BUCKETS = 16
ENTRIES_PER_BUCKET = 256
BYTES_PER_BUCKET = 8 * 2**20
_CHECKSUM_BYTES = 8
_IGNORED_FOLDERS = ("__pycache__", "cli", "execution", "host", "runtime")
"""The package's folders whose code cannot change a cached result."""


def _file_states(folder: str) -> Iterator[tuple[str, int, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith((".py", ".lark")):
            state = entry.stat()
            yield entry.name, state.st_size, state.st_mtime_ns, state.st_ctime_ns
        elif entry.name not in _IGNORED_FOLDERS and entry.is_dir():
            yield from _file_states(entry.path)


def _version() -> bytes | None:
    try:
        files = sorted(_file_states(os.path.dirname(os.path.dirname(__file__))))
    except OSError:
        return None
    return f"{sys.version}{sys.flags.optimize}{files}\0".encode()


# Taken at import, or a process that outlives an edit would file old results as new ones.
_VERSION = _version()


def cached(
    key: str,
    make: Callable[[], _Result],
    dump: Callable[[_Result], bytes],
    load: Callable[[bytes], _Result],
) -> _Result:
    """Return the result stored under `key`, or else call `make` and store what it returns."""
    if _VERSION is None:
        return make()
    label = _VERSION + ascii(key).encode() + b"\0"
    try:
        return load(_read(label))
    except Exception:
        pass
    result = make()
    try:
        _write(label, dump(result))
    except Exception:
        pass
    return result


def _file(label: bytes) -> str:
    checksum = _checksum(label)
    return os.path.join(cache_folder(), f"{checksum[0] % BUCKETS:x}", checksum.hex())


def _read(label: bytes) -> bytes:
    with open(_file(label), "rb", buffering=0) as file:
        if not _is_private(os.fstat(file.fileno())):
            raise PermissionError("an entry that someone else could write could run any code")
        content = file.read()
        try:
            os.utime(file.fileno())  # The least recently used go first.
        except OSError:
            pass
    checksum, entry = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    if checksum != _checksum(entry) or not entry.startswith(label):
        raise ValueError("the entry is damaged, or is another key's")
    return entry[len(label) :]


def _write(label: bytes, payload: bytes) -> None:
    from pathlib import Path

    from eml_interp import files

    file, entry = Path(_file(label)), label + payload
    if len(entry) > BYTES_PER_BUCKET // 2:
        return
    for folder in (file.parent.parent, file.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _is_private(folder.stat()):
            return
    file.unlink(missing_ok=True)  # Or the new entry would keep its mode.
    files.write(file, _checksum(entry) + entry, mode=0o600)
    _trim(str(file.parent))


def _is_private(state: os.stat_result) -> bool:
    return state.st_uid == os.geteuid() and not state.st_mode & 0o022


def _checksum(entry: bytes) -> bytes:
    return source_hash(0, entry)


def _trim(bucket: str) -> None:
    entries = []
    for entry in os.scandir(bucket):
        try:
            entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        except OSError:
            pass  # Another process may be trimming too.
    total = 0
    for count, (_, size, path) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        if count > ENTRIES_PER_BUCKET or total > BYTES_PER_BUCKET:
            try:
                os.unlink(path)
            except OSError:
                pass
