"""A person using a program, from their own terminal, while it runs on the harness's."""

import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from harness.suite.keystrokes import LONGEST_LINE
from harness.suite.model import END_OF_FILE, Input

STOP_KEY = b"\x1d"
"""Ctrl-], which ends a recording of keys, since Ctrl-C and Ctrl-D go to the program."""

_LINE = re.compile(rb"[^\n]*\n")
_KEY = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)


class Keyboard:
    """Their terminal edits and echoes each line, unless single keys are being recorded."""

    def __init__(self, descriptor: int, display: BinaryIO, given: Input) -> None:
        """Ctrl-D types end of file only if `given` ends with that."""
        self.typed: list[bytes] = []
        self.is_finished = False
        self._descriptor = descriptor
        self._display = display
        self._given = given
        self._pending = b""
        self._echo = b""
        self._is_hidden = False

    @contextmanager
    def attached(self) -> Iterator[None]:
        """For keys, put their terminal in raw mode, but let it go on turning LF into CRLF."""
        before = termios.tcgetattr(self._descriptor)
        try:
            if self._given.is_keys:
                tty.setraw(self._descriptor, termios.TCSANOW)
                modes = termios.tcgetattr(self._descriptor)
                modes[tty.OFLAG] = before[tty.OFLAG]
                termios.tcsetattr(self._descriptor, termios.TCSANOW, modes)
            yield
        finally:
            if self._given.is_keys or self._is_hidden:
                termios.tcsetattr(self._descriptor, termios.TCSADRAIN, before)

    def hide_typing(self, is_hidden: bool) -> None:
        """Turn their terminal's echo off while the program asks for a password."""
        if is_hidden != self._is_hidden and not self._given.is_keys:
            modes = termios.tcgetattr(self._descriptor)
            modes[tty.LFLAG] = modes[tty.LFLAG] & ~termios.ECHO | (0 if is_hidden else termios.ECHO)
            termios.tcsetattr(self._descriptor, termios.TCSANOW, modes)
        self._is_hidden = is_hidden

    def upcoming(self) -> bytes:
        """Return the next line or key without taking it, or `b""` if there is none yet."""
        unit = _KEY if self._given.is_keys else _LINE
        if not unit.match(self._pending) and select.select([self._descriptor], [], [], 0)[0]:
            read = os.read(self._descriptor, LONGEST_LINE + 1)
            at_end = STOP_KEY if self._given.is_keys else b"\n" if self._pending else b"\x04\n"
            self._pending += read or at_end
        return match[0] if (match := unit.match(self._pending)) else b""

    def keys(self) -> bytes:
        keys = self.upcoming()
        self._pending = self._pending[len(keys) :]
        if keys == (STOP_KEY if self._given.is_keys else END_OF_FILE + b"\n"):
            self.is_finished = True
            return END_OF_FILE if self._given.has_eof else b""
        if keys:
            self.typed.append(keys if self._given.is_keys else keys[:-1])
            self._echo = b"" if self._given.is_keys or self._is_hidden else keys
        return keys

    def log(self) -> list[bytes]:
        return self.typed

    def show(self, output: bytes) -> None:
        """Leave out a line's echo, which they have seen. A line editor may put a CR in it."""
        while self._echo and output[:1] in (self._echo[:1], b"\r"):
            self._echo, output = self._echo.removeprefix(output[:1]), output[1:]
        if output:
            self._echo = b""
            self._display.write(output)
            self._display.flush()
