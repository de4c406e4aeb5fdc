"""The `explore` command from end to end: it searches, and confirms and shrinks what it finds."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, zip_longest

from harness.explore.attempt import Outcome, audit, disagreements
from harness.explore.guide import as_port, guides_of
from harness.explore.history import SearchHistory, load_history, sources_digest, store_history
from harness.explore.search import Search, reads
from harness.explore.statistics import Statistics
from harness.run.model import Ending
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.shrink.counterexample import Counterexample, FlakyError, confirm, shrink
from harness.shrink.disagreement import Disagreement, alike
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Program
from harness.suite.selection import chosen
from harness.text import counted
from harness.verdict.flakiness import Flaky

_RECENT_LINES = 4
_MOST_FAILING, _MOST_DUE = 10, 500


@dataclass(frozen=True)
class Limits:
    seconds: float | None
    inputs: int | None
    shrink_seconds: float
    """For all findings and saved cases together, on top of `seconds`."""
    findings: int = 1
    types_end_of_file: bool = False
    seed: int | None = None
    """Given, the search neither goes on from earlier ones nor is kept for later ones."""
    is_fresh: bool = False


class Campaign:
    def __init__(self, pool: Pool, program: Program, names: Sequence[str], limits: Limits) -> None:
        """`names` are the implementations to compare; with none, all are."""
        self.started = time.monotonic()
        compared = _compared(program, names)
        self.guides = guides_of(program, compared)
        self.limits = limits
        goes_on = limits.seed is None and not limits.is_fresh
        self.history = load_history(compared) if goes_on else None
        self.seed = self.history.searches if self.history else limits.seed or 0
        self.search = Search(pool, compared, self.guides, self.seed)
        self.search.types_end_of_file |= limits.types_end_of_file
        self.statistics = Statistics()
        self.findings: list[Counterexample] = []
        self.flaky: Flaky | None = None
        self.asks_for_nothing = False
        self.by_sessions: set[int] = set()
        """The features that the sessions show."""
        self._pool = pool
        self.cases = program.cases
        self._sources = sources_digest(compared, self.guides)
        self._known: list[Disagreement] = []
        self._reported: list[Disagreement] = []

    @property
    def program(self) -> Program:
        return self.search.program

    @property
    def has_found(self) -> bool:
        return bool(self.findings or self.flaky)

    @property
    def shrink_seconds_left(self) -> float:
        return max(self.limits.shrink_seconds - self.statistics.seconds.get("shrinking", 0), 0)

    def run(self, show: OnProgress) -> None:
        """Raises `SuiteError` if it found nothing, and also compared nothing."""
        tried = self.statistics
        self._pool.deadline = self.started + (self.limits.seconds or math.inf)
        with suppress(OutOfTime), closing(self._outcomes()) as outcomes:
            for outcome in outcomes:
                tried.add(outcome)
                self._follow_up(outcome, show)
                if self._has_found_enough():
                    break
                show(self._share(), f"{counted(tried.inputs, 'input')} tried")
        self._pool.deadline = math.inf
        tried.seconds["searching"] = time.monotonic() - self.started - sum(tried.seconds.values())
        for index, finding in enumerate(self.findings):  # With the time that others did not need.
            if not finding.is_minimal and self.shrink_seconds_left > 1:
                self.findings[index] = self._shrunk(finding, len(self.findings) - index, show)
        self._remember()
        if problem := None if self.has_found else self._why_nothing_was_compared():
            raise SuiteError(f"{self.program.name}: {problem}")

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        """Count the time towards an activity, and let no deadline of the search cut it short."""
        began, deadline, self._pool.deadline = time.monotonic(), self._pool.deadline, math.inf
        try:
            yield
        finally:
            self.statistics.seconds[activity] += (spent := time.monotonic() - began)
            self._pool.deadline = deadline + spent * (activity == "shrinking")

    def _why_nothing_was_compared(self) -> str | None:
        tried = self.statistics
        if tried.inputs <= (not (self.asks_for_nothing or tried.lines)):
            return "time ran out before any input was tried"
        if tried.hidden and tried.hidden >= tried.inputs - tried.sessions > 0:
            return (
                "a known divergence ended the comparison of every input; "
                "leave that implementation out with --impl"
            )
        return None

    def _outcomes(self) -> Generator[Outcome]:
        search, history = self.search, self.history
        if history and history.sources == self._sources:
            search.corpus = history.corpus
        # Known divergences come first, so that the like is excused wherever else it shows.
        excused = {name for name, _ in self.program.known}
        cases = sorted(self.cases, key=lambda case: (case.name not in excused, case.timeout))
        self.asks_for_nothing = bool(cases) and not any(map(reads, cases))
        for case, outcome in zip_longest(cases, search.sessions(cases)):
            self.statistics.sessions += bool(case)
            self.by_sessions |= outcome.log.features.keys()
            yield self._past_known(case, outcome) if case and outcome.runs else outcome
        self.asks_for_nothing = not search.starts
        if history:
            stale = () if search.corpus is history.corpus else history.corpus.inputs
            search.replay([*history.failing, *stale, *history.due])
        wanted = self.limits.inputs
        yield from islice(search.outcomes(), wanted and max(wanted - (not cases), 1))

    def _past_known(self, case: Case, outcome: Outcome) -> Outcome:
        """Learn from a session what its known divergences look like, and compare it past them."""
        search, given = self.search, outcome.given
        runs = {run.implementation: run for run in outcome.runs}
        pairs = [
            each.names
            for each in outcome.suspicions
            if any((case.name, name) in self.program.known for name in each.names)
        ]
        for first, second in pairs:
            search.known = search.known.adding(given.lines, runs[first], runs[second])
        found = disagreements(self.program, search.known, given, runs)
        self._known += (_recent(d) for d in (*outcome.suspicions, *found) if d.names in pairs)
        is_past_known = len(found) < len(outcome.suspicions)
        return replace(outcome, suspicions=tuple(found), is_past_known=is_past_known)

    def _remember(self) -> None:
        search = self.search
        if self.limits.seed is None and self.statistics.inputs > self.statistics.sessions:
            earlier = self.history.failing if self.history else ()
            failing = [each.given for each in self.findings]
            failing += (each for each in earlier if each not in failing)
            kept, due = failing[:_MOST_FAILING], list(search.replays)[:_MOST_DUE]
            history = SearchHistory(self.seed + 1, self._sources, search.corpus, kept, due)
            store_history(self.program, history)

    def _is_known(self, found: Disagreement) -> bool:
        return any(alike(_recent(found), each) for each in self._known)

    def _is_new(self, found: Disagreement) -> bool:
        return not (self._is_known(found) or any(alike(found, each) for each in self._reported))

    def _has_found_enough(self) -> bool:
        return bool(self.flaky) or len(self.findings) == self.limits.findings

    def _follow_up(self, outcome: Outcome, show: OnProgress) -> None:
        self.statistics.hidden += any(map(self._is_known, outcome.suspicions))
        for suspicion in outcome.suspicions:
            if not self._has_found_enough() and self._is_new(suspicion):
                try:
                    self._settle(outcome, suspicion, show)
                except FlakyError as error:
                    self.flaky = error.found[0]

    def _settle(self, outcome: Outcome, suspicion: Disagreement, show: OnProgress) -> None:
        program, known, names = self.program, self.search.known, suspicion.names
        given = outcome.given.with_lines(suspicion.lines, eof=suspicion.needs_end_of_file)
        with self.timing("confirming"):
            original = confirm(self._pool, program, given, names, locate=known.disagreement)
            if not original:
                self._explain_away(outcome, suspicion)
                return
        found = self._shrunk(original, self.limits.findings - len(self.findings), show)
        self.findings += [found] * self._is_new(found.disagreement)
        # Whoever else differs from the first on that input is part of the same finding.
        self._reported += [
            suspicion,
            *disagreements(program, known, found.given, found.transcripts),
        ]

    def _explain_away(self, outcome: Outcome, suspicion: Disagreement) -> None:
        """Find out why the terminal did not show what was suspected."""
        if any(side.ending[0] is Ending.TIMED_OUT for side in suspicion.sides):
            self.statistics.set_aside(outcome)
            self.search.allow_more_time()
            return
        program = self.program
        forked = [name for name in suspicion.names if name not in outcome.on_terminal]
        jobs = [outcome.given.job(program.implementation(name), may_fork=True) for name in forked]
        if all(job.implementation.allows_fork for job in jobs):
            audits = self._pool.map(partial(audit, program, job) for job in jobs)
            unfaithful = {run.implementation for run, is_faithful in audits if not is_faithful}
            self.search.forbid_forks(unfaithful)
            self.statistics.unrepeated += not unfaithful

    def _shrunk(self, found: Counterexample, shares: int, show: OnProgress) -> Counterexample:
        """Spend on it one of so many equal shares of the time that is left for shrinking."""
        if not (seconds := self.shrink_seconds_left / shares):
            return found
        locate = self.search.known.disagreement
        with self.timing("shrinking"):
            try:
                return (
                    shrink(self._pool, self.program, found, seconds, show, locate=locate) or found
                )
            except FlakyError as error:
                self.flaky = error.found[0]
                return found

    def _share(self) -> float:
        left = self._pool.deadline - time.monotonic()
        by_time = 1 - left / self.limits.seconds if self.limits.seconds and left < math.inf else 0
        return max(by_time, self.statistics.inputs / (self.limits.inputs or math.inf))


def _recent(found: Disagreement) -> Disagreement:
    """Keep only the last typed lines, or any word at all might pass for one that was typed."""
    return replace(found, lines=found.lines[-_RECENT_LINES:])


def _compared(program: Program, names: Sequence[str]) -> Program:
    compared = program.only([chosen(program, name).name for name in names]) if names else program
    if len(compared.implementations) < 2:
        has = next((f"only {each.name}" for each in compared.implementations), "none")
        raise SuiteError(
            f"{program.name}: it takes two implementations to disagree; there is {has}"
        )
    return replace(compared, implementations=tuple(map(as_port, compared.implementations)))
