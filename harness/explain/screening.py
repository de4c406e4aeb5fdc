"""Trying edits: what each does to the samples. They are made to copies, never to the source."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Self

import eml_interp
from harness.coverage.model import Subject
from harness.explain.expansion import expanded, expanded_edit
from harness.explain.samples import Position, Sample, first_wrong
from harness.explain.traced import Target
from harness.explain.tracing.statements import Location
from harness.mutate.change import Change, Edit
from harness.mutate.mutants import Mutant, planted, planted_in_turn
from harness.run.model import SLOWDOWN, BoundedInput, ForkOptions, Transcript
from harness.run.runner import Runner
from harness.suite.model import Case, Program
from harness.verdict.compare import same, truncated

_LEAST_SECONDS, _SPARE_OUTPUT = 0.1, 4096


class RunOutcome(Enum):
    """What an edit does to one run."""

    KEPT_RIGHT = auto()
    MENDED = auto()
    DELAYED = auto()
    """It goes wrong on a later line than it did."""
    CHANGED = auto()
    """The same line is wrong, in another way."""
    UNCHANGED = auto()
    HARMED = auto()
    """Something that was right is wrong."""


_MISSES = (RunOutcome.UNCHANGED, RunOutcome.HARMED)
_COSTS = {
    RunOutcome.DELAYED: 1,
    RunOutcome.CHANGED: 2,
    RunOutcome.UNCHANGED: 2,
    RunOutcome.HARMED: 4,
}
_MOST_COST = 8
"""An edit is tried on further samples until its outcomes have cost so much."""


@dataclass(frozen=True)
class Proposed:
    """An edit to one statement, or a new statement beside it."""

    place: Location
    edit: Edit
    weight: float
    """How often an edit of this kind is the repair."""
    inserted: str = ""
    """The new statement, if it is one."""

    def as_mutant(self, subject: Subject) -> Mutant:
        file = next(each for each in subject.files if str(each.path) == self.place.file)
        return Mutant(0, file, Change(self.place.line, "", self.edit, range(0)))


@dataclass(frozen=True)
class Effect:
    proposed: Proposed
    outcomes: tuple[RunOutcome, ...]
    """For each sample that it was tried on. The first is the case itself."""

    @property
    def reaches(self) -> bool:
        """Whether it changes the case's wrong output, and nothing before that."""
        return self.outcomes[0] not in _MISSES

    @property
    def helps(self) -> bool:
        """Whether it gets the case past its first difference."""
        return self.outcomes[0] in (RunOutcome.MENDED, RunOutcome.DELAYED)

    @property
    def is_complete(self) -> bool:
        """Whether every sample is then right to its end."""
        return _COSTS.keys().isdisjoint(self.outcomes)


@dataclass(frozen=True)
class _Example:
    """A sample without its traces, which are too large to send to a worker."""

    given: BoundedInput
    expected: Transcript | Case
    unedited: Transcript
    wrong_at: Position | None


class _CachingCompiler:
    """An edit is run on several inputs, and leaves all files but one as they were."""

    @staticmethod
    @lru_cache(maxsize=64)
    def compile(source: str | bytes, file: str) -> CodeType:
        return compile(source, file, "exec", dont_inherit=True)


