"""The first place where two byte strings differ."""

import codecs
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from harness.text import common_length


@dataclass(frozen=True)
class Divergence:
    offset: int
    """Of the first byte that differs, from 0."""
    line: int
    column: int
    """In characters. Both count from 1."""
    typed_number: int | None = None
    """Which line was typed last before it, from 1."""
    typed_line: bytes | None = None


def first_divergence(
    expected: bytes, actual: bytes, lines: Sequence[bytes] = (), typed_at: Sequence[int] = ()
) -> Divergence | None:
    if expected == actual:
        return None
    common = expected[: common_length(expected, actual)]
    line = common.count(b"\n") + 1
    # Two characters can share their first bytes; the column is that of the whole character.
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    column = len(decoder.decode(common.rpartition(b"\n")[2])) + 1
    typed = bisect_right(typed_at, len(common))
    if 0 < typed <= len(lines) and typed_at[typed - 1] == len(common):
        typed -= actual.startswith(lines[typed - 1], len(common))  # Its own echo is what differs.
    if typed := min(typed, len(lines)):
        return Divergence(len(common), line, column, typed, lines[typed - 1])
    return Divergence(len(common), line, column)
