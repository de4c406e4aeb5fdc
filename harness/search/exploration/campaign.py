"""The search from end to end: the sessions, then inputs planned from all that came before."""

import math
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice

from harness.debug.reducer import Reduction
from harness.rehearsing.crew import Crew, OutOfTime
from harness.search.display import Meter
from harness.search.exploration.comparing import Cast, Parting, partings
from harness.search.exploration.findings import Finding, Unsteady, investigate
from harness.search.exploration.memory import Memory
from harness.search.exploration.tally import Tally
from harness.search.exploration.trial import Outcome, Trial, attempt, audit, expects_end_of_file
from harness.search.exploration.typist import Plan
from harness.search.exploration.vocabulary import Vocabulary
from harness.suite.model import Case, Program
from harness.terminal.script import Ending
from harness.text import counted

_ROUNDS = ((6, 2), (16, 4), (48, 8), (None, 16))
"""How many inputs, and how many are planned ahead: few at first, when each teaches much."""
_FOR_ALL_EVERY, _AUDIT_EVERY = 4, 100
_SHORTEST_TIMEOUT, _SLOWDOWN = 5, 5


@dataclass(frozen=True)
class Limits:
    seed: int
    seconds: float | None
    inputs: int | None
    findings: int
    types_end_of_file: bool

    @property
    def shrinking_seconds(self) -> float:
        """For each input, on top of `seconds`."""
        return min(max((self.seconds or math.inf) / 2, 5), 60)


