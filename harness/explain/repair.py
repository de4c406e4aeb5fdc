"""The search for an edit that mends the failure. Edits are made to copies, never to the source."""

import difflib
import math
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import eml_interp
from harness.coverage.model import Subject
from harness.explain.edits import Ingredients, repairs
from harness.explain.expansion import expanded, expanded_edit
from harness.explain.samples import Position, Sample, first_wrong
from harness.explain.traced import Target
from harness.explain.tracing.statements import Location, split_source
from harness.mutate.change import Change, Edit
from harness.mutate.mutants import Mutant, mutants_of, planted, with_original_paths
from harness.run.model import SLOWDOWN, BoundedInput, ForkOptions, Transcript
from harness.run.pool import Pool
from harness.run.runner import Runner
from harness.suite.model import Case, Program
from harness.verdict.compare import truncated
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_BATCH, _AHEAD, _FEWEST_CONSIDERED = 4, 6, 600
_FOCUS = 0.8
"""Below 1, a likely edit to an unlikely statement is tried sooner than the scores alone say."""
_AFTER_A_REPAIR = 100
"""How many more edits are tried once one mends every sample, as a likelier one may too."""
_LEAST_SECONDS, _SPARE_OUTPUT, _MOST_MISSES = 0.1, 4096, 3


@dataclass(frozen=True)
class Proposed:
    """An edit to one statement."""

    place: Location
    edit: Edit
    weight: float


@dataclass(frozen=True)
class Effect:
    """What an edit did to the samples."""

    proposed: Proposed
    touches: bool = False
    """Whether it changed the wrong output, and nothing before that."""
    mended: float = 0
    """The share of the failing samples that it gets past their first difference."""
    is_complete: bool = False
    """Whether every sample is then right to its end."""


@dataclass(frozen=True)
class _Example:
    given: BoundedInput
    expected: Transcript | Case
    wrong_at: Position | None


@dataclass(frozen=True)
class _Screening:
    """All that a worker needs to try edits."""

    program: Program
    target: Target
    subject: Subject
    runnable: Subject
    """The subject itself, or the expansion of its EML."""
    examples: Sequence[_Example]
    wrong: Transcript
    """The first example's run, without any edit."""
    seconds: float
    """How long the case takes on the terminal."""

    def try_all(self, batch: Sequence[Proposed], runner: Runner) -> list[Effect]:
        effects = []
        for proposed in batch:
            try:
                mutant = _mutant(self.subject, proposed)
                if self.subject.is_eml:
                    python = self.runnable.files[self.subject.files.index(mutant.file)]
                    edit = expanded_edit(mutant.file.text, python.text, proposed.edit)
                    mutant = Mutant(0, python, replace(mutant.change, edit=edit))
            except eml_interp.CompileError:
                continue
            with planted(self.runnable, mutant) as (_, folder):
                effects.append(self._effect(proposed, folder, runner))
        return effects

    def _effect(self, proposed: Proposed, folder: Path, runner: Runner) -> Effect:
        mended = misses = 0
        for index, example in enumerate(self.examples):
            run = self._run(folder, example, runner)
            before, now = example.wrong_at, first_wrong(self.program, example.expected, run)
            is_past = bool(before and (not now or _is_past(run, now, before)))
            if not index and before and now and not is_past:
                wrong = self.wrong.output
                start = wrong.rfind(b"\n", 0, before.offset) + 1
                line = b"".join(wrong[start:].partition(b"\n")[:2])
                is_changed = not run.output.startswith(line, start)
                is_changed |= run.output == wrong and run.files != self.wrong.files
                return Effect(proposed, is_changed and now.offset >= start and not run.status)
            mended += is_past
            if (misses := misses + bool(now)) > _MOST_MISSES:
                break
        failing = sum(bool(each.wrong_at) for each in self.examples)
        return Effect(proposed, True, mended / failing, not misses)

    def _run(self, folder: Path, example: _Example, runner: Runner) -> Transcript:
        job = self.target.job(example.given, folder / self.runnable.entry.name)
        cpu = max(SLOWDOWN * self.seconds, _LEAST_SECONDS)
        fork = job.fork and ForkOptions(cpu_seconds=cpu, is_last=True, keeps_imports=True)
        timeout = min(job.timeout, SLOWDOWN * cpu if fork else cpu + 1)
        limit = example.given.usual_output + _SPARE_OUTPUT
        return runner.run(replace(job, fork=fork, timeout=timeout, output_limit=limit))


