"""Writing a file so that a reader sees the old content or the new, and never a part."""

import os
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Replace the content of `path` in one step. A file that exists keeps its own mode."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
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
