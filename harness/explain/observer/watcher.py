"""Hooks that log what a program prints and reads, with its stack near the place of interest.

The log is a run of marshalled tuples, which `harness.explain.observation` reads:

    ("start",)
    ("output", parts)                  these went to the terminal, in one piece
    ("write", position, size, stack)   this call wrote so many bytes from that position on
    ("traceback", position, size)      these belong to the last "raise"
    ("read", stack or None)            it asks for input
    ("took", lines)                    and has got so many
    ("raise" | "exit" | "running", stack, detail)
"""

import builtins
import io
import marshal
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from harness.explain.observer.hooks import hook
from harness.explain.observer.stacks import (
    Calls,
    Stack,
    all_calls,
    described,
    eml_calls,
    forget_locals,
    is_standard,
    python_calls,
)
from harness.explain.observer.streams import Streams, is_terminal
from harness.explain.observer.values import describe

_HIGH_DESCRIPTOR = 200  # The program's own files get the numbers that they would have had.
_MOST_READS = 20
_MOST_LINES = 2000  # After each write. Past that, the place of a crash is not known.


WatchedEnd: TypeAlias = Literal["exit", "crash"]


class ObserverOptions(NamedTuple):
    is_eml: bool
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


def install(log: str, *fields: Any) -> None:
    _Watcher(log, ObserverOptions(*fields)).install()


class _Watcher:
    def __init__(self, log: str, options: ObserverOptions) -> None:
        self._options = options
        self._calls = eml_calls() if options.is_eml else python_calls()
        self._streams = Streams(self._written, lambda parts: self._note("output", parts))
        self._position = self._lines_taken = self._reads_described = self._lines_left = 0
        self._is_tracing = False
        self._uncaught: BaseException | None = None
        self._farewell: Stack = []
        """Where it asked to exit with a message, which Python prints once all calls are over."""
        self._pid, self._write_file = os.getpid(), os.write
        opened = os.open(log, os.O_WRONLY | os.O_APPEND)
        self._log = os.dup2(opened, _HIGH_DESCRIPTOR, inheritable=False)
        os.close(opened)

    def install(self) -> None:
        self._note("start")
        self._streams.follow_assigned()
        if self._options.follow_private:
            self._streams.follow_private()
        keyboard = cast(io.BufferedReader, sys.stdin.buffer).raw
        hook(keyboard, "readinto", self._read_into)
        hook(keyboard, "readall", self._read_all)
        hook(builtins, "input", self._input)
        hook(os, "write", self._os_write)
        hook(os, "_exit", self._os_exit)
        if seconds := self._options.sample_seconds:
            signal.signal(signal.SIGALRM, lambda *_: self._note("running", self._here(), None))
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        if self._options.positions[0] <= 0:
            self._watch_end()

    def _note(self, *record: Any) -> None:
        if os.getpid() == self._pid:  # A forked child has a copy of our counts, and its own output.
            with suppress(OSError):
                self._write_file(self._log, marshal.dumps(record))

    def _stack(self, where: FrameType | BaseException, calls: Calls | None = None) -> Stack:
        try:
            return described((calls or self._calls)(where), self._options.is_full)
        except Exception:  # Near the recursion limit, say. The program must not notice.
            return []

    def _here(self) -> Stack:
        frame = sys._getframe(1)
        stack = self._stack(frame) or self._farewell
        if not stack and not self._options.is_eml:
            stack = self._stack(frame, all_calls)
        forget_locals(frame)
        return stack

    def _written(self, size: int) -> int:
        start, (first, last) = self._position, self._options.positions
        self._position += size
        is_near = start <= last and self._position >= first
        if (error := sys.exception()) is None:
            error = getattr(sys, "last_value", None)
        if error is not None and not isinstance(error, SystemExit) and not self._is_running():
            # No line of the program's is running, so Python is printing its traceback.
            if error is not self._uncaught:
                self._uncaught = error
                self._note("raise", self._stack(error), describe(error, self._options.is_full))
            self._note("traceback", start, size)
        elif is_near:
            self._note("write", start, size, self._here())
        if is_near:
            self._watch_end()
        return start

    def _is_running(self) -> bool:
        with suppress(Exception):
            is_running = bool(self._calls(sys._getframe()))
            forget_locals(sys._getframe())
            return is_running
        return True

    def _input(self, real: Callable[..., str], /, *prompt: object, **named: object) -> str:
        """Log a call of `input`, which at a terminal prompts and reads past Python's streams."""
        if named or len(prompt) > 1 or not _is_at_terminal():
            return real(*prompt, **named)
        text = str(prompt[0]) if prompt else ""
        with suppress(Exception):  # `input` is about to raise the same.
            sys.stderr.flush()
            sys.stdout.flush()
            if shown := text.encode(sys.stdout.encoding, sys.stdout.errors or "strict"):
                self._note("output", [(self._written(len(shown)), shown)])
        self._asking()
        try:
            line = real(text)
        except EOFError:
            self._took(0)
            raise
        except UnicodeDecodeError:
            self._took(1)
            raise
        self._took(1)
        return line

    def _read_into(self, real: Callable[[Any], int | None], space: Any) -> int | None:
        self._asking()
        size = real(space)
        self._took(bytes(space[: size or 0]).count(b"\n"))
        return size

    def _read_all(self, real: Callable[[], bytes | None]) -> bytes | None:
        self._asking(for_all=True)
        content = real()
        self._took((content or b"").count(b"\n"))
        return content

    def _asking(self, *, for_all: bool = False) -> None:
        is_wanted = for_all or self._lines_taken in self._options.lines
        self._reads_described += is_wanted
        self._note(
            "read", self._here() if is_wanted and self._reads_described < _MOST_READS else None
        )

    def _took(self, lines: int) -> None:
        self._lines_taken += lines
        self._note("took", lines)

    def _os_write(self, real: Callable[[int, Any], int], descriptor: int, content: Any, /) -> int:
        size = real(descriptor, content)
        if size and is_terminal(descriptor):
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


def _is_at_terminal() -> bool:
    try:
        return (sys.stdin.fileno(), sys.stdout.fileno()) == (0, 1) and os.isatty(0) and os.isatty(1)
    except Exception:
        return False
