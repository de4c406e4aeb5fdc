"""A subject's mutants, each against the sessions that reach it, the cheapest first.

The store keeps how each mutant fared on each case, for as long as the program's files, that case
and the modules that it imports are unchanged. The sessions themselves are run by every command.
"""

import ast
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import partial
from pathlib import Path

import eml_interp
from harness.instrument.coverage import Session, items_of, measure
from harness.run.environment import isolated_environment
from harness.run.model import SEARCH_MEMORY, SLOWDOWN, Ending, ForkOptions, Transcript, Watched
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner, started
from harness.search import store
from harness.search.budget import Budget
from harness.source.copy import files_in_reach, planted, with_original_paths
from harness.source.python import parsed
from harness.source.subject import Subject
from harness.suite.model import Case, Implementation, Program
from harness.suite.rules import Rules
from harness.tools.mutate.mutants import Mutant, MutantSample
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_STEPS_FACTOR, _SPARE_STEPS, _SPARE_SECONDS = 10, 100_000, 2.5
_STOPPED = b"\nStepLimitExceeded: stopped after "
_SECONDS_BETWEEN_SAVES = 2


class Fate(StrEnum):
    FAILED = auto()
    """A session fails, as it would under `check`."""
    RUNAWAY = auto()
    """It passed the bound on steps, or on memory."""
    TIMED_OUT = auto()
    SURVIVED = auto()
    EQUIVALENT = auto()
    """It survived, and the suite says that no input could kill it; it is not counted."""
    INVALID = auto()
    """It does not compile, or compiles to the same as the original; it is not counted."""


KILLED = (Fate.FAILED, Fate.RUNAWAY, Fate.TIMED_OUT)


@dataclass(frozen=True)
class _Trial:
    """A case, with the bounds that follow from what it costs an unchanged copy of the program."""

    program: Program
    subject: Subject
    case: Case
    max_steps: int
    seconds: float = math.inf
    may_fork: bool = False

    def run(self, copy: Implementation, runner: Runner, *, forks: bool) -> tuple[Fate, Watched]:
        screen = self.case.expected.screen + self.case.expected.stderr
        usual = min(self.case.timeout, self.seconds)
        is_exact = self.program.rules == Rules() and bytes(self.subject.entry.parent) not in screen
        fork = ForkOptions(usual, stops_at_divergence=is_exact, is_last=True)
        if self.subject.is_eml:  # Steps, unlike seconds, are the same on every machine.
            *words, entry = copy.command
            copy = replace(copy, command=(*words, "--max-steps", str(self.max_steps), entry))
            fork = replace(fork, cpu_seconds=0, max_steps=self.max_steps)
        job = job_for(self.program, self.case, copy)
        job = replace(job, timeout=SLOWDOWN * usual, memory_limit=SEARCH_MEMORY)
        watched = runner.watch(job, fork=fork if forks else None)
        run = with_original_paths(started(watched.transcript), self.subject, copy)
        if run.ending is Ending.EXHAUSTED or (_is_stopped(run) and _STOPPED not in screen):
            return Fate.RUNAWAY, watched
        if run.ending is Ending.TIMED_OUT:
            return Fate.TIMED_OUT, watched
        fails = judge(self.program, self.case, run).verdict.is_failure
        return Fate.FAILED if fails else Fate.SURVIVED, watched

    def calibrated(self, runner: Runner) -> "_Trial | None":
        """Return `None` if an unchanged copy fails, as a failure then says nothing of a mutant."""
        with planted(self.subject, {}) as copy:
            first, quick = self.run(copy, runner, forks=True)
            fate, real = self.run(copy, runner, forks=False) if quick.is_forked else (first, quick)
        if fate is Fate.SURVIVED:
            steps = max(self.max_steps, _STEPS_FACTOR * (quick.steps or 0) + _SPARE_STEPS)
            seconds = SLOWDOWN * real.transcript.seconds + _SPARE_SECONDS
            may_fork = quick.is_forked and first is Fate.SURVIVED
            return replace(self, max_steps=steps, seconds=seconds, may_fork=may_fork)
        # The passes of a comprehension are steps too, and no statement counts them.
        if fate is Fate.RUNAWAY and _is_stopped(real.transcript):
            return replace(self, max_steps=self.max_steps * _STEPS_FACTOR**2).calibrated(runner)
        return None