def _is_past(run: Transcript, now: Position, before: Position) -> bool:
    """Say whether a run that still goes wrong does so on a later line than it did."""
    return now.step > before.step or b"\n" in run.output[before.offset : now.offset]


def _mutant(subject: Subject, proposed: Proposed) -> Mutant:
    file = next(each for each in subject.files if str(each.path) == proposed.place.file)
    return Mutant(0, file, Change(proposed.place.line, "", proposed.edit, range(0)))


def proposals(
    subject: Subject,
    other: Subject | None,
    samples: Sequence[Sample],
    scores: Mapping[Location, float],
    most: int,
) -> list[Proposed]:
    """Return the edits to try, the most promising first."""
    sources = {str(file.path): split_source(file.text) for file in subject.files}
    theirs = [split_source(file.text) for file in other.files] if other else []
    stock = Ingredients.of(samples, sources.values(), theirs)
    changes = {name: list[Change]() for name in sources}
    for mutant in mutants_of(subject):
        changes[str(mutant.file.path)].append(mutant.change)
    found: list[Proposed] = []
    for place in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(found) < max(2 * most, _FEWEST_CONSIDERED):
            source = sources[place.file]
            edits = repairs(source, source.by_line[place.line], changes[place.file], stock)
            found += (Proposed(place, edit, weight) for weight, edit in edits)
    found.sort(key=lambda each: -_FOCUS * scores[each.place] - math.log(each.weight))
    return found[:most]


def try_edits(
    pool: Pool,
    program: Program,
    target: Target,
    samples: Sequence[Sample],
    edits: Sequence[Proposed],
    seconds: float,
    deadline: float,
) -> Iterator[Effect]:
    """Yield what each edit does, until one has mended everything or the time is up."""
    assert target.subject
    subject, first = target.subject, samples[0]
    examples = [_Example(each.given, each.expected, each.wrong_at) for each in samples]
    if isinstance(first.expected, Transcript) and first.wrong_at:
        # Most edits are tried on this alone, so it ends with the step that goes wrong.
        step, typed = first.wrong_at.step, first.given.input
        short = replace(first.given, input=replace(typed, keystrokes=typed.keystrokes[:step]))
        examples.insert(0, _Example(short, truncated(first.expected, step), first.wrong_at))
    with tempfile.TemporaryDirectory(prefix="eml-expansion-") as scratch:
        runnable = expanded(subject, Path(scratch)) if subject.is_eml else subject
        wrong = first.suspect.transcript
        screening = _Screening(program, target, subject, runnable, examples, wrong, seconds)
        left = len(edits)

        def tasks() -> Iterator["partial[list[Effect]]"]:
            nonlocal left
            pending = iter(edits)
            while (
                left > 0 and time.monotonic() < deadline and (batch := [*islice(pending, _BATCH)])
            ):
                left -= _BATCH
                yield partial(screening.try_all, batch)

        for effects in pool.in_order(tasks(), _AHEAD):
            if left > _AFTER_A_REPAIR and any(effect.is_complete for effect in effects):
                left = _AFTER_A_REPAIR
                deadline = (time.monotonic() + deadline) / 2  # To leave time for confirming it.
            yield from effects


def mends_every_case(pool: Pool, program: Program, subject: Subject, proposed: Proposed) -> bool:
    """Say whether the edited source passes every case, in fresh processes on the terminal."""
    with planted(subject, _mutant(subject, proposed)) as (implementation, folder):
        runs = pool.run([job_for(program, case, implementation) for case in program.cases])
    runs = [with_original_paths(run, subject, folder) for run in runs]
    results = map(partial(judge, program), program.cases, runs)
    return not any(each.verdict.is_failure and not each.known_reason for each in results)


def patch(subject: Subject, proposed: Proposed) -> str:
    """Return the edit as a unified diff."""
    mutant = _mutant(subject, proposed)
    old, new = (text.removesuffix("\n").split("\n") for text in (mutant.file.text, mutant.text))
    name = mutant.file.name
    return "\n".join(difflib.unified_diff(old, new, name, name, n=1, lineterm="")) + "\n"
