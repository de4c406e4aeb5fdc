"""Reading files within a limit, and writing them: atomically, and over nothing of value."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from eml_interp.folders import cache_folder

IsEarlierOutput: TypeAlias = Callable[[bytes], object]
"""Says from a file's first bytes whether it is the kind of output that is about to be written."""

_SUITE_FOLDERS = ("corpus", "reference", "sessions")
_START = 2**16


def read(path: Path, limit: int) -> bytes:
    """Raise `OSError` for a file of more than `limit` bytes, and for what might never end."""
    status = path.stat()
    if status.st_size > limit:
        raise OSError(errno.EFBIG, f"larger than the limit of {limit >> 20} MiB", str(path))
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise OSError(errno.EINVAL, "a pipe or a device, not a file", str(path))
    return path.read_bytes()


def write(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Replace the content of `path` in one step. A file that exists keeps its own mode."""
    target = path.resolve()
    partial = target.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device, such as /dev/stdout, is not replaced.
            return
        partial.touch(mode)
        partial.write_bytes(content)
        with suppress(FileNotFoundError):
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def require_replaceable(path: Path, kind: str, is_earlier: IsEarlierOutput | None = None) -> None:
    """Raise `FileExistsError` unless an output, such as "a trace", may be written to `path`.

    An output replaces only an earlier output of its kind, or an empty file. A kind that cannot be
    told by its content has no `is_earlier`, and is known by the note that `write_noted` leaves.
    """
    if not path.is_file():
        return
    with path.open("rb") as stream:
        start = stream.read(_START if is_earlier else -1)
    parts = {
        folder.name
        for spelling in (Path(os.path.normpath(path.absolute())), path.resolve())
        for folder in spelling.parent.parents
        if folder.name in _SUITE_FOLDERS and (folder.parent / "sessions").is_dir()
    }
    if "sessions" in parts or (parts and not start):  # A case may well hold a report, or be empty.
        cause = "this is part of a suite, and will not be overwritten"
    elif not start or (is_earlier(start) if is_earlier else _is_noted(path, start)):
        return
    else:
        cause = f"this is not {kind} that was written earlier, and will not be overwritten"
    raise FileExistsError(errno.EEXIST, cause, str(path))


def write_noted(path: Path, content: bytes) -> None:
    """Write an output, and note in the cache that this content is ours to replace."""
    write(path, content)
    with suppress(OSError):
        _note(path).parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _note(path).parent.mkdir(exist_ok=True)
        write(_note(path), hashlib.sha256(content).digest())


def _is_noted(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return _note(path).read_bytes() == hashlib.sha256(content).digest()
    return False


def _note(path: Path) -> Path:
    return Path(cache_folder(), "outputs", hashlib.sha256(bytes(path.resolve())).hexdigest())
