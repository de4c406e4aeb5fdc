"""Answers each prompt as it comes, with what has had an effect there before, or something new."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import NamedTuple, TypeAlias

from harness.explore.feedback import Response
from harness.explore.hints import Hints
from harness.explore.mutators import KEYS, LONGEST, LineMutator
from harness.explore.recorder import Recorder, RecorderOptions
from harness.explore.retyping import Retyper
from harness.explore.vocabulary import WORD, Vocabulary
from harness.text import decoded

Groups: TypeAlias = Mapping[int, tuple[str, ...]]

_SECONDS = 3
_QUITTING = 0.01
"""The weight of an answer that ends the run, against the least of the others."""
_RECENT_OUTPUT = 2000


@dataclass(frozen=True)
class Dictionary:
    """Lines by prompt, in groups, so that a thousand wrong answers weigh as much as one right."""

    vocabulary: Vocabulary
    answers: Mapping[int, Groups] = field(default_factory=dict)
    """For each prompt, lines that were typed there, grouped by their effect."""
    hints: Mapping[int, Groups] = field(default_factory=dict)
    """For each prompt, lines that comparisons suggested, grouped by the comparison."""
    weights: Mapping[int, float] = field(default_factory=dict)
    """For each effect after which the program has gone on asking: the rarer it is, the more."""
    queues: Mapping[int, tuple[str, ...]] = field(default_factory=dict)


class Vary(NamedTuple):
    line: bytes


@dataclass(frozen=True)
class Plan:
    lines: tuple[bytes | Vary | None, ...]
    """Each is typed as it is, or varied, or left to the generator."""
    seed: int = 0
    types_end_of_file: bool = False
    most_effort: int | None = None
    """Past this in all, or a few seconds, the typing ends; past it for one line, the run too."""


class InputGenerator(Recorder):
    """Types one input, with habits drawn from its seed, such as never using some command."""

    def __init__(
        self, plan: Plan, dictionary: Dictionary, options: RecorderOptions, probes: object
    ) -> None:
        super().__init__((), plan.types_end_of_file, options, probes)
        self._plan = plan
        self._dictionary = dictionary
        self._chance = chance = Random(plan.seed)
        self._mutator = LineMutator(chance, dictionary.vocabulary, self._seen)
        self._retyper = Retyper(chance, dictionary.vocabulary)
        self._novelty = chance.choice((0.03, 0.1, 0.25, 0.5))
        self._bias = chance.choice((0, 2, 4, 8))
        self._queue_share = chance.choice((0, 0.2, 0.7))
        self._habits: dict[int, tuple[list[tuple[str, ...]], list[float]]] = {}
        self._queues: dict[int, list[str]] = {}
        self._last_at: dict[int, tuple[bytes, Response]] = {}
        """For each prompt, its last answer in this run, and what that did."""
        self._prompt = 0
        self._effort = 0
        self._deadline: float | None = None

    def _next_line(self, response: Response) -> bytes | None:
        if self._typed:
            self._last_at[self._prompt] = self._typed[-1], response
            self._effort += self._log.exchanges[-1].effort
            self._retyper.remember(decoded(self._typed[-1]))
        self._prompt = self._feedback.prompt(self._prompt)
        self._log.prompts.append(self._prompt)
        if self._has_had_enough() or len(self._typed) == len(self._plan.lines):
            return None
        line = self._plan.lines[len(self._typed)]
        if isinstance(line, bytes):
            return line
        text = self._answer() if line is None else self._mutator.varied(decoded(line.line))
        if self._options.is_keys:
            text = self._as_key(text)
        return text[:LONGEST].encode("utf-8", "surrogateescape")

    def _as_key(self, text: str) -> str:
        """Leave a key, or whatever a session sends at once, and take one character of all else."""
        known = self._dictionary.answers.get(self._prompt, {}).values()
        if text in KEYS or any(text in group for group in known):
            return text
        return self._chance.choice([each for each in text if each.isprintable()] or KEYS)

    def _has_had_enough(self) -> bool:
        """Say whether a limit is reached. They hold from the first prompt on."""
        if (most := self._plan.most_effort) is None:
            return False
        if self._deadline is None:
            self._deadline = time.monotonic() + _SECONDS
        return self._effort > most or time.monotonic() > self._deadline

    def _answer(self) -> str:
        chance, prompt = self._chance, self._prompt
        if prompt not in self._queues:
            self._queues[prompt] = list(self._dictionary.queues.get(prompt, ()))
        if (due := self._queues[prompt]) and chance.random() < self._queue_share:
            self._log.used_queue = True
            return due.pop(0)
        usual = self._usual()
        # If every known answer ends the run, then to repeat one is mostly to repeat an input.
        effects = self._dictionary.answers.get(prompt, ())
        leads_on = any(each in self._dictionary.weights for each in effects)
        if usual is not None and chance.random() > (self._novelty if leads_on else 0.9):
            return self._retyper.retyped(usual)
        way = chance.random()
        if way < 0.15 and (fresh := self._fresh_hints()):
            return chance.choice(fresh)
        if way < 0.3 and (hints := self._dictionary.hints.get(prompt)):
            return chance.choice(chance.choice(list(hints.values())))
        if way < (0.85 if leads_on else 0.6) and usual is not None:
            return self._mutator.varied(self._retyper.retyped(usual))
        return self._mutator.new()

    def _fresh_hints(self) -> list[str]:
        """Return hints that may hold for this run alone, as a secret number does."""
        if self._prompt not in self._last_at:
            return []
        line, response = self._last_at[self._prompt]
        hints = Hints(decoded(line))
        return sorted(each for pairs in response.operands.values() for each in hints.lines(pairs))

    def _usual(self) -> str | None:
        chance, worth = self._chance, self._dictionary.weights
        if not (answers := self._dictionary.answers.get(self._prompt)):
            return None
        if self._prompt not in self._habits:
            least = min((worth[each] for each in answers if each in worth), default=1)
            weights = (
                chance.random() ** self._bias * worth.get(each, least * _QUITTING) + 1e-12
                for each in answers
            )
            self._habits[self._prompt] = list(answers.values()), list(accumulate(weights))
        groups, totals = self._habits[self._prompt]
        return chance.choice(chance.choices(groups, cum_weights=totals)[0])

    def _seen(self) -> str:
        """Return a word from the screen, the latest being likeliest, or from what was typed."""
        if self._typed and self._chance.random() < 0.5:
            words = decoded(self._chance.choice(self._typed[-30:])).split()
        else:
            recent = self._screen[-self._chance.choice((60, 300, _RECENT_OUTPUT)) :]
            words = WORD.findall(decoded(bytes(recent)))
        return self._chance.choice(words or ["a"])