@dataclass(frozen=True)
class Screening:
    """All that a worker needs to try edits."""

    program: Program
    target: Target
    subject: Subject
    runnable: Subject
    """The subject itself, or the expansion of its EML."""
    examples: Sequence[_Example]
    first_seconds: float
    """How long the first example takes in a new process."""
    usual_seconds: float
    is_persistent: bool = True

    def calibrated(self, runner: Runner) -> Self:
        """Time a run, and give up persistent mode unless a second run in it is like a first."""
        example = self.examples[0]
        with planted(self.runnable, None) as (_, folder):
            first, second = (self._run(folder, example, runner) for _ in range(2))
        if all(same(example.unedited, each, self.program.rules) for each in (first, second)):
            return replace(self, first_seconds=first.seconds, usual_seconds=second.seconds)
        return replace(self, is_persistent=False)

    def try_all(self, batch: Sequence[Proposed], runner: Runner) -> list[Effect]:
        mutants = {}
        for proposed in batch:
            with suppress(eml_interp.CompileError):
                mutants[proposed] = self._mutant(proposed)
        folders = planted_in_turn(self.runnable, list(mutants.values()))
        return [
            Effect(proposed, tuple(self._outcomes(folder, runner)))
            for proposed, folder in zip(mutants, folders, strict=True)
        ]

    def _mutant(self, proposed: Proposed) -> Mutant:
        mutant = proposed.as_mutant(self.subject)
        if not self.subject.is_eml:
            return mutant
        python = self.runnable.files[self.subject.files.index(mutant.file)]
        edit = expanded_edit(mutant.file.text, python.text, proposed.edit)
        return Mutant(0, python, replace(mutant.change, edit=edit))

    def _outcomes(self, folder: Path, runner: Runner) -> Iterator[RunOutcome]:
        cost = 0
        for index, example in enumerate(self.examples):
            run = self._run(folder, example, runner)
            yield (outcome := _outcome(self.program, example, run))
            cost += _COSTS.get(outcome, 0)
            if cost >= _MOST_COST or (not index and outcome in _MISSES):
                return

    def _run(self, folder: Path, example: _Example, runner: Runner) -> Transcript:
        job = self.target.job(example.given, folder / self.runnable.entry.name)
        cpu = max(SLOWDOWN * self.first_seconds, _LEAST_SECONDS)
        fork = job.fork and ForkOptions(
            cpu, compiler=_CachingCompiler, is_last=not self.is_persistent, is_persistent=True
        )
        timeout = min(job.timeout, SLOWDOWN * cpu if fork else cpu + 1)
        limit = example.given.usual_output + _SPARE_OUTPUT
        return runner.run(replace(job, fork=fork, timeout=timeout, output_limit=limit))


@contextmanager
def screening(
    program: Program, target: Target, samples: Sequence[Sample], seconds: float
) -> Iterator[Screening]:
    """`seconds` is how long the case, which is the first sample, takes on the terminal."""
    assert target.subject
    examples = [_Example(s.given, s.expected, s.suspect.transcript, s.wrong_at) for s in samples]
    subject, first = target.subject, examples[0]
    if isinstance(first.expected, Transcript) and first.wrong_at:
        # Most edits are tried on this alone, so it ends with the step that goes wrong.
        step, typed = first.wrong_at.step, first.given.input
        short = replace(first.given, input=replace(typed, keystrokes=typed.keystrokes[:step]))
        expected, unedited = truncated(first.expected, step), truncated(first.unedited, step)
        examples.insert(0, _Example(short, expected, unedited, first.wrong_at))
    with tempfile.TemporaryDirectory(prefix="eml-expansion-") as scratch:
        runnable = expanded(subject, Path(scratch)) if subject.is_eml else subject
        yield Screening(program, target, subject, runnable, examples, seconds, seconds)


def _outcome(program: Program, example: _Example, run: Transcript) -> RunOutcome:
    before, now = example.wrong_at, first_wrong(program, example.expected, run)
    if not now:
        return RunOutcome.MENDED if before else RunOutcome.KEPT_RIGHT
    if not before:
        return RunOutcome.HARMED
    if now.step > before.step or b"\n" in run.output[before.offset : now.offset]:
        return RunOutcome.DELAYED
    old = example.unedited
    start = old.output.rfind(b"\n", 0, before.offset) + 1
    stops = (run.status and not old.status) or (run.is_cut_off and not old.is_cut_off)
    if now.step < before.step or now.offset < start or stops:
        return RunOutcome.HARMED
    line = b"".join(old.output[start:].partition(b"\n")[:2])
    if not run.output.startswith(line, start):
        return RunOutcome.CHANGED
    only_files_differ = run.output == old.output and run.files != old.files
    return RunOutcome.CHANGED if only_files_differ else RunOutcome.UNCHANGED
