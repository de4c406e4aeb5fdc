"""The search from end to end: the sessions, then inputs planned from all that came before."""

import math
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice

from harness.debug.reducer import Reduction
from harness.search.display import Meter
from harness.search.exploration.comparing import Cast, Parting, partings
from harness.search.exploration.findings import Finding, Unsteady, investigate
from harness.search.exploration.memory import Memory
from harness.search.exploration.trial import Outcome, Trial, attempt
from harness.search.exploration.typist import Plan
from harness.search.exploration.vocabulary import Vocabulary
from harness.search.running.crew import Crew, OutOfTime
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


@dataclass
class Tally:
    """What was tried, and what came of it."""

    sessions: int = 0
    inputs: int = 0
    lines: int = 0
    seconds: float = 0
    probed: int = 0
    ran: Counter[str] = field(default_factory=Counter)
    played: Counter[str] = field(default_factory=Counter)
    excused: int = 0
    unrepeated: int = 0
    undecided: int = 0
    raised: Counter[str] = field(default_factory=Counter)
    examples: dict[str | None, Case] = field(default_factory=dict)
    """The shortest for each exception, and under `None` the shortest that is undecided."""

    def add(self, outcome: Outcome) -> None:
        self.inputs += 1
        self.lines += len(outcome.case.lines)
        self.probed += outcome.is_probed
        self.ran.update(outcome.ran)
        self.played.update(outcome.played)
        self.excused += outcome.is_excused
        self.undecided += outcome.is_undecided
        if outcome.raised:
            self.raised[outcome.raised] += 1
        if outcome.raised or outcome.is_undecided:
            typed = replace(outcome.case, lines=tuple(e.line for e in outcome.notes.exchanges))
            best = self.examples.setdefault(outcome.raised, typed)
            self.examples[outcome.raised] = min(best, typed, key=lambda case: len(case.lines))


class Campaign:
    """The inputs follow from the seed, whatever the number of workers."""

    def __init__(
        self, crew: Crew, program: Program, cast: Cast, vocabulary: Vocabulary, limits: Limits
    ) -> None:
        self.cast = cast
        self.limits = limits
        self.memory = Memory(vocabulary, limits.seed, limits.types_end_of_file)
        self.tally = Tally()
        self.findings: list[Finding] = []
        self.unsteady: Unsteady | None = None
        self.asks_for_nothing = False
        self.by_sessions: set[int] = set()
        """The features that the sessions show."""
        self._crew = crew
        self._program = program
        self._slowest = 0.0
        self._started = time.monotonic()

    def run(self, show: Meter) -> None:
        self._crew.deadline = self._started + (self.limits.seconds or math.inf)
        with suppress(OutOfTime), closing(self._outcomes()) as outcomes:
            for outcome in outcomes:
                self.tally.add(outcome)
                self._follow_up(outcome, show)
                if self.unsteady or len(self.findings) == self.limits.findings:
                    break
                show(self._share(), f"{counted(self.tally.inputs, 'input')} tried")
        self.tally.seconds = time.monotonic() - self._started
        self._crew.deadline = math.inf

    def _outcomes(self) -> Generator[Outcome]:
        known = {case for case, _ in self._program.known}
        blank = Case("", (), b"", "", end="waiting")
        # Known divergences come first, so that the like is excused wherever else it shows.
        sessions = sorted(self._program.cases, key=lambda case: case.name not in known)
        for outcome in self._attempts(self._sessions(sessions or [blank]), ahead=2):
            self.tally.sessions += bool(sessions)
            self.by_sessions |= outcome.notes.features.keys()
            if (
                outcome.notes.exchanges
                or outcome.ending is Ending.WAITING
                or outcome.case.end == "eof"
            ):
                self.memory.begin_with(replace(outcome.case, screen=b""), outcome.notes)
                self._slowest = max(self._slowest, outcome.seconds)
            yield self._without_known(outcome)
        if self.memory.has_prompts:
            wanted = self.limits.inputs
            trials = islice(self._trials(), wanted and wanted - (not sessions))
            for size, ahead in _ROUNDS:
                yield from self._attempts(islice(trials, size), ahead)
        else:
            self.asks_for_nothing = True

    def _attempts(self, trials: Iterable[Trial], ahead: int) -> Iterator[Outcome]:
        return self._crew.in_order((partial(attempt, self.cast, each) for each in trials), ahead)

    def _sessions(self, sessions: Iterable[Case]) -> Iterator[Trial]:
        """The first of each set of arguments and environment is audited."""
        settings = set()
        for case in sessions:
            plan = Plan(case.lines, types_end_of_file=case.end == "eof")
            setting = case.args, frozenset(case.env.items())
            is_first = setting not in settings and bool(case.lines or not case.name)
            settings |= {setting} if is_first else set()
            yield Trial(
                case, plan, self.memory.book, frozenset(), is_session=True, is_audited=is_first
            )

    def _trials(self) -> Iterator[Trial]:
        for number in count():
            if number < 32 or number % 8 == 0:
                self.memory.review()
            case, plan = self.memory.plan()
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

    def _without_known(self, outcome: Outcome) -> Outcome:
        known = tuple(
            each
            for each in outcome.partings
            if any((outcome.case.name, name) in self._program.known for name in each.names)
        )
        self.cast = replace(self.cast, excused=self.cast.excused + known)
        return replace(outcome, is_excused=outcome.is_excused or bool(known))

    def _follow_up(self, outcome: Outcome, show: Meter) -> None:
        self.cast = replace(self.cast, unfaithful=self.cast.unfaithful | outcome.unfaithful)
        is_sound = not (outcome.partings or outcome.is_excused or outcome.is_undecided)
        self.memory.learn(outcome.case, outcome.notes, is_sound=is_sound)

        def on_progress(so_far: Reduction) -> None:
            show(self._share(), f"shrinking a finding: {counted(len(so_far.lines), 'line')}")

        for suspicion in outcome.partings:
            if self.unsteady or len(self.findings) == self.limits.findings:
                return
            if any(map(suspicion.is_like, self.cast.excused)):
                continue
            started, deadline, self._crew.deadline = time.monotonic(), self._crew.deadline, math.inf
            until = started + self.limits.shrinking_seconds
            found = investigate(self._crew, self.cast, outcome.case, suspicion, until, on_progress)
            self._crew.deadline = deadline + time.monotonic() - started
            if isinstance(found, Finding):
                self._keep(found, suspicion)
            elif found:
                self.unsteady = found
            else:
                self.tally.unrepeated += 1

    def _keep(self, finding: Finding, suspicion: Parting) -> None:
        """Whoever else parts from the first on that input is part of the same finding."""
        if not any(map(finding.parting.is_like, self.cast.excused)):
            self.findings.append(finding)
        others = partings(self.cast, finding.case, finding.runs)
        self.cast = replace(self.cast, excused=(*self.cast.excused, suspicion, *others))

    def _share(self) -> float:
        left = self._crew.deadline - time.monotonic()
        by_time = 1 - left / self.limits.seconds if self.limits.seconds and left < math.inf else 0
        return max(by_time, self.tally.inputs / (self.limits.inputs or math.inf))
