"""How long a program must have been silent before the driver takes it to be waiting.

When the system shows that it is waiting, not at all. In every other case the recording says where
each line belongs, and silence settles only what the recording leaves open: without one, all.
"""

import math

from harness.terminal.attention import Attention
from harness.terminal.script import END_OF_FILE, Script

_BRIEF = 0.1
_SETTLED = 0.7
_TERMINAL_HOLDS = 4095


class Pacer:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._recording = script.recording or b""
        self._keystrokes = script.keystrokes
        # Typing, or giving up, where the recording has output still to come is sure to fail.
        self._last_resort = max(script.timeout / 3, _SETTLED)
        self._compared = 0
        self._has_strayed = False
        self._shows_echoes = script.recording is not None
        self._end_of_echo = 0
        self._latest = []
        limit = len(self._recording)
        for keys in reversed(self._keystrokes):
            if keys != END_OF_FILE:
                limit = self._recording.rfind(keys, 0, max(limit, 0))
            self._latest.append(limit)
        self._latest.reverse()

    def could_be_waiting(self, output: bytearray, typed: int) -> bool:
        """Whether a program that does as the script says could be asking for input just here."""
        if self._is_due_to_exit(typed):
            return False
        if not (self._shows_echoes and self._is_on_course(output)):
            return True
        if typed == len(self._keystrokes):
            return len(output) == len(self._recording)
        return len(output) >= self._end_of_echo and self._fits(self._keystrokes[typed], output)

    def can_be_left_alone(self, output: bytearray, typed: int) -> bool:
        """Whether it should now exit, having printed no more than its terminal holds unread."""
        return (
            self._is_due_to_exit(typed)
            and self._script.recording is not None
            and len(self._recording) - len(output) <= _TERMINAL_HOLDS
            and self._is_on_course(output)
        )

    def note_typing(self, keys: bytes, output: bytearray) -> None:
        """A program may hide the echo, or make its own, and then the recording is no guide."""
        self._shows_echoes &= self._fits(keys, output)
        self._end_of_echo = len(output) + len(keys.removesuffix(END_OF_FILE))

    def patience(self, attention: Attention, output: bytearray, typed: int) -> float:
        """The seconds of silence after which the program counts as waiting for its next line."""
        if attention is Attention.WAITING:
            return 0
        if attention is Attention.ELSEWHERE:
            return math.inf
        if self._script.recording is None:
            is_prompted = attention is Attention.DOZING and _ends_in_prompt(output)
            return _BRIEF if is_prompted and typed < len(self._keystrokes) else _SETTLED
        if not self._is_on_course(output):
            # It has diverged already, and pacing can only make the rest of the diff easier to read.
            return _BRIEF if typed < len(self._keystrokes) else _SETTLED
        if typed == len(self._keystrokes):
            return self._after_last_line(attention, len(output))
        patience = self._before_line(attention, output, typed)
        return max(patience, _BRIEF) if attention is Attention.DIVIDED else patience

    def _is_due_to_exit(self, typed: int) -> bool:
        return typed == len(self._keystrokes) and self._script.end != "waiting"

    def _is_on_course(self, output: bytearray) -> bool:
        """Compares only what is new, as this is asked at every look."""
        start, self._compared = self._compared, len(output)
        self._has_strayed |= not self._recording.startswith(output[start:], start)
        return not self._has_strayed

    def _fits(self, keys: bytes, output: bytearray) -> bool:
        return keys == END_OF_FILE or self._recording.startswith(keys, len(output))

    def _before_line(self, attention: Attention, output: bytearray, typed: int) -> float:
        keys = self._keystrokes[typed]
        if len(output) == self._latest[typed]:
            return 0  # Its echo fits nowhere later.
        if keys == END_OF_FILE:
            return _SETTLED  # It has no echo, so the recording does not show its place.
        if not self._fits(keys, output):
            return self._last_resort
        # The echo fits here, but these could also be bytes that the program is about to print.
        follows_prompt = _ends_in_prompt(output)
        if attention is Attention.DOZING and (follows_prompt or keys != b"\n"):
            return 0
        return _BRIEF if follows_prompt else _SETTLED

    def _after_last_line(self, attention: Attention, length: int) -> float:
        if self._script.end == "waiting":
            return _SETTLED if length == len(self._recording) else self._last_resort
        # Unseen, it is asked with a probe, which is harmless. Seen reading, it may yet exit.
        if attention is Attention.UNKNOWN:
            return _SETTLED
        return self._last_resort if attention is Attention.DOZING else self._script.timeout * 0.9


def _ends_in_prompt(output: bytearray) -> bool:
    return bool(output) and not output.endswith(b"\n")
