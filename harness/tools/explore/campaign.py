"""The `explore` command from end to end: it searches, and shrinks and confirms what it finds."""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, zip_longest

from harness.run.model import Ending, Transcript
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.search import store
from harness.search.attempt import Outcome, disagreements, objections_to
from harness.search.budget import Budget
from harness.search.counterexample import Counterexample, FlakyError, confirm, shrink
from harness.search.disagreement import Disagreement, alike
from harness.search.line_passes import Lines, reduce_lines
from harness.search.loop import Search, reads
from harness.search.target import BoundedInput, Target
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Input, Program
from harness.suite.selection import chosen
from harness.text import counted
from harness.verdict.flakiness import Flaky

_RECENT_LINES = 4
_MOST_FAILING, _MOST_KEPT = 10, 300
_RARE = 0.02
"""The share of passing inputs that may show a feature, if it is still to stand for a fault."""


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


@dataclass(frozen=True)
class Objection:
    """An input on which the implementations agree, and the program's checks find them wrong."""

    given: BoundedInput
    run: Transcript
    problems: tuple[str, ...]


@dataclass
class Statistics:
    sessions: int = 0
    inputs: int = 0
    lines: int = 0
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The time spent on each activity, such as shrinking."""
    ran: Counter[str] = field(default_factory=Counter)
    on_terminal: Counter[str] = field(default_factory=Counter)
    past_known: int = 0
    """The inputs that were compared past a known divergence."""
    hidden: int = 0
    """The inputs whose comparison a known divergence ended."""
    unrepeated: int = 0
    unjudged: Counter[str | None] = field(default_factory=Counter)
    """The inputs on which all died, by exception; under `None`, those that a limit cut short."""
    examples: dict[str | None, Input] = field(default_factory=dict)
    """The shortest input of each kind in `unjudged`."""

    def add(self, outcome: Outcome) -> None:
        self.inputs += 1
        self.lines += len(outcome.given.lines)
        self.past_known += outcome.is_past_known
        self.ran.update(outcome.ran.keys())
        self.on_terminal.update(
            name for name, (is_forked, _) in outcome.ran.items() if not is_forked
        )
        if outcome.raised or outcome.is_undecided:
            self.set_aside(outcome, outcome.raised)

    def set_aside(self, outcome: Outcome, exception: str | None = None) -> None:
        self.unjudged[exception] += 1
        lines = (each.line.encode("utf-8", "surrogateescape") for each in outcome.exchanges)
        typed = outcome.given.input.with_lines(lines)
        best = self.examples.get(exception, typed)
        self.examples[exception] = min(best, typed, key=lambda each: len(each.lines))


class Campaign:
    def __init__(
        self,
        pool: Pool,
        program: Program,
        cases: Sequence[Case],
        names: Sequence[str],
        limits: Limits,
    ) -> None:
        """`names` are the implementations to compare; with none, all are."""
        self.budget = Budget(limits.seconds or math.inf)
        self.program = _compared(program, names)
        self.cases, self.limits = cases, limits
        place = (program.bundle or program.suite).resolve()
        self._key = ascii(("explore", place, program.name, sorted(names)))
        self._stored = (limits.seed is None and not limits.is_fresh and store.read(self._key)) or {}
        self.earlier_searches: int = self._stored.get("searches", 0)
        self.seed = self.earlier_searches if limits.seed is None else limits.seed
        engines = [each for each in program.implementations if each.engine]
        self.search = Search(pool, self.program, self.seed, engines)
        self.search.types_end_of_file = limits.types_end_of_file
        self.statistics = Statistics()
        self.findings: list[Counterexample] = []
        self.objections: list[Objection] = []
        self.flaky: Flaky | None = None
        self.asks_for_nothing = False
        self.by_sessions: set[int] = set()
        """The features that the sessions show."""
        self._pool = pool
        self._known: list[Disagreement] = []
        self._reported: list[Disagreement] = []
        self._causes: set[int] = set()
        """For each finding, the rarest feature that it needs."""

    @property
    def found(self) -> int:
        return len(self.findings) + len(self.objections) + bool(self.flaky)

    @property
    def shrink_seconds_left(self) -> float:
        return max(self.limits.shrink_seconds - self.statistics.seconds.get("shrinking", 0), 0)

    def run(self, show: OnProgress) -> None:
        """Raises `SuiteError` if it found nothing, and also compared nothing."""
        tried = self.statistics
        with suppress(OutOfTime), closing(self._outcomes()) as outcomes:
            for outcome in outcomes:
                tried.add(outcome)
                try:
                    self._follow_up(outcome, show)
                except FlakyError as error:
                    self.flaky = error.found[0]
                if self.flaky or self.found >= self.limits.findings:
                    break
                done = max(self.budget.progress, tried.inputs / (self.limits.inputs or math.inf))
                show(done, f"{counted(tried.inputs, 'input')} tried")
        tried.seconds["searching"] = self.budget.spent - sum(tried.seconds.values())
        self._remember()
        if self.found:
            return
        if tried.inputs <= (not (self.asks_for_nothing or tried.lines)):
            raise SuiteError(f"{self.program.name}: time ran out before any input was tried")
        if tried.hidden and tried.hidden >= tried.inputs - tried.sessions > 0:
            cause = "a known divergence ended the comparison of every input"
            raise SuiteError(
                f"{self.program.name}: {cause}; leave that implementation out with --impl"
            )

    @contextmanager
    def timing(self, activity: str) -> Iterator[None]:
        watch = Budget()
        try:
            yield
        finally:
            self.statistics.seconds[activity] += watch.spent

    def _outcomes(self) -> Generator[Outcome]:
        search = self.search
        # Known divergences come first, so that the like is excused wherever else it shows.
        excused = {name for name, _ in self.program.known}
        cases = sorted(self.cases, key=lambda case: (case.name not in excused, case.timeout))
        self.asks_for_nothing = bool(cases) and not any(map(reads, cases))
        for case, outcome in zip_longest(cases, search.sessions(cases, self.budget)):
            self.statistics.sessions += bool(case)
            self.by_sessions |= outcome.features.keys()
            yield self._past_known(case, outcome) if case and outcome.suspicions else outcome
        self.asks_for_nothing = not search.starts
        settings = {_setting(each): each for each in search.starts}
        for setting, seed, lines, has_eof in (
            *self._stored.get("failing", ()),
            *self._stored.get("inputs", ()),
        ):
            if setting in settings:
                typed = (each.encode("latin-1") for each in lines)
                search.replay([settings[setting].with_seed(seed).with_lines(typed, eof=has_eof)])
        left = self.limits.inputs and max(self.limits.inputs - (not cases), 1)
        while search.starts and left != 0:
            shrunk_before = self.statistics.seconds.get("shrinking", 0)
            with (
                suppress(OutOfTime),
                closing(search.outcomes(self.budget.extended(shrunk_before))) as new,
            ):
                for outcome in islice(new, left):
                    left = left and left - 1
                    yield outcome
            if self.statistics.seconds.get("shrinking", 0) == shrunk_before:
                return  # Otherwise the time that went into shrinking is given back.

    def _past_known(self, case: Case, outcome: Outcome) -> Outcome:
        """Learn from a session what its known divergences look like, and compare it past them."""
        search, given, runs = self.search, outcome.given, outcome.runs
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
        """Keep the findings, and the inputs that show the rarest features, to start from."""
        if self.limits.seed is not None or self.statistics.inputs <= self.statistics.sessions:
            return
        corpus = self.search.corpus
        rarest = sorted(corpus.shortest.keys() - self.by_sessions, key=corpus.counts.__getitem__)
        inputs = (corpus.shortest[each].start for each in rarest[: 3 * _MOST_KEPT])
        failing = [_plain(each.given) for each in self.findings]
        failing += (_plain(each.given) for each in self.objections)
        failing += (each for each in self._stored.get("failing", ()) if each not in failing)
        kept = list(
            {ascii(each): each for each in map(_plain, (*self.search.replays, *inputs))}.values()
        )
        stored = {
            "searches": self.seed + 1,
            "failing": failing[:_MOST_FAILING],
            "inputs": kept[:_MOST_KEPT],
        }
        store.write(self._key, stored)

    def _is_known(self, found: Disagreement) -> bool:
        return any(alike(_recent(found), each) for each in self._known)

    def _is_new(self, found: Disagreement) -> bool:
        return not (self._is_known(found) or any(alike(found, each) for each in self._reported))

    def _follow_up(self, outcome: Outcome, show: OnProgress) -> None:
        self.statistics.hidden += any(map(self._is_known, outcome.suspicions))
        for suspicion in outcome.suspicions:
            shown = (outcome.features.get(each, math.inf) for each in self._causes)
            is_explained = any(typed <= len(suspicion.lines) for typed in shown)
            if self.found < self.limits.findings and self._is_new(suspicion) and not is_explained:
                self._settle(outcome, suspicion, show)
        kinds = {_kind(each.problems[0]) for each in self.objections}
        if outcome.objections and _kind(outcome.objections[0]) not in kinds:
            self._settle_objection(outcome)

    def _shrinking(self) -> Budget:
        return Budget(self.shrink_seconds_left / (self.limits.findings - self.found))

    def _settle(self, outcome: Outcome, suspicion: Disagreement, show: OnProgress) -> None:
        program, locate = self.program, self.search.known.disagreement
        given = outcome.given.with_lines(suspicion.lines, eof=suspicion.needs_end_of_file)
        found = None
        if (budget := self._shrinking()).seconds:
            with self.timing("shrinking"):
                unconfirmed = Counterexample(given, suspicion, outcome.runs, len(given.lines))
                found = shrink(self._pool, program, unconfirmed, budget, show, locate=locate)
        with self.timing("confirming"):
            found = found or confirm(
                self._pool, program, given, suspicion.names, outcome.runs, locate
            )
        if not found:
            if any(side.ending[0] is Ending.TIMED_OUT for side in suspicion.sides):
                self.statistics.set_aside(outcome)
                self.search.allow_more_time()
            else:
                self.statistics.unrepeated += 1
                self.search.forbid_forks(suspicion.names if self.statistics.unrepeated > 2 else ())
            return
        if self._is_new(found.disagreement):
            self.findings.append(found)
            if self.found < self.limits.findings:
                self._causes.update(self._rarest_feature(found.given))
        # Whoever else differs from the first on that input is part of the same finding.
        self._reported += [
            suspicion,
            *disagreements(program, self.search.known, found.given, found.transcripts),
        ]

    def _rarest_feature(self, given: BoundedInput) -> list[int]:
        counts, most = self.search.corpus.counts, _RARE * self.statistics.inputs
        rarest = sorted(self.search.features_of(given), key=lambda each: (counts[each], each))
        return [each for each in rarest if counts[each] <= most][:1] if most >= 1 else []

    def _settle_objection(self, outcome: Outcome) -> None:
        program, target = self.program, self.search.targets[0]
        given, kind = outcome.given, _kind(outcome.objections[0])

        def oracle(inputs: Sequence[Lines]) -> list[int | None]:
            tasks = (
                partial(_objects, program, target, given.with_lines(each), kind) for each in inputs
            )
            return [
                len(lines) if does else None
                for lines, does in zip(inputs, self._pool.map(tasks), strict=True)
            ]

        with self.timing("shrinking"):
            deadline, batch = self._shrinking().deadline, 2 * self._pool.jobs
            given = given.with_lines(
                reduce_lines(given.lines, oracle, deadline, batch=batch, open_ended=False).best
            )
        with self.timing("confirming"):
            [run] = self._pool.run([given.job(target.implementation)])
        if problems := objections_to(program, run, given):
            self.objections.append(Objection(given, run, problems))


def _objects(
    program: Program, target: Target, given: BoundedInput, kind: str, runner: Runner
) -> bool:
    return kind in map(_kind, objections_to(program, target.run(runner, given).transcript, given))


def _kind(problem: str) -> str:
    return "".join(filter(str.isalpha, problem))


def _setting(given: BoundedInput) -> str:
    return store.fingerprint(given.setting)


def _plain(given: BoundedInput) -> list[object]:
    lines = [line.decode("latin-1") for line in given.lines]
    return [_setting(given), given.input.seed, lines, given.input.has_eof]


def _recent(found: Disagreement) -> Disagreement:
    """Keep only the last typed lines, or any word at all might pass for one that was typed."""
    return replace(found, lines=found.lines[-_RECENT_LINES:])


def _compared(program: Program, names: Sequence[str]) -> Program:
    compared = program.only([chosen(program, name).name for name in names]) if names else program
    if len(compared.implementations) < 2 and not (compared.implementations and program.checks):
        has = next((f"only {each.name}" for each in compared.implementations), "none")
        raise SuiteError(
            f"{program.name}: it takes two implementations to disagree; there is {has}"
        )
    return compared
