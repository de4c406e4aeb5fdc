"""Features: small facts about a run, such as a branch taken or how near two numbers were.

A site is a statement, a test or a comparison in a source file. A feature is its site's number plus
a detail. The numbers follow from the file's text, so they are the same in every process.
"""

import math
import zlib
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

_DETAILS = 256
RAN, FALSE, TRUE, SAME_TEXT, OTHER_TEXT, EQUAL = range(6)
"""The details above `EQUAL` are for numbers that are further and further apart."""
SECOND_BOUND = _DETAILS
"""Added to a comparison's site for the other end of a range, which counts as a site of its own."""


class SourcePoint(NamedTuple):
    """A statement, or one outcome of a test, as a person would look it up."""

    file: str
    line: int
    text: str
    """The whole line, without its indent."""
    outcome: bool | None = None


def site_numbers(text: str) -> Iterator[int]:
    """Return the numbers for the sites of a file with this text, as many as are taken."""
    return count(zlib.crc32(text.encode(errors="replace")) << 29, 2 * _DETAILS)


def split(feature: int) -> tuple[int, int]:
    """Return a feature's site and detail. What the screen shows is negative, and has neither."""
    detail = feature % _DETAILS if feature >= 0 else RAN
    return feature - detail, detail


def gap_detail(gap: float) -> int:
    """Describe a gap between two numbers: exactly if it is small, and else ever more roughly."""
    size = math.ceil(min(abs(gap), 2**40))
    return EQUAL + 2 * (size if size < 4 else (size * size).bit_length()) - (gap < 0)
