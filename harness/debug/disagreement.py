"""Where two runs part, and whether two other runs part in the same way.

Shrinking changes the numbers and the typed text on a screen, so neither may count. What counts is
the program's own words around the first difference, or how one side broke down.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.debug.edits import Lines
from harness.terminal.script import Ending, Transcript
from harness.text import decoded
from harness.verdict.agreement import agree
from harness.verdict.divergence import first_divergence
from harness.verdict.redaction import reconcile

CUT_OFF = (Ending.TIMED_OUT, Ending.FLOODED)

_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|.|\Z", re.DOTALL)
_NEARBY = 400
_LAST_LINES = 4  # Of a traceback: the place, the source line, its marks and the message.


@dataclass(frozen=True)
class Side:
    rest: str
    """Of the line, from the word or number in which the difference lies."""
    ending: tuple[Ending, int | None]
    """Before it took another line."""
    last_words: str

    @property
    def broke_down(self) -> bool:
        return self.ending not in ((Ending.WAITING, None), (Ending.EXITED, 0))


@dataclass(frozen=True)
class Disagreement:
    lines: Lines
    """Those that were typed before it."""
    needs_end_of_file: bool
    shared: str
    """The start of the line, which both printed."""
    sides: tuple[Side, Side]


def after(transcript: Transcript, typed: int) -> Transcript:
    """The run as it would have been, had only so many lines been typed."""
    if typed >= len(transcript.typed_at):
        return transcript
    return replace(
        transcript,
        output=transcript.output[: transcript.typed_at[typed]],
        ending=Ending.WAITING,
        status=None,
        typed_at=transcript.typed_at[:typed],
    )


def repeats(first: Transcript, second: Transcript, redactions: Sequence[re.Pattern[str]]) -> bool:
    """Whether two runs of one program are the same, but for how far each got before it was cut."""
    if first.ending is second.ending and first.ending in CUT_OFF:
        size = min(len(first.output), len(second.output))
        first, second = (
            replace(
                run,
                output=run.output[:size],
                typed_at=run.typed_at[: bisect_left(run.typed_at, size)],
            )
            for run in (first, second)
        )
    return agree(first, second, redactions)


def disagreement(
    lines: Lines, first: Transcript, second: Transcript, redactions: Sequence[re.Pattern[str]]
) -> Disagreement | None:
    """The earliest one. Two runs that both wait for more input, on equal screens, have none."""
    if agree(first, second, redactions):
        return None
    typed = bisect_left(
        range(min(len(first.typed_at), len(second.typed_at))),
        True,
        key=lambda count: not agree(after(first, count), after(second, count), redactions),
    )
    first, second = after(first, typed), after(second, typed)
    reconciled, _ = reconcile(first.output, second.output, redactions)
    divergence = first_divergence(reconciled, second.output)
    offset = divergence.offset if divergence else len(reconciled)

    start = max(reconciled.rfind(b"\n", 0, offset) + 1, offset - _NEARBY)
    texts = [decoded(each[start : offset + _NEARBY]) for each in (reconciled, second.output)]
    tokens = zip(*map(_TOKEN.finditer, texts), strict=False)
    split = next((a.start() for a, b in tokens if a[0] != b[0]), len(texts[0]))
    one, other = (
        Side(
            "".join(text[split:].partition("\n")[:2]),
            (run.ending, run.status),
            decoded(b"\n".join(output[start:].rstrip().split(b"\n")[-_LAST_LINES:])),
        )
        for text, run, output in zip(
            texts, (first, second), (reconciled, second.output), strict=True
        )
    )
    return Disagreement(lines[:typed], typed > len(lines), texts[0][:split], (one, other))


def alike(one: Disagreement, other: Disagreement) -> bool:
    """Whether the same two implementations, in the same order, part in the same way."""
    # One vocabulary for both, or the name "A" would turn "A name is" into data on one screen only.
    typed = _Typed((*one.lines, *other.lines))
    return _manner(one, typed) == _manner(other, typed)


def may_repeat(found: Disagreement, side: int, lines: Lines, run: Transcript) -> bool:
    """False only if no second run could make `run` part from it as that side of `found` did.

    It saves running the slower implementation. It does not allow for redactions.
    """
    own, fewest, most = found.sides[side], _Typed(found.lines), _Typed((*found.lines, *lines))
    if own.broke_down and own.ending != (run.ending, run.status):
        return False
    if any(each.broke_down for each in found.sides):
        return True
    words = most.own_words(found.shared if fewest.own_words(found.shared) else own.rest)
    screen = decoded(run.output).split("\n")
    return any(all(word in line for word in words) for line in screen)


class _Typed:
    def __init__(self, lines: Lines) -> None:
        self._lines = [Counter(decoded(line).casefold()) for line in set(lines)]

    def explains(self, token: str) -> bool:
        """A number, or made of what one line typed: echoed, cut, reversed or in capitals."""
        letters = Counter(token.casefold())
        return token.isdigit() or (bool(token) and any(letters <= line for line in self._lines))

    def own_words(self, text: str) -> list[str]:
        """In the singular, since counts change."""
        return [word.removesuffix("s") for word in _WORD.findall(text) if not self.explains(word)]


def _manner(found: Disagreement, typed: _Typed) -> object:
    def breakdown(side: Side) -> object:
        is_cut_off = side.ending[0] in CUT_OFF
        return side.broke_down and (side.ending, is_cut_off or typed.own_words(side.last_words))

    def first_token(side: Side) -> str | None:
        token: str = _TOKEN.findall(side.rest)[0]
        return None if typed.explains(token) else token

    first, second = found.sides
    if first.broke_down or second.broke_down:
        # Where both do, as at end of file, the fault may lie in what they printed before that.
        said = first.broke_down and second.broke_down and typed.own_words(found.shared)
        return "breakdown", breakdown(first), breakdown(second), said
    if not (first.rest or second.rest):
        return "ending", first.ending, second.ending, typed.own_words(found.shared)
    if lead := typed.own_words(found.shared):
        return "within a line", lead, first_token(first), first_token(second)
    return "other lines", typed.own_words(first.rest), typed.own_words(second.rest)
