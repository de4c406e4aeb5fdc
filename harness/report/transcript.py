"""One whole transcript, laid out for the HTML report in few elements."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from harness.report.side_by_side import Column, Piece


@dataclass(frozen=True)
class Excerpt:
    """The lines of a text that the page has room for."""

    numbers: range
    total: int
    pieces: Sequence[Piece]
    """The lines, with a newline after each. Neighbours of one style are joined."""


def excerpt(column: Column, most: int, focus: int = 1, flagged: Container[int] = ()) -> Excerpt:
    """Return at most `most` lines around line `focus`. Lines count from 1."""
    total = len(column.lines)
    first = max(min(focus - most // 2, total - most + 1), 1)
    numbers = range(first, min(first + most, total + 1))

    def pieces() -> Iterator[Piece]:
        for number in numbers:
            if number in flagged or number == focus > 1:
                yield Piece("", "flag" if number in flagged else "focus")
            yield from column.cell(number - 1).pieces
            yield Piece("\n")

    runs = groupby(pieces(), lambda piece: piece.styles)
    joined = [Piece("".join(piece.text for piece in run), styles) for styles, run in runs]
    return Excerpt(numbers, total, joined)


def fair_share(sizes: Sequence[int], total: int) -> int:
    """Return the largest size to which all can be cut so that together they fit in `total`."""
    for index, size in enumerate(sorted(sizes)):
        if size > (share := total // (len(sizes) - index)):
            return share
        total -= size
    return max(sizes, default=0)
