"""Comparing past a known divergence, so that a banner does not hide all that follows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from harness.run.model import Transcript
from harness.search.disagreement import Disagreement, disagreement
from harness.search.line_passes import Lines
from harness.suite.rules import Rules

_TOKEN = re.compile(rb"[\w\x80-\xff]+|.", re.DOTALL)
_CONTEXT = 2
_LONGEST_REPLY = 8000
"""Comparing takes quadratic time, so longer replies are left as they are."""


class _Change(NamedTuple):
    """A place where two replies differ. All numbers count as one, and so do all typed words."""

    names: tuple[str, str]
    context: tuple[bytes, ...]
    """The words before it on its line."""
    old: tuple[bytes, ...]
    new: tuple[bytes, ...]


@dataclass(frozen=True)
class KnownChanges:
    changes: frozenset[_Change] = frozenset()

    def adding(self, lines: Lines, first: Transcript, second: Transcript) -> Self:
        """Return these, and all the ways in which two runs of a known case differ."""
        found = (change for reply in _replies(lines, first, second) for change, _, _ in reply)
        return replace(self, changes=self.changes.union(filter(None, found)))

    def undone(self, lines: Lines, first: Transcript, second: Transcript) -> Transcript:
        """Return the second run, with the text of the first wherever a change is known."""
        if not self.changes or first.output == second.output:
            return second
        replies = [
            b"".join(old if change in self.changes else new for change, old, new in reply)
            for reply in _replies(lines, first, second)
        ]
        typed_at = tuple(accumulate(map(len, replies[:-1])))
        return replace(second, output=b"".join(replies), typed_at=typed_at)

    def disagreement(
        self,
        lines: Lines,
        first: Transcript,
        second: Transcript,
        rules: Rules,
        *,
        may_be_slow: bool = False,
    ) -> Disagreement | None:
        second = self.undone(lines, first, second)
        return disagreement(lines, first, second, rules, may_be_slow=may_be_slow)


def _replies(
    lines: Lines, first: Transcript, second: Transcript
) -> Iterator[list[tuple[_Change | None, bytes, bytes]]]:
    """Yield what the second run printed between its reads, in pieces beside the first's."""
    names, typed = (first.implementation, second.implementation), set[bytes]()
    olds = iter(_split(first))
    for line, new in zip((b"", *lines, b""), _split(second), strict=False):
        typed.update(_TOKEN.findall(line.lower()))
        old = next(olds, new)
        if old == new or len(old) + len(new) > _LONGEST_REPLY:
            yield [(None, old, new)]
        else:
            yield list(_pieces(names, _TOKEN.findall(old), _TOKEN.findall(new), typed))


def _pieces(
    names: tuple[str, str], old: list[bytes], new: list[bytes], typed: set[bytes]
) -> Iterator[tuple[_Change | None, bytes, bytes]]:
    def general(tokens: list[bytes]) -> tuple[bytes, ...]:
        return tuple(
            b"0" if each.isdigit() or (_is_word(each) and each.lower() in typed) else each
            for each in tokens
        )

    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        ours, theirs, change = old[start:end], new[new_start:new_end], None
        if tag != "equal":
            before = _TOKEN.findall(b"".join(old[:start]).rpartition(b"\n")[2])
            context = [each for each in general(before) if each != b"0" and _is_word(each)]
            change = _Change(names, tuple(context[-_CONTEXT:]), general(ours), general(theirs))
        yield change, b"".join(ours), b"".join(theirs)


def _is_word(token: bytes) -> bool:
    return token[:1].isalnum() or not token.isascii()


def _split(run: Transcript) -> list[bytes]:
    return [run.output[start:end] for start, end in pairwise((0, *run.typed_at, None))]
