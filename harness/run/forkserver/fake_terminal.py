"""Python's standard streams and `input`, behaving as they do on the harness's terminal."""

import builtins
import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from harness.run.model import Ending, Job
from harness.suite.model import END_OF_FILE

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer


class FakeTerminal:
    def __init__(
        self, job: Job, next_keys: Callable[[], bytes], stop: Callable[[Ending], NoReturn]
    ) -> None:
        self.job = job
        self.stops_at_divergence = False
        self.screen = bytearray()
        self.typed_at: list[int] = []
        self.is_bypassed = False
        """The program has reached for the terminal itself."""
        self._next_keys = next_keys
        self._stop = stop

    def install(self) -> None:
        def text(stream: io.BufferedReader | io.BufferedWriter, errors: str) -> io.TextIOWrapper:
            return io.TextIOWrapper(stream, "utf-8", errors, newline="\n", line_buffering=True)

        streams = {
            "stdin": text(io.BufferedReader(_Stream(self, 0)), "surrogateescape"),
            "stdout": text(io.BufferedWriter(_Stream(self, 1)), "surrogateescape"),
            "stderr": text(io.BufferedWriter(_Stream(self, 2)), "backslashreplace"),
        }
        for name, stream in streams.items():
            vars(sys).update({name: stream, f"__{name}__": stream})

        def input(prompt: object = "", /) -> str:
            is_redirected = (sys.stdin, sys.stdout) != (streams["stdin"], streams["stdout"])
            self.is_bypassed |= is_redirected or "readline" in sys.modules
            sys.stderr.flush()
            sys.stdout.flush()
            self.show(shown := str(prompt).encode("utf-8", "surrogateescape"))
            if not (line := self.next_line()):
                raise EOFError
            self.is_bypassed |= b"\0" in shown + line
            return line[:-1].removesuffix(b"\r").decode("utf-8", "surrogateescape")

        def isatty(descriptor: int, /) -> bool:
            self.is_bypassed = True
            return False

        builtins.input, os.isatty = input, isatty

    def show(self, output: bytes) -> None:
        job, start = self.job, len(self.screen)
        self.screen += output
        expected = job.expected if self.stops_at_divergence else None
        has_diverged = expected and not expected.screen.startswith(output, start)
        if has_diverged or len(self.screen) > job.most_output:
            self._stop(Ending.FLOODED)

    def next_line(self) -> bytes:
        """Echo the next line and return it with its newline, or return `b""` at end of file."""
        if not (keys := self._next_keys()):
            self._stop(Ending.WAITING)
        line = keys.removesuffix(END_OF_FILE)
        self.typed_at.append(len(self.screen))
        self.show(line)
        return line


class _Stream(io.RawIOBase):
    def __init__(self, terminal: FakeTerminal, descriptor: int) -> None:
        self._terminal = terminal
        self._descriptor = descriptor
        self.name = ("<stdin>", "<stdout>", "<stderr>")[descriptor]

    def readable(self) -> bool:
        return self._descriptor == 0

    def writable(self) -> bool:
        return self._descriptor != 0

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        self._terminal.is_bypassed = True
        return self._descriptor

    def readinto(self, buffer: "WriteableBuffer") -> int:
        room, line = memoryview(buffer), self._terminal.next_line()
        self._terminal.is_bypassed |= len(line) > len(room)
        size = min(len(line), len(room))
        room[:size] = line[:size]
        return size

    def write(self, buffer: "ReadableBuffer") -> int:
        self._terminal.show(output := bytes(buffer))
        return len(output)
