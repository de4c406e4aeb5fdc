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

from harness.search.variation import (
    KEYS,
    VALUE,
    Variator,
    Vocabulary,
    gap,
    is_date,
    is_number,
    shifted,
)
from harness.suite.model import END_OF_FILE
from harness.text import decoded

_LAST_WORDS = re.compile(r"[^\W\d_]*[^\w\n]*\Z")
_RECENT_OUTPUT, _RECENT_VALUES = 600, 8


class Exchange(NamedTuple):
    prompt: int
    line: str
    origins: tuple[tuple[str, float], ...] = ()
    """For each value in the line, the word before the value that it was like, and by how much it
    was more. So "the next day" or "the same name" can be typed again in another run."""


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
    queries: Sequence[Passage] = ()
    """Those that show the program's data."""
    endings: Sequence[Passage] = ()
    """Those that end the program."""
    answers: Mapping[int, Sequence[str]] = field(default_factory=dict)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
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
        self._novelty = chance.choice((0.02, 0.05, 0.1, 0.3))
        if not plan.passages:  # Every line has ended the program, so a repeat teaches nothing.
            self._novelty = 0.8
        self._nudging = chance.choice((0.03, 0.1, 0.2, 0.4))
        self._reuse = chance.choice((0.4, 0.8, 0.95))
        self._repetition = chance.choice((0, 0, 0.1, 0.5))
        self._stride = chance.choice((0.7, 1.5, 4))
        self._curiosity = chance.choice((0.1, 0.2, 0.4))
        self._typed: list[Exchange] = []
        self._reply = b""
        self._due = deque[Exchange]()
        self._home = 0
        """The prompt at which the lines that are due began."""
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
        origins = tuple(map(self._origin_of, VALUE.findall(line)))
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
        keywords = self._plan.vocabulary.keywords
        for value in VALUE.findall(text):
            if value[0].isdigit() or value.lower() not in keywords:
                self._origin[value] = before
                self._seen[before].append(value)
                if value[0].isdigit() or before[-1:].isdigit():
                    self._seen[_shape(value)].append(value)
            if value.isalpha():
                before = value

    def _origin_of(self, value: str) -> tuple[str, float]:
        recent = self._seen[_shape(value)][-_RECENT_VALUES:]
        if is_date(value):
            return ("-", days) if recent and abs(days := gap(value, recent[-1])) < 400 else ("", 0)
        if value not in self._origin and recent and is_number(value) and len(value) > 2:
            nearest = min(recent, key=lambda each: abs(gap(value, each)))
            return self._origin[nearest], gap(value, nearest)
        return self._origin.get(value, ""), 0

    def _answer(self, prompt: int) -> str:
        chance, answers = self._chance, self._plan.answers.get(prompt, ())
        while self._due and self._due[0].prompt != prompt:  # The program has gone another way.
            self._due.popleft()
        if not self._due:
            self._due, self._home = self._next_lines(prompt), prompt
        if self._due:
            line = self._fitted(self._due.popleft(), prompt == self._home)
        elif answers:
            line = chance.choice(answers)
        else:
            return self._variator.new()
        # With few known answers, to repeat one is mostly to repeat an input.
        if chance.random() < max(self._novelty, 1 / (len(answers) + 1) ** 2):
            return self._variator.varied(line, answers)
        return line

    def _next_lines(self, prompt: int) -> deque[Exchange]:
        """Return lines that lead from this prompt through a passage's goal, and back here."""
        chance, plan = self._chance, self._plan
        left = len(plan.start) + plan.length - len(self._typed)
        for _ in range(8):
            if plan.endings and (left == 1 or not plan.passages):
                passage = chance.choice(plan.endings)
            elif plan.queries and chance.random() < (self._curiosity if left > 6 else 0.8):
                passage = chance.choice(plan.queries)
            elif self._passage and chance.random() < self._repetition:
                passage = self._passage
            elif plan.passages:
                passage = self._passage = chance.choice(plan.passages)
            else:
                break
            exchanges, goal = passage
            places = [place for place, each in enumerate(exchanges) if each.prompt == prompt]
            if starts := [place for place in places if place <= goal]:
                ends = [*places[len(starts) :], len(exchanges)]
                back, on = (
                    0 if left == 1 else int(chance.expovariate(1 / self._stride)) for _ in range(2)
                )
                return deque(
                    exchanges[starts[max(len(starts) - 1 - back, 0)] : ends[min(on, len(ends) - 1)]]
                )
        return deque()

    def _fitted(self, exchange: Exchange, is_command: bool) -> str:
        """Put values of this run in a line, or values near them. A command keeps its first word."""
        chance, origins = self._chance, iter(exchange.origins)

        def fitted(match: re.Match[str]) -> str:
            value, (origin, more) = match[0], next(origins, ("", 0))
            if is_command and not match.start():
                return value
            is_word = value.lower() in self._plan.vocabulary.keywords and not value.isdigit()
            if not is_word and (origin == "-" or chance.random() < self._reuse):
                value = self._like(value, origin, more)
            return self._variator.nudged(value) if chance.random() < self._nudging else value

        return VALUE.sub(fitted, exchange.line)

    def _like(self, value: str, origin: str, more: float) -> str:
        chance, shape = self._chance, _shape(value)
        seen = [
            each for each in self._seen[origin][-_RECENT_VALUES:] if _shape(each)[0] == shape[0]
        ]
        if not (origin and seen and chance.random() < 0.85):
            seen, more = self._seen[shape][-_RECENT_VALUES:], 0
            if not seen or (value[0].isdigit() and chance.random() < 0.8):
                return value
        back = (
            0 if is_date(value) and chance.random() < 0.8 else int(chance.random() ** 2 * len(seen))
        )
        return shifted(seen[-1 - back], more) if more else seen[-1 - back]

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
