"""What a search has learnt from the inputs that it has run, and the plans that it makes."""

import pickle
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate, count, islice
from random import Random
from typing import NamedTuple

from harness.instrument.features import EQUAL, Place, place_of, split
from harness.search.attempt import Outcome
from harness.search.dialogue import Command, Dialogue, Round, Samples, path_of
from harness.search.plan import Passage, Plan, Repertoire
from harness.search.target import BoundedInput
from harness.search.variation import Vocabulary
from harness.text import encoded

_MOST_FEATURES = 20_000
_INPUTS_PER_REPERTOIRE, _LONG = 3, 60
"""Long inputs share one, to save time. Short ones come first, when there is most to learn."""
_WELL_KNOWN = 100
"""After so many examples of a feature or a command, more of them teach little."""
_FOCUS = 30
"""How much more the places in focus count than others."""


class Trail(NamedTuple):
    """An input that has been run."""

    given: BoundedInput
    has_ended: bool
    rounds: Sequence[Round]
    starts: Sequence[int]
    """How many lines come before each round."""
    effective: Sequence[int]
    """The places of the rounds that had an effect."""


class Example(NamedTuple):
    """The start of an input, up to the line at which a feature shows."""

    trail: Trail
    typed: int

    @property
    def start(self) -> BoundedInput:
        given = self.trail.given
        return given.with_lines(given.lines[: self.typed], eof=self.typed > len(given.lines))

    @property
    def is_ending(self) -> bool:
        return self.trail.has_ended and self.typed > self.trail.starts[-1]

    def passage(self, before: int, after: int) -> Passage:
        """Return its round, between those that had an effect."""
        _, _, rounds, starts, effective = self.trail
        goal = bisect_left(starts, self.typed) - 1
        first, next_ = bisect_left(effective, goal), bisect_left(effective, goal + 1)
        earlier = effective[max(first - before, 0) : first]
        places = [*earlier, goal, *effective[next_ : next_ + after]]
        return [rounds[each] for each in places]

    @property
    def essence(self) -> tuple[bytes, ...]:
        """Its lines, without the rounds that had no effect."""
        rounds = self.passage(self.typed, 0)
        return tuple(encoded(each.line) for round in rounds for each in round.exchanges)


