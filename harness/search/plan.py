"""The plan for one input, and the order in which its rounds are typed."""

import pickle
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import TypeAlias, cast

from harness.search.dialogue import Command, Exchange, Round, Slot
from harness.search.variation import Vocabulary

Passage: TypeAlias = Sequence[Round]

_MOST_RETRIES, _MOST_FAILURES, _LAST_LINES = 4, 14, 5


@dataclass(frozen=True)
class Repertoire:
    """A sample of what has been learnt, to make an input from."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    menus: frozenset[int] = frozenset()
    routine: frozenset[int] = frozenset()
    answers: Mapping[int | Command, Sequence[Exchange]] = field(default_factory=dict)
    odds: Mapping[Slot, Mapping[str, float]] = field(default_factory=dict)
    queries: Sequence[Round] = ()
    passages: Sequence[Passage] = ()
    endings: Sequence[Round] = ()
    """Rounds that end the program."""
    experiments: Sequence[Round] = ()
    share_of_experiments: float = 0
    untried: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For each menu, words that may be commands."""


@dataclass(frozen=True)
class Plan:
    start: tuple[bytes, ...] = ()
    """The first lines."""
    varied: frozenset[int] = frozenset()
    """The places of those of them that are to be varied."""
    length: int = 0
    """How many lines are to follow, at most."""
    has_eof: bool = False
    repertoire: bytes = pickle.dumps(Repertoire())
    """Pickled, as it is large, and only the last of three processes looks into it."""
    is_tame: bool = False
    seed: int = 0


@lru_cache(maxsize=2)
def unpickled(repertoire: bytes) -> Repertoire:
    return cast(Repertoire, pickle.loads(repertoire))


class Agenda:
    """Chooses each round, knowing whether those before it had an effect."""

    def __init__(self, plan: Plan, repertoire: Repertoire, chance: Random) -> None:
        self.end = len(plan.start) + plan.length
        """How many lines the input is to have."""
        self.round: Round | None = None
        self.retries = 0
        self.is_experiment = False
        self.renamed: dict[str, str] = {}
        """What has stood in for each value of the current passage."""
        self._plan, self._known, self._chance = plan, repertoire, chance
        self._untried = {menu: list(words) for menu, words in repertoire.untried.items()}
        self._passage: Passage = ()
        self._rest = deque[Round]()
        self._failures = 0
        # Each input has habits of its own, as some faults need the same thing many times over.
        self._repetition = chance.choice((0, 0, 0.1, 0.4))
        self._share_of_queries = chance.choice((0.1, 0.2, 0.3))

    def advance(self, menu: int, had_effect: bool, typed: int) -> None:
        """Try the round again if it was refused, or else choose another for this menu."""
        last = self.round
        if last and last.has_effect:
            self._failures = max(self._failures - 3, 0) if had_effect else self._failures + 1
            if self._failures > _MOST_FAILURES and not self._plan.has_eof:
                self.end = min(self.end, typed + _LAST_LINES)
        if last and not had_effect and self._is_worth_a_retry(last):
            self.retries += 1
            self.renamed.clear()
        else:
            self.retries = 0
            rounds = filter(None, (self._drawn(menu, self.end - typed) for _ in range(12)))
            self.round = next((each for each in rounds if each.exchanges[0].prompt == menu), None)

    def _is_worth_a_retry(self, round: Round) -> bool:
        has_values = len(round.exchanges) > 1 or len(round.exchanges[0].origins) > 1
        may_differ = self.is_experiment or (round.has_effect and has_values)
        return may_differ and self.retries < _MOST_RETRIES and self._chance.random() < 0.7

    def _drawn(self, menu: int, left: int) -> Round | None:
        chance, known = self._chance, self._known
        self.is_experiment = False
        if known.endings and left == 1:
            return chance.choice(known.endings)
        is_late = left <= _LAST_LINES + 1 or not known.passages
        if known.queries and chance.random() < (0.8 if is_late else self._share_of_queries):
            return chance.choice(known.queries)
        if self._rest:
            return self._rest.popleft()
        if self._untried.get(menu) and chance.random() < 0.7:
            return Round([Exchange(menu, self._untried[menu].pop())], False)
        if known.experiments and chance.random() < known.share_of_experiments:
            self.is_experiment = True
            return chance.choice(known.experiments)
        if not known.passages:
            return None
        if not (self._passage and chance.random() < self._repetition):
            self._passage = chance.choice(known.passages)
        self._rest = deque(self._passage)
        self.renamed.clear()
        return self._rest.popleft()
