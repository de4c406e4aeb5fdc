"""The search for the simplest lines that still show something. It runs no program itself."""

import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from harness.debug.edits import Edit, Lines, complexity, stages

Oracle: TypeAlias = Callable[[Sequence[Lines]], Sequence[int | None]]
"""For each input, how many of its first lines it takes to show the thing; `None` if it does not."""

_KEY = re.compile(rb"(?<![\w'\x80-\xff])[A-Za-z](?![\w'\x80-\xff])")
_MOST_HINTS = 6
_FEW = 3


@dataclass(frozen=True)
class Reduction:
    lines: Lines
    tried: int
    is_minimal: bool
    """No edit makes it simpler. Otherwise the deadline came first."""


def reduce(
    lines: Lines,
    oracle: Oracle,
    deadline: float = math.inf,
    *,
    batch: int = 1,
    open_ended: bool = True,
    hints: Lines = (),
    on_progress: Callable[[Reduction], None] = lambda so_far: None,
) -> Reduction:
    """`lines` must show the thing. `deadline` is a time by `time.monotonic`.

    The oracle gets up to `batch` inputs at once, and the first that passes wins, so a search that
    finishes gives the same lines whatever the batch.

    `open_ended` says that further lines cannot hide what the first ones showed, and that the oracle
    counts only those that it needs. A shortened input is then typed with spare lines after it: in a
    game, a deletion changes every later random draw, and the same fault may come a turn later.

    `hints` are a few other lines that the program may understand, such as `offered(screen)`.
    """
    search = _Search(lines, oracle, deadline, batch, open_ended, on_progress)
    try:
        search.run(hints)
    except _OutOfTime:
        return search.so_far()
    return Reduction(search.best, len(search.answers), is_minimal=True)


def offered(screen: bytes, lines: Lines) -> Lines:
    """Keys that a screen seems to offer, as in "q to quit" or "(y/n)", and that were not typed."""
    keys = dict.fromkeys(_KEY.findall(screen))
    return tuple(key for key in keys if key not in lines)[:_MOST_HINTS]


class _OutOfTime(Exception):
    pass


class _Search:
    def __init__(
        self,
        lines: Lines,
        oracle: Oracle,
        deadline: float,
        batch: int,
        open_ended: bool,
        on_progress: Callable[[Reduction], None],
    ) -> None:
        self.best = lines
        self.answers: dict[Lines, int | None] = {}
        self._oracle = oracle
        self._deadline = deadline
        self._batch = batch
        self._open_ended = open_ended
        self._on_progress = on_progress

    def so_far(self) -> Reduction:
        return Reduction(self.best, len(self.answers), is_minimal=False)

    def run(self, hints: Lines) -> None:
        """A stage is reached only when all the cheaper ones are stuck."""
        stage, ladder = 0, stages(self.best, hints)
        self._improve(iter([(0, self.best)]))
        while stage < len(ladder):
            before = self.best
            for edit in ladder[stage](self.best):
                self._sweep(edit, is_hasty=stage == 0)
                if stage and len(self.best) < len(before):
                    break
            stage = stage + 1 if self.best == before else 0

    def _sweep(self, edit: Edit, *, is_hasty: bool) -> None:
        """After a success it goes on from the same place: what just failed would mostly again."""
        place: int | None = 0
        while place is not None:
            edited = islice(enumerate(edit(self.best)), place, None)
            fitted = ((index, self._fitted(each, is_hasty)) for index, each in edited)
            place = self._improve(each for each in fitted if self._may_improve(each[1]))

    def _fitted(self, lines: Lines, is_hasty: bool) -> Lines:
        """With as many lines as could still be an improvement.

        In haste, a large cut must keep half its gain, or each success might save only one line.
        """
        if not self._open_ended:
            return lines
        if complexity(lines) >= complexity(self.best):
            return lines[: len(self.best) - 1]
        cut = len(self.best) - len(lines)
        spare = min(cut - 1, max(cut // 2, _FEW)) if is_hasty else cut - 1
        return lines + self.best[-spare:] if spare > 0 else lines

    def _may_improve(self, lines: Lines) -> bool:
        """The oracle has said that it takes all of the best lines, so their start will not do."""
        is_start = self._open_ended and self.best[: len(lines)] == lines
        return not is_start and complexity(lines) < complexity(self.best)

    def _improve(self, candidates: Iterator[tuple[int, Lines]]) -> int | None:
        """Takes the first candidate that passes and is simpler, and gives its number."""
        while group := self._ask(candidates):
            for index, lines in group:
                needed = self.answers[lines]
                if needed is not None and complexity(lines[:needed]) < complexity(self.best):
                    self.best = lines[:needed]
                    self._on_progress(self.so_far())
                    return index
            self._on_progress(self.so_far())
        return None

    def _ask(self, candidates: Iterator[tuple[int, Lines]]) -> list[tuple[int, Lines]]:
        """The next candidates, as far as one batch of new answers reaches."""
        group = []
        new: dict[Lines, None] = {}
        for index, lines in candidates:
            group.append((index, lines))
            if lines not in self.answers:
                new[lines] = None
            if len(new) == self._batch:
                break
        if new:
            if time.monotonic() >= self._deadline:
                raise _OutOfTime
            self.answers.update(zip(new, self._oracle(list(new)), strict=True))
        return group
