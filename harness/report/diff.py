"""The difference between two texts, as rows for any format to lay out.

Every line is one that its text really has. What differs is marked, unless a rule excuses it.
"""

import difflib
import io
import re
import sys
from array import array
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, groupby, islice, zip_longest
from operator import itemgetter
from typing import AnyStr, Literal, NamedTuple, TypeAlias
from unicodedata import category

from harness.suite.rules import Rewritten, Rules
from harness.text import common_length, decoded, spelled

WHOLE = sys.maxsize
"""As a number of rows or of characters to show."""

# difflib's time can grow with the cube of what it is given, so it gets this much at a time.
_LINES_COMPARED, _WORDS_COMPARED, _CHARACTERS_COMPARED = 200, 500, 240
_MOST_ROWS_SIGNED, _MOST_CHANGES_SIGNED, _LONGEST_EDITED = 2000, 20, 1000
_RELATED = 0.5  # Two lines that share less than this are marked as a whole.
_LINE, _WORD = re.compile(r".*\n|.+"), re.compile(r" *(?:\w+|[^ ])")
_TOKEN = re.compile(r"\w+|\W")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"

_Kind: TypeAlias = Literal["same", "changed", "folded", "left-out", "cut"]
_Pair: TypeAlias = tuple[bool, int | None, int | None]
"""Whether a row differs, and the index of its line in each text."""


class Line(NamedTuple):
    number: int
    text: str
    echo: int = WHOLE
    """The column, from 0, at which typed text starts."""
    marked: Set[int] = frozenset()
    focus: int = 0
    """The column to keep in view."""

    def view(self, width: int) -> range:
        left = self.focus - width // 2 if self.focus >= width - 2 else 0
        return range(left, left + width)

    def pieces(
        self, width: int, *, with_padding: bool = True, is_first: bool = False
    ) -> list[tuple[str, str]]:
        """Return the text in view, with nothing left invisible, and the styles of each piece."""
        view, text, glyphs = self.view(width), self.text.removesuffix("\n"), []
        if text.isprintable() and not (self.marked or view.start or text.endswith(" ")):
            return [(text[: min(self.echo, width)], ""), (text[self.echo : width], "typed")]
        padding = len(text.rstrip(" \r")) if with_padding else WHOLE
        for index, character in enumerate(self.text[view.start : view.stop], view.start):
            is_marked, shown = index in self.marked, spelled(character)
            if character == " " and index >= padding:
                shown = "·"
            elif is_marked and (category(character).startswith("M") or shown in _BLANK_LETTERS):
                shown = ascii(character)[1:-1]
            has = {
                "typed": index >= self.echo,
                "differs": is_marked,
                "first": is_first and is_marked and index == self.focus,
                "invisible": shown != character,
            }
            if is_marked or character != "\n":
                glyphs.append((shown, " ".join(name for name in has if has[name])))
        runs = groupby(glyphs, itemgetter(1))
        return [("".join(shown for shown, _ in run), styles) for styles, run in runs]


class DiffRow(NamedTuple):
    kind: _Kind
    """Equal rows far from a change are `folded` or `left-out`. `cut` ends a shortened diff."""
    old: Line | None = None
    new: Line | None = None
    rows_left_out: int = 0


@dataclass(frozen=True)
class Screen:
    """One text, which may as well be a file."""

    label: str
    content: bytes
    """What is compared, and must not be shown."""
    shown: bytes
    """The same, with what is private masked character for character."""
    echoes: Sequence[range] = ()

    @cached_property
    def lines(self) -> list[str]:
        return _LINE.findall(decoded(self.shown))

    @cached_property
    def unmasked_lines(self) -> list[str]:
        return self.lines if self.shown == self.content else _LINE.findall(decoded(self.content))

    def line(self, index: int, marked: Set[int] = frozenset(), focus: int = 0) -> Line:
        echo = self._echo_columns.get(index, WHOLE)
        return Line(index + 1, self.lines[index], echo, marked, focus)

    @cached_property
    def _echo_columns(self) -> dict[int, int]:
        found, index, counted_to = {}, 0, 0
        for start in (echo.start for echo in self.echoes):
            index, counted_to = index + self.shown.count(b"\n", counted_to, start), start
            found[index] = len(decoded(self.shown[self.shown.rfind(b"\n", 0, start) + 1 : start]))
        return found


