"""Telling a failure of standard output from the program's own errors, and ending after one."""

import errno
import os
import select
import stat
import sys
from contextlib import suppress


def is_failure_of_stdout(error: BaseException | None) -> bool:
    """Return whether `error` means that standard output has no reader, or a full disk."""
    if not isinstance(error, OSError) or error.errno not in (errno.EPIPE, errno.ENOSPC):
        return False
    try:
        stdout = sys.stdout.fileno()
        os.write(stdout, b"")
    except (OSError, ValueError, AttributeError) as again:
        return getattr(again, "errno", None) == error.errno
    if error.errno == errno.ENOSPC:
        return stat.S_ISREG(os.fstat(stdout).st_mode) and not os.fstatvfs(stdout).f_bavail
    watch = select.poll()
    watch.register(stdout, select.POLLERR | select.POLLHUP)
    return bool(watch.poll(0))


def drop_what_cannot_be_written() -> None:
    """Discard output that cannot be written, so that Python's flush at exit does not fail."""
    for stream in (sys.stdout, sys.stderr):
        try:
            with suppress(ValueError, AttributeError):  # The program may have closed it.
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
