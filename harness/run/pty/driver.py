"""Runs one job: reads what the program prints, and types each line when it waits for one.

The terminal echoes a line as it is typed, so a line typed early lands in the wrong place. The echo
in a transcript is always the terminal's own.
"""

import time
from collections.abc import Callable
from contextlib import closing

from harness.run.model import Cancelled, Ending, Job, Transcript
from harness.run.processes import ProcessTree, adopting_orphans
from harness.run.pty.input_wait import InputWait, Monitor, is_observable
from harness.run.pty.pacing import Pacer
from harness.run.pty.terminal import StartError, Terminal
from harness.run.workspace import Workspace
from harness.suite.model import END_OF_FILE

_SHORTEST_LOOK, _LONGEST_LOOK = 0.0001, 0.02
_PROBE_SECONDS = 0.1
_STRAGGLER_SECONDS = 1.0
_STOP_SECONDS = 10.0


def drive(job: Job, is_cancelled: Callable[[], bool] = lambda: False) -> Transcript:
    """Run a job on a new terminal. However this ends, no process that it started is left."""
    command = (*job.implementation.command, *job.input.args)
    with closing(Workspace(job)) as workspace, adopting_orphans() as tree:
        try:
            link = workspace.private / "terminal"
            terminal = Terminal(command, workspace.env, workspace.folder, link)
        except StartError as error:
            return Transcript(b"", Ending.NOT_RUN, reason=str(error))
        try:
            with closing(Monitor(tree, terminal.pid, terminal.device)) as monitor:
                transcript = _Driver(job, terminal, tree, monitor, is_cancelled).transcript()
            if job.stop_signal and transcript.ending is Ending.WAITING:
                terminal.stop(job.stop_signal, _STOP_SECONDS)
            return transcript
        finally:
            tree.kill(terminal.pid)
            terminal.close()


class _Driver:
    def __init__(
        self,
        job: Job,
        terminal: Terminal,
        tree: ProcessTree,
        monitor: Monitor,
        is_cancelled: Callable[[], bool],
    ) -> None:
        self._job = job
        self._terminal = terminal
        self._tree = tree
        self._monitor = monitor
        self._is_cancelled = is_cancelled
        self._typist = job.typist and job.typist(None)
        self._keystrokes = list(job.input.keystrokes)
        self._pacer = Pacer(job)
        self._can_observe = job.pacing == "auto" and is_observable()
        self._is_too_large = False
        self._output = bytearray()
        self._typed_at: list[int] = []
        self._acted_unseen = False
        self._probed = False
        self._started = self._last_event = self._last_asked = time.monotonic()

    def transcript(self) -> Transcript:
        ending, status = self._converse(), None
        if ending is Ending.EXITED:
            ending, status = self._finish()
        pacing = "recording" if self._acted_unseen else self._job.pacing
        seconds = time.monotonic() - self._started
        output, log = bytes(self._output), self._typist and self._typist.log()
        return Transcript(output, ending, status, tuple(self._typed_at), pacing, seconds, log=log)

    def _converse(self) -> Ending:
        while True:
            # Look often just after something has happened, and seldom once nothing does.
            self._listen(min(max(self._silence() / 4, _SHORTEST_LOOK), _LONGEST_LOOK))
            self._heed_cancellation()
            if self._is_flooded():
                return Ending.FLOODED
            if self._is_too_large:
                return Ending.EXHAUSTED
            if self._terminal.has_exited():
                return Ending.EXITED
            if time.monotonic() - self._started > self._job.timeout:
                return Ending.TIMED_OUT
            if self._terminal.has_unread_input():
                continue
            if self._probed:
                return Ending.WAITING

            wait = InputWait.UNKNOWN
            if self._can_observe:
                wait = self._monitor.wait()
            if self._is_outdated(wait):
                continue
            if self._silence() < self._pacer.patience(wait, self._output, len(self._typed_at)):
                continue

            self._acted_unseen |= wait is InputWait.UNKNOWN
            if len(self._typed_at) < len(self._keystrokes):
                self._type_next()
            elif self._typist and not self._typist.is_finished:
                if keys := self._typist.keys():
                    self._keystrokes.append(keys)
                    self._type_next()
            elif wait is not InputWait.UNKNOWN or self._takes_probe():
                return Ending.WAITING

    def _is_outdated(self, wait: InputWait) -> bool:
        """By output that was on its way. A program that is surely waiting has made its last."""
        if wait is not InputWait.WAITING:
            return self._listen(0)
        return self._listen(0) and (self._listen(0) or self._is_flooded())

    def _heed_cancellation(self) -> None:
        """Asking costs about as much as a look, and need not be as prompt."""
        if (now := time.monotonic()) - self._last_asked >= _LONGEST_LOOK:
            self._last_asked = now
            if self._is_cancelled():
                raise Cancelled
            if limit := self._job.memory_limit:  # No rlimit: runtimes reserve more than they use.
                self._is_too_large = self._tree.resident_bytes() > limit

    def _type_next(self) -> None:
        keys = self._keystrokes[len(self._typed_at)]
        self._typed_at.append(len(self._output))
        self._terminal.type(keys)
        self._last_event = time.monotonic()

    def _takes_probe(self) -> bool:
        """Asks an unseen program whether it is waiting, by typing end of file, which has no echo.

        If that is read at once, it was, and what it prints in reply is not part of the session.
        Otherwise the probe stays for it to find, and everything that it prints counts.
        """
        self._probed = True
        self._terminal.type(END_OF_FILE)
        deadline = time.monotonic() + _PROBE_SECONDS
        while time.monotonic() < deadline:
            if not self._terminal.has_unread_input():
                return True
            time.sleep(0.001)
        return False

    def _finish(self) -> tuple[Ending, int | None]:
        """The program has exited, but its last output may still be on the way."""
        unread = self._terminal.release()
        last_typed = self._keystrokes[: len(self._typed_at)][-1:]
        if not self._probed and unread in last_typed:
            self._typed_at.pop()  # Its echo is on the screen, but the program never took it.

        deadline = time.monotonic() + _STRAGGLER_SECONDS
        while (chunk := self._terminal.read(_LONGEST_LOOK)) is not None:
            self._keep(chunk)
            if self._is_flooded():
                return Ending.FLOODED, None
            if time.monotonic() > deadline:
                self._tree.kill(self._terminal.pid)
                if not chunk:
                    break

        child = self._terminal.child
        if self._probed and not unread:
            return Ending.WAITING, None
        if child.signalstatus is not None:
            return Ending.CRASHED, child.signalstatus
        return Ending.EXITED, child.exitstatus

    def _listen(self, timeout: float) -> bool:
        if chunk := self._terminal.read(timeout):
            self._keep(chunk)
            self._last_event = time.monotonic()
        return bool(chunk)

    def _keep(self, chunk: bytes) -> None:
        self._output += chunk
        if self._typist:
            self._typist.show(chunk)

    def _silence(self) -> float:
        return time.monotonic() - self._last_event

    def _is_flooded(self) -> bool:
        return len(self._output) > self._job.most_output
