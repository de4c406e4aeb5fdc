"""Which edit to try next. There are far more than there is time for."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from harness.coverage.model import Subject
from harness.explain.edits import repairs
from harness.explain.ingredients import Ingredients
from harness.explain.insertions import additions, insertions
from harness.explain.ranking import Ranking
from harness.explain.screening import Effect, Proposed, RunOutcome
from harness.explain.tracing.statements import Location, split_source
from harness.mutate.change import Change
from harness.mutate.mutants import mutants_of

_Scored: TypeAlias = tuple[float, Proposed]

_FOCUS = 0.5
"""Below 1, a likely edit to an unlikely statement is tried sooner than the scores alone say."""
_ORIGIN = 0.75
"""How far a new statement is as suspect as the one it is made from, and not as its neighbour."""
_HELPS = 1
"""What a family gains once one of its edits helps the case, and harms no sample."""
_MISS, _TRY = 0.3, 0.06
"""What counts against it for each edit that changes nothing, and for any other."""


def proposals(subject: Subject, other: Subject | None, ranking: Ranking) -> Iterator[_Scored]:
    """Yield every edit, with the score of the statement that makes it worth trying.

    In a large program there is no time to take them all, so the most suspect statements come first.
    """
    sources = {str(file.path): split_source(file.text) for file in subject.files}
    theirs = [split_source(file.text) for file in other.files] if other else []
    stock = Ingredients.of(ranking.samples, sources.values(), theirs)
    changes = defaultdict[str, list[Change]](list)
    for mutant in mutants_of(subject):
        changes[str(mutant.file.path)].append(mutant.change)
    for place, score in sorted(ranking.scores.items(), key=lambda each: -each[1]):
        source = sources[place.file]
        for weight, edit in repairs(source, source.by_line[place.line], changes[place.file], stock):
            yield score, Proposed(place, edit, weight)
    for file, source in sources.items():
        scores = {place.line: s for place, s in ranking.scores.items() if place.file == file}
        executed = {source.by_line[line] for line in scores}
        missing = additions(source, scores, stock, is_eml=subject.is_eml)
        for addition, statement, weight, edit in insertions(source, executed, missing):
            own = scores[statement.line]
            score = _ORIGIN * scores.get(addition.origin.line, own) + (1 - _ORIGIN) * own
            yield score, Proposed(Location(file, statement.line), edit, weight, addition.text)


@dataclass
class _Family:
    """The edits to one statement, or the insertions of one. What some do tells of the rest."""

    waiting: list[_Scored] = field(default_factory=list)
    """Each with its priority, the highest last."""
    has_helped: bool = False
    spent: float = 0

    @property
    def priority(self) -> float:
        return self.waiting[-1][0] + _HELPS * self.has_helped - math.log1p(self.spent)


class EditQueue:
    def __init__(self, proposals: Iterable[_Scored]) -> None:
        self._families = defaultdict[Location | str, _Family](_Family)
        for score, proposed in proposals:
            priority = _FOCUS * score + math.log(proposed.weight)
            self._family(proposed).waiting.append((priority, proposed))
        for family in self._families.values():
            family.waiting.sort(key=lambda each: each[0])

    def _family(self, proposed: Proposed) -> _Family:
        return self._families[proposed.inserted or proposed.place]

    def take(self, count: int) -> list[Proposed]:
        families = [each for each in self._families.values() if each.waiting]
        heap = sorted((-each.priority, index) for index, each in enumerate(families))
        taken: list[Proposed] = []
        while heap and len(taken) < count:
            _, index = heapq.heappop(heap)
            taken.append((family := families[index]).waiting.pop()[1])
            if family.waiting:
                heapq.heappush(heap, (-family.priority, index))
        return taken

    def learn(self, effect: Effect) -> None:
        family = self._family(effect.proposed)
        family.spent += _MISS if effect.outcomes[0] is RunOutcome.UNCHANGED else _TRY
        family.has_helped |= effect.helps and RunOutcome.HARMED not in effect.outcomes
