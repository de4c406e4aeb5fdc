"""`[[redact]]` and `[[normalize]]`: what may differ between two screens that count as the same."""

import re
import signal
import threading
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Literal, NamedTuple, Self

from harness.suite.errors import SuiteError
from harness.text import common_length, decoded, encoded

IGNORABLE = ("colours", "spacing", "case", "words")

_SECONDS, _SECONDS_A_MEGABYTE = 5, 1
_LONGEST_PROMPT, _MOST_PROMPTS = 80, 100
_PROMPT_END = re.compile(r"([^\W\d]*) ?([^\w ]?) $")
_PLACEHOLDER = 0xD800  # No bytes decode to this surrogate or the next 1,151, so none is printed.


@dataclass(frozen=True)
class Normalization:
    pattern: re.Pattern[str]
    replacement: str
    implementation: str | None = None


class Ignored(NamedTuple):
    kind: str
    implementation: str | None = None


class Reconciled(NamedTuple):
    expected: bytes
    """The recording, changed so that it equals the output for as far as the rules allow."""
    redactions: tuple[str, ...] = ()
    normalizations: tuple[str, ...] = ()
    """The patterns of each kind, and the ignored kinds of text, that were needed for that."""


class _Substitution(NamedTuple):
    table: Literal["redact", "normalize", "ignore"]
    name: str
    pattern: re.Pattern[str]
    replacement: str | Callable[[re.Match[str]], str] = ""


_COLOURS = _Substitution("ignore", "colours", re.compile(r"\x1b\[[\d;:]*m"))
_BLANKS = _Substitution("ignore", "spacing", re.compile(r"[^\S\n]{2,}|[^\S\n ]"), " ")
_CASE = _Substitution("ignore", "case", re.compile(r"[A-Z]+|[^\0-\x7f]"), lambda m: m[0].casefold())
# A space is put at both ends, so that it does not matter whether there was one.
_SPACING = _Substitution("ignore", "spacing", re.compile(r"\s+|\A(?!\s)|(?<!\s)\Z"), " ")
_ESCAPES = _Substitution("ignore", "words", re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]"), " ")
# A minus or a point belongs to a number in `-5`, `1.5` and `.5`, but not in `1-5` or `No.5`.
# Without `(?!)`, Python before 3.11.5 would also take the sign at which the group stops.
_NOT_OF_A_NUMBER = r"(?:[^\d.-]|(?<=[\d-])-|-(?!\.?\d)|(?<=[^\W\d]|\.)\.|\.(?!\d)|(?!))++"
_WORDS = _Substitution("ignore", "words", re.compile(_NOT_OF_A_NUMBER), " ")


@dataclass(frozen=True)
class Rewritten:
    """A text after some substitutions, which can tell where each character came from."""

    text: str
    earlier: "tuple[Rewritten, _Substitution] | None" = field(default=None, repr=False)

    def after(self, step: _Substitution) -> "Rewritten":
        with _time_limit(step, len(self.text)):
            text = step.pattern.sub(step.replacement, self.text)
        return self if text == self.text else Rewritten(text, (self, step))

    def source(self, start: int, stop: int) -> range:
        """Map a span back to the first text. Part of a replacement stands for its whole match."""
        if not self.earlier:
            return range(start, stop)
        return self.earlier[0].source(self._before(start)[0], self._before(stop - 1)[1])

    def _before(self, offset: int) -> tuple[int, int]:
        _, end, start, stop = self._edits[bisect_right(self._edits, offset, key=itemgetter(0)) - 1]
        return (start, stop) if offset < end else (stop + offset - end, stop + offset - end + 1)

    @cached_property
    def _edits(self) -> list[tuple[int, int, int, int]]:
        """The span of each replacement that changed the length, and the span of its match."""
        assert self.earlier
        before, (_, _, pattern, by) = self.earlier
        edits, shift = [(0, 0, 0, 0)], 0
        for match in pattern.finditer(before.text):
            new = by(match) if callable(by) else match.expand(by) if "\\" in by else by
            if len(new) != len(match[0]):
                start = match.start() + shift
                edits.append((start, start + len(new), *match.span()))
                shift += len(new) - len(match[0])
        return edits


