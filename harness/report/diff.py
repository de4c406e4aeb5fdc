"""A diff in which every differing character is marked, and none is invisible."""

import difflib
import io
import sys
import unicodedata
from collections.abc import Container, Iterator, Sequence
from itertools import islice, zip_longest

from rich.cells import cell_len
from rich.text import Text

from harness.text import common_length, decoded, spelled

LINES_COMPARED = 200
LINES_SHOWN = 7  # Later differences mostly follow from the first few.
WHOLE = sys.maxsize
"""As a number of lines to show, it also keeps long lines whole."""
_CONTEXT = 2
_WIDTH = 120
_RELATED = 0.5  # Two lines that share less than this are marked as a whole.
_STYLES = {"-": "red", "+": "green", " ": "dim"}


def diff(
    expected: bytes, actual: bytes, first_line: int, shown: int = LINES_SHOWN
) -> Iterator[Text]:
    """Yield the differences, of which the first is in line `first_line`.

    It stops after `shown` lines, of which a pair of changed ones counts as one.
    """
    width = WHOLE if shown == WHOLE else _WIDTH
    entries = _entries(split_lines(expected), split_lines(actual), first_line - 1, width)
    for _, entry in islice(entries, shown):
        yield from entry
    if any(differs for differs, _ in islice(entries, 2 * _CONTEXT + 2)):
        yield Text("  ... and further differences", "dim")


def split_lines(content: bytes) -> list[bytes]:
    return io.BytesIO(content).readlines()


def aligned(
    old: Sequence[bytes], new: Sequence[bytes], start: int = 0, window: int = LINES_COMPARED
) -> Iterator[tuple[bool, range, range]]:
    """Lazily yield each stretch of lines: whether it is the same, and where it is in each text.

    difflib's time can grow with the cube of what it is given, so it gets one window at a time, and
    never the lines before a difference, which it could pair elsewhere.
    """
    i = j = start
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


def marks(old: str, new: str, width: int) -> tuple[int, set[int], set[int]]:
    """Return where a view `width` characters wide should start, and each line's differences."""
    start = common_length(old, new)
    view = slice(start, start + width)
    matcher = difflib.SequenceMatcher(None, old[view], new[view], autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    if changes and matcher.ratio() < _RELATED:
        changes = [("replace", 0, changes[-1][2], 0, changes[-1][4])]
    removed = {start + i for _, first, last, _, _ in changes for i in range(first, last)}
    added = {start + i for _, _, _, first, last in changes for i in range(first, last)}
    return start - width // 2 if start >= width - _CONTEXT else 0, removed, added


def glyphs(
    line: str, view: slice, marked: Container[int], *, with_padding: bool
) -> Iterator[tuple[int, str]]:
    """Yield each character in view, with its index, as shown. A newline shows only if marked."""
    content_ends = len(line.rstrip(" \r\n"))
    for index, character in enumerate(line[view], start=view.start):
        if character == " " and with_padding and index >= content_ends:
            yield index, "·"
        elif index in marked and unicodedata.combining(character):
            yield index, ascii(character)[1:-1]
        elif character != "\n" or index in marked:
            yield index, spelled(character)


def _entries(
    old: list[bytes], new: list[bytes], first: int, width: int
) -> Iterator[tuple[bool, list[Text]]]:
    """Yield each line or pair of lines, with whether it is a difference."""

    def context(indices: range) -> Iterator[tuple[bool, list[Text]]]:
        return ((False, _line(" ", index + 1, decoded(old[index]), width)) for index in indices)

    yield from context(range(first)[-_CONTEXT:])
    for is_same, olds, news in aligned(old, new, first):
        if not is_same:
            for i, j in zip_longest(olds, news):
                if j is None:
                    yield True, _line("-", i + 1, decoded(old[i]), width)
                elif i is None:
                    yield True, _line("+", j + 1, decoded(new[j]), width)
                else:
                    yield True, _pair(i + 1, decoded(old[i]), j + 1, decoded(new[j]), width)
            continue
        yield from context(olds[:_CONTEXT])
        if olds.stop < len(old) or news.stop < len(new):
            if len(olds) > 2 * _CONTEXT:
                yield False, [Text("  ...", "dim")]
            yield from context(olds[_CONTEXT:][-_CONTEXT:])


def _pair(old_number: int, old: str, new_number: int, new: str, width: int) -> list[Text]:
    left, removed, added = marks(old, new, _WIDTH)
    left = 0 if width == WHOLE else left
    return [
        *_line("-", old_number, old, width, removed, left),
        *_line("+", new_number, new, width, added, left),
    ]


def _line(
    sign: str, number: int, line: str, width: int, marked: Container[int] = (), left: int = 0
) -> list[Text]:
    """Return a line from character `left` on, its marks, and a note if it has no newline."""
    text = Text(f"{sign} {number:>4} | {'...' if left else ''}", _STYLES[sign])
    carets = [" " * len(text)]
    for index, shown in glyphs(line, slice(left, left + width), marked, with_padding=sign != " "):
        is_marked = index in marked
        text.append(shown, "reverse" if is_marked else "")
        carets.append(("^" if is_marked else " ") * cell_len(shown))
    if len(line.removesuffix("\n")) > left + width:
        text.append("...")

    lines = [text]
    if underline := "".join(carets).rstrip():
        lines.append(Text(underline, f"bold {_STYLES[sign]}"))
    if not line.endswith("\n"):
        lines.append(Text("       \\ no newline at the end", "dim"))
    return lines
