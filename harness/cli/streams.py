"""The standard streams, which may be closed, full, or in an encoding other than UTF-8."""

import io
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Output(io.FileIO):
    has_failed = False

    def write(self, content: "ReadableBuffer", /) -> int:
        """Fails once, by name. Python flushes again as it exits, and would change the status."""
        if self.has_failed:
            return memoryview(content).nbytes
        try:
            return super().write(content)
        except OSError as error:
            self.has_failed = True
            raise OSError(error.errno, error.strerror, self.name) from None


def prepare() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # In this order, each gets its own descriptor back.
            setattr(sys, name, stream := open(os.devnull, mode))  # noqa: PTH123, SIM115
            os.set_inheritable(stream.fileno(), True)
    if sys.stdout is not sys.__stdout__:
        return  # It was closed, or the caller is capturing it.
    if sys.getfilesystemencoding() != "utf-8":
        _restart_in_utf8_mode()
    sys.stdout = _reopened(1, "standard output")
    sys.stderr = _reopened(2, "standard error")


def _reopened(descriptor: int, name: str) -> io.TextIOWrapper:
    """Buffered by the line, so that a log has both streams in the order of writing."""
    output = _Output(descriptor, "w", closefd=False)
    output.name = name
    encoding = sys.stdout.encoding
    return io.TextIOWrapper(
        io.BufferedWriter(output), encoding, "backslashreplace", line_buffering=True
    )


def _restart_in_utf8_mode() -> None:
    """A suite's names and arguments are UTF-8 in any locale. The console keeps its encoding."""
    settings = {"PYTHONUTF8": "1", "PYTHONIOENCODING": sys.stdout.encoding}
    os.execve(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]], os.environ | settings)
