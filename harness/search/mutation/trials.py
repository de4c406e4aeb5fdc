"""In a worker: a changed copy of the program, through the sessions that reach the change."""

import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from pathlib import Path

import eml_interp
from harness.playing import script_for
from harness.rehearsing.bench import TOO_LARGE, Bench
from harness.rehearsing.rehearsal import Rehearsed, Take, part_for
from harness.search.coverage.measuring import SLOWDOWN
from harness.search.mutation.spans import Edit
from harness.suite.model import Case, Implementation, Program
from harness.terminal.script import EXCESS_OUTPUT, Ending

_STEPS_FACTOR, _SPARE_STEPS, _SPARE_SECONDS = 10, 100_000, 10
_STOPPED = b"\nStepLimitExceeded: stopped after "

_expansion = lru_cache(maxsize=64)(eml_interp.transpile)


class Fate(Enum):
    NOTICED = "noticed"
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
class Witness:
    """A session that an unchanged copy passes on the terminal, and perhaps in rehearsal too."""

    case: Case
    steps: int
    is_rehearsed: bool
    seconds: float = math.inf

    @property
    def max_steps(self) -> int:
        return _STEPS_FACTOR * self.steps + _SPARE_STEPS

    @property
    def timeout(self) -> float:
        """For what takes no steps, such as sleep, or work inside a Python function."""
        return min(self.case.timeout * SLOWDOWN, _STEPS_FACTOR * self.seconds + _SPARE_SECONDS)


def swear_in(subject: Subject, case: Case, statements: int, bench: Bench) -> Witness | None:
    """`None` if even an unchanged copy fails, so that a failure would say nothing of a mutant."""
    witness, started = Witness(case, statements, is_rehearsed=False), time.monotonic()
    with _copy(subject.entry, {}) as entry:
        fate, steps = _testify(subject, entry, witness, bench)
        while fate is Fate.RUNAWAY and steps == witness.max_steps:
            # The passes of a comprehension are steps too, and no statement counts them.
            witness = replace(witness, steps=witness.max_steps * _STEPS_FACTOR)
            fate, steps = _testify(subject, entry, witness, bench)
        if fate is not Fate.SURVIVED:
            return None
        witness = replace(witness, seconds=time.monotonic() - started)
        fate, steps = _testify(subject, entry, replace(witness, is_rehearsed=True), bench)
    if fate is not Fate.SURVIVED:
        return witness
    return replace(witness, steps=steps or witness.steps, is_rehearsed=True)


def try_mutant(
    subject: Subject,
    name: str,
    original: str,
    edit: Edit,
    witnesses: Sequence[Witness],
    bench: Bench,
) -> Fate:
    """`original` is the text of the module `name`. Only the terminal makes a survivor."""
    text = edit.applied(original)
    try:
        if _expansion(text) == _expansion(original):
            return Fate.INVALID
    except eml_interp.CompileError:
        return Fate.INVALID
    with _copy(subject.entry, {name: text}) as entry:
        played = [replace(each, is_rehearsed=False) for each in witnesses]
        for witness in (*(each for each in witnesses if each.is_rehearsed), *played):
            fate, _ = _testify(subject, entry, witness, bench)
            if fate and fate is not Fate.SURVIVED:
                return fate
    return Fate.SURVIVED


@contextmanager
def _copy(entry: Path, changed: dict[str, str]) -> Iterator[Path]:
    """The entry of a folder like the program's own, data files and all."""
    with tempfile.TemporaryDirectory(prefix="eml-mutant-") as scratch:
        folder = Path(scratch, entry.parent.name)
        folder.mkdir()
        for file in entry.parent.iterdir():
            if file.name in changed:
                (folder / file.name).write_bytes(changed[file.name].encode())
            else:
                (folder / file.name).symlink_to(file)
        yield folder / entry.name


def _testify(
    subject: Subject, entry: Path, witness: Witness, bench: Bench
) -> tuple[Fate | None, int | None]:
    """No fate if it cannot be rehearsed. The steps that it took, if they are known."""
    case = replace(witness.case, timeout=witness.timeout)
    run = (_rehearse if witness.is_rehearsed else _play)(subject, entry, case, witness, bench)
    if run is None:
        return None, None
    if _STOPPED in run.transcript.output and _STOPPED not in case.screen:
        return Fate.RUNAWAY, witness.max_steps
    if run.exhausted:
        return Fate.RUNAWAY, run.steps
    if run.transcript.ending is Ending.TIMED_OUT:
        return Fate.TIMED_OUT, None
    if run.transcript.ending is Ending.NOT_RUN:
        raise OSError(f"a mutant could not be run: {run.transcript.reason}")
    # A traceback names the program's files, and that these are copies is no fault of the mutant.
    output = run.transcript.output.replace(bytes(entry.parent), bytes(subject.entry.parent))
    transcript = replace(run.transcript, output=output)
    result = bench.judge(subject.program, case, subject.interpreter.name, transcript)
    return Fate.NOTICED if result.verdict.is_failure else Fate.SURVIVED, run.steps


def _rehearse(
    subject: Subject, entry: Path, case: Case, witness: Witness, bench: Bench
) -> Rehearsed | None:
    if not (part := part_for(case, subject.interpreter)):
        return None
    is_exact = not (subject.program.redactions or os.fsencode(subject.entry.parent) in case.screen)
    take = Take(
        script_for(case, subject.interpreter).keystrokes,
        case.timeout,
        output_limit=len(case.screen) + EXCESS_OUTPUT,
        expected=case.screen if is_exact else None,
        is_last=True,
    )
    return bench.rehearse(replace(part, source=entry, max_steps=witness.max_steps), take)


def _play(subject: Subject, entry: Path, case: Case, witness: Witness, bench: Bench) -> Rehearsed:
    *run, _ = subject.interpreter.command
    command = (*run, "--max-steps", str(witness.max_steps), str(entry))
    transcript = bench.play(script_for(case, replace(subject.interpreter, command=command)))
    return Rehearsed(transcript, exhausted=transcript == TOO_LARGE)
