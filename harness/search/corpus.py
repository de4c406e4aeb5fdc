"""What a search has learnt from the inputs that it has run, and the plans that it makes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

from harness.instrument.features import EQUAL, Place, place_of, split
from harness.search.attempt import Outcome
from harness.search.target import BoundedInput
from harness.search.typist import Exchange, Passage, Plan
from harness.search.variation import Vocabulary

_MOST_FEATURES, _MOST_ANSWERS, _MOST_PROMPTS, _MOST_QUERIES = 20_000, 60, 300, 3000
_BEFORE, _AFTER = 24, 16
"""How many lines around its goal a passage has."""
_FOCUS = 30
"""How much more the places in focus count than others."""
_FEWEST_REPLIES, _MOST_REPLIES = 4, 20
"""How many different replies make a command a query, and how many of them are counted."""


class Example(NamedTuple):
    """The start of an input, up to the line at which a feature shows."""

    given: BoundedInput
    exchanges: Sequence[Exchange]
    has_ended: bool
    typed: int

    @property
    def start(self) -> BoundedInput:
        has_eof = self.typed > len(self.given.lines)
        return self.given.with_lines(self.given.lines[: self.typed], eof=has_eof)

    @property
    def is_ending(self) -> bool:
        return self.has_ended and self.typed >= len(self.exchanges)

    @property
    def passage(self) -> Passage:
        goal = min(self.typed, len(self.exchanges)) - 1
        return Passage(self.exchanges[max(goal - _BEFORE, 0) : goal + _AFTER], min(goal, _BEFORE))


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
        self._replies: dict[tuple[tuple[int, str], ...], set[tuple[int, ...]]] = {}
        """For each round, the replies that it has got."""
        self._queries: list[Passage] = []
        """Those whose replies vary, and so show what other rounds have changed."""
        self._commands = defaultdict[tuple[int, str], list[Example]](list)
        """For each prompt and first word, the last few rounds that began so."""
        self._features: list[int] = []
        self._weights: list[float] = []

    def learn(self, outcome: Outcome, before: float, chance: Random) -> None:
        """Learn from what showed while fewer than so many lines had been typed."""
        exchanges, has_ended = outcome.exchanges, not outcome.is_waiting
        example = partial(Example, outcome.given, exchanges, has_ended)
        for feature, typed in outcome.features.items():
            best = self.shortest.get(feature)
            if typed >= before or (best is None and len(self.shortest) >= _MOST_FEATURES):
                continue
            if best is None and 0 < typed <= len(exchanges):
                self._add_answer(exchanges[typed - 1], chance)
            if best is None or typed < best.typed:
                self.shortest[feature] = example(typed)
            last = outcome.latest[feature]
            self._latest[feature] = example(last if last < before else typed)
            self.counts[feature] += 1
        for exchange in exchanges:
            if exchange.prompt not in self._answers:
                self._add_answer(exchange, chance)
        for start, end in _rounds(exchanges)[: -1 if has_ended else None]:
            if end < before:
                self._add_command(exchanges[start], example(end))
            self._add_reply(exchanges[start:end], tuple(outcome.replies[start:end]))

    def reweigh(self, focus: Collection[Place]) -> None:
        """Rare features weigh most. Of the gaps between numbers, only the nearest count."""
        self._features, weights = [], []
        nearer = Counter[int]()
        for feature in sorted(self.shortest):
            site, detail = split(feature)
            nearer[site] += detail >= EQUAL
            if nearer[site] <= 2 and self.shortest[feature].typed:
                self._features.append(feature)
                factor = _FOCUS if focus and place_of(feature) in focus else 1.0
                weights.append(factor / self.counts[feature])
        self._weights = list(accumulate(weights))

    def plan(
        self, starts: Sequence[BoundedInput], length: int, chance: Random
    ) -> tuple[BoundedInput, Plan]:
        """Return the input whose settings the next one takes, and how to type that."""
        given, varied = chance.choice(starts), set[int]()
        start: tuple[bytes, ...] = ()
        if (way := chance.random()) < 0.7 and (examples := self._examples(1, chance)):
            [example] = examples
            given = example.given
            start = given.lines[: example.typed - (example.is_ending and chance.random() < 0.7)]
            for _ in range(chance.choice((0, 0, 1, 1, 2))):
                varied.add(len(start) - 1 - int(chance.random() ** 2 * len(start)))
        elif way < 0.9:
            start = given.lines[: chance.randint(0, max(len(given.lines) - 1, 0))]
        examples = self._examples(chance.choice((4, 8, 20, 40)), chance)
        if commands := list(self._commands.values()):
            examples += map(chance.choice, chance.choices(commands, k=len(examples) * 3 // 2))
        return given, Plan(
            start,
            frozenset(varied),
            length,
            passages=[each.passage for each in examples if not each.is_ending],
            queries=chance.choices(self._queries, k=8) if self._queries else (),
            endings=[each.passage for each in examples if each.is_ending],
            answers={p: chance.sample(a, min(len(a), 12)) for p, a in self._answers.items()},
            vocabulary=self.vocabulary,
            is_tame=self.is_tame and chance.random() < 0.97,
            seed=chance.getrandbits(64),
        )

    def to_solve(self, chance: Random) -> Example | None:
        """Return an input that has shown something rare, and has seldom been worked on."""
        if not (features := self._rare(4, chance)):
            return None
        feature = min(features, key=lambda f: (self.solved[f] + 1) * (self.shortest[f].typed + 20))
        self.solved[feature] += 1
        return (self.shortest if self.solved[feature] % 3 else self._latest)[feature]

    def _examples(self, count: int, chance: Random) -> list[Example]:
        kinds = self.shortest, self._latest
        drawn = (chance.choice(kinds)[feature] for feature in self._rare(count, chance))
        return [each for each in drawn if each.typed and each.exchanges]

    def _rare(self, count: int, chance: Random) -> list[int]:
        if not self._features:
            return []
        return chance.choices(self._features, cum_weights=self._weights, k=count)

    def _add_answer(self, exchange: Exchange, chance: Random) -> None:
        if exchange.prompt in self._answers or len(self._answers) < _MOST_PROMPTS:
            lines = self._answers[exchange.prompt]
            if exchange.line not in lines:
                place = len(lines) if len(lines) < _MOST_ANSWERS else chance.randrange(len(lines))
                lines[place : place + 1] = [exchange.line]

    def _add_command(self, first: Exchange, example: Example) -> None:
        command = first.prompt, "".join(first.line.lower().split()[:1])
        if command in self._commands or len(self._commands) < _MOST_ANSWERS:
            self._commands[command] = [*self._commands[command][-_MOST_REPLIES:], example]

    def _add_reply(self, lines: Sequence[Exchange], reply: tuple[int, ...]) -> None:
        """A query is listed once for each different reply, so the most telling is typed most."""
        key = tuple((each.prompt, each.line) for each in lines)
        if key in self._replies or len(self._replies) < _MOST_QUERIES:
            replies = self._replies.setdefault(key, set())
            if reply not in replies and len(replies) < _MOST_REPLIES:
                replies.add(reply)
                if len(replies) >= _FEWEST_REPLIES:
                    self._queries.append(Passage(lines, 0))


def _rounds(exchanges: Sequence[Exchange]) -> list[tuple[int, int]]:
    """Return the ranges of lines that lead from the commonest prompt back to it."""
    prompts = [each.prompt for each in exchanges]
    commonest = max(dict.fromkeys(prompts), key=prompts.count, default=0)
    starts = (place for place, each in enumerate(prompts) if each == commonest)
    return list(pairwise(sorted({0, *starts, len(prompts)})))
