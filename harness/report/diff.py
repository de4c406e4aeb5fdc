"""A diff in which every differing character is marked, and none is invisible."""

import difflib
import io
import unicodedata
from collections.abc import Container, Iterator
from itertools import islice, zip_longest

from rich.cells import cell_len
from rich.text import Text

from harness.text import decoded, spelled
from harness.verdict.divergence import common_length

_CONTEXT = 2
_LINES_COMPARED = 200
_LINES_SHOWN = 7  # After its first few, most of a divergence is the consequence of those.
_WIDTH = 120
_STYLES = {"-": "red", "+": "green", " ": "dim"}


def diff(expected: bytes, actual: bytes, first_line: int) -> Iterator[Text]:
    """The differences from `first_line` on, which is the first that has any."""
    start = max(first_line - 1 - _CONTEXT, 0)
    (old, old_rest), (new, new_rest) = _window(expected, start), _window(actual, start)
    shown = _hunks(old, new, start + 1)
    for entry in islice(shown, _LINES_SHOWN):
        yield from entry
    if next(shown, None) or old_rest != new_rest:
        yield Text("  ... and further differences", "dim")


def marks(old: str, new: str, width: int) -> tuple[int, set[int], set[int]]:
    """Where a view of `width` characters should start, and the characters that differ in each."""
    start = common_length(old, new)
    view = slice(start, start + width)
    matcher = difflib.SequenceMatcher(None, old[view], new[view], autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    removed = {start + i for _, first, last, _, _ in changes for i in range(first, last)}
    added = {start + i for _, _, _, first, last in changes for i in range(first, last)}
    return start - width // 2 if start >= width - _CONTEXT else 0, removed, added


def glyphs(
    line: str, view: slice, marked: Container[int], *, with_padding: bool
) -> Iterator[tuple[int, str]]:
    """Each character in view, by its index, as it is shown. A newline is shown only if marked."""
    content_ends = len(line.rstrip(" \r\n"))
    for index, character in enumerate(line[view], start=view.start):
        if character == " " and with_padding and index >= content_ends:
            yield index, "·"
        elif index in marked and unicodedata.combining(character):
            yield index, ascii(character)[1:-1]
        elif character != "\n" or index in marked:
            yield index, spelled(character)


def _window(content: bytes, start: int) -> tuple[list[str], bytes]:
    """The lines for difflib, whose time can grow with their cube, and all that follows them."""
    stream = io.BytesIO(content)
    return list(map(decoded, islice(stream, start, start + _LINES_COMPARED))), stream.read()


def _hunks(old: list[str], new: list[str], first_number: int) -> Iterator[list[Text]]:
    # The lines before the divergence are kept out of the matcher, which could pair them elsewhere.
    same = common_length(old, new)
    yield from (_line(" ", first_number + i, old[i]) for i in range(same))
    old, new, first_number = old[same:], new[same:], first_number + same

    groups = difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT)
    for index, group in enumerate(groups):
        if index:
            yield [Text("  ...", "dim")]
        for tag, old_start, old_end, new_start, new_end in group:
            for i, j in zip_longest(range(old_start, old_end), range(new_start, new_end)):
                if tag == "equal":
                    yield _line(" ", first_number + i, old[i])
                elif j is None:
                    yield _line("-", first_number + i, old[i])
                elif i is None:
                    yield _line("+", first_number + j, new[j])
                else:
                    yield _pair(first_number + i, old[i], first_number + j, new[j])


def _pair(old_number: int, old: str, new_number: int, new: str) -> list[Text]:
    left, removed, added = marks(old, new, _WIDTH)
    return _line("-", old_number, old, removed, left) + _line("+", new_number, new, added, left)


def _line(
    sign: str, number: int, line: str, marked: Container[int] = (), left: int = 0
) -> list[Text]:
    """A line from character `left` on, then its marks, and a note if it has no newline."""
    text = Text(f"{sign} {number:>4} | {'...' if left else ''}", _STYLES[sign])
    carets = " " * len(text)
    for index, shown in glyphs(line, slice(left, left + _WIDTH), marked, with_padding=sign != " "):
        is_marked = index in marked
        text.append(shown, "reverse" if is_marked else "")
        carets += ("^" if is_marked else " ") * cell_len(shown)
    if len(line.removesuffix("\n")) > left + _WIDTH:
        text.append("...")

    lines = [text]
    if carets.strip():
        lines.append(Text(carets.rstrip(), f"bold {_STYLES[sign]}"))
    if not line.endswith("\n"):
        lines.append(Text("       \\ no newline at the end", "dim"))
    return lines
