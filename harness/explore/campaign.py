"""The search from end to end: the sessions, then inputs planned from all that came before."""

import math
import time
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice, zip_longest

from harness.coverage.sources import Sources, sources_of
from harness.explore.attempt import Attempt, Outcome, audit, disagreements, run_attempt
from harness.explore.corpus import Corpus
from harness.explore.generator import Plan
from harness.explore.statistics import Statistics
from harness.explore.vocabulary import vocabulary_of
from harness.run.model import SLOWDOWN, BoundedInput, Ending
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.shrink.counterexample import Counterexample, FlakyError, confirm, shrink
from harness.shrink.disagreement import Disagreement, alike
from harness.suite.model import DEFAULT_TIMEOUT, Case, Input, Program, SuiteError
from harness.suite.selection import chosen
from harness.text import counted
from harness.verdict.flakiness import Flaky

_ROUNDS = ((6, 2), (16, 4), (48, 8), (None, 16))
"""How many inputs, and how many are planned ahead: few at first, when each teaches much."""
_FOR_ALL_EVERY, _AUDIT_EVERY = 4, 100
_FEWEST_RUNS, _LONGEST_SHRINKING = 30, 60


@dataclass(frozen=True)
class Limits:
    seed: int
    seconds: float | None
    inputs: int | None
    findings: int
    types_end_of_file: bool

    @property
    def shrinking_seconds(self) -> float:
        """The time for shrinking each input, on top of `seconds`."""
        return min(max((self.seconds or math.inf) / 2, 5), 60)


