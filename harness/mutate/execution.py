"""In a worker: a changed copy of the program, through the sessions that reach the change."""

import math
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache, partial
from pathlib import Path

import eml_interp
from harness.mutate.spans import Edit
from harness.run.model import (
    SEARCH_MEMORY,
    SLOWDOWN,
    Ending,
    ForkOptions,
    Job,
    Transcript,
    case_job,
)
from harness.run.runner import Runner, started
from harness.suite.model import Case, Implementation, Program, Rules
from harness.verdict.compare import raised, same
from harness.verdict.judge import judge

_STEPS_FACTOR, _SPARE_STEPS, _SPARE_SECONDS = 10, 100_000, 2.5
_STOPPED = b"\nStepLimitExceeded: stopped after "

_expansion = lru_cache(maxsize=64)(eml_interp.transpile)


class Fate(Enum):
    FAILED = "failed"
    """A session fails, as it would under `check`."""
    RUNAWAY = "runaway"
    """It passed the bound on steps, or on memory."""
    TIMED_OUT = "timed-out"
    SURVIVED = "survived"
    INVALID = "invalid"
    """It does not compile, or expands to the same Python; it is not counted."""


@dataclass(frozen=True)
class Subject:
    program: Program
    interpreter: Implementation
    entry: Path


@dataclass(frozen=True)
class Baseline:
    """A session that an unchanged copy passes on the terminal, with what that cost."""

    case: Case
    steps: int
    may_fork: bool = False
    seconds: float = math.inf

    @property
    def max_steps(self) -> int:
        return _STEPS_FACTOR * self.steps + _SPARE_STEPS

    @property
    def timeout(self) -> float:
        """Bounds what takes no steps, such as sleep, or work inside a Python function."""
        return SLOWDOWN * min(self.case.timeout, SLOWDOWN * self.seconds + _SPARE_SECONDS)


def baseline_of(subject: Subject, case: Case, statements: int, runner: Runner) -> Baseline | None:
    """Return `None` if an unchanged copy fails, so that a failure would say nothing of a mutant."""
    baseline = Baseline(case, statements, may_fork=True)
    with _copy(subject.entry, {}) as entry:
        while True:
            job = _job(subject, entry, baseline)
            run, may_fork = runner.audit(job, partial(same, rules=subject.program.rules))
            if not _is_out_of_steps(case, run):
                break
            # The passes of a comprehension are steps too, and no statement counts them.
            baseline = replace(baseline, steps=baseline.max_steps * _STEPS_FACTOR)
        if _fate(subject, entry, case, run) is not Fate.SURVIVED:
            return None
    # A fork's traceback has other frames than the recorded one.
    may_fork = may_fork and not raised(run)
    return Baseline(case, run.steps or baseline.steps, may_fork, run.seconds)


def try_mutant(
    subject: Subject,
    name: str,
    original: str,
    edit: Edit,
    baselines: Sequence[Baseline],
    runner: Runner,
) -> Fate:
    """Apply `edit` to `original`, the text of the module `name`. Only the terminal passes it."""
    text = edit.applied(original)
    try:
        if _expansion(text) == _expansion(original):
            return Fate.INVALID
    except eml_interp.CompileError:
        return Fate.INVALID
    with _copy(subject.entry, {name: text}) as entry:
        quick = [each for each in baselines if each.may_fork]
        for baseline in (*quick, *(replace(each, may_fork=False) for each in baselines)):
            run = runner.run(_job(subject, entry, baseline))
            if (fate := _fate(subject, entry, baseline.case, run)) is not Fate.SURVIVED:
                return fate
    return Fate.SURVIVED


@contextmanager
def _copy(entry: Path, changed: dict[str, str]) -> Iterator[Path]:
    """Yield the entry of a changed copy of the program's folder, data files and all."""
    with tempfile.TemporaryDirectory(prefix="eml-mutant-") as scratch:
        folder = Path(scratch, entry.parent.name)
        folder.mkdir()
        for file in entry.parent.iterdir():
            if file.name in changed:
                (folder / file.name).write_bytes(changed[file.name].encode())
            else:
                (folder / file.name).symlink_to(file)
        yield folder / entry.name


def _job(subject: Subject, entry: Path, baseline: Baseline) -> Job:
    *run, _ = subject.interpreter.command
    command = (*run, "--max-steps", str(baseline.max_steps), str(entry))
    job = case_job(baseline.case, replace(subject.interpreter, command=command, source=entry))
    names_files = os.fsencode(subject.entry.parent) in baseline.case.expected.screen
    is_exact = subject.program.rules == Rules() and not names_files
    options = ForkOptions(max_steps=baseline.max_steps, stops_at_divergence=is_exact, is_last=True)
    fork = options if baseline.may_fork else None
    return replace(job, timeout=baseline.timeout, memory_limit=SEARCH_MEMORY, fork=fork)


def _is_out_of_steps(case: Case, run: Transcript) -> bool:
    return _STOPPED in run.output and _STOPPED not in case.expected.screen


def _fate(subject: Subject, entry: Path, case: Case, run: Transcript) -> Fate:
    if started(run).ending is Ending.EXHAUSTED or _is_out_of_steps(case, run):
        return Fate.RUNAWAY
    if run.ending is Ending.TIMED_OUT:
        return Fate.TIMED_OUT
    # A traceback names the program's files, and that these are copies is no fault of the mutant.
    output = run.output.replace(bytes(entry.parent), bytes(subject.entry.parent))
    result = judge(subject.program, case, replace(run, output=output))
    return Fate.FAILED if result.verdict.is_failure else Fate.SURVIVED