class Corpus:
    """Its size is bounded, however long the search."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.counts = Counter[int]()
        """For each feature, how many inputs have shown it."""
        self.shortest: dict[int, Example] = {}
        self.is_tame = False
        """Whether an input has run away, so that large numbers are now seldom typed."""
        self._vocabulary = vocabulary
        self._dialogue = Dialogue()
        self._solved = Counter[int]()
        """How often the solver has started from each feature."""
        self._latest: dict[int, Example] = {}
        self._sessions = Samples[Command, Example]()
        self._kinds: dict[Command, int] = {}
        """Commands whose first successes took the same path, as numbers may, are of one kind."""
        self._successes = Samples[int, Example]()
        self._names, self._planned = count(), count()
        self._repertoire = b""
        self.reweigh(())

    def learn(self, outcome: Outcome, before: float, chance: Random, is_session: bool) -> None:
        """Learn from what showed while fewer than so many lines had been typed."""
        self._dialogue.learn_routine(outcome.exchanges, outcome.replies, is_session)
        rounds = self._dialogue.rounds(outcome.exchanges, outcome.replies)
        effective = [place for place, each in enumerate(rounds.values()) if each.has_effect]
        has_ended = not outcome.is_waiting
        trail = Trail(outcome.given, has_ended, [*rounds.values()], [*rounds], effective)
        shown = [feature for feature, typed in outcome.features.items() if typed < before]
        if len(self.shortest) >= _MOST_FEATURES:
            shown = [each for each in shown if each in self.shortest]
        self.counts.update(shown)
        examples = {typed: Example(trail, typed) for typed in set(outcome.features.values())}
        for feature in [each for each in shown if self.counts[each] <= _WELL_KNOWN]:
            self._latest[feature] = example = examples[outcome.features[feature]]
            if example.typed < self.shortest.setdefault(feature, example).typed:
                self.shortest[feature] = example
        if has_ended and rounds:
            self._dialogue.uses[rounds.popitem()[1].command] += 1
        for start, round in rounds.items():
            command, end = round.command, start + len(round.exchanges)
            is_wanted = self._dialogue.uses[command] < 3 * _WELL_KNOWN or chance.random() < 0.3
            if end < before and (is_session or is_wanted):
                replies = outcome.replies[start:end]
                self._dialogue.learn(round, replies, chance)
                if round.has_effect and command in self._dialogue.uses:
                    kind = self._kinds.setdefault(command, path_of(replies))
                    self._successes.add(kind, Example(trail, end), next(self._names), chance)
                if is_session:
                    self._sessions.add(command, Example(trail, end), next(self._names), chance)

    def reweigh(self, focus: Collection[Place]) -> None:
        """Rare features weigh most. Of the gaps between numbers, only the nearest count."""
        self._features, weights = list[int](), []
        nearer = Counter[int]()
        for feature in sorted(self.shortest):
            site, detail = split(feature)
            nearer[site] += detail >= EQUAL
            if nearer[site] <= 2 and self.shortest[feature].typed:
                self._features.append(feature)
                factor = _FOCUS if focus and place_of(feature) in focus else 1.0
                weights.append(factor / self.counts[feature])
        self._weights = list(accumulate(weights))
        self._experiments = self._dialogue.experiments(self._vocabulary.keywords)

    def plan(
        self, starts: Sequence[BoundedInput], length: int, chance: Random
    ) -> tuple[BoundedInput, Plan]:
        """Return the input whose settings the next one takes, and how to type that."""
        given, varied = chance.choice(starts), set[int]()
        start: tuple[bytes, ...] = ()
        examples = self._examples(1, chance) if (way := chance.random()) < 0.5 else []
        if examples:
            [example] = examples
            given, start = example.trail.given, example.essence
            if example.is_ending:  # What shows only at the end needs another end soon.
                start = start[: max(len(start) - chance.choice((1, 1, 2, 3)), 0)]
                length = min(length, chance.randint(1, 4))
            for _ in range(chance.choice((0, 0, 1, 1, 2))):
                varied.add(len(start) - 1 - int(chance.random() ** 2 * len(start)))
        elif way < 0.9:
            start = given.lines[: chance.randint(0, max(len(given.lines) - 1, 0))]
        if next(self._planned) % _INPUTS_PER_REPERTOIRE == 0 or length < _LONG:
            self._repertoire = pickle.dumps(self._new_repertoire(examples, length, chance))
        is_tame, seed = self.is_tame and chance.random() < 0.97, chance.getrandbits(64)
        return given, Plan(start, frozenset(varied), length, False, self._repertoire, is_tame, seed)

    def plain_plan(self, chance: Random) -> Plan:
        """Return one that only answers questions."""
        return Plan(repertoire=pickle.dumps(self._answers(chance)), is_tame=self.is_tame)

    def to_solve(self, chance: Random) -> BoundedInput | None:
        """Return an input that has shown something rare, and has seldom been worked on."""
        if not (features := self._rare(4, chance)):
            return None
        feature = min(features, key=lambda f: (self._solved[f] + 1) * (self.shortest[f].typed + 20))
        self._solved[feature] += 1
        example = (self.shortest if self._solved[feature] % 3 else self._latest)[feature]
        return example.trail.given.with_lines(example.essence if example.trail.rounds else ())

    def _new_repertoire(self, given: list[Example], length: int, chance: Random) -> Repertoire:
        examples = given + self._examples(chance.choice((2, 6, 12)), chance) + self._usual(chance)
        stride, (rounds, weights) = chance.choice((0.5, 1.5, 3)), self._experiments
        reach = (int(chance.expovariate(1 / stride)) for _ in count())
        experiments = chance.choices(rounds, cum_weights=weights, k=20) if rounds else ()
        return replace(
            self._answers(chance),
            passages=[e.passage(next(reach), next(reach)) for e in examples if not e.is_ending],
            endings=[each.passage(0, 0)[0] for each in examples if each.is_ending],
            experiments=experiments,
            share_of_experiments=min(max(6 * weights[-1], 0.04), 0.4) if rounds else 0,
            untried={m: self._untried(m, length, chance) for m in sorted(self._dialogue.menus)},
        )

    def _answers(self, chance: Random) -> Repertoire:
        dialogue = self._dialogue
        queries = [each for rounds in dialogue.queries.values() for each in rounds.values()]
        return Repertoire(
            self._vocabulary,
            frozenset(dialogue.menus),
            dialogue.routine,
            {key: dialogue.answers.draw(key, 4, chance) for key in dialogue.answers},
            chance.choices(queries, k=12) if queries else (),
        )

    def _usual(self, chance: Random) -> list[Example]:
        """Draw rounds of the sessions, and rounds that have had an effect.

        Each input favours other commands, as some faults need one often and another never.
        """
        recorded = [each for examples in self._sessions.values() for each in examples.values()]
        drawn = chance.choices(recorded, k=chance.choice((0, 3, 10))) if recorded else []
        counts, skew = Counter[int](), chance.choice((1, 2, 4))
        for command, kind in self._kinds.items():
            counts[kind] += self._dialogue.successes[command]
        kinds = list(self._successes)
        weights = [chance.random() ** skew / (10 + counts[kind]) ** 0.5 for kind in kinds]
        for kind in chance.choices(kinds, weights, k=20) if kinds else ():
            drawn += self._successes.draw(kind, 1, chance)
        return drawn

    def _untried(self, menu: int, length: int, chance: Random) -> list[str]:
        untried = (w for w in self._vocabulary.commands if (menu, w) not in self._dialogue.uses)
        words = list(islice(untried, 30 + length // 3))
        return chance.sample(words, min(len(words), 2 + length // 6, 30))

    def _examples(self, count: int, chance: Random) -> list[Example]:
        kinds = self.shortest, self._latest
        drawn = (chance.choice(kinds)[feature] for feature in self._rare(count, chance))
        return [each for each in drawn if each.typed and each.trail.rounds]

    def _rare(self, count: int, chance: Random) -> list[int]:
        if not self._features:
            return []
        return chance.choices(self._features, cum_weights=self._weights, k=count)
