"""Chooses what to try next: an input to build on and how, or a comparison to solve."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate
from random import Random
from typing import TypeAlias

from harness.explore.corpus import Corpus
from harness.explore.features import EQUAL, OTHER_TEXT, SAME_TEXT, split
from harness.explore.generator import Vary
from harness.run.model import BoundedInput
from harness.shrink.line_passes import Lines

Draft: TypeAlias = list[bytes | Vary | None]

_BOUNDARY = {EQUAL, EQUAL + 1, EQUAL + 2}
_MOST_SOLVING, _LEAST_SOLVING = 0.25, 0.1
_LEAST_GAIN = 0.25
_FOCUS = 30
"""How much more the sites in focus count than others."""


class Planner:
    """Plans from the corpus as it is when the planner is made."""

    def __init__(
        self, corpus: Corpus, starts: Sequence[BoundedInput], focus: Collection[int], chance: Random
    ) -> None:
        self._corpus = corpus
        self._starts = starts
        self._chance = chance
        self._details = defaultdict[int, list[int]](list)
        for site, detail in map(split, sorted(corpus.shortest)):
            self._details[site].append(detail)

        self._wanted: dict[int, float] = {}
        """For each comparison's site, how much is left to gain by solving it."""
        self._parents: list[BoundedInput] = []
        weights, hinted = [], corpus.hinted()
        for site, details in self._details.items():
            factor = _FOCUS if site in focus else 1
            # The queues will try a hint at a fraction of the solver's cost.
            if gain := _gain(details) / (4 if site in hinted else 1):
                self._wanted[site] = factor * gain / (1 + corpus.solved[site] / 2) ** 2
            # Of the gaps between numbers, only the nearest are worth building on.
            near = [each for each in details if each >= EQUAL][:3]
            for detail in (*(each for each in details if each < EQUAL), *near):
                parent = corpus.shortest[site + detail]
                self._parents.append(parent)
                weights.append(factor / corpus.seen[site + detail] ** 2 / (len(parent.lines) + 30))
        self._totals = list(accumulate(weights))

    def comparison(self) -> tuple[int, BoundedInput] | None:
        """Now and then, return a site to solve and an input that reaches it."""
        chance, total = self._chance, sum(self._wanted.values())
        if not total or chance.random() > min(max(total / 15, _LEAST_SOLVING), _MOST_SOLVING):
            return None
        [site] = chance.choices(list(self._wanted), list(self._wanted.values()))
        corpus, features = self._corpus, [site + detail for detail in self._details[site]]
        # The commonest gap tends to be the one that nothing typed has moved.
        weights = (
            1
            / math.sqrt(rank * corpus.seen[each])
            / (len(corpus.shortest[each].lines) + 30)
            / (1 + corpus.solved[each]) ** 3
            for rank, each in enumerate(features, 1)
        )
        [feature] = chance.choices(features, list(weights))
        corpus.solved.update([site, feature])
        return site, corpus.shortest[feature]

    def along_with(self, site: int) -> dict[int, float]:
        """Return the sites that are worth solving in the same runs as this one, with weights."""
        others = {each: gain for each, gain in self._wanted.items() if gain > _LEAST_GAIN}
        return others | {site: _FOCUS**2}

    def draft(self) -> tuple[BoundedInput, Draft]:
        """Return the input whose settings the next one takes, and a draft of its first lines."""
        chance = self._chance
        if chance.random() < 0.55:
            given, ways = self._parent(), (list, self._repeated, self._changed, self._spliced)
            lines: Draft = chance.choices(ways, (3, 2, 2, 1))[0](given.lines)
        else:
            given, way = chance.choice(self._starts), chance.choice((self._cut, self._mistyped))
            lines = way(given.lines) if chance.random() < 0.25 else []
        return given, lines

    def _cut(self, lines: Lines) -> Draft:
        return list(lines[: self._chance.randint(0, len(lines))])

    def _spliced(self, lines: Lines) -> Draft:
        return [*self._cut(lines), *self._parent().lines[-self._chance.randint(1, 20) :]]

    def _mistyped(self, lines: Lines) -> Draft:
        return [Vary(line) if self._chance.random() < 0.05 else line for line in lines]

    def _changed(self, lines: Lines) -> Draft:
        """Change one line: as often as not the last, which brought the news."""
        draft: Draft = list(lines)
        if lines:
            place = self._chance.choice((-1, self._chance.randrange(len(lines))))
            draft[place] = self._chance.choice((None, Vary(lines[place])))
        return draft

    def _repeated(self, lines: Lines) -> Draft:
        """Repeat the last lines, as what brought something new may bring more."""
        last = lines[-self._chance.choice((1, 1, 1, 2, 3, 4)) :]
        again: Draft = list(last)
        if last and self._chance.random() < 0.6:
            place = self._chance.randrange(len(last))
            again[place] = Vary(last[place])
        return [*lines, *again * self._chance.choice((2, 2, 12, 12, 50, 130))]

    def _parent(self) -> BoundedInput:
        """Return an input that shows something rare."""
        if not self._parents:
            return self._chance.choice(self._starts)
        return self._chance.choices(self._parents, cum_weights=self._totals)[0]


def _gain(details: list[int]) -> float:
    if details[-1] >= EQUAL:
        return 1 if EQUAL not in details else 0.03 if _BOUNDARY.issubset(details) else 0.5
    return 0.1 if OTHER_TEXT in details and SAME_TEXT not in details else 0
