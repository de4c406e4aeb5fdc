"""How long a program must have been silent before the driver takes it to be waiting.

When the system shows that it is waiting, not at all. In every other case the recording says where
each line belongs, and silence settles only what the recording leaves open: without one, all.
"""

import math

from harness.run.model import Job
from harness.run.pty.input_wait import InputWait
from harness.suite.model import END_OF_FILE

_BRIEF = 0.1
_SETTLED = 0.7


class Pacer:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._recording = job.expected.screen if job.expected else b""
        self._keystrokes = job.input.keystrokes
        # Typing, or giving up, where the recording has output still to come is sure to fail.
        self._last_resort = max(job.timeout / 3, _SETTLED)
        self._must_exit = bool(job.expected and not job.expected.is_waiting)
        self._compared = 0
        self._has_strayed = False
        self._latest = []
        limit = len(self._recording)
        for keys in reversed(self._keystrokes):
            if keys != END_OF_FILE:
                limit = self._recording.rfind(keys, 0, max(limit, 0))
            self._latest.append(limit)
        self._latest.reverse()

    def patience(self, wait: InputWait, output: bytearray, typed: int) -> float:
        """The seconds of silence after which the program counts as waiting for its next line."""
        if wait is InputWait.WAITING:
            return 0
        if wait is InputWait.NOT_READING:
            return math.inf
        if self._job.expected is None:
            is_prompted = wait is InputWait.TIMED and _ends_in_prompt(output)
            return _BRIEF if is_prompted and typed < len(self._keystrokes) else _SETTLED
        if not self._is_on_course(output):
            # It has diverged already, and pacing can only make the rest of the diff easier to read.
            return _BRIEF if typed < len(self._keystrokes) else _SETTLED
        if typed == len(self._keystrokes):
            return self._after_last_line(wait, len(output))
        patience = self._before_line(wait, output, typed)
        return max(patience, _BRIEF) if wait is InputWait.BUSY else patience

    def _is_on_course(self, output: bytearray) -> bool:
        """Compares only what is new, as this is asked at every look."""
        start, self._compared = self._compared, len(output)
        self._has_strayed |= not self._recording.startswith(output[start:], start)
        return not self._has_strayed

    def _before_line(self, wait: InputWait, output: bytearray, typed: int) -> float:
        keys = self._keystrokes[typed]
        if len(output) == self._latest[typed]:
            return 0  # Its echo fits nowhere later.
        if keys == END_OF_FILE:
            return _SETTLED  # It has no echo, so the recording does not show its place.
        if not self._recording.startswith(keys, len(output)):
            return self._last_resort
        # The echo fits here, but these could also be bytes that the program is about to print.
        follows_prompt = _ends_in_prompt(output)
        if wait is InputWait.TIMED and (follows_prompt or keys != b"\n"):
            return 0
        return _BRIEF if follows_prompt else _SETTLED

    def _after_last_line(self, wait: InputWait, length: int) -> float:
        if not self._must_exit:
            return _SETTLED if length == len(self._recording) else self._last_resort
        # Unseen, it is asked with a probe, which is harmless. Seen reading, it may yet exit.
        if wait is InputWait.UNKNOWN:
            return _SETTLED
        return self._last_resort if wait is InputWait.TIMED else self._job.timeout * 0.9


def _ends_in_prompt(output: bytearray) -> bool:
    return bool(output) and not output.endswith(b"\n")
