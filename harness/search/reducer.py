"""The search for the simplest value that still shows something. It runs no program itself."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

Value = TypeVar("Value", bound=Hashable)
Pass: TypeAlias = Callable[[Value], Iterator[Value]]
"""Yields candidates, made from the best value so far."""
Stage: TypeAlias = Callable[[Value], Iterable[Pass[Value]]]


class Reduction(NamedTuple, Generic[Value]):
    best: Value
    tried: int
    is_minimal: bool
    """Whether no pass makes it simpler. Otherwise the deadline came first."""


class _Deadline(Exception):
    pass


@dataclass
class Reducer(Generic[Value]):
    best: Value
    """It must show the thing."""
    sort_key: Callable[[Value], tuple[Any, ...]]
    """Defines "simpler". Its first item is the value's size."""
    stages: Sequence[Stage[Value]]
    """From the cheap passes to the costly. One is reached only when all before it are stuck."""
    oracle: Callable[[Sequence[Value]], Sequence[Value | None]]
    """For each candidate, as much of it as shows the thing, or `None`."""
    deadline: float = math.inf
    """A time by `time.monotonic`."""
    batch: int = 1
    """How many candidates the oracle gets at once. A finished search does not depend on it."""
    on_progress: Callable[[Reduction[Value]], None] = lambda so_far: None
    _answers: dict[Value, Value | None] = field(default_factory=dict)

    def run(self) -> Reduction[Value]:
        try:
            self._improve(iter([(0, self.best)]))
            stage = 0
            while stage < len(self.stages):
                before = self.best
                for each in self.stages[stage](before):
                    self._sweep(each)
                    if stage and self.sort_key(self.best)[0] < self.sort_key(before)[0]:
                        break
                stage = stage + 1 if self.best == before else 0
        except _Deadline:
            return Reduction(self.best, len(self._answers), is_minimal=False)
        return Reduction(self.best, len(self._answers), is_minimal=True)

    def _is_simpler(self, value: Value) -> bool:
        return self.sort_key(value) < self.sort_key(self.best)

    def _sweep(self, candidates: Pass[Value]) -> None:
        """Run a pass, going on from the place of a success: what failed would mostly again."""
        place: int | None = 0
        while place is not None:
            untried = islice(enumerate(candidates(self.best)), place, None)
            place = self._improve(each for each in untried if self._is_simpler(each[1]))

    def _improve(self, candidates: Iterator[tuple[int, Value]]) -> int | None:
        """Take the first candidate that shows the thing and is simpler, and return its number."""
        while group := self._ask(candidates):
            answers = ((index, self._answers[candidate]) for index, candidate in group)
            found = next(
                ((i, a) for i, a in answers if a is not None and self._is_simpler(a)), None
            )
            self.best = found[1] if found else self.best
            self.on_progress(Reduction(self.best, len(self._answers), is_minimal=False))
            if found:
                return found[0]
        return None

    def _ask(self, candidates: Iterator[tuple[int, Value]]) -> list[tuple[int, Value]]:
        """Return the next candidates, as far as one batch of new answers reaches."""
        group = []
        new: dict[Value, None] = {}
        for index, candidate in candidates:
            group.append((index, candidate))
            if candidate not in self._answers:
                new[candidate] = None
            if len(new) == self.batch:
                break
        if new:
            if time.monotonic() >= self.deadline:
                raise _Deadline
            self._answers.update(zip(new, self.oracle(list(new)), strict=True))
        return group
