"""Standing in for built-in functions without the program noticing."""

import atexit
import builtins
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, cast

from harness.run import AWAITS_STOP, STOP_SIGNAL


def hook(owner: object, name: str, around: Callable[..., Any]) -> None:
    """Replace a function with `around`, which gets the real one and then the arguments."""
    setattr(owner, name, Hook(getattr(owner, name), around))


class Hook:
    """A wrapper that, unlike a function, does not become a method if a class keeps it."""

    def __init__(self, real: Callable[..., Any], around: Callable[..., Any]) -> None:
        self._real, self._around = real, around

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        try:
            return self._around(self._real, *arguments, **named)
        except BaseException as error:
            link = error.__traceback__
            while link and link.tb_frame.f_globals.get("__package__") == __package__:
                link = link.tb_next
            error.__traceback__ = link
            raise  # Unlike `raise error`, this does not put the frame back.

    def __repr__(self) -> str:
        return repr(self._real)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_real"), name)


class Reads:
    """Follows what the program reads from the terminal. A subclass overrides the `on_` methods."""

    lines_taken = 0

    def on_prompt(self, shown: bytes) -> None:
        """At a terminal, `input` is about to print this past Python's streams."""

    def on_asking(self, *, for_all: bool) -> None:
        """It is about to wait for input."""

    def on_taken(self, lines: int) -> None:
        """It has got so many lines."""

    def follow_reads(self) -> None:
        keyboard = cast(io.BufferedReader, sys.stdin.buffer).raw
        hook(keyboard, "readinto", self._read_into)
        hook(keyboard, "readall", self._read_all)
        hook(builtins, "input", self._input)

    def _input(self, real: Callable[..., str], /, *prompt: object, **named: object) -> str:
        if named or len(prompt) > 1 or not _is_at_terminal():
            return real(*prompt, **named)
        text = str(prompt[0]) if prompt else ""
        shown = b""
        with suppress(Exception):  # `input` is about to raise the same.
            sys.stderr.flush()
            sys.stdout.flush()
            shown = text.encode(sys.stdout.encoding, sys.stdout.errors or "strict")
        if shown:
            self.on_prompt(shown)
        self.on_asking(for_all=False)
        try:
            line = real(text)
        except (EOFError, UnicodeDecodeError) as error:
            self._took(int(isinstance(error, UnicodeDecodeError)))
            raise
        self._took(1)
        return line

    def _read_into(self, real: Callable[[Any], int | None], space: Any) -> int | None:
        self.on_asking(for_all=False)
        size = real(space)
        self._took(bytes(space[: size or 0]).count(b"\n"))
        return size

    def _read_all(self, real: Callable[[], bytes | None]) -> bytes | None:
        self.on_asking(for_all=True)
        content = real()
        self._took((content or b"").count(b"\n"))
        return content

    def _took(self, lines: int) -> None:
        self.lines_taken += lines
        self.on_taken(lines)


def at_end(log: Callable[[object], None], finish: Callable[[], None]) -> None:
    """Call `finish` when the program exits, or when the harness stops it because it is waiting."""

    def exit_now(real: Callable[[int], None], status: int) -> None:
        finish()
        real(status)

    log(AWAITS_STOP)
    atexit.register(finish)
    hook(os, "_exit", exit_now)
    signal.signal(STOP_SIGNAL, lambda *_: os._exit(0))


def replace_main(main: Callable[[], int]) -> None:
    """When Python is about to run its script, call `main` instead, and exit with its result."""

    def begin(frame: FrameType, event: str, argument: object) -> None:
        if frame.f_globals.get("__name__") == "__main__":
            sys.setprofile(None)
            raise SystemExit(sys.call_tracing(main, ()))

    sys.setprofile(begin)


def _is_at_terminal() -> bool:
    try:
        return (sys.stdin.fileno(), sys.stdout.fileno()) == (0, 1) and os.isatty(0) and os.isatty(1)
    except Exception:
        return False
