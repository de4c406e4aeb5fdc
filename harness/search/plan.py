"""The plan for one input, and the order in which its rounds are typed."""

import pickle
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import TypeAlias, cast

from harness.search.dialogue import Command, Exchange, Round
from harness.search.variation import Vocabulary

Passage: TypeAlias = Sequence[Round]

_LAST_LINES = 6
"""These are mostly queries, which show what the others have done."""


@dataclass(frozen=True)
class Repertoire:
    """A sample of what has been learnt, to make an input from."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    menus: frozenset[int] = frozenset()
    routine: frozenset[int] = frozenset()
    answers: Mapping[int | Command, Sequence[Exchange]] = field(default_factory=dict)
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
    """How many lines are to follow."""
    has_eof: bool = False
    repertoire: bytes = pickle.dumps(Repertoire())
    """Pickled, as it is large, and only the last of three processes looks into it."""
    is_tame: bool = False
    seed: int = 0


@lru_cache(maxsize=2)
def unpickled(repertoire: bytes) -> Repertoire:
    return cast(Repertoire, pickle.loads(repertoire))


class Agenda:
    """Chooses the rounds of one input."""

    def __init__(self, known: Repertoire, chance: Random) -> None:
        self.is_experiment = False
        """Whether the latest round is one."""
        self._known, self._chance = known, chance
        self._untried = {menu: list(words) for menu, words in known.untried.items()}
        self._passage: Passage = ()
        self._rest = deque[Round]()
        # Each input has habits of its own, as some faults need the same thing many times over.
        self._repetition = chance.choice((0, 0, 0.1, 0.4))
        self._share_of_queries = chance.choice((0.1, 0.2, 0.3))

    def next_round(self, menu: int, lines_left: int) -> Sequence[Exchange]:
        rounds = filter(None, (self._drawn(menu, lines_left) for _ in range(12)))
        return next((each.exchanges for each in rounds if each.exchanges[0].prompt == menu), ())

    def _drawn(self, menu: int, left: int) -> Round | None:
        chance, known = self._chance, self._known
        self.is_experiment = False
        if known.endings and left == 1:
            return chance.choice(known.endings)
        is_late = left <= _LAST_LINES or not known.passages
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
        return self._rest.popleft()
