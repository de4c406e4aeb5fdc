"""`[[redact]]`: text that may differ from the recording, such as the time of day."""

import re
from collections.abc import Sequence

from harness.text import decoded


def reconcile(
    recording: bytes, output: bytes, patterns: Sequence[re.Pattern[str]]
) -> tuple[bytes, tuple[str, ...]]:
    """Return the recording with the output's matches put in, and the patterns that changed it.

    The comparison that follows is still of bytes. No placeholder is put in, which a program could
    print, and a match can stand only for a match of the same pattern in the same place.
    """
    if recording == output or not patterns:
        return recording, ()
    expected, actual = decoded(recording), decoded(output)
    used = []
    for pattern in patterns:
        if (changed := _with_matches(expected, actual, pattern)) != expected:
            expected = changed
            used.append(pattern.pattern)
    return expected.encode("utf-8", "surrogateescape"), tuple(used)


def _with_matches(expected: str, actual: str, pattern: re.Pattern[str]) -> str:
    theirs = (match[0] for match in pattern.finditer(actual) if match[0])
    return pattern.sub(lambda ours: ours[0] and next(theirs, ours[0]), expected)
