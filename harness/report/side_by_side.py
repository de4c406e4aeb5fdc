"""Two texts laid out in rows for the HTML report, up to a limit on the number of rows."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import groupby, islice, zip_longest
from typing import Literal, NamedTuple

from harness.report.diff import LINES_COMPARED, aligned, glyphs, marks, split_lines
from harness.run.echoes import echoes
from harness.run.model import Transcript
from harness.text import common_length, decoded
from harness.verdict.divergence import Divergence

_CONTEXT = 4
_SHORTEST_FOLD = 4
_WIDTH = 240
_WORD = re.compile(r"\w+(?:(?<=\d)[-:.,/]\d+)*")  # A time or a decimal counts as one word.
_LONGEST_WORD = 16


class Piece(NamedTuple):
    text: str
    """With every invisible character spelled out."""
    styles: str = ""
    """Any of `typed`, `differs`, `excused`, `first`, `invisible` and `note`."""


class Cell(NamedTuple):
    number: int
    pieces: Sequence[Piece]
    is_excused: bool = False
    """Whether it differs from the cell beside it only in redacted text."""


@dataclass(frozen=True)
class Block:
    kind: Literal["same", "folded", "changed", "left-out", "not-compared"]
    rows: Sequence[tuple[Cell | None, Cell | None]] = ()
    lines: int = 0
    """The number of lines that it stands for, if they are folded or left out."""


class Column:
    """One side of a comparison."""

    def __init__(
        self,
        content: bytes,
        typed: Mapping[int, int] | None = None,
        first: Divergence | None = None,
        original: bytes | None = None,
    ) -> None:
        """`typed` says at which byte of a line, by its index, the terminal's echo starts.

        `original` is the content before redaction. It is what is shown, if it has as many lines.
        """
        self.lines = self.shown = split_lines(content)
        if original is not None and original.count(b"\n") == content.count(b"\n"):
            self.shown = [*split_lines(original), b""]
        self._typed = typed or {}
        self._first = first

    def first_difference(self, index: int) -> int | None:
        """Return where the first differing character is in this line, if it is in this line."""
        if self._first is None or index != self._first.line - 1:
            return None
        column, compared, shown = self._first.column - 1, self.lines[index], self.shown[index]
        line, original = decoded(compared), decoded(shown)
        # Redacted text before it may have had another length.
        is_moved = common_length(line, original) < column
        return max(column + len(original) - len(line), 0) if is_moved else column

    def cell(
        self,
        index: int,
        marked: Set[int] = frozenset(),
        left: int = 0,
        excused: Set[int] = frozenset(),
    ) -> Cell:
        """Return a line from character `left` on. Of the `marked` characters, some are excused."""
        raw = self.shown[index]
        line = decoded(raw)
        if (first := self.first_difference(index)) is not None:
            marked = {*marked, first}
            left = left if left <= first < left + _WIDTH else max(first - _WIDTH // 2, 0)
        echo = len(decoded(raw[: self._typed[index]])) if index in self._typed else len(line)
        pieces = list(_pieces(line, echo, marked, excused, first, left))
        if left:
            pieces.insert(0, Piece(f"{left:,} characters before", "note"))
        if (unseen := len(line.removesuffix("\n")) - left - _WIDTH) > 0:
            pieces.append(Piece(f"{unseen:,} more", "note"))
        if not line.endswith("\n"):
            pieces.append(Piece("no newline", "note"))
        return Cell(index + 1, pieces)


def typed_columns(transcript: Transcript, lines: Sequence[bytes]) -> dict[int, int]:
    """Return, by the index of a line on the screen, the byte at which its typed text starts."""
    found, output, index, counted_to = {}, transcript.output, 0, 0
    for echo in echoes(transcript, lines):
        index += output.count(b"\n", counted_to, echo.start)
        counted_to = echo.start
        found[index] = echo.start - output.rfind(b"\n", 0, echo.start) - 1
    return found


def side_by_side(old: Column, new: Column, budget: int) -> list[Block]:
    """Return about `budget` rows from the first difference on, and up to half as many folded."""
    blocks: list[Block] = []
    foldable = budget // 2
    for is_same, olds, news in aligned(old.lines, new.lines, 0, min(LINES_COMPARED, 2 * budget)):
        if budget <= 0:
            rest = max(len(old.lines) - olds.start, len(new.lines) - news.start)
            return [*blocks, Block("not-compared", lines=rest)]
        if is_same:
            is_last = olds.stop == len(old.lines) and news.stop == len(new.lines)
            head, tail = _CONTEXT if blocks else 0, 0 if is_last and blocks else _CONTEXT
            added = list(_same(old, new, olds, news, head, tail, foldable))
            foldable -= sum(len(each.rows) for each in added if each.kind == "folded")
        else:
            pairs = list(islice(zip_longest(olds, news), budget))
            added = [Block("changed", [_changed(old, i, new, j) for i, j in pairs])]
            if len(pairs) < max(len(olds), len(news)):
                rest = max(len(old.lines) - olds.start, len(new.lines) - news.start) - len(pairs)
                return [*blocks, *added, Block("not-compared", lines=rest)]
        budget -= sum(len(each.rows) for each in added if each.kind != "folded")
        blocks += added
    return blocks


def _same(
    old: Column, new: Column, olds: range, news: range, head: int, tail: int, foldable: int
) -> Iterator[Block]:
    def row(i: int, j: int) -> tuple[Cell, Cell]:
        if old.shown[i] != new.shown[j]:
            left, right = _pair(old, i, new, j)
            return left._replace(is_excused=True), right._replace(is_excused=True)
        cell = new.cell(j)
        return Cell(i + 1, cell.pieces), cell

    def rows(start: int, stop: int) -> list[tuple[Cell, Cell]]:
        return list(map(row, olds[start:stop], news[start:stop]))

    length = len(olds)
    hidden = length - head - tail
    if hidden < _SHORTEST_FOLD:
        yield Block("same", rows(0, length))
        return
    kept = min(hidden, foldable)
    if head:
        yield Block("same", rows(0, head))
    if kept < hidden:
        yield Block("left-out", lines=hidden - kept)
    if kept:
        yield Block("folded", rows(length - tail - kept, length - tail), kept)
    if tail:
        yield Block("same", rows(length - tail, length))


def _changed(
    old: Column, i: int | None, new: Column, j: int | None
) -> tuple[Cell | None, Cell | None]:
    if i is None or j is None:
        return None if i is None else old.cell(i), None if j is None else new.cell(j)
    return _pair(old, i, new, j)


def _pair(old: Column, i: int, new: Column, j: int) -> tuple[Cell, Cell]:
    before, after = decoded(old.shown[i]), decoded(new.shown[j])
    left, removed, added = marks(before, after, _WIDTH)
    removed, added = _by_word(before, removed), _by_word(after, added)
    if old.shown[i] == old.lines[i]:
        return old.cell(i, removed, left), new.cell(j, added, left)
    compared = decoded(old.lines[i])
    redacted = _by_word(before, marks(before, compared, _WIDTH)[1])
    wrong = _by_word(after, marks(compared, after, _WIDTH)[2])
    return old.cell(i, removed, left, redacted & removed), new.cell(j, added, left, added - wrong)


def _by_word(line: str, marked: set[int]) -> set[int]:
    """Extend the marks to whole words, since letters that unlike words share mean nothing."""
    if not marked:
        return marked
    words = _WORD.finditer(line, max(min(marked) - _LONGEST_WORD, 0), max(marked) + _LONGEST_WORD)
    spans = (range(*word.span()) for word in words if len(word[0]) < _LONGEST_WORD)
    return marked.union(*(span for span in spans if not marked.isdisjoint(span)))


def _pieces(
    line: str,
    echo: int,
    marked: Container[int],
    excused: Container[int],
    first: int | None,
    left: int,
) -> Iterator[Piece]:
    text = line.removesuffix("\n")
    if not (marked or left) and text.isprintable() and not text.endswith(" "):
        yield Piece(text[: min(echo, _WIDTH)])
        if typed := text[echo:_WIDTH]:
            yield Piece(typed, "typed")
        return

    def styles(glyph: tuple[int, str]) -> str:
        index, shown = glyph
        has = {
            "typed": index >= echo,
            "differs": index in marked,
            "excused": index in excused and index != first,
            "first": index == first,
            "invisible": shown != line[index],
        }
        return " ".join(name for name in has if has[name])

    in_view = glyphs(line, slice(left, left + _WIDTH), marked, with_padding=True)
    for style, run in groupby(in_view, styles):
        yield Piece("".join(shown for _, shown in run), style)
