"""In a worker: a changed copy of the program, through the sessions that reach the change."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path

from harness.coverage.model import Subject
from harness.mutate.mutants import Mutant, changes_nothing, compiles, planted, with_original_paths

from harness.run.model import (
    SEARCH_MEMORY,
    SLOWDOWN,
    Ending,
    ForkOptions,
    Job,
    Transcript,
)
from harness.run.runner import Runner, started
from harness.suite.model import Case, Implementation, Program
from harness.suite.rules import Rules
from harness.verdict.compare import raised, same
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_STEPS_FACTOR, _SPARE_STEPS, _SPARE_SECONDS = 10, 100_000, 2.5
_STOPPED = b"\nStepLimitExceeded: stopped after "


class Fate(Enum):
    FAILED = "failed"
    """A session fails, as it would under `check`."""
    RUNAWAY = "runaway"
    """It passed the bound on steps, or on memory."""
    TIMED_OUT = "timed-out"
    SURVIVED = "survived"
    EQUIVALENT = "equivalent"
    """It survived, and the suite says that no input could kill it; it is not counted."""
    INVALID = "invalid"
    """It does not compile, or compiles to the same as the original; it is not counted."""


KILLED = (Fate.FAILED, Fate.RUNAWAY, Fate.TIMED_OUT)


@dataclass(frozen=True)
class Baseline:
    """What a session costs an unchanged copy of the program, which passes it on the terminal."""

    steps: int
    may_fork: bool = False
    seconds: float = math.inf

    @property
    def max_steps(self) -> int:
        return _STEPS_FACTOR * self.steps + _SPARE_STEPS


def baseline_of(
    program: Program, subject: Subject, case: Case, statements: int, runner: Runner
) -> Baseline | None:
    """Return `None` if an unchanged copy fails, so that a failure would say nothing of a mutant."""
    baseline = Baseline(statements, may_fork=True)
    with planted(subject, None) as (copy, folder):
        while True:
            job = _job(program, subject, copy, case, baseline)
            run, may_fork = runner.audit(job, partial(same, rules=program.rules))
            if not _is_out_of_steps(case, run):
                break
            # The passes of a comprehension are steps too, and no statement counts them.
            baseline = replace(baseline, steps=baseline.max_steps * _STEPS_FACTOR)
        if _fate(program, subject, folder, case, run) is not Fate.SURVIVED:
            return None
    # A fork's traceback has other frames than the recorded one.
    return Baseline(run.steps or baseline.steps, may_fork and not raised(run), run.seconds)


def try_mutant(
    program: Program,
    subject: Subject,
    mutant: Mutant,
    sessions: Sequence[tuple[Case, Baseline]],
    runner: Runner,
) -> tuple[Fate, Case | None]:
    """Return the fate, and the case that killed it if one did. Only the terminal passes it."""
    quick = [(case, baseline) for case, baseline in sessions if baseline.may_fork]
    real = [(case, replace(baseline, may_fork=False)) for case, baseline in sessions]
    with planted(subject, mutant) as (copy, folder):
        if not compiles(subject, mutant, folder):
            return Fate.INVALID, None
        for case, baseline in (*quick, *real):
            run = runner.run(_job(program, subject, copy, case, baseline))
            if (fate := _fate(program, subject, folder, case, run)) is not Fate.SURVIVED:
                return fate, case
    return Fate.INVALID if changes_nothing(subject, mutant) else Fate.SURVIVED, None


def _job(
    program: Program, subject: Subject, copy: Implementation, case: Case, baseline: Baseline
) -> Job:
    names_files = bytes(subject.entry.parent) in case.expected.screen
    is_exact = program.rules == Rules() and not names_files
    options = ForkOptions(stops_at_divergence=is_exact, is_last=True)
    usual = min(case.timeout, SLOWDOWN * baseline.seconds + _SPARE_SECONDS)
    if subject.is_eml:
        *run, entry = copy.command
        copy = replace(copy, command=(*run, "--max-steps", str(baseline.max_steps), entry))
        options = replace(options, max_steps=baseline.max_steps)
    else:  # A port counts no steps, so its loops are bounded by the processor's time.
        options = replace(options, cpu_seconds=usual)
    fork = options if baseline.may_fork else None
    job = job_for(program, case, copy)
    return replace(job, timeout=SLOWDOWN * usual, memory_limit=SEARCH_MEMORY, fork=fork)


def _is_out_of_steps(case: Case, run: Transcript) -> bool:
    return _STOPPED in run.output and _STOPPED not in case.expected.screen


def _fate(program: Program, subject: Subject, folder: Path, case: Case, run: Transcript) -> Fate:
    if started(run).ending is Ending.EXHAUSTED or _is_out_of_steps(case, run):
        return Fate.RUNAWAY
    if run.ending is Ending.TIMED_OUT:
        return Fate.TIMED_OUT
    result = judge(program, case, with_original_paths(run, subject, folder))
    return Fate.FAILED if result.verdict.is_failure else Fate.SURVIVED
