"""What an edit may put into the source: values from the traces, and literals of the other side."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from harness.explain.samples import Sample
from harness.explain.tracing.statements import SourceText, Token
from harness.explain.tracing.steps import Value
from harness.text import decoded

_WORD = re.compile(r"\w+|.", re.DOTALL)


@dataclass(frozen=True)
class Ingredients:
    kinds: dict[str, set[str]]
    """For a name, the kinds of value that it has held: `number`, `text` or `container`."""
    initial: dict[str, Value]
    """For a name, the first value that it was given, if that can be written as a literal."""
    literals: Sequence[Token]
    """Those that the other side's source has and this one's lacks."""
    shared: set[str]
    """The tokens that both sources have."""
    wording: tuple[str, str]
    """The first word or sign that is wrong in the output, and the one that is expected there."""

    @classmethod
    def of(
        cls, samples: Sequence[Sample], ours: Iterable[SourceText], theirs: Sequence[SourceText]
    ) -> Self:
        kinds, initial = defaultdict[str, set[str]](set), dict[str, Value]()
        writes = (w for each in samples for event in each.suspect.events for w in event.writes)
        for name, value in dict.fromkeys(writes):
            initial.setdefault(name, value)
            if name.endswith("[]") or value[:1] == "[":
                kinds[name.removesuffix("[]")].add("container")
            elif value[:1] in "'\"" or value[-1:].isdigit():
                kinds[name].add("number" if value[-1:].isdigit() else "text")
        known = {token.text for token in _tokens(ours)}
        missing = {t.text: t for t in _tokens(theirs) if t.text not in known and t.kind != "name"}
        shared = known & {token.text for token in _tokens(theirs)}
        initial = {name: value for name, value in initial.items() if _is_literal(value)}
        return cls(dict(kinds), initial, list(missing.values()), shared, _wording(samples[0]))


def _is_literal(value: Value) -> bool:
    try:
        ast.literal_eval(value)
    except (SyntaxError, TypeError, ValueError):
        return False
    return True


def _tokens(sources: Iterable[SourceText]) -> Iterator[Token]:
    return (token for source in sources for token in source.tokens)


def _wording(sample: Sample) -> tuple[str, str]:
    shown = sample.suspect.shown(sample.wrong_at.step if sample.wrong_at else 0).start
    wrong, right = (
        _WORD.findall(decoded(run.transcript.output[shown:]))
        for run in (sample.suspect, sample.baseline)
    )
    return next(((a, b) for a, b in zip(wrong, right, strict=False) if a != b), ("", ""))