class Campaign:
    """The inputs follow from the seed, whatever the number of workers."""

    def __init__(self, pool: Pool, program: Program, names: Sequence[str], limits: Limits) -> None:
        """`names` are the implementations to compare; with none, all are."""
        self.program = replace(_compared(program, names), cases=())
        self.sources: Sources | None = sources_of(program) if program.entry else None
        self.guide = self.sources.interpreter if self.sources else None
        self.limits = limits
        modules = self.sources.modules if self.sources else ()
        self.corpus = Corpus(vocabulary_of(modules, self.program.implementations), limits.seed)
        has_eof = any(case.input.has_eof for case in program.cases)
        self.types_end_of_file = limits.types_end_of_file or has_eof
        self.statistics = Statistics()
        self.findings: list[Counterexample] = []
        self.flaky: Flaky | None = None
        self.asks_for_nothing = False
        self.by_sessions: set[int] = set()
        """The features that the sessions show."""
        self._pool = pool
        self._cases = program.cases
        self._excused: list[Disagreement] = []
        self._slowest = 0.0
        self._started = time.monotonic()

    @property
    def has_found(self) -> bool:
        return bool(self.findings or self.flaky)

    def run(self, show: OnProgress) -> None:
        """Raises `SuiteError` if time ran out before more than the first prompt was seen."""
        tried = self.statistics
        self._pool.deadline = self._started + (self.limits.seconds or math.inf)
        with suppress(OutOfTime), closing(self._outcomes()) as outcomes:
            for outcome in outcomes:
                tried.add(outcome)
                self._follow_up(outcome, show)
                if self._has_found_enough():
                    break
                show(self._share(), f"{counted(tried.inputs, 'input')} tried")
        tried.seconds = time.monotonic() - self._started
        self._pool.deadline = math.inf
        if not self.has_found and tried.inputs <= (not (self.asks_for_nothing or tried.lines)):
            raise SuiteError(f"{self.program.name}: time ran out before any input was tried")

    def _outcomes(self) -> Generator[Outcome]:
        known = self.program.known
        # Known divergences come first, so that the like is excused wherever else it shows.
        excused = {name for name, _ in known}
        cases = sorted(self._cases, key=lambda case: (case.name not in excused, case.timeout))
        self.asks_for_nothing = bool(cases) and not any(map(_reads, cases))
        starts = [*map(BoundedInput.of, cases)] or [BoundedInput(Input(), DEFAULT_TIMEOUT)]
        for case, outcome in zip_longest(cases, self._run(self._sessions(starts), ahead=2)):
            self.statistics.sessions += bool(case)
            self.by_sessions |= outcome.log.features.keys()
            if _reads(case) if case else outcome.is_waiting:
                self.corpus.begin_with(replace(outcome.given, usual_output=0), outcome.log)
                self._slowest = max(self._slowest, outcome.seconds)
            for each in outcome.suspicions if case else ():
                self._excused += [each] * any((case.name, name) in known for name in each.names)
            yield outcome
        if not self.corpus.starts:
            self.asks_for_nothing = True
            return
        if not self.types_end_of_file:  # It does if that alone ends the program well.
            alone = self.corpus.starts[0].within(self._slowest).with_lines((), eof=True)
            [run] = self._pool.run([alone.job(self.program.implementations[0], may_fork=True)])
            self.types_end_of_file = run.ending is Ending.EXITED and run.status == 0
        wanted = self.limits.inputs
        attempts = islice(self._attempts(), wanted and max(wanted - (not cases), 1))
        for size, ahead in _ROUNDS:
            yield from self._run(islice(attempts, size), ahead)

    def _run(self, attempts: Iterable[Attempt], ahead: int) -> Iterator[Outcome]:
        return self._pool.in_order((partial(run_attempt, each) for each in attempts), ahead)

    def _attempt(self, start: BoundedInput, plan: Plan) -> Attempt:
        return Attempt(self.program, self.guide, start, plan, self.corpus.dictionary)

    def _sessions(self, sessions: Iterable[BoundedInput]) -> Iterator[Attempt]:
        """Audit the first, and the first that types with each set of arguments and variables."""
        settings = set[object]()
        for each in sessions:
            attempt = self._attempt(each, Plan(each.lines, types_end_of_file=each.input.has_eof))
            setting = each.input.args, frozenset(each.input.env.items())
            is_first = not settings or (setting not in settings and bool(each.lines))
            settings.add(setting if each.lines else None)
            yield replace(attempt, is_session=True, is_audited=is_first)

    def _attempts(self) -> Iterator[Attempt]:
        for number in count():
            if number < 32 or number % 8 == 0:
                self.corpus.review()
            start, plan = self.corpus.plan(may_end_file=self.types_end_of_file)
            yield replace(
                self._attempt(start.within(self._slowest), plan),
                known=self.corpus.known,
                is_for_all=number % _FOR_ALL_EVERY == 0,
                is_audited=number % _AUDIT_EVERY == _AUDIT_EVERY // 10,
            )

    def _is_excused(self, found: Disagreement) -> bool:
        return any(alike(found, each) for each in self._excused)

    def _has_found_enough(self) -> bool:
        return bool(self.flaky) or len(self.findings) == self.limits.findings

    def _follow_up(self, outcome: Outcome, show: OnProgress) -> None:
        self._forbid_forks(outcome.unfaithful)
        is_sound = not (outcome.suspicions or outcome.is_undecided)
        self.corpus.learn(outcome.given, outcome.log, is_sound=is_sound)
        self.statistics.excused += any(map(self._is_excused, outcome.suspicions))
        for suspicion in outcome.suspicions:
            if not (self._has_found_enough() or self._is_excused(suspicion)):
                # A suspicion is settled even if time is up. Only a finding earns that time back.
                started, deadline, before = (
                    time.monotonic(),
                    self._pool.deadline,
                    len(self.findings),
                )
                self._pool.deadline = math.inf
                try:
                    self._settle(outcome, suspicion, show)
                except FlakyError as error:
                    self.flaky = error.found[0]
                earned = (len(self.findings) - before) * (time.monotonic() - started)
                self._pool.deadline = deadline + earned

    def _settle(self, outcome: Outcome, suspicion: Disagreement, show: OnProgress) -> None:
        pool, program, names = self._pool, self.program, suspicion.names
        given = outcome.given.with_lines(suspicion.lines, eof=suspicion.needs_end_of_file)
        if original := confirm(pool, program, given, names):
            found = self._shrunk(original, show)
            self.findings += [found] * (not self._is_excused(found.disagreement))
            # Whoever else differs from the first on that input is part of the same finding.
            self._excused += [suspicion, *disagreements(program, found.given, found.transcripts)]
        elif any(side.ending[0] is Ending.TIMED_OUT for side in suspicion.sides):
            self.statistics.set_aside(outcome)
            self._slowest += 1 / SLOWDOWN
        else:
            forked = [name for name in names if name not in outcome.on_terminal]
            jobs = [outcome.given.job(program.implementation(n), may_fork=True) for n in forked]
            if all(job.implementation.allows_fork for job in jobs):
                audits = pool.map(partial(audit, program, job) for job in jobs)
                unfaithful = {run.implementation for run, is_faithful in audits if not is_faithful}
                self._forbid_forks(unfaithful)
                self.statistics.unrepeated += not unfaithful

    def _shrunk(self, original: Counterexample, show: OnProgress) -> Counterexample:
        slowest = max((run.seconds for run in original.pair if not run.is_cut_off), default=0)
        seconds = max(
            self.limits.shrinking_seconds, min(_FEWEST_RUNS * slowest, _LONGEST_SHRINKING)
        )
        return shrink(self._pool, self.program, original, seconds, show) or original

    def _forbid_forks(self, names: Collection[str]) -> None:
        implementations = (
            replace(each, allows_fork=False) if each.name in names else each
            for each in self.program.implementations
        )
        self.program = replace(self.program, implementations=tuple(implementations))

    def _share(self) -> float:
        left = self._pool.deadline - time.monotonic()
        by_time = 1 - left / self.limits.seconds if self.limits.seconds and left < math.inf else 0
        return max(by_time, self.statistics.inputs / (self.limits.inputs or math.inf))


def _compared(program: Program, names: Sequence[str]) -> Program:
    compared = program.only([chosen(program, name).name for name in names]) if names else program
    if len(compared.implementations) < 2:
        has = next((f"only {each.name}" for each in compared.implementations), "none")
        raise SuiteError(
            f"{program.name}: it takes two implementations to disagree; there is {has}"
        )
    return compared


def _reads(session: Case) -> bool:
    return bool(session.input.keystrokes) or session.expected.is_waiting
