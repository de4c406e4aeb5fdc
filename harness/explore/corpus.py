"""What the search has learnt, and the inputs that it plans from that."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random
from typing import TypeAlias

from harness.explore.generator import Dictionary, Groups, InputLog, Plan, Vary
from harness.explore.queue import PromptQueue
from harness.explore.vocabulary import Vocabulary
from harness.run.model import BoundedInput
from harness.shrink.line_passes import Lines
from harness.text import decoded

_Table: TypeAlias = dict[int, dict[int, list[str]]]
_Draft: TypeAlias = list[bytes | Vary | None]

_MOST_FEATURES, _MOST_PROMPTS, _MOST_GROUPS = 20_000, 100, 80
_ANSWERS_IN_A_GROUP, _HINTS_IN_A_GROUP = 6, 16
_LONGEST_INPUT = 600
_LEAST_EFFORT, _SPARE = 200_000, 2
_COSTLY = 10_000


class Corpus:
    """It is bounded, however long the search. All its choices follow from `seed`."""

    def __init__(self, vocabulary: Vocabulary, seed: int) -> None:
        self.dictionary = Dictionary(vocabulary)
        self.known: frozenset[int] = frozenset()
        """The features. Like `dictionary`, it stays as it is until `review`."""
        self.shortest: dict[int, BoundedInput] = {}
        """For each feature, the shortest input that shows it."""
        self._chance = Random(seed)
        self.starts: list[BoundedInput] = []
        """The sessions in which the program asks for input."""
        self._most_effort = _LEAST_EFFORT
        self.seen = Counter[int]()
        """For each feature, how many inputs showed it."""
        self._parents: tuple[Sequence[BoundedInput], Sequence[float]] = ((), ())
        self._answers: _Table = defaultdict(dict)
        self._hints: _Table = defaultdict(dict)
        self._queues: dict[int, PromptQueue] = {}
        self._leads: dict[int, int] = {}

    def begin_with(self, session: BoundedInput, log: InputLog) -> None:
        self.starts.append(session)
        effort = sum(each.effort for each in log.exchanges)
        self._most_effort = max(self._most_effort, _SPARE * effort)

    def learn(self, given: BoundedInput, log: InputLog, *, is_sound: bool) -> None:
        """An input is built on only if it `is_sound`: all agree on it, and it does not run away."""
        for prompt, typed, effect, next_prompt, effort in log.exchanges:
            if prompt not in self._queues and len(self._queues) < _MOST_PROMPTS:
                self._queues[prompt] = PromptQueue(self.dictionary.vocabulary)
            if queue := self._queues.get(prompt):
                answers, line = self._answers[prompt], decoded(typed)
                if effect not in answers and len(answers) < _MOST_GROUPS:
                    queue.add_answer(line)
                queue.strike(line)
                if effort < _COSTLY or effect not in answers:
                    self._keep(answers, effect, line, _ANSWERS_IN_A_GROUP)
                if effect in answers and next_prompt is not None:
                    self._leads[effect] = next_prompt
        for prompt, comparison, hint in sorted(log.hints):
            if queue := self._queues.get(prompt):
                queue.add_hint(comparison, hint)
                self._keep(self._hints[prompt], comparison, hint, _HINTS_IN_A_GROUP)

        beginnings: dict[int, BoundedInput] = {}
        for feature, count in log.features.items():
            if feature in self.seen or len(self.seen) < _MOST_FEATURES:
                self.seen[feature] += 1
                best = self.shortest.get(feature)
                if is_sound and (best is None or count < len(best.lines)):
                    if count not in beginnings:
                        beginnings[count] = replace(
                            given.with_lines(given.lines[:count]), usual_output=0
                        )
                    self.shortest[feature] = beginnings[count]

    def review(self) -> None:
        self.dictionary = Dictionary(
            self.dictionary.vocabulary,
            _frozen(self._answers),
            _frozen(self._hints),
            dict(self._leads),
            {prompt: queue.next_lines() for prompt, queue in self._queues.items()},
        )
        self.known = frozenset(self.seen)
        features = [f for f in sorted(self.shortest) if self.shortest[f].lines]
        rarities = accumulate(self.seen[feature] ** -2 for feature in features)
        self._parents = [self.shortest[feature] for feature in features], list(rarities)

    def plan(self, *, may_end_file: bool) -> tuple[BoundedInput, Plan]:
        """Return the input whose settings the next one takes, and the plan of its lines."""
        chance = self._chance
        if chance.random() < 0.5:
            given, ways = self._parent(), (self._kept, self._repeated, self._changed, self._spliced)
            lines = chance.choices(ways, (3, 2, 2, 1))[0](given.lines)
        else:
            given, way = chance.choice(self.starts), chance.choice((self._cut, self._mistyped))
            lines = way(given.lines) if chance.random() < 0.25 else []
        lines += [None] * chance.choice((10, 40, 40, 100, 100, 250))
        if types_end_of_file := may_end_file and chance.random() < 0.2:
            del lines[int(chance.random() ** 4 * len(lines)) :]
        seed = chance.getrandbits(64)
        plan = Plan(tuple(lines[:_LONGEST_INPUT]), seed, types_end_of_file, self._most_effort)
        return given, plan

    def _kept(self, lines: Lines) -> _Draft:
        return list(lines)

    def _cut(self, lines: Lines) -> _Draft:
        return list(lines[: self._chance.randint(0, len(lines))])

    def _spliced(self, lines: Lines) -> _Draft:
        return [*self._cut(lines), *self._parent().lines[-self._chance.randint(1, 20) :]]

    def _mistyped(self, lines: Lines) -> _Draft:
        return [Vary(line) if self._chance.random() < 0.05 else line for line in lines]

    def _changed(self, lines: Lines) -> _Draft:
        """One line, as often as not the last, which brought the news."""
        draft = self._kept(lines)
        if lines:
            place = self._chance.choice((-1, self._chance.randrange(len(lines))))
            draft[place] = self._chance.choice((None, Vary(lines[place])))
        return draft

    def _repeated(self, lines: Lines) -> _Draft:
        """What brought something new may bring more when it, or the like, is done again."""
        last = lines[-self._chance.choice((1, 1, 1, 2, 3, 4)) :]
        again: _Draft = list(last)
        if last and self._chance.random() < 0.6:
            place = self._chance.randrange(len(last))
            again[place] = Vary(last[place])
        return [*lines, *again * self._chance.choice((2, 12, 50, 130))]

    def _parent(self) -> BoundedInput:
        """An input that shows something rare."""
        inputs, totals = self._parents
        if not inputs:
            return self._chance.choice(self.starts)
        return self._chance.choices(inputs, cum_weights=totals)[0]

    def _keep(self, groups: dict[int, list[str]], key: int, line: str, most: int) -> None:
        """A full group keeps its first line, and renews the others."""
        if key in groups or len(groups) < _MOST_GROUPS:
            group = groups.setdefault(key, [])
            if line not in group:
                place = len(group) if len(group) < most else self._chance.randrange(1, most)
                group[place : place + 1] = [line]


def _frozen(table: _Table) -> dict[int, Groups]:
    return {
        prompt: {key: tuple(lines) for key, lines in groups.items()}
        for prompt, groups in table.items()
    }