def _is_stopped(run: Transcript) -> bool:
    return _STOPPED in run.messages


def _try_mutant(
    subject: Subject, mutant: Mutant, trials: Sequence[_Trial], runner: Runner
) -> tuple[Fate, list[str]]:
    """Return the fate, and the cases that it holds for; `""` is for the edit itself.

    A fork can kill a mutant, but only the terminal passes it.
    """
    edited = replace(mutant.file, text=mutant.texts[mutant.file.path])
    with planted(subject, mutant.texts) as copy, warnings.catch_warnings(action="ignore"):
        try:
            if copy.source and subject.is_eml:  # This is cached, which a confined run cannot do.
                eml_interp.load(copy.source.with_name(edited.path.name))
            else:
                compile(edited.text, edited.name, "exec", dont_inherit=True)
        except (eml_interp.CompileError, SyntaxError):
            return Fate.INVALID, [""]
        for forks in (True, False):
            for trial in (each for each in trials if each.may_fork or not forks):
                if (fate := trial.run(copy, runner, forks=forks)[0]) is not Fate.SURVIVED:
                    return fate, [trial.case.name]
    if ast.dump(parsed(edited.python)) == ast.dump(parsed(mutant.file.python)):
        return Fate.INVALID, [""]
    return Fate.SURVIVED, ["", *(each.case.name for each in trials)]


