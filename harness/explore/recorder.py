"""Types given lines, and logs what the program did with each. It runs in the program's process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.explore.feedback import ProbeFeedback, Response, ScreenFeedback, gaps
from harness.explore.hints import Hints, texts_in
from harness.explore.probes import Probes
from harness.suite.model import END_OF_FILE
from harness.text import decoded

_HINTED_LINES = 2
"""For each effect in a run. Later lines that the program takes alike suggest little more."""
_LONGEST_OUTPUT = 16_000


class Exchange(NamedTuple):
    line: bytes
    effect: int
    effort: int
    """Decisions made and bytes printed."""


class Comparison(NamedTuple):
    """One evaluation of a comparison, which can be looked up in a run of a similar input."""

    typed: int
    site: int
    occurrence: int


@dataclass
class InputLog:
    exchanges: list[Exchange] = field(default_factory=list)
    prompts: list[int] = field(default_factory=list)
    """One for each exchange, and one more if the program went on asking. Only a generator's."""
    features: dict[int, int] = field(default_factory=dict)
    """Each with how many lines had been typed when it first showed."""
    hints: set[tuple[int, int, str]] = field(default_factory=set)
    """The index of an exchange, a comparison's site, and the line that it suggests there."""
    gaps: dict[Comparison, float] = field(default_factory=dict)
    texts: set[tuple[int, str, str]] = field(default_factory=set)
    """How many lines had been typed when two strings were compared, and the two."""
    used_queue: bool = False


@dataclass(frozen=True)
class RecorderOptions:
    hints: bool = False
    operands: bool = False
    """Whether to log these, besides effects and features. Each takes time."""
    is_keys: bool = False
    """Whether each "line" is a key, which has no Enter after it and no echo."""
    most_decisions: int | None = None
    """A line that takes more ends the run, as timed out."""


class Recorder:
    """Implements `Typist`."""

    def __init__(
        self, lines: Sequence[bytes], has_eof: bool, options: RecorderOptions, probes: object
    ) -> None:
        self.is_finished = False
        self._lines = lines
        self._has_eof = has_eof
        self._options = options
        self._feedback = ProbeFeedback(probes) if isinstance(probes, Probes) else ScreenFeedback()
        if isinstance(probes, Probes) and options.most_decisions:
            probes.most_decisions = probes.decisions + options.most_decisions
        self._log = InputLog()
        self._typed: list[bytes] = []
        self._screen = bytearray()
        self._answered = 0
        """How much of the screen came before the last typed line."""
        self._hinted: dict[int, int] = {}

    def show(self, output: bytes) -> None:
        self._screen += output

    def keys(self) -> bytes:
        if (line := self._next_line(self._record())) is None:
            self.is_finished = True
            return END_OF_FILE if self._has_eof else b""
        self._typed.append(line)
        return line if self._options.is_keys else line + b"\n"

    def log(self) -> InputLog:
        if self._has_eof or not self.is_finished:
            self._record()
        return self._log

    def _next_line(self, response: Response) -> bytes | None:
        return self._lines[len(self._typed)] if len(self._typed) < len(self._lines) else None

    def _record(self) -> Response:
        log, typed = self._log, len(self._typed)
        line = decoded(self._typed[-1]) if typed and not self.is_finished else None
        printed, self._answered = len(self._screen) - self._answered, len(self._screen)
        output = self._screen[len(self._screen) - min(printed, _LONGEST_OUTPUT) :]
        if line is not None and not self._options.is_keys:
            output = output.partition(b"\n")[2]
        response = self._feedback.response(line, bytes(output))
        for feature in response.features.difference(log.features):
            log.features[feature] = typed
        if line is not None:
            effort = response.decisions + printed
            log.exchanges.append(Exchange(self._typed[-1], response.effect, effort))
            if self._options.hints:
                self._record_hints(line, response)
            if self._options.operands:
                self._record_operands(response)
        return response

    def _record_hints(self, line: str, response: Response) -> None:
        self._hinted[response.effect] = times = self._hinted.get(response.effect, 0) + 1
        if times <= _HINTED_LINES and response.operands:
            hints, index = Hints(line), len(self._typed) - 1
            for site, pairs in response.operands.items():
                self._log.hints.update((index, site, each) for each in hints.lines(pairs))

    def _record_operands(self, response: Response) -> None:
        typed = len(self._typed)
        for site, pairs in response.operands.items():
            for occurrence, (left, right) in enumerate(pairs):
                for each, gap in gaps(site, left, right):
                    self._log.gaps[Comparison(typed, each, occurrence)] = gap
                for one, other in ((left, right), (right, left)):
                    if type(one) is str:
                        self._log.texts.update((typed, one, each) for each in texts_in(other))
