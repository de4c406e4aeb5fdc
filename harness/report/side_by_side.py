"""Two texts laid out in rows for the HTML report, within a budget however long they are."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, zip_longest
from typing import Literal, NamedTuple

from harness.report.diff import LINES_COMPARED, aligned, glyphs, marks, split_lines
from harness.run.echoes import echoes
from harness.run.model import Transcript
from harness.text import decoded

_CONTEXT = 4
_SHORTEST_FOLD = 4
_WIDTH = 240
_WORD, _LONGEST_WORD = re.compile(r"\w+"), 16


class Piece(NamedTuple):
    text: str
    styles: str = ""
    """Any of `typed`, `differs`, `invisible` and `note`."""


class Cell(NamedTuple):
    number: int
    pieces: Sequence[Piece]


@dataclass(frozen=True)
class Block:
    kind: Literal["same", "folded", "changed", "left-out", "not-compared"]
    rows: Sequence[tuple[Cell | None, Cell | None]] = ()
    lines: int = 0
    """How many it stands for, if they are not in view."""


class Column:
    def __init__(self, content: bytes, typed: Mapping[int, int] | None = None) -> None:
        """`typed` says at which byte of a line, by its index, the terminal's echo starts."""
        self.lines = split_lines(content)
        self._typed = typed or {}

    def cell(self, index: int, marked: Container[int] = (), left: int = 0) -> Cell:
        raw = self.lines[index]
        line = decoded(raw)
        echo = len(decoded(raw[: self._typed[index]])) if index in self._typed else len(line)
        pieces = list(_pieces(line, echo, marked, left))
        if left:
            pieces.insert(0, Piece(f"{left:,} characters before", "note"))
        if (unseen := len(line.removesuffix("\n")) - left - _WIDTH) > 0:
            pieces.append(Piece(f"{unseen:,} more", "note"))
        if not line.endswith("\n"):
            pieces.append(Piece("no newline", "note"))
        return Cell(index + 1, pieces)


def typed_columns(transcript: Transcript, lines: Sequence[bytes]) -> dict[int, int]:
    """Where the typed lines are on the screen, as `Column` takes it."""
    found, output, index, counted_to = {}, transcript.output, 0, 0
    for echo in echoes(transcript, lines):
        index += output.count(b"\n", counted_to, echo.start)
        counted_to = echo.start
        found[index] = echo.start - output.rfind(b"\n", 0, echo.start) - 1
    return found


def side_by_side(old: Column, new: Column, budget: int) -> list[Block]:
    """About `budget` rows from the first difference on, and half as many again inside folds."""
    blocks: list[Block] = []
    foldable = budget // 2
    for is_same, olds, news in aligned(old.lines, new.lines, 0, min(LINES_COMPARED, 2 * budget)):
        if budget <= 0:
            rest = max(len(old.lines) - olds.start, len(new.lines) - news.start)
            return [*blocks, Block("not-compared", lines=rest)]
        if is_same:
            is_last = olds.stop == len(old.lines) and news.stop == len(new.lines)
            head, tail = _CONTEXT if blocks else 0, 0 if is_last and blocks else _CONTEXT
            added = list(_same(new, olds, news, head, tail, foldable))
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
    new: Column, olds: range, news: range, head: int, tail: int, foldable: int
) -> Iterator[Block]:
    def rows(start: int, stop: int) -> list[tuple[Cell, Cell]]:
        pairs = zip(olds[start:stop], map(new.cell, news[start:stop]), strict=True)
        return [(Cell(index + 1, cell.pieces), cell) for index, cell in pairs]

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
    before, after = decoded(old.lines[i]), decoded(new.lines[j])
    left, removed, added = marks(before, after, _WIDTH)
    return old.cell(i, _by_word(before, removed), left), new.cell(j, _by_word(after, added), left)


def _by_word(line: str, marked: set[int]) -> set[int]:
    """The letters that two unlike words happen to share would only speckle the line."""
    if not marked:
        return marked
    words = _WORD.finditer(line, max(min(marked) - _LONGEST_WORD, 0), max(marked) + _LONGEST_WORD)
    spans = (range(*word.span()) for word in words if len(word[0]) < _LONGEST_WORD)
    return marked.union(*(span for span in spans if not marked.isdisjoint(span)))


def _pieces(line: str, echo: int, marked: Container[int], left: int) -> Iterator[Piece]:
    text = line.removesuffix("\n")
    if not (marked or left) and text.isprintable() and not text.endswith(" "):
        view = text[:_WIDTH]
        yield from (p for p in (Piece(view[:echo]), Piece(view[echo:], "typed")) if p.text)
        return

    def styles(glyph: tuple[int, str]) -> str:
        index, shown = glyph
        has = {
            "typed": index >= echo,
            "differs": index in marked,
            "invisible": shown != line[index],
        }
        return " ".join(name for name in has if has[name])

    in_view = glyphs(line, slice(left, left + _WIDTH), marked, with_padding=True)
    for style, run in groupby(in_view, styles):
        yield Piece("".join(shown for _, shown in run), style)
