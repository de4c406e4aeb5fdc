"""A person playing a program, from their own terminal, while it runs on the harness's."""

import os
import select
from typing import BinaryIO

from harness.suite.model import END_OF_FILE
from harness.suite.typed import LONGEST_LINE


class Keyboard:
    """Their terminal edits and echoes each line, so the program is given only finished ones."""

    def __init__(self, descriptor: int, display: BinaryIO, types_end_of_file: bool) -> None:
        self.lines: list[bytes] = []
        self.is_finished = False
        self._descriptor = descriptor
        self._display = display
        self._types_end_of_file = types_end_of_file
        self._pending = b""
        self._echo = b""

    def keys(self) -> bytes:
        """What to type now that the program is waiting; often nothing yet."""
        if b"\n" not in self._pending and select.select([self._descriptor], [], [], 0)[0]:
            read = os.read(self._descriptor, LONGEST_LINE + 1)
            if not (read or self._pending):
                self.is_finished = True
                return END_OF_FILE if self._types_end_of_file else b""
            self._pending += read or b"\n"
        if b"\n" not in self._pending:
            return b""
        line, _, self._pending = self._pending.partition(b"\n")
        self.lines.append(line)
        self._echo = line + b"\n"
        return self._echo

    def log(self) -> list[bytes]:
        return self.lines

    def show(self, output: bytes) -> None:
        """Leaves out the echo, which they have seen. A program that echoes may put in a CR."""
        while self._echo and output[:1] in (self._echo[:1], b"\r"):
            self._echo, output = self._echo.removeprefix(output[:1]), output[1:]
        if output:
            self._echo = b""
            self._display.write(output)
            self._display.flush()