@dataclass(frozen=True)
class Rules:
    redactions: tuple[re.Pattern[str], ...] = ()
    normalizations: tuple[Normalization, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    prompts: tuple[tuple[str, str], ...] = ()
    """The last word and the last punctuation mark of each prompt, of which one may be empty."""

    def of(self, *implementations: str) -> Self:
        """Return the rules that hold where these implementations are compared."""
        names = (None, *implementations)
        kept = tuple(each for each in self.normalizations if each.implementation in names)
        ignored = tuple(each for each in self.ignored if each.implementation in names)
        return replace(self, normalizations=kept, ignored=ignored)

    def with_prompts(self, output: bytes, typed_at: Sequence[int]) -> Self:
        """Return the rules for comparing with this run, which alone shows what a prompt is."""
        kinds = {each.kind for each in self.ignored}
        if "spacing" not in kinds or "words" in kinds:
            return self
        befores = (output[max(offset - _LONGEST_PROMPT, 0) : offset] for offset in typed_at)
        lines = dict.fromkeys(each.rstrip().rpartition(b"\n")[2] for each in befores)
        ends = (_PROMPT_END.search(self.compared(decoded(line))[0].text) for line in lines)
        prompts = dict.fromkeys((end[1], end[2]) for end in ends if end and any(end.groups()))
        return replace(self, prompts=tuple(prompts)[:_MOST_PROMPTS])

    def reconcile(self, recording: bytes, output: bytes) -> Reconciled:
        """Return what `output` should have been. What follows is still a comparison of bytes.

        The output is never changed, so an offset into it stays true. If it agrees with the start
        of the recording, what is returned starts with it.
        """
        if recording == output or not (steps := self._steps()):
            return Reconciled(recording)
        actual, count = decoded(output), len(self.redactions)
        old, _, used = _applied(steps[:count], decoded(recording), actual)
        if (expected := old.text) != actual:
            expected, more = _joined(steps[count:], expected, actual)
            used += more
        return Reconciled(
            encoded(expected),
            tuple({each.name: None for each in used if each.table == "redact"}),
            tuple({each.name: None for each in used if each.table != "redact"}),
        )

    def compared(self, text: str) -> tuple[Rewritten, list[range]]:
        """Return what counts of a text, for a diff, and the spans of it that are redacted."""
        found, redacted, names = Rewritten(text), [], [each.pattern for each in self.redactions]
        for step in self._steps():
            if step.table == "redact":
                with _time_limit(step, len(text)):
                    spans = [m.span() for m in step.pattern.finditer(found.text) if m[0]]
                redacted += [found.source(*span) for span in spans]
                step = step._replace(replacement=chr(_PLACEHOLDER + names.index(step.name) % 1024))
            found = found.after(step)
        return found, redacted

    def blanked(self, screen: bytes) -> bytes:
        """Return a screen with a mark in place of each redacted text. Its lines stay in step."""
        found = Rewritten(decoded(screen))
        for step in self._steps()[: len(self.redactions)]:
            found = found.after(step._replace(replacement=lambda m: "…" + "\n" * m[0].count("\n")))
        return encoded(found.text)

    def _steps(self) -> list[_Substitution]:
        """Redactions come first, and again while the lines that `.*` stops at are still there."""
        kinds = {each.kind for each in self.ignored}
        flags = re.IGNORECASE if "case" in kinds else re.NOFLAG
        redactions = [
            _Substitution("redact", each.pattern, re.compile(each.pattern, each.flags | flags))
            for each in self.redactions
        ]
        steps = [
            _Substitution("normalize", each.pattern.pattern, each.pattern, each.replacement)
            for each in self.normalizations
        ]
        steps += (each for each in (_COLOURS, _BLANKS) if each.name in kinds)
        steps += redactions if steps else ()
        last = (_CASE, _SPACING, _ESCAPES, _WORDS, _SPACING._replace(name="words"))
        steps += (each for each in last if each.name in kinds)
        if self.prompts:
            steps.append(_SPACING._replace(pattern=_beside(self.prompts, flags)))
        return [*redactions, *steps]


def _beside(prompts: Sequence[tuple[str, str]], flags: int) -> re.Pattern[str]:
    """Match where a space is missing after one of the prompts, or before its last mark."""
    escaped = ((re.escape(word), re.escape(mark)) for word, mark in prompts)
    places = (f"(?<={w}{m})|(?<={w} {m})|(?<={w})(?={m or '$'})" for w, m in escaped)
    return re.compile(f"(?<=[^ ])(?=[^ ])(?:{'|'.join(places)})", flags)


def _applied(
    steps: Sequence[_Substitution], expected: str, actual: str
) -> tuple[Rewritten, Rewritten, list[_Substitution]]:
    """Return both texts after the steps, and the steps that changed either."""
    old, new, used = Rewritten(expected), Rewritten(actual), []
    for step in steps:
        if step.table == "redact":
            texts = _with_matches(old, new.text, step), new
        else:
            texts = old.after(step), new.after(step)
        if texts[0] is not old or texts[1] is not new:
            used.append(step)
        old, new = texts
    return old, new, used


def _with_matches(old: Rewritten, new: str, step: _Substitution) -> Rewritten:
    """Put the output's matches in place of the recording's: the first for the first, and on."""
    with _time_limit(step, len(old.text) + len(new)):
        ours, theirs = ((m for m in step.pattern.finditer(t) if m[0]) for t in (old.text, new))
        texts = {our.span(): their[0] for our, their in zip(ours, theirs, strict=False)}
    return old.after(step._replace(replacement=lambda match: texts.get(match.span(), match[0])))


def _joined(
    steps: Sequence[_Substitution], expected: str, actual: str
) -> tuple[str, list[_Substitution]]:
    """Join the output, as far as it agrees once normalized, to the rest of the recording."""
    old, new, used = _applied(steps, expected, actual)
    if old.text != new.text:
        agreed = common_length(old.text, new.text)
        rest, end = (each.source(agreed, agreed + 1).start for each in (old, new))
        joined = actual[:end] + expected[rest:]
        # A pattern that looks around could make them equal.
        return (expected, []) if joined in (actual, expected) else (joined, used)
    for kind in reversed(IGNORABLE):  # Each changes nearly any text, so see if it is needed.
        if len(fewer := [s for s in used if (s.table, s.name) != ("ignore", kind)]) < len(used):
            old, new, needed = _applied(fewer, expected, actual)
            used = needed if old.text == new.text else used
    return actual, used


@contextmanager
def _time_limit(step: _Substitution, size: int) -> Iterator[None]:
    """Stop a pattern that backtracks without end. Processor time does not depend on the load."""
    seconds = _SECONDS + _SECONDS_A_MEGABYTE * (size >> 20)

    def stop(*_: object) -> None:
        cause = f"took over {seconds} s on one screen; avoid nested repeats, such as (a+)+"
        raise SuiteError(f"conformance.toml: [[{step.table}]] pattern '{step.name}' {cause}")

    # Our own patterns take linear time, and only the main thread gets signals.
    if step.table == "ignore" or threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