class _Compared:
    """What counts of a screen, in the units that are aligned, and what was found to differ."""

    def __init__(self, screen: Screen, rewritten: Rewritten, is_by_word: bool) -> None:
        text, self._source, self.is_by_word = rewritten.text, rewritten.source, is_by_word
        self.size = len(screen.lines)
        if is_by_word:
            self.units = _WORD.findall(text.rstrip(" "))
        else:
            self.units = _LINE.findall(text) if rewritten.earlier else screen.unmasked_lines
        self.marks = defaultdict[int | None, set[int]](set)
        """By the index of each line that differs, the columns that do."""
        self._starts, self._line_starts = _starts(self.units), _starts(screen.lines[:-1])

    def line_of(self, unit: int | None) -> int:
        """The space that a word starts with may stand for many lines, so go by its end."""
        if unit is None:
            return self.size
        offset = self._starts[unit + 1] - 1 if self.is_by_word else self._starts[unit]
        return bisect_right(self._line_starts, self._source(offset, offset + 1).start) - 1

    def mark(self, unit: int, columns: Iterable[int]) -> None:
        self.marks.setdefault(self.line_of(unit), set())
        for offset in (self._starts[unit] + column for column in columns):
            for each in self._source(offset, offset + 1)[:_CHARACTERS_COMPARED]:
                index = bisect_right(self._line_starts, each) - 1
                self.marks[index].add(each - self._line_starts[index])


@dataclass(frozen=True)
class Diff:
    old: Screen
    new: Screen
    rules: Rules = field(default_factory=Rules)
    is_excused: bool = False
    """Whether the two count as equal. Then the rows that differ at all are the `changed` ones."""
    is_binary: bool = False

    @cached_property
    def signature(self) -> tuple[Hashable, ...]:
        """Each distinct change, wherever and however often it comes. It is never shown.

        After many changes it ends with both texts whole, which spares aligning the rest.
        """
        whole, keys = (self.old.content, self.new.content), dict[Hashable, None]()
        if self.is_binary:
            return (whole,)
        olds, news = (each.unmasked_lines for each in (self.old, self.new))
        for count, (i, j) in enumerate(pair for is_changed, *pair in self._pairs() if is_changed):
            if count > _MOST_ROWS_SIGNED or len(keys) > _MOST_CHANGES_SIGNED:
                return *keys, whole
            texts = "" if i is None else olds[i], "" if j is None else news[j]
            keys[edit_key(*(self.rules.compared(text)[0].text for text in texts))] = None
        return tuple(keys)

    @cached_property
    def first(self) -> DiffRow:
        """The first row that differs, or else one without lines."""
        return next((row for row in self.rows(WHOLE, 1) if row.kind == "changed"), DiffRow("same"))

    def rows(self, most: int, context: int, foldable: int = 0) -> Iterator[DiffRow]:
        """Yield `most` rows, and up to `foldable` folded ones."""
        entries = _with_context(self._pairs(), context, foldable)
        for kind, i, j in entries:
            if most <= 0:
                if kind == "changed" or any(each[0] == "changed" for each in entries):
                    yield DiffRow("cut")
                return
            if kind != "folded":
                most -= 1
            if kind == "left-out":
                yield DiffRow(kind, rows_left_out=i or 0)
                continue
            if kind == "changed" and self.rules == Rules():  # Only rows that are shown need marks.
                self._mark(i, j)
            yield DiffRow(kind, *self._lines(i, j))

    def _lines(self, i: int | None, j: int | None) -> tuple[Line | None, Line | None]:
        ours, theirs = self._sides[0].marks.get(i, set()), self._sides[1].marks.get(j, set())
        old = None if i is None else self.old.line(i, ours, min(ours or theirs, default=0))
        new = None if j is None else self.new.line(j, theirs, min(theirs or ours, default=0))
        # A recording does not say what was typed, but the run beside it does.
        if old and new and (echo := new.text[new.echo :]) and old.text.endswith(echo):
            old = old._replace(echo=len(old.text) - len(echo))
        return old, new

    @cached_property
    def _sides(self) -> tuple[_Compared, _Compared]:
        """Lines are aligned, unless the rules leave none; then words are."""
        for rules in (self.rules, Rules()):
            ours, theirs = (rules.compared(decoded(s.content))[0] for s in (self.old, self.new))
            is_by_word = rules != Rules() and "\n" not in ours.text + theirs.text
            old, new = (
                _Compared(self.old, ours, is_by_word),
                _Compared(self.new, theirs, is_by_word),
            )
            # A normalization can swallow what stands for redacted text, but no failure may vanish.
            if self.is_excused or old.units != new.units:
                break
        return old, new

    def _pairs(self) -> Iterator[_Pair]:
        """Lines that hold aligned units go side by side. Others, such as blank ones, follow."""
        (old, new), i, j = self._sides, -1, -1
        if self.rules == Rules():
            for is_same, olds, news in aligned(old.units, new.units):
                yield from ((not is_same, a, b) for a, b in zip_longest(olds, news))
            return
        for x, y in chain(self._aligned_lines(), [(old.size, new.size)]):
            if (x > i or x == old.size) and (y > j or y == new.size):
                for a, b in zip_longest(range(max(i, 0), x), range(max(j, 0), y)):
                    yield from self._paired(a, b)
                i, j = x, y

    def _paired(self, i: int | None, j: int | None) -> list[_Pair]:
        """A blank line that is excused is not shown as changed into the line beside it."""
        old, new = ("" if at is None else s.lines[at] for s, at in ((self.old, i), (self.new, j)))
        if self.is_excused:
            return [(old != new, i, j)]
        marks_old, marks_new = i in self._sides[0].marks, j in self._sides[1].marks
        if marks_old != marks_new and (new if marks_old else old).isspace():
            return [(marks_old, i, None), (marks_new, None, j)]
        return [(marks_old or marks_new, i, j)]

    def _aligned_lines(self) -> Iterator[tuple[int, int]]:
        """Mark the units that differ. A text that has run out of units counts as at its end."""
        old, new = self._sides
        window = _WORDS_COMPARED if old.is_by_word else _LINES_COMPARED
        for is_same, olds, news in aligned(old.units, new.units, window):
            is_last = olds.stop == len(old.units), news.stop == len(new.units)
            for i, j in zip_longest(olds, news):
                if not (is_same or self.is_excused):
                    self._mark(i, j)
                if (i is not None or is_last[0]) and (j is not None or is_last[1]):
                    yield old.line_of(i), new.line_of(j)

    def _mark(self, i: int | None, j: int | None) -> None:
        old, new = self._sides
        if i is not None and j is not None and not old.is_by_word:
            removed, added = _marks(old.units[i], new.units[j])
            old.mark(i, removed)
            new.mark(j, added)
            return
        for side, unit in ((old, i), (new, j)):
            if unit is not None:
                word = side.units[unit][:_CHARACTERS_COMPARED] if side.is_by_word else ""
                side.mark(unit, range(word.count(" "), len(word)))


