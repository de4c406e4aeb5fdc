"""What a search has learnt from the inputs that it has run."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import TypeAlias

from harness.explore.features import EQUAL, split
from harness.explore.generator import Dictionary, Groups
from harness.explore.queue import PromptQueue
from harness.explore.recorder import InputLog
from harness.explore.vocabulary import Vocabulary
from harness.run.model import BoundedInput
from harness.text import decoded

_Table: TypeAlias = dict[int, dict[int, list[str]]]

_MOST_FEATURES, _MOST_PROMPTS, _MOST_GROUPS, _MOST_INPUTS = 20_000, 100, 80, 500
_ANSWERS_IN_A_GROUP, _HINTS_IN_A_GROUP = 6, 16
_COSTLY = 10_000
_FEW = 10


class Corpus:
    """Holds inputs, features and answers. Its size is bounded, however long the search."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.seen = Counter[int]()
        """For each feature, how many inputs showed it."""
        self.shortest: dict[int, BoundedInput] = {}
        """For each feature, the shortest start of an input that shows it."""
        self.inputs: list[BoundedInput] = []
        """The inputs that showed a new feature or typed a queued line, to try on changed code."""
        self.solved = Counter[int]()
        """How often the solver has worked on each site, and started from each feature's input."""
        self._answers: _Table = defaultdict(dict)
        self._hints: _Table = defaultdict(dict)
        self._queues: dict[int, PromptQueue] = {}
        self._effects = Counter[int]()
        """How often each effect has followed a line."""
        self._leading_on = set[int]()
        """The effects after which the program has gone on asking."""

    def learn(self, given: BoundedInput, log: InputLog, chance: Random, *, is_sound: bool) -> None:
        """An input is built on only if it `is_sound`: all agree on it, and it does not run away."""
        self._learn_answers(log, chance, is_keys=given.input.is_keys)
        is_new = not self.shortest.keys() >= log.features.keys()
        if is_sound and (is_new or log.used_queue) and len(self.inputs) < _MOST_INPUTS:
            self.inputs.append(given)
        beginnings: dict[int, BoundedInput] = {}
        for feature, count in log.features.items():
            if feature in self.seen or len(self.seen) < _MOST_FEATURES:
                self.seen[feature] += 1
                best = self.shortest.get(feature)
                if is_sound and (best is None or count < len(best.lines)):
                    if count not in beginnings:
                        start = given.with_lines(given.lines[:count])
                        beginnings[count] = replace(start, usual_output=0)
                    self.shortest[feature] = beginnings[count]

    def reaching(self, sites: Collection[int]) -> list[BoundedInput]:
        """Return the inputs that take these sites each way, or come nearest to their boundaries."""
        features = (f for f in self.shortest if split(f)[0] in sites and split(f)[1] <= EQUAL + 4)
        return [self.shortest[each] for each in sorted(features)]

    def dictionary(self) -> Dictionary:
        queues = {prompt: queue.next_lines() for prompt, queue in self._queues.items()}
        answers, hints = _frozen(self._answers), _frozen(self._hints)
        weights = {each: (self._effects[each] + _FEW) ** -0.5 for each in self._leading_on}
        return Dictionary(self.vocabulary, answers, hints, weights, queues)

    def hinted(self) -> set[int]:
        """Return the comparisons' sites that have been given a typed value just as it was."""
        return {site for groups in self._hints.values() for site in groups}

    def _learn_answers(self, log: InputLog, chance: Random, *, is_keys: bool) -> None:
        for number, (prompt, exchange) in enumerate(zip(log.prompts, log.exchanges, strict=False)):
            if prompt not in self._queues and len(self._queues) < _MOST_PROMPTS:
                self._queues[prompt] = PromptQueue(self.vocabulary, is_keys=is_keys)
            if not (queue := self._queues.get(prompt)):
                continue
            answers, line = self._answers[prompt], decoded(exchange.line)
            effect = hash((prompt, exchange.effect))
            if effect not in answers and len(answers) < _MOST_GROUPS:
                queue.add_answer(line)
            queue.strike(line)
            if exchange.effort < _COSTLY or effect not in answers:
                _keep(answers, effect, line, _ANSWERS_IN_A_GROUP, chance)
            if effect in answers:
                self._effects[effect] += 1
                if number + 1 < len(log.prompts):
                    self._leading_on.add(effect)
        for number, comparison, hint in sorted(log.hints):
            if number < len(log.prompts) and (queue := self._queues.get(log.prompts[number])):
                queue.add_hint(comparison, hint)
                _keep(self._hints[log.prompts[number]], comparison, hint, _HINTS_IN_A_GROUP, chance)


def _keep(groups: dict[int, list[str]], key: int, line: str, most: int, chance: Random) -> None:
    """Add a line to a group. A full group keeps its first line, and renews the others."""
    if key in groups or len(groups) < _MOST_GROUPS:
        group = groups.setdefault(key, [])
        if line not in group:
            place = len(group) if len(group) < most else chance.randrange(1, most)
            group[place : place + 1] = [line]


def _frozen(table: _Table) -> dict[int, Groups]:
    return {
        prompt: {key: tuple(lines) for key, lines in groups.items()}
        for prompt, groups in table.items()
    }
