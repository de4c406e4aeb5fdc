"""Runs one job: reads what the program prints, and types each line when it waits for one.

The terminal echoes a line as it is typed, so a line typed early lands in the wrong place. The echo
in a transcript is always the terminal's own.
"""

import math
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from dataclasses import replace

from harness.run import STOP_SIGNAL
from harness.run.model import Cancelled, Ending, Instrument, Job, Transcript, Watched
from harness.run.pipes import Pipes
from harness.run.processes import IsCancelled, ProcessTree, adopting_orphans
from harness.run.pty.input_wait import InputWait, Monitor, Sight, is_observable
from harness.run.pty.keyboard import Keyboard
from harness.run.pty.pacing import OUTPUT_IS_DUE, Pacer, Patience
from harness.run.pty.terminal import Terminal, add_output
from harness.run.workspace import Workspace
from harness.suite.model import DEFAULT_TIMEOUT, END_OF_FILE

_SHORTEST_LOOK, _LONGEST_LOOK = 0.0001, 0.02
_PROBE_SECONDS, _STOP_SECONDS = 0.1, 10
_POLLING_SECONDS = 0.5
_TERMINAL_HOLDS = 4095
_SHARE_TO_WAIT = 0.8
"""Of the timeout, for output that is due. The rest is left for the run to show how it differs."""


def watch(job: Job, instrument: Instrument | None, is_cancelled: IsCancelled) -> Watched:
    """Run a fresh process. However this ends, no process that it started is left."""
    with closing(Workspace(job, instrument)) as workspace:
        with adopting_orphans() as tree, ExitStack() as cleanup:
            kind = _PipeDriver if job.input.is_piped else _TerminalDriver
            driver = kind(workspace, tree, cleanup, is_cancelled)
            transcript = driver.transcript()
        log, typist = workspace.log() if instrument else (), driver.typist
        return Watched(workspace.with_files(transcript), log, typist and typist.log())


class _Driver(ABC):
    """What holds for every run: its limits, and the wait for the children that it leaves."""

    def __init__(self, job: Job, tree: ProcessTree, is_cancelled: IsCancelled) -> None:
        self._job = job
        self._tree = tree
        self._is_cancelled = is_cancelled
        self._can_observe = job.pacing == "auto" and not job.input.is_piped and is_observable()
        self.typist = job.typist and job.typist()
        self._output = bytearray()
        self._typed_at: list[int] = []
        self._pacer = Pacer(job, self._can_observe, self._typed_at)
        self._so_far = Transcript(b"", Ending.NOT_RUN)
        self._settling = 0.0
        """The silence that is being sat out, which is not held against the timeout."""
        self._timer = 0.0
        """The silence by which the timer that was first seen in it will have gone off."""
        self._started = self._last_event = self._last_asked = time.monotonic()
        self._deadline = self._started + job.timeout

    @abstractmethod
    def _listen(self, timeout: float) -> bool:
        """Take new output, and say whether there was any."""

    def _ended(self, ending: Ending, status: int | None) -> Transcript:
        return replace(
            self._so_far,
            output=bytes(self._output),
            ending=ending,
            status=abs(status or 0) if ending in (Ending.EXITED, Ending.CRASHED) else None,
            typed_at=tuple(self._typed_at),
            seconds=time.monotonic() - self._started,
        )

    def _pause(self) -> Ending | None:
        """Wait for output, or a moment, and return the limit that the run has passed, if any."""
        self._wait()
        now = time.monotonic()
        if now - self._last_asked >= _LONGEST_LOOK:  # These cost as much as a look.
            self._last_asked = now
            if self._is_cancelled():
                raise Cancelled
            # Memory is watched and not limited, since some runtimes reserve far more than they use.
            if (most := self._job.memory_limit) and self._tree.resident_bytes() > most:
                return Ending.EXHAUSTED
        if self._is_flooded():
            return Ending.FLOODED
        return Ending.TIMED_OUT if now > self._deadline + self._settling else None

    def _wait(self) -> None:
        """Look often just after something has happened, and seldom once nothing does."""
        self._listen(min(max(self._silence() / 4, _SHORTEST_LOOK), _LONGEST_LOOK))

    def _is_over(self, patience: Patience) -> bool:
        """Say whether the silence has been long enough, and mark the run if that is a guess."""
        if patience == OUTPUT_IS_DUE:
            left = self._deadline - time.monotonic()
            is_over = left < (1 - _SHARE_TO_WAIT) * self._job.timeout
            is_over &= self._silence() >= min(self._job.settle, self._job.timeout / 10)
        else:
            is_over = self._silence() >= patience.seconds
            self._settling = patience.seconds if patience.is_guess else 0
        if is_over and patience.is_guess:
            self._so_far = replace(self._so_far, pacing="timer")
        return is_over

    def _await_children(self, program: Terminal | Pipes) -> Ending | None:
        """Take what is printed after the program's end, and return any limit that cuts it off."""
        self._note_event()
        while not program.has_ended:
            if limit := self._pause():
                return limit
            if self._silence() < _LONGEST_LOOK or program.has_ended:
                continue
            if self._is_over(self._pacer.before_stopping(InputWait.NOT_READING, 0, self._output)):
                self._so_far = replace(self._so_far, left_processes=True)
                break
        while self._listen(0):
            if self._is_flooded():
                return Ending.FLOODED
        return None

    def _note_event(self) -> None:
        self._last_event, self._timer, self._settling = time.monotonic(), 0, 0

    def _silence(self) -> float:
        return time.monotonic() - self._last_event

    def _is_flooded(self) -> bool:
        return len(self._output) > self._job.most_output


