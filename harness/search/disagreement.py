"""Where two runs diverge, and whether two other runs diverge in the same way.

Shrinking changes the numbers and the typed text on a screen, so neither may count. What counts is
the program's own words around the first difference, or how one side failed.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace

from harness.run.model import Ending, Transcript
from harness.search.line_passes import Lines
from harness.suite.rules import Rules
from harness.text import common_length, decoded
from harness.verdict.compare import lines_before_difference, same, screens, truncated
from harness.verdict.differences import file_differences

_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|.|\Z", re.DOTALL)
_NEARBY = 400
_LAST_LINES = 4  # Of a traceback: the place, the source line, its marks and the message.


@dataclass(frozen=True)
class Side:
    rest: str
    """The rest of the line, from the word or number in which the difference lies."""
    ending: tuple[Ending, int | None]
    """How the run stood before it took another line."""
    last_words: str

    @property
    def has_failed(self) -> bool:
        return self.ending not in ((Ending.WAITING, None), (Ending.EXITED, 0))


@dataclass(frozen=True)
class Disagreement:
    names: tuple[str, str]
    lines: Lines
    """Those that were typed before it."""
    needs_end_of_file: bool
    shared: str
    """The start of the line, which both printed."""
    sides: tuple[Side, Side]
    files: tuple[tuple[str, str], ...] = ()
    """If only the files differ: the name of each, and how."""


def disagreement(
    lines: Lines, first: Transcript, second: Transcript, rules: Rules, *, may_be_slow: bool = False
) -> Disagreement | None:
    """Return the earliest place at which two runs of these lines differ, unless they are `same`."""
    if same(first, second, rules, may_be_slow=may_be_slow):
        return None
    typed = lines_before_difference(first, second, rules)
    first, second = truncated(first, typed), truncated(second, typed)
    first, second = (replace(run, output=run.output + run.stderr) for run in (first, second))
    outputs = screens(first, second, rules)
    offset = common_length(*outputs)

    start = max(outputs[0].rfind(b"\n", 0, offset) + 1, offset - _NEARBY)
    texts = [decoded(each[start : offset + _NEARBY]) for each in outputs]
    tokens = zip(*map(_TOKEN.finditer, texts), strict=False)
    split = next((a.start() for a, b in tokens if a[0] != b[0]), len(texts[0]))
    one, other = (
        Side(
            "".join(text[split:].partition("\n")[:2]),
            (run.ending, run.status),
            decoded(b"\n".join(output[start:].rstrip().split(b"\n")[-_LAST_LINES:])),
        )
        for text, run, output in zip(texts, (first, second), outputs, strict=True)
    )
    names = first.implementation, second.implementation
    files = file_differences(first.files, second.files) if outputs[0] == outputs[1] else ()
    return Disagreement(
        names,
        lines[:typed],
        typed > len(lines),
        texts[0][:split],
        (one, other),
        tuple((each.name, each.kind) for each in files),
    )


def alike(one: Disagreement, other: Disagreement) -> bool:
    """Say whether the same two implementations, in the same order, diverge in the same way."""
    # One vocabulary for both, or the name "A" would turn "A name is" into data on one screen only.
    typed = _Typed((*one.lines, *other.lines))
    return one.names == other.names and _signature(one, typed) == _signature(other, typed)


def may_repeat(found: Disagreement, side: int, lines: Lines, run: Transcript) -> bool:
    """Return false only if no second run could differ from `run` as this side of `found` does.

    It saves running the slower implementation. It does not allow for redactions.
    """
    own, fewest, most = found.sides[side], _Typed(found.lines), _Typed((*found.lines, *lines))
    if own.has_failed and own.ending != (run.ending, run.status):
        return False
    if found.files or any(each.has_failed for each in found.sides):
        return True
    words = most.own_words(found.shared if fewest.own_words(found.shared) else own.rest)
    screen = decoded(run.output + run.stderr).split("\n")
    return any(all(word in line for word in words) for line in screen)


class _Typed:
    def __init__(self, lines: Lines) -> None:
        self._lines = [Counter(decoded(line).casefold()) for line in set(lines)]

    def explains(self, token: str) -> bool:
        """Say whether a token is a number, or a typed line echoed, cut, reversed or in capitals."""
        letters = Counter(token.casefold())
        return token.isdigit() or (bool(token) and any(letters <= line for line in self._lines))

    def own_words(self, text: str) -> list[str]:
        """Return the words that were not typed, in the singular, since counts change."""
        return [word.removesuffix("s") for word in _WORD.findall(text) if not self.explains(word)]


def _signature(found: Disagreement, typed: _Typed) -> object:
    def failure(side: Side) -> object:
        is_cut_off = side.ending[0] in (Ending.TIMED_OUT, Ending.FLOODED)
        return side.has_failed and (side.ending, is_cut_off or typed.own_words(side.last_words))

    def first_token(side: Side) -> str | None:
        token: str = _TOKEN.findall(side.rest)[0]
        return None if typed.explains(token) else token

    first, second = found.sides
    if first.has_failed or second.has_failed:
        # Where both do, as at end of file, the fault may lie in what they printed before that.
        said = first.has_failed and second.has_failed and typed.own_words(found.shared)
        return "failure", failure(first), failure(second), said
    if found.files:
        return "files", found.files
    if not (first.rest or second.rest):
        return "ending", first.ending, second.ending, typed.own_words(found.shared)
    if lead := typed.own_words(found.shared):
        return "within a line", lead, first_token(first), first_token(second)
    return "other lines", typed.own_words(first.rest), typed.own_words(second.rest)
