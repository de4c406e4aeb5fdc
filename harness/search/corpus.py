"""What a search has learnt from the inputs that it has run, and the plans that it makes from that."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from harness.instrument.features import EQUAL, Place, place_of, split
from harness.search.target import BoundedInput
from harness.search.typist import Exchange, Passage, Plan
from harness.search.variation import Vocabulary

_MOST_FEATURES, _MOST_ANSWERS, _MOST_PROMPTS = 20_000, 60, 300
_BEFORE, _AFTER = 16, 8
"""How many lines around its goal a passage has."""
_FOCUS = 30
"""How much more the places in focus count than others."""
_SHARE_OF_QUERIES = 0.2


class Example(NamedTuple):
    """The start of an input, up to the line at which a feature first shows."""

    given: BoundedInput
    exchanges: Sequence[Exchange]
    typed: int

    @property
    def start(self) -> BoundedInput:
        has_eof = self.typed > len(self.given.lines)
        return self.given.with_lines(self.given.lines[: self.typed], eof=has_eof)

    @property
    def passage(self) -> Passage:
        first = max(self.typed - _BEFORE, 0)
        return Passage(self.exchanges[first : self.typed + _AFTER], self.typed - 1 - first)


class Corpus:
    """Its size is bounded, however long the search."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.counts = Counter[int]()
        """For each feature, how many inputs have shown it."""
        self.shortest: dict[int, Example] = {}
        self.solved = Counter[int]()
        """How often the solver has started from each feature."""
        self.is_tame = False
        """Whether an input has run away, so that large numbers are now seldom typed."""
        self._latest: dict[int, Example] = {}
        self._answers = defaultdict[int, list[str]](list)
        self._queries: dict[tuple[int, str], Example] = {}
        """Lines that have got a long reply, which may show what the others have changed."""
        self._features: list[int] = []
        self._weights: list[float] = []

    def learn(
        self,
        given: BoundedInput,
        exchanges: Sequence[Exchange],
        features: Mapping[int, int],
        replies: Sequence[int],
        chance: Random,
    ) -> None:
        """`features` has the number of lines after which each showed. `replies` has their sizes."""
        examples = {typed: Example(given, exchanges, typed) for typed in set(features.values())}
        for feature, typed in features.items():
            best = self.shortest.get(feature)
            if best is None and len(self.shortest) >= _MOST_FEATURES:
                continue
            if best is None and 0 < typed <= len(exchanges):
                self._add_answer(exchanges[typed - 1], chance)
            if best is None or typed < best.typed:
                self.shortest[feature] = examples[typed]
            self._latest[feature] = examples[typed]
        self.counts.update(features.keys() & self.shortest.keys())
        for exchange in exchanges:
            if exchange.prompt not in self._answers:
                self._add_answer(exchange, chance)
        for size, typed in sorted(zip(replies, range(1, len(exchanges) + 1), strict=False))[-3:]:
            prompt, line, _ = exchanges[typed - 1]
            if size > 1 and len(self._queries) < _MOST_PROMPTS:
                self._queries[prompt, "".join(line.split()[:-1][:1])] = Example(
                    given, exchanges, typed
                )

    def reweigh(self, focus: Collection[Place]) -> None:
        """Rare features weigh most. Of the gaps between numbers, only the nearest count."""
        self._features, weights = [], []
        nearer = Counter[int]()
        for feature in sorted(self.shortest):
            site, detail = split(feature)
            nearer[site] += detail >= EQUAL
            if nearer[site] <= 3 and self.shortest[feature].typed:
                self._features.append(feature)
                factor = _FOCUS if focus and place_of(feature) in focus else 1
                weights.append(factor / self.counts[feature])
        self._weights = list(accumulate(weights))

    def plan(
        self, starts: Sequence[BoundedInput], length: int, chance: Random
    ) -> tuple[BoundedInput, Plan]:
        """Return the input whose settings the next one takes, and how to type that."""
        given, varied = chance.choice(starts), set[int]()
        start: tuple[bytes, ...] = ()
        way = chance.random()
        if way < 0.6 and self._features:
            [feature] = self._rare(1, chance)
            example = (self.shortest if chance.random() < 0.7 else self._latest)[feature]
            given, start = example.given, example.given.lines[: example.typed]
            for _ in range(chance.choice((0, 0, 1, 1, 2))):
                varied.add(len(start) - 1 - int(chance.random() ** 2 * len(start)))
        elif way < 0.85:
            start = given.lines[: chance.randint(0, len(given.lines))]
        passages = [
            (self.shortest if chance.random() < 0.5 else self._latest)[feature].passage
            for feature in self._rare(chance.choice((3, 8, 20, 40)), chance)
        ]
        if queries := list(self._queries.values()):
            count = 1 + int(len(passages) * _SHARE_OF_QUERIES)
            passages += (each.passage for each in chance.choices(queries, k=count))
        answers = {
            p: chance.sample(lines, min(len(lines), 12)) for p, lines in self._answers.items()
        }
        is_tame = self.is_tame and chance.random() < 0.97
        seed = chance.getrandbits(64)
        return given, Plan(
            start,
            frozenset(varied),
            length,
            False,
            passages,
            answers,
            self.vocabulary,
            is_tame,
            seed,
        )

    def to_solve(self, chance: Random) -> Example | None:
        """Return an input that has shown something rare, and has seldom been worked on."""
        if not (features := self._rare(4, chance)):
            return None
        feature = min(features, key=lambda f: (self.solved[f] + 1) * (self.shortest[f].typed + 20))
        self.solved[feature] += 1
        return self.shortest[feature]

    def _rare(self, count: int, chance: Random) -> list[int]:
        return (
            chance.choices(self._features, cum_weights=self._weights, k=count)
            if self._features
            else []
        )

    def _add_answer(self, exchange: Exchange, chance: Random) -> None:
        if exchange.prompt in self._answers or len(self._answers) < _MOST_PROMPTS:
            lines = self._answers[exchange.prompt]
            if exchange.line not in lines:
                place = len(lines) if len(lines) < _MOST_ANSWERS else chance.randrange(len(lines))
                lines[place : place + 1] = [exchange.line]
