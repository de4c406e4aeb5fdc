"""Stopping a program in a debugger, whose commands and answers pass through two named pipes.

pdb and EML's debugger get one interface: `stop` at once, or `stop_soon`, at the next line.
"""

import getpass
import io
import os
import pdb
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NamedTuple, TextIO

import eml_interp
from harness.instrument.hooks import Reads, hook, replace_main
from harness.instrument.stacks import own_calls, uncaught
from harness.instrument.streams import Part, Streams


class Stops(NamedTuple):
    """Without `pipes` nothing stops, and the log has the observer's `write` and `output`."""

    pipes: tuple[str, str] | None = None
    write: int | None = None
    """Stop before this write, from 0. Unlike an offset, that is not moved by redacted text."""
    line: int | None = None
    """Stop once so many lines, or keys, have been read."""
    files: tuple[str, ...] = ()
    """Stop wherever one of these is opened for writing."""
    at_exit: bool = False
    echoes: tuple[bytes, ...] = ()
    """What to show as each line is read."""
    piped: tuple[bytes, ...] = ()
    """The lines of a piped case."""
    echoes_commands: bool = False
    is_keys: bool = False
    is_interpreted: bool = False
    logs_stderr: bool = False
    """Whether the `output` in the log is a piped run's standard error, and not its screen."""

    def start(self, log: Callable[[object], None], entry: str, args: tuple[str, ...]) -> None:
        log(("start",))
        debugger: Any = _Session(self, log).debugger
        if self.is_interpreted:
            replace_main(lambda: eml_interp.run(entry, args, debugger=debugger))


class _CommandStream(io.TextIOWrapper):
    echo: TextIO | None = None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """The end of the commands ends the run, which might never end by itself."""
        line = super().readline(size) or os._exit(0)
        if self.echo:
            print(line.rstrip("\n"), file=self.echo)
        return line


