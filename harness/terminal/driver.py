"""Runs one script: reads what the program prints, and types each line when it waits for one.

The terminal echoes a line as it is typed, so a line typed early lands in the wrong place. The echo
in a transcript is always the terminal's own.
"""

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness.terminal.attention import Attention, Observer, is_observable
from harness.terminal.device import StartError, Terminal
from harness.terminal.environment import run_environment
from harness.terminal.family import Family, adopting_orphans
from harness.terminal.keyboard import Typist
from harness.terminal.pacing import Pacer
from harness.terminal.script import END_OF_FILE, EXCESS_OUTPUT, Ending, Script, Transcript

_SHORTEST_LOOK, _LONGEST_LOOK = 0.0001, 0.02
_SHORTEST_IDLE_LOOK, _LAST_LOOK = 0.005, 0.05
_PROBE_SECONDS = 0.1
_STRAGGLER_SECONDS = 1.0


class Cancelled(Exception):
    pass


def drive(
    script: Script,
    is_cancelled: Callable[[], bool] = lambda: False,
    *,
    keyboard: Typist | None = None,
) -> Transcript:
    """However this ends, no process that the program started is left. Not for use in threads.

    A `keyboard` is shown the output, and asked for more lines once the script's are typed.
    """
    with (
        tempfile.TemporaryDirectory(prefix="eml-run-", ignore_cleanup_errors=True) as scratch,
        adopting_orphans() as family,
    ):
        folder = Path(scratch, "work")
        folder.mkdir()
        env = run_environment(str(folder), script.env)
        try:
            terminal = Terminal(script.command, env, folder, Path(scratch, "terminal"))
        except StartError as error:
            return Transcript(b"", Ending.NOT_RUN, reason=str(error))
        try:
            with closing(Observer(family, terminal.pid, terminal.device)) as observer:
                return _Run(script, terminal, family, observer, is_cancelled, keyboard).transcript()
        finally:
            family.kill(terminal.pid)
            terminal.close()


class _Run:
    def __init__(
        self,
        script: Script,
        terminal: Terminal,
        family: Family,
        observer: Observer,
        is_cancelled: Callable[[], bool],
        keyboard: Typist | None,
    ) -> None:
        self._script = script
        self._terminal = terminal
        self._family = family
        self._observer = observer
        self._is_cancelled = is_cancelled
        self._keyboard = keyboard
        self._keystrokes = list(script.keystrokes)
        self._pacer = Pacer(script)
        self._can_observe = script.pacing == "auto" and is_observable()
        self._output = bytearray()
        self._typed_at: list[int] = []
        self._acted_unseen = False
        self._probed = False
        self._started = self._last_event = self._last_asked = time.monotonic()

    def transcript(self) -> Transcript:
        ending, status = self._converse(), None
        if ending is Ending.EXITED:
            ending, status = self._finish()
        pacing = "recording" if self._acted_unseen else self._script.pacing
        seconds = time.monotonic() - self._started
        return Transcript(
            bytes(self._output), ending, status, tuple(self._typed_at), pacing, seconds
        )

    def _converse(self) -> Ending:
        while True:
            has_heard = self._pause()
            self._heed_cancellation()
            if self._is_flooded():
                return Ending.FLOODED
            if self._terminal.has_exited():
                return Ending.EXITED
            if time.monotonic() - self._started > self._script.timeout:
                return Ending.TIMED_OUT
            if (has_heard and self._is_idle()) or self._terminal.has_unread_input():
                continue
            if self._probed:
                return Ending.WAITING

            attention = Attention.UNKNOWN
            if self._can_observe:
                attention = self._observer.attention()
            if self._is_outdated(attention):
                continue
            if self._silence() < self._pacer.patience(attention, self._output, len(self._typed_at)):
                continue

            self._acted_unseen |= attention is Attention.UNKNOWN
            if len(self._typed_at) < len(self._keystrokes):
                self._type_next()
            elif self._keyboard and not self._keyboard.is_finished:
                if keys := self._keyboard.keys():
                    self._keystrokes.append(keys)
                    self._type_next()
            elif attention is not Attention.UNKNOWN or self._takes_probe():
                return Ending.WAITING

    def _pause(self) -> bool:
        """Until there is reason to look at the program. Says whether it printed meanwhile."""
        is_idle = self._is_idle()
        # Waking for every line of a short program's output nearly doubles what driving it costs.
        is_ending = is_idle and self._pacer.can_be_left_alone(self._output, len(self._typed_at))
        if is_ending and self._terminal.await_exit(_LAST_LOOK):
            return self._listen(0)
        # Looks often just after something has happened, and seldom once nothing does.
        shortest = _SHORTEST_IDLE_LOOK if is_idle else _SHORTEST_LOOK
        return self._listen(min(max(self._silence() / 4, shortest), _LONGEST_LOOK))

    def _is_idle(self) -> bool:
        """Whether the next move is the program's: a look can only find a fault, in no hurry."""
        if self._keyboard or self._probed:
            return False
        return not self._pacer.could_be_waiting(self._output, len(self._typed_at))

    def _is_outdated(self, attention: Attention) -> bool:
        """By output that was on its way. A program that is surely waiting has made its last."""
        if attention is not Attention.WAITING:
            return self._listen(0)
        return self._listen(0) and (self._listen(0) or self._is_flooded())

    def _heed_cancellation(self) -> None:
        """Asking costs about as much as a look, and need not be as prompt."""
        if (now := time.monotonic()) - self._last_asked >= _LONGEST_LOOK:
            self._last_asked = now
            if self._is_cancelled():
                raise Cancelled

    def _type_next(self) -> None:
        keys = self._keystrokes[len(self._typed_at)]
        self._typed_at.append(len(self._output))
        self._pacer.note_typing(keys, self._output)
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
                self._family.kill(self._terminal.pid)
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
        if self._keyboard:
            self._keyboard.show(chunk)

    def _silence(self) -> float:
        return time.monotonic() - self._last_event

    def _is_flooded(self) -> bool:
        recording, limit = self._script.recording, self._script.output_limit
        if recording is not None:
            limit = min(limit, len(recording) + EXCESS_OUTPUT)
        return len(self._output) > limit
