"""Makes one input, by answering each prompt as it comes. It runs in the program's own process.

It replays passages of earlier inputs, each of which led to something rare. It fits their names,
numbers and dates to those of this run, and now and then varies a line.
"""

import re
import sys
import zlib
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from types import FrameType
from typing import NamedTuple

from harness.search.variation import KEYS, VALUE, Variator, Vocabulary, is_date, is_number
from harness.suite.model import END_OF_FILE
from harness.text import decoded

_LAST_WORDS = re.compile(r"[^\W\d_]*[^\w\n]*\Z")
_RECENT_OUTPUT = 600


class Exchange(NamedTuple):
    prompt: int
    line: str
    origins: tuple[str, ...] = ()
    """For each value in the line, where it had last been seen: the word before it, if any."""


class Passage(NamedTuple):
    exchanges: Sequence[Exchange]
    goal: int
    """The place of the one that it is replayed for."""


@dataclass(frozen=True)
class Plan:
    start: tuple[bytes, ...] = ()
    """The first lines."""
    varied: frozenset[int] = frozenset()
    """The places of those of them that are to be varied."""
    length: int = 0
    """How many lines are to follow."""
    has_eof: bool = False
    passages: Sequence[Passage] = ()
    answers: Mapping[int, Sequence[str]] = field(default_factory=dict)
    vocabulary: Vocabulary = Vocabulary()
    is_tame: bool = False
    seed: int = 0


class PlanTypist:
    def __init__(self, plan: Plan, folder: str, is_keys: bool) -> None:
        """`folder` holds the program's files, if it may be running in this process."""
        self.is_finished = False
        self._plan, self._folder, self._is_keys = plan, folder, is_keys
        self._chance = chance = Random(plan.seed)
        self._variator = Variator(chance, plan.vocabulary, plan.is_tame)
        # Each input has habits of its own, as some faults need the same thing many times over.
        self._novelty = chance.choice((0.02, 0.05, 0.15, 0.4))
        self._reuse = chance.choice((0.3, 0.7, 0.95))
        self._repetition = chance.choice((0, 0.1, 0.5))
        self._typed: list[Exchange] = []
        self._reply = b""
        self._due = deque[Exchange]()
        self._passage: Passage | None = None
        self._origin: dict[str, str] = {}
        self._seen = defaultdict[str, list[str]](list)
        """The values that have been shown or typed, by their origins and by their shapes."""

    def show(self, output: bytes) -> None:
        self._reply = (self._reply + output)[-_RECENT_OUTPUT:]

    def log(self) -> list[Exchange]:
        return self._typed

    def keys(self) -> bytes:
        plan, count = self._plan, len(self._typed)
        if count == len(plan.start) + plan.length:
            self.is_finished = True
            return END_OF_FILE if plan.has_eof else b""
        reply, self._reply = decoded(self._reply), b""
        prompt = self._prompt(reply)
        self._remember(reply.partition("\n")[2] if count else reply, "")
        if count >= len(plan.start):
            line = self._answer(prompt)
        elif count in plan.varied:
            line = self._variator.varied(decoded(plan.start[count]), plan.answers.get(prompt, ()))
        else:
            line = decoded(plan.start[count])
        if self._is_keys and count >= len(plan.start):
            line = self._as_key(line, prompt)
        origins = tuple(self._origin.get(each, "") for each in VALUE.findall(line))
        self._typed.append(Exchange(prompt, line, origins))
        self._remember(line, str(prompt))
        return line.encode("utf-8", "surrogateescape") + (b"" if self._is_keys else b"\n")

    def _prompt(self, reply: str) -> int:
        """Tell questions apart by the calls that lead to them, or else by their last words."""
        lines = set()
        frame: FrameType | None = sys._getframe()
        while frame and self._folder:
            if frame.f_code.co_filename.startswith(self._folder):
                lines.add((frame.f_code.co_firstlineno, frame.f_lineno))
            frame = frame.f_back
        if lines:
            return hash(frozenset(lines))
        words = _LAST_WORDS.search(reply[-40:])
        return zlib.crc32(words[0].encode(errors="replace")) if words else 0

    def _remember(self, text: str, before: str) -> None:
        for value in VALUE.findall(text):
            if value.lower() not in self._plan.vocabulary.keywords or not before:
                self._origin[value] = before
                self._seen[before].append(value)
                if value[0].isdigit() or before[-1:].isdigit():
                    self._seen[_shape(value)].append(value)
            if value.isalpha():
                before = value

    def _answer(self, prompt: int) -> str:
        chance, answers = self._chance, self._plan.answers.get(prompt, ())
        is_first = not (self._due and self._due[0].prompt == prompt)
        if is_first:
            self._due = self._next_passage(prompt)
        if self._due:
            line = self._fitted(self._due.popleft(), is_first)
        elif answers:
            line = chance.choice(answers)
        else:
            return self._variator.new()
        # With few known answers, to repeat one is mostly to repeat an input.
        if chance.random() < max(self._novelty, 1 / (len(answers) + 1) if is_first else 0):
            return self._variator.varied(line, answers)
        return line

    def _next_passage(self, prompt: int) -> deque[Exchange]:
        """Return lines that lead from this prompt through a passage's goal, and back here."""
        chance, passages = self._chance, self._plan.passages
        for _ in range(8 if passages else 0):
            if not (self._passage and chance.random() < self._repetition):
                self._passage = chance.choice(passages)
            exchanges, goal = self._passage
            places = [place for place, each in enumerate(exchanges) if each.prompt == prompt]
            if starts := [place for place in places if place <= goal]:
                start = starts[-min(1 + int(chance.expovariate(1.2)), len(starts))]
                end = next((place for place in places if place > goal), len(exchanges))
                return deque(exchanges[start:end])
            self._passage = None
        return deque()

    def _fitted(self, exchange: Exchange, is_first: bool) -> str:
        """Put values of this run in a line. The first word of a passage is its command."""
        chance, origins = self._chance, iter(exchange.origins)

        def fitted(match: re.Match[str]) -> str:
            value, origin = match[0], next(origins, "")
            is_fixed = value.lower() in self._plan.vocabulary.keywords and not value.isdigit()
            if is_fixed or (is_first and not match.start()) or chance.random() > self._reuse:
                return value
            like = [each for each in self._seen[origin][-8:] if _shape(each)[0] == _shape(value)[0]]
            if origin and like and chance.random() < 0.8:
                return like[-1 - int(chance.random() ** 2 * len(like))]
            if not (like := self._seen[_shape(value)][-8:]) or (
                not origin and len(value) < 4 and chance.random() < 0.7
            ):
                return value
            other = like[-1 - int(chance.random() ** 3 * len(like))]
            return (
                self._variator.near(other) if is_number(other) and chance.random() < 0.8 else other
            )

        return VALUE.sub(fitted, exchange.line)

    def _as_key(self, text: str, prompt: int) -> str:
        """Leave whatever a session sends at once, and take one key for all else."""
        if text in KEYS or text in self._plan.answers.get(prompt, ()):
            return text
        keys = [each for each in text if each.isprintable()]
        return self._chance.choice(keys if keys and self._chance.random() < 0.7 else KEYS)


def _shape(value: str) -> str:
    if is_date(value):
        return "-"
    return (
        f"#{min(len(value.partition('.')[0]), 6)}" if value[0].isdigit() else f"@{value.isalpha()}"
    )