class _Session(Reads):
    def __init__(self, stops: Stops, log: Callable[[object], None]) -> None:
        self._stops, self._log, self._folder = stops, log, os.getcwd()  # noqa: PTH109
        self._writes = self._position = self._typed = 0
        self._error: BaseException | None = None
        commands, answers = stops.pipes or (os.devnull, os.devnull)
        self._answers = open(answers, "w", 1, "utf-8", "surrogateescape")  # noqa: PTH123, SIM115
        reader = _CommandStream(open(commands, "rb"), "utf-8", "replace")  # noqa: PTH123, SIM115
        reader.echo = self._answers if stops.echoes_commands else None
        kind = _eml_debugger if stops.is_interpreted else PythonDebugger
        self.debugger = kind(reader, self._answers) if stops.pipes else None
        Streams(self._on_write, self._on_output).follow_assigned()
        self.follow_reads()
        hook(os, "read", self._os_read)
        hook(getpass, "getpass", self._getpass)
        hook(sys, "exit", self._exit)
        sys.addaudithook(self._audit)
        if stops.line == 0 and self.debugger:
            self.debugger.stop_soon()

    def _stop(self, is_wanted: bool) -> None:
        if self.debugger and (is_wanted or self.debugger.is_due) and own_calls(sys._getframe()):
            self.debugger.stop()

    def _on_write(self, size: int) -> int:
        start = self._position
        self._position += size
        self._writes += 1
        self._log(("write", start, size, []))
        self._stop(self._writes - 1 == self._stops.write)
        error = uncaught() if isinstance(self.debugger, PythonDebugger) else None
        if self.debugger and error and error.__traceback__ and error is not self._error:
            self._error = error
            self.debugger.post_mortem(error)
        return start

    def _on_output(self, parts: list[Part], is_screen: bool = True) -> None:
        if is_screen != self._stops.logs_stderr:
            self._log(("output", parts))
        self._show(b"".join(content for _, content in parts))

    def _show(self, content: bytes) -> None:
        self._answers.buffer.write(content)
        self._answers.flush()

    def on_prompt(self, shown: bytes) -> None:
        self._on_output([(self._on_write(len(shown)), shown)])

    def on_asking(self, *, for_all: bool) -> None:
        self._stop(is_wanted=False)

    def on_taken(self, lines: int) -> None:
        before, self._typed = self._typed, self._typed + (1 if self._stops.is_keys else lines)
        self._show(b"".join(self._stops.echoes[before : self._typed]))
        if self.debugger and before < (self._stops.line or 0) <= self._typed:
            self.debugger.stop_soon()

    def _read_into(self, real: Callable[[Any], int | None], space: Any) -> int | None:
        """From a pipe, too, take one line at a time, so that `line` means the same."""
        ahead = b"".join(self._stops.piped[self._typed :][:1])
        return super()._read_into(real, memoryview(space)[: len(ahead) or None])

    def _os_read(self, real: Callable[[int, int], bytes], descriptor: int, size: int) -> bytes:
        content = real(descriptor, size)
        if descriptor == 0:
            self.on_taken(content.count(b"\n"))
        return content

    def _getpass(self, real: Callable[..., str], /, *arguments: Any, **named: Any) -> str:
        before, line = self._typed, real(*arguments, **named)
        self.on_taken(int(self._typed == before))  # It opens the terminal anew, if there is one.
        return line

    def _exit(self, real: Callable[..., None], /, *status: object) -> None:
        self._stop(self._stops.at_exit)
        real(*status)

    def _audit(self, event: str, about: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(about[0], int) and about[2] & os.O_ACCMODE:
            self._stop(os.path.relpath(os.fsdecode(about[0]), self._folder) in self._stops.files)

    _audit.__cantrace__ = True  # type: ignore[attr-defined]


def _eml_debugger(commands: TextIO, answers: TextIO) -> Any:
    """The class is made here, since a process that has loaded an engine is taken to run EML."""

    class EmlDebugger(eml_interp.Debugger):
        is_due = False

        def statement(self, file: str, node: Any) -> Callable[[], None]:
            usual = super().statement(file, node)
            return lambda: self.stop() if self.is_due else usual()

        def stop(self) -> None:
            self.is_due = False
            super().stop()

        def stop_soon(self) -> None:
            self.is_due = True

    return EmlDebugger(commands, answers)


class PythonDebugger(pdb.Pdb):
    """It stops only in the program's own code, which it shows even when it is within a hook."""

    is_due = _is_in_hook = False

    def __init__(self, commands: TextIO, answers: TextIO) -> None:
        sys.modules.setdefault("readline", None)  # type: ignore[arg-type]
        super().__init__(stdin=commands, stdout=answers, nosigint=True, readrc=False)
        if not sys.modules["readline"]:  # pdb would have let it take over the program's input.
            del sys.modules["readline"]

    def stop(self) -> None:
        self._is_in_hook = True
        self.stop_soon()
        self._is_in_hook = False  # The stop is at this line.

    def stop_soon(self) -> None:
        sys.settrace(None)
        self.is_due = True
        self.set_trace(sys._getframe(1))

    def set_stepinstr(self) -> None:
        """From Python 3.13, `set_trace` would stop before the current line is over."""
        self.set_step()

    def post_mortem(self, error: BaseException) -> None:
        sys.settrace(None)
        self.message(f"Uncaught {type(error).__name__}: {error}")
        self.reset()
        self.interaction(None, error.__traceback__)

    def stop_here(self, frame: FrameType) -> bool:
        if self._is_in_hook:
            return frame.f_code is PythonDebugger.stop.__code__
        return super().stop_here(frame) and frame is _innermost_own(frame)

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        self.is_due = self._is_in_hook = False
        super().interaction(_innermost_own(frame), traceback)

    def set_quit(self) -> None:
        os._exit(0)


def _innermost_own(frame: FrameType | None) -> FrameType | None:
    files = {file for file, *_ in own_calls(frame)} if frame else ()
    while frame and frame.f_code.co_filename not in files:
        frame = frame.f_back
    return frame
