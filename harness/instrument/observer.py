"""Hooks that log what a program prints and reads, with its stack near the place of interest.

These are the records of the log:

    ("start",)
    ("output", parts)                  these went to the terminal, in one piece
    ("write", position, size, stack)   this call wrote so many bytes from that position on
    ("traceback", position, size)      these belong to the last "raise"
    ("read", stack or None)            it asks for input
    ("took", lines)                    and has got so many
    ("raise" | "exit" | "running", stack, detail)
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, Literal, NamedTuple, TypeAlias

from harness.instrument.hooks import Reads, hook
from harness.instrument.stacks import (
    Calls,
    Stack,
    all_calls,
    described,
    forget_locals,
    is_eml,
    is_standard,
    own_calls,
    uncaught,
)
from harness.instrument.streams import Part, Streams, is_screen
from harness.instrument.values import describe

_MOST_READS = 20
_MOST_LINES = 2000  # After each write. Past that, the place of a crash is not known.


WatchedEnd: TypeAlias = Literal["exit", "crash"]


class Observer(NamedTuple):
    positions: tuple[int, int]
    """Writes that reach into this range are logged with their stacks."""
    lines: tuple[int, ...]
    """Reads that follow so many typed lines are logged with their stacks."""
    watch_end: WatchedEnd | None
    follow_private: bool
    is_full: bool = False
    """Whether values are described whole, and not cut short."""
    sample_seconds: float = 0
    """How often to log where it is; 0 for never."""

    def start(self, log: Callable[[object], None], entry: str, args: tuple[str, ...]) -> None:
        _Watcher(log, self).install()


class _Watcher(Reads):
    def __init__(self, log: Callable[[object], None], options: Observer) -> None:
        self._log, self._options = log, options
        self._streams = Streams(self._written, self._output)
        self._position = self._reads_described = self._lines_left = 0
        self._is_tracing = False
        self._uncaught: BaseException | None = None
        self._farewell: Stack = []
        """Where it asked to exit with a message, which Python prints once all calls are over."""

    def install(self) -> None:
        self._note("start")
        self._streams.follow_assigned()
        if self._options.follow_private:
            self._streams.follow_private()
        self.follow_reads()
        hook(os, "write", self._os_write)
        hook(os, "_exit", self._os_exit)
        if seconds := self._options.sample_seconds:
            signal.signal(signal.SIGALRM, lambda *_: self._note("running", self._here(), None))
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        if self._options.positions[0] <= 0:
            self._watch_end()

    def _note(self, *record: Any) -> None:
        with suppress(OSError):
            self._log(record)

    def _stack(self, where: FrameType | BaseException, calls: Calls = own_calls) -> Stack:
        try:
            return described(calls(where), self._options.is_full)
        except Exception:  # Near the recursion limit, say. The program must not notice.
            return []

    def _here(self) -> Stack:
        frame = sys._getframe(1)
        stack = self._stack(frame) or self._farewell
        if not stack and not is_eml():
            stack = self._stack(frame, all_calls)
        forget_locals(frame)
        return stack

    def _written(self, size: int) -> int:
        start, (first, last) = self._position, self._options.positions
        self._position += size
        is_near = start <= last and self._position >= first
        if (error := uncaught()) is not None:
            if error is not self._uncaught:
                self._uncaught = error
                self._note("raise", self._stack(error), describe(error, self._options.is_full))
            self._note("traceback", start, size)
        elif is_near:
            self._note("write", start, size, self._here())
        if is_near:
            self._watch_end()
        return start

    def _output(self, parts: list[Part], is_on_screen: bool) -> None:
        if is_on_screen:
            self._note("output", parts)

    def on_prompt(self, shown: bytes) -> None:
        self._note("output", [(self._written(len(shown)), shown)])

    def on_asking(self, *, for_all: bool) -> None:
        is_wanted = for_all or self.lines_taken in self._options.lines
        self._reads_described += is_wanted
        self._note(
            "read", self._here() if is_wanted and self._reads_described < _MOST_READS else None
        )

    def on_taken(self, lines: int) -> None:
        self._note("took", lines)

    def _os_write(self, real: Callable[[int, Any], int], descriptor: int, content: Any, /) -> int:
        size = real(descriptor, content)
        if size and is_screen(descriptor):
            self._note("output", [(self._written(size), bytes(content)[:size])])
        return size

    def _os_exit(self, real: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        if arguments and type(arguments[0]) is int:
            self._note("exit", self._here(), arguments[0])
        return real(*arguments, **named)

    def _watch_end(self) -> None:
        """Start tracing, which alone sees `raise SystemExit` or a crash, but is slow."""
        self._lines_left = _MOST_LINES
        if self._options.watch_end and not self._is_tracing:
            self._is_tracing = True
            frame: FrameType | None = sys._getframe()
            while frame:
                frame.f_trace = self._trace(frame, "call", None)
                frame = frame.f_back
            sys.settrace(self._trace)

    def _trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "call":
            is_due = self._options.watch_end == "crash"
            frame.f_trace_lines = is_due and not is_standard(frame.f_code.co_filename)
        elif event == "line" and self._lines_left:
            self._lines_left -= 1
            self._note("running", self._stack(frame) if self._lines_left else [], None)
        elif event == "exception" and issubclass(argument[0], SystemExit):
            _, request, link = argument
            if not (link and link.tb_next) and (stack := self._stack(frame)):
                has_message = not isinstance(request.code, int | None)
                self._farewell = stack if has_message else []
                self._note("exit", stack, 1 if has_message else int(request.code or 0))
        return self._trace
