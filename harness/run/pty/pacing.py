"""How long a program must have been silent before the driver takes it to be waiting.

When the system shows that it is surely waiting, not at all. Otherwise the recording says where each
line belongs, and while it has output to come the driver waits for that. Silence settles only what
the recording leaves open, and a run in which it did is marked.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from harness.run.model import Job
from harness.run.pty.input_wait import InputWait
from harness.suite.model import Expected
from harness.suite.rules import Rules

_BRIEF, _PAUSE = 0.1, 0.7
_TIMER_SLACK = 0.5


class Patience(NamedTuple):
    seconds: float
    """Infinite while output is due. The driver then waits until the time is nearly up."""
    is_guess: bool = False
    """Whether silence decides, and not the recording."""


OUTPUT_IS_DUE = Patience(math.inf, is_guess=True)


class Pacer:
    def __init__(self, job: Job, can_observe: bool, typed_at: Sequence[int]) -> None:
        """`typed_at` is the driver's own list, which grows as it types."""
        self._job = job
        self._typed_at = typed_at
        self._can_observe = can_observe
        self._expected = job.expected or Expected()
        self._recording = self._expected.screen
        self._compared = 0
        self._has_strayed = False
        self._reconciled: dict[tuple[int, bytes], int | None] = {}
        self._last_chances: list[int] = []
        """For each line, the fewest bytes of the recording that can be left when it is typed."""
        limit = len(self._recording)
        for line in () if job.input.is_keys else reversed(job.input.lines):
            place = self._recording.rfind(line + b"\n", 0, limit)
            place = max(place, self._recording.rfind(line + b"\r\n", max(place, 0), limit))
            limit = limit if place < 0 else place
            self._last_chances.append(-1 if place < 0 else len(self._recording) - place)
        self._last_chances.reverse()

    def before_keys(
        self, wait: InputWait, timer: float, output: bytearray, typed: int, echo: bytes | None
    ) -> Patience:
        """`echo` is what the terminal would show for the next keys, or `None` if it shows none.

        `timer` is the silence by which the program's pending timer will have gone off, or 0.
        """
        if self._job.timeout == math.inf and typed >= len(self._job.input.keystrokes):
            return Patience(_BRIEF)  # A person is typing, and decides when.
        if is_prompted := bool(output) and not output.endswith(b"\n"):
            timer = min(timer, self._job.settle / 2)  # More likely a limit on the answer's time.
        if self._job.expected is None:
            return self._settled(timer)
        if (left := self._left(output)) is None:
            # It has diverged already, and pacing can only make the rest of the diff easier to read.
            seconds = _BRIEF if is_prompted and wait is not InputWait.BUSY else _PAUSE
            return Patience(min(seconds, self._job.settle), is_guess=True)

        soonest = _BRIEF if wait is InputWait.BUSY else 0
        if echo is None and typed < len(self._expected.typed_at or ()):
            assert self._expected.typed_at
            is_due = left > len(self._recording) - self._expected.typed_at[typed]
            return OUTPUT_IS_DUE if is_due else Patience(soonest)
        last_chance = self._last_chances[typed] if typed < len(self._last_chances) else -1
        echoes = [echo] if echo else []
        if echo is None and 0 <= last_chance <= left:  # A line editor does its own echo.
            echoes = [self._job.input.lines[typed] + end for end in (b"\n", b"\r\n")]
        if not echoes:  # The recording does not show the place, unless it ends there.
            return self._settled(timer) if left else Patience(soonest)
        if all(self._left(output, each) is None for each in echoes):
            return OUTPUT_IS_DUE if left else self._settled(timer)
        if left == last_chance:
            return Patience(soonest)
        # The echo fits here, but these could also be bytes that the program is about to print.
        is_blocked = wait is InputWait.UNKNOWN and self._can_observe
        if is_prompted or is_blocked or self._job.input.is_keys:
            return Patience(min(timer, self._job.settle) + _BRIEF)
        return self._settled(timer)

    def before_stopping(self, wait: InputWait, timer: float, output: bytearray) -> Patience:
        """Say how long to wait once all is typed, or once the program has left only children."""
        if self._job.expected is None:
            return self._settled(timer)
        if (left := self._left(output)) is None:
            return Patience(min(max(_PAUSE, timer), self._job.settle), is_guess=True)
        may_yet_exit = not self._expected.is_waiting and wait in (InputWait.UNSURE, InputWait.BUSY)
        return OUTPUT_IS_DUE if left or may_yet_exit else self._settled(timer)

    def _settled(self, timer: float) -> Patience:
        """Wait for the case's `settle`, or until the pending timer has had its effect."""
        return Patience(max(self._job.settle, timer + min(timer, _TIMER_SLACK)), is_guess=True)

    def _left(self, output: bytearray, more: bytes = b"") -> int | None:
        """Return how many bytes of the recording follow these, or `None` if they have left it."""
        start, self._compared = self._compared, len(output)
        self._has_strayed |= not self._recording.startswith(output[start:], start)
        if not self._has_strayed and self._recording.startswith(more, len(output)):
            return len(self._recording) - len(output) - len(more)
        if self._job.rules == Rules():
            return None
        if (key := (len(output), more)) not in self._reconciled:
            shown = bytes(output + more)
            rules = self._job.rules.with_prompts(shown, [*self._typed_at, len(output)])
            expected = rules.reconcile(self._recording, shown).expected
            self._reconciled[key] = (
                len(expected) - len(shown) if expected.startswith(shown) else None
            )
        return self._reconciled[key]