def split_lines(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()


def aligned(
    old: Sequence[AnyStr], new: Sequence[AnyStr], window: int = _LINES_COMPARED
) -> Iterator[tuple[bool, range, range]]:
    """Lazily yield each stretch of units: whether it is the same, and where it is in each text.

    difflib never gets the units before a difference, which it could pair elsewhere.
    """
    i = j = 0
    while i < len(old) or j < len(new):
        same, most = 0, min(len(old) - i, len(new) - j)
        while same < most and old[i + same] == new[j + same]:
            same += 1
        steps: Sequence[tuple[str, int, int, int, int]] = [("equal", 0, same, 0, same)]
        if not same:
            matcher = difflib.SequenceMatcher(None, old[i : i + window], new[j : j + window], False)
            steps = matcher.get_opcodes()
            # A window ends anywhere, so its last match is looked at again, to see how far it goes.
            matches = [place for place, step in enumerate(steps) if step[0] == "equal"]
            steps = steps[: matches[-1]] if matches else steps
        for tag, old_from, old_to, new_from, new_to in steps:
            yield tag == "equal", range(i + old_from, i + old_to), range(j + new_from, j + new_to)
        i, j = i + old_to, j + new_to


def edit_key(old: str, new: str) -> Hashable:
    """Return what two changes of a line must share to count as the same: the words replaced.

    Numbers and punctuation alone say too little, so then the rest of the line counts too.
    """
    if max(len(old), len(new)) > _LONGEST_EDITED:
        return old, new
    olds, news = _TOKEN.findall(old), _TOKEN.findall(new)
    edits = tuple(
        ("".join(olds[was.start : was.stop]), "".join(news[now.start : now.stop]))
        for is_same, was, now in aligned(olds, news)
        if not is_same
    )
    has_letters = any(map(str.isalpha, "".join(chain(*edits))))
    return edits if has_letters else (edits, re.sub(r"\d+", "", old))


def _marks(old: str, new: str) -> tuple[list[int], list[int]]:
    start = common_length(old, new)
    view = slice(start, start + _CHARACTERS_COMPARED)
    matcher = difflib.SequenceMatcher(None, old[view], new[view], autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    if changes and matcher.ratio() < _RELATED:
        changes = [("replace", 0, changes[-1][2], 0, changes[-1][4])]
    removed = [start + i for _, first, last, _, _ in changes for i in range(first, last)]
    return removed, [start + i for _, _, _, first, last in changes for i in range(first, last)]


def _with_context(
    pairs: Iterable[_Pair], context: int, foldable: int
) -> Iterator[tuple[_Kind, int | None, int | None]]:
    """Keep the equal rows near a change. A `left-out` row has its count in place of an index."""
    near: list[tuple[int | None, int | None]] = []
    for number, (is_changed, group) in enumerate(groupby(pairs, itemgetter(0))):
        if is_changed:
            yield from (("same", i, j) for i, j in near)
            yield from (("changed", i, j) for _, i, j in group)
            near = []
            continue
        yield from (("same", i, j) for _, i, j in islice(group, context if number else 0))
        rest = deque(enumerate(group, start=1), maxlen=foldable + context)
        count, kept = rest[-1][0] if rest else 0, [(i, j) for _, (_, i, j) in rest]
        folded, near = kept[:-context], kept[-context:]
        foldable -= len(folded)
        if count > len(kept):
            yield "left-out", count - len(kept), None
        yield from (("folded", i, j) for i, j in folded)
    yield from (("folded", i, j) for i, j in near)


def _starts(parts: Iterable[str]) -> Sequence[int]:
    return array("q", accumulate(map(len, parts), initial=0))
