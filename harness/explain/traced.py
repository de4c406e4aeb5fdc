"""A traced run. The runner is given a script that starts the tracer, and then the program."""

import pickle
import sys
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import Self

from harness.coverage.model import Subject
from harness.coverage.subjects import subjects_of
from harness.explain.tracing.steps import Step, TraceEvent
from harness.installation import import_environment
from harness.run.model import BoundedInput, Job, Transcript
from harness.run.runner import Runner
from harness.suite.commands import engines
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Program


@dataclass(frozen=True)
class TracedRun:
    transcript: Transcript
    steps: Sequence[Step] = ()
    """Step `n` follows the `n`th typed line. There are none if the run could not be traced."""

    @cached_property
    def events(self) -> list[TraceEvent]:
        return [event for step in self.steps for event in step.events]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(step.events) for step in self.steps)]

    @property
    def is_cut(self) -> bool:
        return any(step.is_cut for step in self.steps)

    def numbers(self, step: int) -> range:
        """Return the numbers of a step's events."""
        end = self._starts[-1]
        return range(*self._starts[step : step + 2]) if step < len(self.steps) else range(end, end)

    def step_of(self, number: int) -> int:
        return bisect_right(self._starts, number) - 1

    def shown(self, step: int) -> slice:
        """Return where a step's output is on the screen, with the echo that starts it."""
        ends = (0, *self.transcript.typed_at, len(self.transcript.output))
        return slice(*ends[step : step + 2]) if step + 1 < len(ends) else slice(0, 0)


@dataclass(frozen=True)
class Target:
    """An implementation as a search runs it."""

    implementation: Implementation
    subject: Subject | None
    """Its source, if that is EML or Python and compiles."""
    may_fork: bool = True

    @classmethod
    def of(cls, program: Program, name: str) -> Self:
        implementation = program.implementation(name)
        measured = implementation
        if entry := implementation.eml_entry:  # Its source is known by the interpreter's name.
            interpreter = engines(entry)[0]
            measured = replace(measured, name=interpreter.name, command=interpreter.command)
        alone = replace(program, implementations=(measured,))
        try:
            [subject] = subjects_of(alone, [measured.name], lambda _: None, with_ports=False)
        except SuiteError:
            return cls(implementation, None)
        return cls(implementation, subject)

    @property
    def name(self) -> str:
        return self.implementation.name

    def job(self, given: BoundedInput, script: Path | None = None) -> Job:
        """Return a job that runs a Python script, if one is given, in place of the source."""
        implementation = self.implementation
        if script and self.subject:
            words = implementation.command
            entries = (i for i, word in enumerate(words) if word.endswith(self.subject.entry.name))
            args = (*words[next(entries, len(words)) + 1 :], *given.input.args)
            given = replace(given, input=replace(given.input, args=args))
            env = {**import_environment(), **implementation.env}
            command = (sys.executable, str(script))
            implementation = replace(implementation, command=command, env=env, source=script)
        return given.job(implementation, may_fork=self.may_fork)


def trace(
    target: Target,
    given: BoundedInput,
    runner: Runner,
    watched: str | None = None,
    is_full: bool = False,
) -> TracedRun:
    """Run a target on an input. One that has no source runs as usual, and leaves no steps."""
    if not (subject := target.subject):
        return TracedRun(runner.run(target.job(given)))
    files = tuple(str(file.path) for file in subject.files)
    script, log = _launcher(str(subject.entry), files, watched, is_full)
    log.write_bytes(b"")
    transcript = runner.run(replace(target.job(given, script), writable=(log,)))
    steps = []
    with log.open("rb") as stream, suppress(EOFError, pickle.UnpicklingError):
        unpickler = pickle.Unpickler(stream)
        while True:
            steps.append(unpickler.load())
    return TracedRun(transcript, steps)


@cache
def _launcher(
    entry: str, files: tuple[str, ...], watched: str | None, is_full: bool
) -> tuple[Path, Path]:
    """Return the script and its log. A worker's temporary files go when the worker does."""
    folder = Path(tempfile.mkdtemp(prefix="eml-trace-"))
    script, log = folder / "traced.py", folder / "log"
    arguments = (entry, list(files), str(log), watched, is_full)
    script.write_text(f"from {__package__}.tracing.tracer import run\nrun{arguments!a}\n")
    return script, log
