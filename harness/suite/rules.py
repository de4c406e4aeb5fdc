"""`[[redact]]` and `[[normalize]]`: what may differ between two screens that count as the same."""

import re
import signal
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from harness.suite.errors import SuiteError
from harness.text import common_length, decoded

_SECONDS, _SECONDS_A_MEGABYTE = 5, 1


@dataclass(frozen=True)
class Normalization:
    pattern: re.Pattern[str]
    replacement: str
    implementation: str | None = None


class Reconciled(NamedTuple):
    expected: bytes
    """The recording, changed so that it equals the output for as far as the rules allow."""
    redactions: tuple[str, ...] = ()
    normalizations: tuple[str, ...] = ()
    """The patterns of each kind that were needed for that."""


@dataclass(frozen=True)
class Rules:
    redactions: tuple[re.Pattern[str], ...] = ()
    normalizations: tuple[Normalization, ...] = ()

    def of(self, *implementations: str) -> Self:
        """Return the rules that hold where these implementations are compared."""
        names: Collection[str | None] = (None, *implementations)
        kept = tuple(each for each in self.normalizations if each.implementation in names)
        return replace(self, normalizations=kept)

    def reconcile(self, recording: bytes, output: bytes) -> Reconciled:
        """Return what `output` should have been. What follows is still a comparison of bytes.

        The output is never changed, so an offset into it stays true. No placeholder is put in,
        which a program could print.
        """
        if recording == output or not (self.redactions or self.normalizations):
            return Reconciled(recording)
        actual = decoded(output)
        expected, redactions = self._redacted(decoded(recording), actual)
        normalizations: Sequence[str] = ()
        if expected != actual and self.normalizations:
            expected, normalizations, more = self._normalized(expected, actual)
            redactions += more
        content = expected.encode("utf-8", "surrogateescape")
        return Reconciled(content, tuple(dict.fromkeys(redactions)), tuple(normalizations))

    def blanked(self, screen: bytes) -> bytes:
        """Return a screen with a mark in place of each redacted text. Its lines stay in step."""
        text = decoded(screen)
        for pattern in self.redactions:
            with _time_limit("redact", pattern, len(text)):
                text = pattern.sub(lambda match: "\u2026" + "\n" * match[0].count("\n"), text)
        return text.encode("utf-8", "surrogateescape")

    def _redacted(self, expected: str, actual: str) -> tuple[str, list[str]]:
        """Put the output's matches in place of the recording's: the first for the first, and on."""
        used = []
        for pattern in self.redactions:
            with _time_limit("redact", pattern, len(expected) + len(actual)):
                changed = _with_matches(expected, actual, pattern)
            used += [pattern.pattern] * (changed != expected)
            expected = changed
        return expected, used

    def _normalized(self, expected: str, actual: str) -> tuple[str, list[str], list[str]]:
        """Join the output, as far as it agrees once normalized, to the rest of the recording."""
        olds, news = self._stages(expected), self._stages(actual)
        used = [
            rule.pattern.pattern
            for index, rule in enumerate(self.normalizations)
            if olds[index] != olds[index + 1] or news[index] != news[index + 1]
        ]
        old, redactions = self._redacted(olds[-1], news[-1])
        if old == news[-1]:
            return actual, used, redactions
        agreed = common_length(old, news[-1])
        rest = self._source_offset(olds, max(agreed + len(olds[-1]) - len(old), 0))
        joined = actual[: self._source_offset(news, agreed)] + expected[rest:]
        if joined in (actual, expected):  # A pattern that looks around could make them equal.
            return expected, [], []
        return joined, used, redactions

    def _stages(self, text: str) -> list[str]:
        """Return the text, and then what each normalization in turn makes of it."""
        stages = [text]
        for rule in self.normalizations:
            with _time_limit("normalize", rule.pattern, len(text)):
                stages.append(rule.pattern.sub(rule.replacement, stages[-1]))
        return stages

    def _source_offset(self, stages: Sequence[str], offset: int) -> int:
        """Map an offset in the last stage back to the first. Inside a match, take its start."""
        for rule, before in reversed(list(zip(self.normalizations, stages, strict=False))):
            shift = 0
            for match in rule.pattern.finditer(before):
                size = len(match.expand(rule.replacement))
                if offset + shift < match.start() + size:
                    shift = min(shift, match.start() - offset)
                    break
                shift += len(match[0]) - size
            offset += shift
        return offset


def _with_matches(expected: str, actual: str, pattern: re.Pattern[str]) -> str:
    theirs = (match[0] for match in pattern.finditer(actual) if match[0])
    return pattern.sub(lambda ours: ours[0] and next(theirs, ours[0]), expected)


@contextmanager
def _time_limit(table: str, pattern: re.Pattern[str], size: int) -> Iterator[None]:
    """Stop a pattern that backtracks without end. Processor time does not depend on the load."""
    seconds = _SECONDS + _SECONDS_A_MEGABYTE * (size >> 20)

    def stop(*_: object) -> None:
        cause = f"took over {seconds} s on one screen; avoid nested repeats, such as (a+)+"
        raise SuiteError(f"conformance.toml: [[{table}]] pattern '{pattern.pattern}' {cause}")

    if threading.current_thread() is not threading.main_thread():  # It gets no signals.
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