class _PipeDriver(_Driver):
    def __init__(
        self, workspace: Workspace, tree: ProcessTree, cleanup: ExitStack, is_cancelled: IsCancelled
    ) -> None:
        """A pipe has no turns, so a typist makes up all its lines before the program starts."""
        super().__init__(workspace.job, tree, is_cancelled)
        lines = list(self._job.input.keystrokes)
        while self.typist and not self.typist.is_finished:
            if (keys := self.typist.keys()) not in (b"", END_OF_FILE):
                lines.append(keys)
        self._typed_at += [0] * len(lines)
        self._given = b"".join(lines)
        self._pipes = Pipes(self._given, workspace, tree, cleanup)

    def transcript(self) -> Transcript:
        limit = None
        while not limit and self._pipes.status is None:
            limit = self._pause()
        status = self._pipes.status or 0
        limit = limit or self._await_children(self._pipes)
        run = self._ended(limit or (Ending.CRASHED if status < 0 else Ending.EXITED), status)
        stderr, is_unread = bytes(self._pipes.stderr), self._pipes.bytes_unread == len(self._given)
        return replace(run, is_piped=True, stderr=stderr, is_pipe_unread=is_unread)

    def _wait(self) -> None:
        if self._pipes.status is None:  # There is nothing to look at, and its exit ends the wait.
            self._listen(_LONGEST_LOOK)
        else:
            super()._wait()

    def _listen(self, timeout: float) -> bool:
        before = len(self._pipes.stderr)
        self._output += (chunk := self._pipes.read(timeout))
        if has_printed := bool(chunk) or len(self._pipes.stderr) > before:
            self._note_event()
        return has_printed

    def _is_flooded(self) -> bool:
        return super()._is_flooded() or len(self._pipes.stderr) > self._job.most_stderr


