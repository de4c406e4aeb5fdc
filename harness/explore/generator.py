"""Answers each prompt as it comes, with what has had an effect there before, or something new."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from random import Random
from typing import NamedTuple, TypeAlias

from harness.explore.feedback import ProbeFeedback, Response, ScreenFeedback
from harness.explore.mutators import LONGEST, LineMutator
from harness.explore.vocabulary import WORD, Vocabulary
from harness.suite.model import END_OF_FILE
from harness.text import decoded

Groups: TypeAlias = Mapping[int, tuple[str, ...]]

_SECONDS = 3
_RECENT_OUTPUT = 2000


@dataclass(frozen=True)
class Dictionary:
    """Lines by prompt, in groups, so that a thousand wrong answers weigh as much as one right."""

    vocabulary: Vocabulary
    answers: Mapping[int, Groups] = field(default_factory=dict)
    """By effect."""
    hints: Mapping[int, Groups] = field(default_factory=dict)
    """By comparison."""
    leads: Mapping[int, int] = field(default_factory=dict)
    """The prompt that follows each effect, except those after which no more could be typed."""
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


class Exchange(NamedTuple):
    prompt: int
    line: bytes
    effect: int
    next_prompt: int | None
    """`None` if the program asked for no more."""
    effort: int
    """Decisions made and bytes printed."""


@dataclass
class InputLog:
    exchanges: list[Exchange] = field(default_factory=list)
    features: dict[int, int] = field(default_factory=dict)
    """Each with how many lines had been typed when it first showed."""
    hints: set[tuple[int, int, str]] = field(default_factory=set)
    """Prompt, comparison and line."""
    used_queue: bool = False


class InputGenerator:
    """Types one input, with random biases: it may repeat a command, never use it, or mistype."""

    def __init__(self, plan: Plan, dictionary: Dictionary, probes: object = None) -> None:
        self.is_finished = False
        self._plan = plan
        self._dictionary = dictionary
        self._feedback = probes if isinstance(probes, ProbeFeedback) else ScreenFeedback()
        if isinstance(probes, ProbeFeedback):
            probes.leads |= dictionary.leads
        self._chance = Random(plan.seed)
        self._mutator = LineMutator(self._chance, dictionary.vocabulary, self._seen)
        self._novelty = self._chance.choice((0.03, 0.1, 0.25, 0.5))
        self._bias = self._chance.choice((0, 2, 4, 8))
        self._weights: dict[int, tuple[list[tuple[str, ...]], list[float]]] = {}
        self._queue_share = self._chance.choice((0, 0.2, 0.5))
        self._queues = {prompt: list(lines) for prompt, lines in dictionary.queues.items()}
        self._fresh_hints: dict[int, list[str]] = defaultdict(list)
        self._log = InputLog()
        self._output = bytearray()
        self._shown = ""
        self._prompt = 0
        self._effort = 0
        self._typed: list[bytes] = []
        self._deadline: float | None = None

    def show(self, output: bytes) -> None:
        self._output += output

    def keys(self) -> bytes:
        self._log_response(is_asking=True)
        if self._has_had_enough() or len(self._typed) == len(self._plan.lines):
            self.is_finished = True
            return END_OF_FILE if self._plan.types_end_of_file else b""

        line = self._plan.lines[len(self._typed)]
        if not isinstance(line, bytes):
            text = self._answer() if line is None else self._mutator.varied(decoded(line.line))
            line = text[:LONGEST].encode("utf-8", "surrogateescape")
        self._typed.append(line)
        return line + b"\n"

    def log(self) -> InputLog:
        if not self.is_finished:
            self._log_response(is_asking=False)
        elif self._plan.types_end_of_file:
            self._observed(None)
        return self._log

    def _has_had_enough(self) -> bool:
        """The limits hold from the first prompt on."""
        if (most := self._plan.most_effort) is None:
            return False
        if self._deadline is None:
            self._deadline = time.monotonic() + _SECONDS
            if isinstance(self._feedback, ProbeFeedback):
                self._feedback.most_decisions = most
        return self._effort > most or time.monotonic() > self._deadline

    def _observed(self, line: bytes | None) -> Response:
        output = decoded(bytes(self._output[-8 * _RECENT_OUTPUT :]))
        self._output.clear()
        self._shown = (self._shown + output)[-_RECENT_OUTPUT:]
        response = self._feedback.response(None if line is None else decoded(line), output)
        for feature in response.features.difference(self._log.features):
            self._log.features[feature] = len(self._typed)
        return response

    def _log_response(self, *, is_asking: bool) -> None:
        printed = len(self._output)
        response = self._observed(self._typed[-1] if self._typed else None)
        if self._typed:
            after = response.prompt if is_asking else None
            effort = response.decisions + printed
            self._effort += effort
            exchange = Exchange(self._prompt, self._typed[-1], response.effect, after, effort)
            self._log.exchanges.append(exchange)
        if response.hints:
            self._log.hints |= {(self._prompt, *hint) for hint in response.hints}
            self._fresh_hints[self._prompt] = sorted(line for _, line in response.hints)
        self._prompt = response.prompt

    def _answer(self) -> str:
        chance, usual = self._chance, self._usual()
        if (due := self._queues.get(self._prompt)) and chance.random() < self._queue_share:
            self._log.used_queue = True
            return due.pop(int(chance.random() ** 2 * len(due)))
        if usual is not None and chance.random() > self._novelty:
            return usual
        way = chance.random()
        if way < 0.15 and (fresh := self._fresh_hints[self._prompt]):
            return chance.choice(fresh)  # It may hold for this run alone, as a secret number does.
        if way < 0.35 and (hints := self._dictionary.hints.get(self._prompt)):
            return chance.choice(chance.choice(list(hints.values())))
        if way < 0.8 and usual is not None:
            return self._mutator.varied(usual)
        return self._mutator.new()

    def _usual(self) -> str | None:
        if not (answers := self._dictionary.answers.get(self._prompt)):
            return None
        if self._prompt not in self._weights:
            weights = (
                self._chance.random() ** self._bias
                * (1 if effect in self._dictionary.leads else 0.01)
                + 1e-9
                for effect in answers
            )
            self._weights[self._prompt] = list(answers.values()), list(accumulate(weights))
        groups, totals = self._weights[self._prompt]
        if answers.keys().isdisjoint(self._dictionary.leads) and self._chance.random() < 0.5:
            return None
        return self._chance.choice(self._chance.choices(groups, cum_weights=totals)[0])

    def _seen(self) -> str:
        """From the screen, the latest being likeliest, or from what was typed."""
        if self._typed and self._chance.random() < 0.5:
            words = decoded(self._chance.choice(self._typed[-30:])).split()
        else:
            words = WORD.findall(self._shown[-self._chance.choice((60, 300, _RECENT_OUTPUT)) :])
        return self._chance.choice(words or ["a"])