class Campaign:
    """The inputs follow from the seed, whatever the number of workers."""

    def __init__(
        self, crew: Crew, program: Program, cast: Cast, vocabulary: Vocabulary, limits: Limits
    ) -> None:
        self.cast = cast
        self.limits = limits
        self.memory = Memory(vocabulary, limits.seed)
        self.types_end_of_file = limits.types_end_of_file
        self.tally = Tally()
        self.findings: list[Finding] = []
        self.unsteady: Unsteady | None = None
        self.asks_for_nothing = False
        self.by_sessions: set[int] = set()
        """The features that the sessions show."""
        self._crew = crew
        self._program = program
        self._excused: list[Parting] = []
        self._slowest = 0.0
        self._started = time.monotonic()

    @property
    def has_tried_anything(self) -> bool:
        """Beyond seeing the first prompt."""
        return self.tally.inputs > (0 if self.asks_for_nothing or self.tally.lines else 1)

    def run(self, show: Meter) -> None:
        self._crew.deadline = self._started + (self.limits.seconds or math.inf)
        with suppress(OutOfTime), closing(self._outcomes()) as outcomes:
            for outcome in outcomes:
                self.tally.add(outcome)
                self._follow_up(outcome, show)
                if self._has_found_enough():
                    break
                show(self._share(), f"{counted(self.tally.inputs, 'input')} tried")
        self.tally.seconds = time.monotonic() - self._started
        self._crew.deadline = math.inf

    def _outcomes(self) -> Generator[Outcome]:
        known = {case for case, _ in self._program.known}
        blank = Case("", (), b"", "", end="waiting")
        # Known divergences come first, so that the like is excused wherever else it shows.
        sessions = sorted(self._program.cases, key=lambda c: (c.name not in known, c.timeout))
        self.asks_for_nothing = bool(sessions) and not any(map(_reads, sessions))
        for outcome in self._attempts(self._sessions(sessions or [blank]), ahead=2):
            self.tally.sessions += bool(sessions)
            self.by_sessions |= outcome.notes.features.keys()
            if _reads(outcome.case) if sessions else outcome.ending is Ending.WAITING:
                self.memory.begin_with(replace(outcome.case, screen=b""), outcome.notes)
                self._slowest = max(self._slowest, outcome.seconds)
            self._excused += (each for each in outcome.suspicions if self._is_known(outcome, each))
            yield outcome
        if not self.memory.starts:
            self.asks_for_nothing = True
            return
        if not self.types_end_of_file:
            first = replace(self.memory.starts[0], timeout=self._timeout(self.memory.starts[0]))
            [self.types_end_of_file] = self._crew.all(
                [partial(expects_end_of_file, self.cast, first)]
            )
        wanted = self.limits.inputs
        trials = islice(self._trials(), wanted and max(wanted - (not sessions), 1))
        for size, ahead in _ROUNDS:
            yield from self._attempts(islice(trials, size), ahead)

    def _attempts(self, trials: Iterable[Trial], ahead: int) -> Iterator[Outcome]:
        return self._crew.in_order((partial(attempt, self.cast, each) for each in trials), ahead)

    def _sessions(self, sessions: Iterable[Case]) -> Iterator[Trial]:
        """The first is audited, and the first that types with any arguments and environment."""
        settings = set[object]()
        for case in sessions:
            plan = Plan(case.lines, types_end_of_file=case.end == "eof")
            setting = case.args, frozenset(case.env.items())
            is_first = not settings or (setting not in settings and bool(case.lines))
            settings.add(setting if case.lines else None)
            yield Trial(
                case, plan, self.memory.book, frozenset(), is_session=True, is_audited=is_first
            )

    def _trials(self) -> Iterator[Trial]:
        for number in count():
            if number < 32 or number % 8 == 0:
                self.memory.review()
            case, plan = self.memory.plan(may_end_file=self.types_end_of_file)
            yield Trial(
                replace(case, timeout=self._timeout(case)),
                plan,
                self.memory.book,
                self.memory.known,
                is_for_all=number % _FOR_ALL_EVERY == 0,
                is_audited=number % _AUDIT_EVERY == _AUDIT_EVERY // 10,
            )

    def _timeout(self, case: Case) -> float:
        """Shorter than a session's, so that inputs on which a program hangs cost less."""
        return min(case.timeout, _SHORTEST_TIMEOUT + math.floor(_SLOWDOWN * self._slowest))

    def _is_known(self, outcome: Outcome, found: Parting) -> bool:
        return any((outcome.case.name, name) in self._program.known for name in found.names)

    def _is_excused(self, found: Parting) -> bool:
        return any(map(found.is_like, self._excused))

    def _has_found_enough(self) -> bool:
        return bool(self.unsteady) or len(self.findings) == self.limits.findings

    def _follow_up(self, outcome: Outcome, show: Meter) -> None:
        self._distrust(outcome.unfaithful)
        is_sound = not (outcome.suspicions or outcome.is_undecided)
        self.memory.learn(outcome.case, outcome.notes, is_sound=is_sound)
        self.tally.excused += any(map(self._is_excused, outcome.suspicions))
        for suspicion in outcome.suspicions:
            if not (self._has_found_enough() or self._is_excused(suspicion)):
                # A suspicion is settled even if time is up. Only a finding earns that time back.
                started, deadline = time.monotonic(), self._crew.deadline
                self._crew.deadline = math.inf
                is_found = self._settle(outcome, suspicion, show)
                self._crew.deadline = deadline + is_found * (time.monotonic() - started)

    def _settle(self, outcome: Outcome, suspicion: Parting, show: Meter) -> bool:
        def on_progress(so_far: Reduction) -> None:
            show(self._share(), f"shrinking a finding: {counted(len(so_far.lines), 'line')}")

        seconds = self.limits.shrinking_seconds
        found = investigate(self._crew, self.cast, outcome.case, suspicion, seconds, on_progress)
        if isinstance(found, Finding):
            is_new = not self._is_excused(found.parting)
            self.findings += [found] * is_new
            # Whoever else parts from the first on that input is part of the same finding.
            self._excused += [suspicion, *partings(self.cast, found.case, found.runs)]
            return is_new
        if found:
            self.unsteady = found
        elif any(side.ending[0] is Ending.TIMED_OUT for side in suspicion.found.sides):
            self.tally.set_aside(outcome)
            self._slowest += 1
        elif self.cast.unfaithful.isdisjoint(set(suspicion.names) - set(outcome.played)):
            pair = self.cast.only(suspicion.names)
            [unfaithful] = self._crew.all([partial(audit, pair, outcome.case)])
            self._distrust(unfaithful)
            self.tally.unrepeated += not unfaithful
        return False

    def _distrust(self, names: frozenset[str]) -> None:
        self.cast = replace(self.cast, unfaithful=self.cast.unfaithful | names)

    def _share(self) -> float:
        left = self._crew.deadline - time.monotonic()
        by_time = 1 - left / self.limits.seconds if self.limits.seconds and left < math.inf else 0
        return max(by_time, self.tally.inputs / (self.limits.inputs or math.inf))


def _reads(session: Case) -> bool:
    return bool(session.lines) or session.end != "exit"