class _TerminalDriver(_Driver):
    def __init__(
        self, workspace: Workspace, tree: ProcessTree, cleanup: ExitStack, is_cancelled: IsCancelled
    ) -> None:
        job = workspace.job
        self._terminal = terminal = Terminal(workspace, tree, cleanup)
        timeout = job.timeout if job.timeout < math.inf else DEFAULT_TIMEOUT
        self._monitor = Monitor(tree, terminal.leader, terminal.pid, terminal.device, timeout)
        cleanup.callback(self._monitor.close)
        super().__init__(job, tree, is_cancelled)
        self._so_far = replace(self._so_far, pacing=job.pacing)
        self._workspace = workspace
        self._keystrokes = list(job.input.keystrokes)
        self._without_echo: list[int] = []
        self._password_keys: list[int] = []
        self._has_probed = False
        self._idle_threads: set[str] = set()
        """Those whose timers have been waited out once, and brought nothing."""

    def transcript(self) -> Transcript:
        ending = self._converse()
        if ending is Ending.EXITED and self._has_probed and not self._terminal.has_unread_input():
            ending = Ending.WAITING
        status = self._terminal.status
        if ending is Ending.EXITED and status is not None:
            ending = self._await_children(self._terminal) or (
                Ending.CRASHED if status < 0 else ending
            )
            self._so_far = replace(self._so_far, terminal_faults=self._terminal.faults())
        self._check_last_line(has_exited=ending in (Ending.EXITED, Ending.CRASHED))
        run = self._ended(ending, status)
        if ending in (Ending.WAITING, Ending.TIMED_OUT) and self._workspace.awaits_stop():
            self._terminal.stop(STOP_SIGNAL, _STOP_SECONDS)
        unechoed = frozenset(filter(self._is_unechoed, self._without_echo))
        return replace(run, unechoed=unechoed, password_keys=frozenset(self._password_keys))

    def _is_unechoed(self, index: int) -> bool:
        """A line editor turns the echo off too, but then shows the line itself."""
        if index >= len(self._typed_at) or self._job.input.is_keys:
            return index < len(self._typed_at)
        line = self._keystrokes[index][:-1]
        return not self._output.startswith((line + b"\n", line + b"\r\n"), self._typed_at[index])

    def _converse(self) -> Ending:
        while not (limit := self._pause()):
            if self._terminal.status is not None:
                return Ending.EXITED
            if self._terminal.has_ended:
                self._so_far = replace(self._so_far, reason="its parent process was killed")
                return Ending.NOT_RUN
            if self._terminal.has_unread_input():
                continue
            if self._has_probed:
                return Ending.WAITING
            keys, sight = self._upcoming(), self._look()
            # Output may have been on its way. A program that is surely waiting has made its last.
            if self._listen(0) and (sight.wait is not InputWait.WAITING or self._listen(0)):
                continue
            if "alarm" in self._terminal.heard and sight.wait in (
                InputWait.WAITING,
                InputWait.UNSURE,
            ):
                sight = Sight(InputWait.UNSURE, sight.timer)
            if not self._is_waiting(sight, keys) or self._is_flooded():
                continue
            if self.typist and len(self._typed_at) == len(self._keystrokes):
                self._keystrokes += filter(None, [b"" if keys is None else self.typist.keys()])
            if len(self._typed_at) < len(self._keystrokes):
                self._type_next()
            elif keys is None and (sight.wait is not InputWait.UNKNOWN or self._takes_probe()):
                return Ending.WAITING
        return limit

    def _wait(self) -> None:
        if self._is_about_to_exit():  # To wake for each of its lines would double a run's cost.
            self._terminal.await_exit(_LONGEST_LOOK)
            self._listen(0)
        else:
            super()._wait()

    def _is_about_to_exit(self) -> bool:
        """Say whether all is typed, and the rest of the recording can wait in the terminal."""
        expected, is_running = self._job.expected, self._terminal.status is None
        if not (expected and is_running) or expected.is_waiting or self._upcoming() is not None:
            return False
        return 0 <= len(expected.screen) - len(self._output) <= _TERMINAL_HOLDS

    def _upcoming(self) -> bytes | None:
        """Return the next keys; `b""` if a typist has yet to choose them; `None` at the end."""
        if len(self._typed_at) < len(self._keystrokes):
            return self._keystrokes[len(self._typed_at)]
        if not self.typist or self.typist.is_finished:
            return None
        return self.typist.upcoming() if isinstance(self.typist, Keyboard) else b""

    def _look(self) -> Sight:
        if not self._can_observe:
            return Sight(InputWait.UNKNOWN)
        sight = self._monitor.look(doubts_handlers=not self._terminal.reports_alarms)
        if not self._timer and sight.timer < math.inf and sight.wait is not InputWait.NOT_READING:
            self._timer = self._silence() + sight.timer
        return sight

    def _is_waiting(self, sight: Sight, keys: bytes | None) -> bool:
        wait = sight.wait
        if wait is InputWait.WAITING:
            return True
        if wait is InputWait.NOT_READING:
            # A signal needs no reader, and a game loop polls for single keys between short sleeps.
            is_polling = sight.timer < _POLLING_SECONDS and not self._terminal.is_canonical
            if not (is_polling or (keys and self._terminal.is_interrupt(keys))):
                return False
            wait = InputWait.BUSY
        if wait is InputWait.UNKNOWN and self._can_observe and self._silence() < _PROBE_SECONDS:
            return False  # Most calls that are not in the table soon return.

        if keys is None:
            patience = self._pacer.before_stopping(wait, self._timer, self._output)
        else:
            echo, typed = self._terminal.echo_of(keys), len(self._typed_at)
            patience = self._pacer.before_keys(wait, self._timer, self._output, typed, echo)
            if patience.is_guess and patience != OUTPUT_IS_DUE and sight.timed_threads:
                if sight.timed_threads <= self._idle_threads:
                    return True
                if self._silence() >= patience.seconds >= self._job.settle:
                    self._idle_threads |= sight.timed_threads
        is_over = self._is_over(patience)
        if is_over and wait is InputWait.UNKNOWN and self._so_far.pacing == "auto":
            self._so_far = replace(self._so_far, pacing="recording")
        return is_over

    def _type_next(self) -> None:
        self._check_last_line(has_exited=False)
        keys = self._keystrokes[len(self._typed_at)]
        self._deadline += min(self._silence(), self._settling)
        index, is_keys = len(self._typed_at), self._job.input.is_keys
        if self._terminal.echo_of(keys) is None and (keys != END_OF_FILE or is_keys):
            self._without_echo.append(index)
            if is_keys and self._terminal.is_canonical:
                self._password_keys.append(index)
        self._typed_at.append(len(self._output))
        if self._workspace.seed_and_clock:
            self._workspace.seed_and_clock.note_keystroke()
        self._terminal.type(keys)
        self._note_event()

    def _check_last_line(self, *, has_exited: bool) -> None:
        """Note a line that the program left unread, took only in part, or flushed."""
        unread = self._terminal.take_unread_input() if has_exited else b""
        flush = self._terminal.heard.pop("flush", None)
        if self._has_probed or not self._typed_at:
            return
        if len(unread) >= len(self._keystrokes[len(self._typed_at) - 1]):
            self._typed_at.pop()  # Its echo is on the screen, but the program never took it.
        elif unread or flush == "discards":
            first = self._so_far.discarded_line or len(self._typed_at)
            self._so_far = replace(self._so_far, discarded_line=first)
        elif flush:
            self._so_far = replace(self._so_far, has_unseen_flush=True)

    def _takes_probe(self) -> bool:
        """Ask an unseen program whether it is waiting, by typing end of file, which has no echo.

        If that is read at once, it was, and what it prints in reply is not part of the session.
        Otherwise the probe stays for it to find, and everything that it prints counts.
        """
        self._has_probed = True
        self._terminal.type(END_OF_FILE)
        deadline = time.monotonic() + _PROBE_SECONDS
        while time.monotonic() < deadline:
            if not self._terminal.has_unread_input():
                return True
            time.sleep(0.001)
        return False

    def _listen(self, timeout: float) -> bool:
        chunk = self._terminal.read(timeout)
        if isinstance(self.typist, Keyboard):  # A line editor turns off more than the echo.
            is_silent = self._terminal.echo_of(b"") is None
            self.typist.hide_typing(is_silent and self._terminal.is_canonical)
        if chunk:
            chunk = add_output(self._output, chunk)
            if self.typist:
                self.typist.show(chunk)
            self._note_event()
        return bool(chunk)