class MutationCampaign:
    def __init__(self, pool: Pool, program: Program, sample: MutantSample) -> None:
        self.sample, self.subject = sample, sample.subject
        self.sessions: list[Session] = []
        self.unusable: dict[str, Case] = {}
        """The cases that pass, but not on an unchanged copy of the program."""
        self._pool, self._program = pool, program
        self._key = _store_key(program, sample.subject)
        kept = store.read(self._key) or {}
        self.searches: dict[str, int] = kept.get("searches", {})
        """For each mutant, how often an input that kills it has been sought."""
        self._fates: dict[str, dict[str, str]] = kept.get("fates", {})
        self._case_keys = {"": ""}
        self._reaching: dict[Mutant, list[str]] = {each: [] for each in sample.mutants}
        self._trials: dict[str, _Trial] = {}

    def forget(self, *, only_kills: bool) -> None:
        """Drop what earlier commands found out about the sample's mutants."""
        for key in (each.key for each in self.sample.mutants):
            kept = self._fates.pop(key, {}).items()
            self._fates[key] = {case: f for case, f in kept if only_kills and f not in KILLED}

    def add_cases(self, cases: Sequence[Case], budget: Budget, show: OnProgress) -> None:
        """Run them, to see which mutants they reach. One that time cuts short may reach any."""
        new = measure(self._pool, self._program, self.subject, cases, budget.deadline, show)
        self.sessions += new.sessions
        for session in (each for each in new.sessions if each.conforms or not each.verdict):
            name = session.case.name
            given = replace(session.case, origin=""), set(session.imported)
            self._case_keys[name] = store.fingerprint(given)[:16]
            counts = _statement_counts(self.subject, session)
            for mutant, cases_so_far in self._reaching.items():
                places = ((mutant.file.path, line) for line in mutant.edit.reached_by)
                # Nothing is known of a line that is excluded from coverage.
                if any([counts[each] for each in places if each in counts] or [1]):
                    cases_so_far.append(name)

    def decide(self, mutants: Sequence[Mutant], budget: Budget, show: OnProgress) -> None:
        """Give each slow session a round of its own, on what the quicker ones have let through."""
        sessions = sorted((s for s in self.sessions if s.conforms), key=lambda s: s.seconds)
        longest = SLOWDOWN * max([1, *(each.seconds for each in sessions[:1])])
        quick = [each for each in sessions if each.seconds <= longest]
        quick.sort(key=lambda each: (len(each.case.expected.screen), each.case.name))
        try:
            with suppress(OutOfTime):
                for each in (quick, *([slow] for slow in sessions[len(quick) :])):
                    self._round([m for m in mutants if not self.fate(m)], each, budget, show)
        finally:
            self._save()

    def cases_of(self, mutant: Mutant) -> list[str]:
        return [each for each in self._reaching[mutant] if each not in self.unusable]

    def fate(self, mutant: Mutant) -> Fate | None:
        """Return `None` while it is undecided."""
        fates = [self._fate_on(mutant, case) for case in ("", *self.cases_of(mutant))]
        if decisive := next((each for each in fates if each not in (Fate.SURVIVED, None)), None):
            return Fate(decisive)
        survivor = Fate.EQUIVALENT if mutant in self.sample.marks else Fate.SURVIVED
        return survivor if all(fates) else None

    def having(self, *fates: Fate | None) -> list[Mutant]:
        found = (each for each in self.sample.mutants if self.fate(each) in fates)
        return sorted(found, key=lambda each: each.number)

    @property
    def score(self) -> tuple[int, int]:
        """How many mutants were killed, and how many count. The undecided ones count."""
        return len(self.having(*KILLED)), len(self.having(*KILLED, Fate.SURVIVED, None))

    @property
    def seconds_needed(self) -> float:
        """About how long one worker would take to run the undecided mutants on their new cases."""
        seconds = {each.case.name: each.seconds for each in self.sessions}
        return sum(seconds[case] for each in self.having(None) for case in self._untried(each))

    def _untried(self, mutant: Mutant) -> set[str]:
        return {case for case in self.cases_of(mutant) if not self._fate_on(mutant, case)}

    def _save(self) -> None:
        store.write(self._key, {"fates": self._fates, "searches": self.searches})

    def _fate_on(self, mutant: Mutant, case: str) -> str | None:
        return self._fates.get(mutant.key, {}).get(self._case_keys[case])

    def _round(
        self, mutants: list[Mutant], sessions: list[Session], budget: Budget, show: OnProgress
    ) -> None:
        untried = {each: self._untried(each) for each in mutants}
        needed = set[str]().union(*untried.values())
        self._calibrate([each for each in sessions if each.case.name in needed], budget)
        trials = [self._trials[s.case.name] for s in sessions if s.case.name in self._trials]
        due = {m: [each for each in trials if each.case.name in untried[m]] for m in mutants}
        mutants = [each for each in mutants if due[each] or not self._fate_on(each, "")]
        tasks = (partial(_try_mutant, self.subject, each, due[each]) for each in mutants)
        answers, unsaved = self._pool.as_completed(tasks, budget.deadline), Budget()
        for done, (index, (fate, cases)) in enumerate(answers, start=1):
            fates = self._fates.setdefault(mutants[index].key, {})
            fates |= {self._case_keys[each]: fate for each in cases}
            show(done / len(mutants), f"{self.subject.name}: {done} of {len(mutants)} mutants run")
            if unsaved.spent > _SECONDS_BETWEEN_SAVES:
                self._save()
                unsaved = Budget()

    def _calibrate(self, sessions: Sequence[Session], budget: Budget) -> None:
        new = [each for each in sessions if each.case.name not in self._trials]
        tasks = []
        for each in new:
            steps = _STEPS_FACTOR * sum(_statement_counts(self.subject, each).values())
            tasks.append(_Trial(self._program, self.subject, each.case, steps + _SPARE_STEPS))
        found = self._pool.map((each.calibrated for each in tasks), budget.deadline)
        for session, trial in zip(new, found, strict=True):
            if trial:
                self._trials[session.case.name] = trial
            else:
                self.unusable[session.case.name] = session.case


def _statement_counts(subject: Subject, session: Session) -> dict[tuple[Path, int], int]:
    return {
        (file.path, item.line): count
        for file, counts in zip(subject.files, session.counts or (), strict=False)
        for item, count in zip(items_of(file), counts, strict=True)
        if not item.is_branch
    }


def _store_key(program: Program, subject: Subject) -> str:
    """Return a digest of all that decides a verdict, besides the case and the mutant."""
    own = subject.implementation
    surroundings: object = None  # A bundle's modules are unpacked anew for each command.
    if not own.is_in_bundle:
        _, files = files_in_reach(subject.entry, own.isolation.suite)
        data = [each for each in files if each.name != "conformance.toml"]
        passed = isolated_environment(own.isolation, Path(), Path())
        surroundings = own.command, own.env, own.isolation.has_fresh_home, passed, data
    checks = program.checks and sorted(program.checks.parent.glob("*.py"))
    texts = [file.text for file in subject.files]
    parts = (subject.name, texts, surroundings, checks, program.known, program.rules)
    return store.fingerprint("mutate", *parts)
