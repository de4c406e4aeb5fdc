"""For each way in which a case fails, what both sides were doing at that place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness.run.model import Ending, Transcript
from harness.run.pool import Pool
from harness.suite.model import Implementation, Program
from harness.tools.explain.trace import Aim, Trace, difference_from, find_trace
from harness.verdict.causes import SourceLine
from harness.verdict.checks import Finding
from harness.verdict.judge import Result
from harness.verdict.results import Row, job_for


class TracedRun(NamedTuple):
    implementation: Implementation
    result: Result
    trace: Trace


@dataclass(frozen=True)
class TracedFailure:
    results: Sequence[Result]
    """The runs that failed alike."""
    offset: int = 0
    suspects: Sequence[TracedRun] = ()
    baseline: TracedRun | None = None
    """A run that still agrees with the recording there."""
    finding: Finding | None = None
    """If only a check objects, the place is where this starts."""


def trace_failure(
    pool: Pool, row: Row, results: Sequence[Result], is_full: bool = False
) -> TracedFailure:
    def traced(result: Result, aim: Aim) -> TracedRun:
        implementation = row.program.implementation(result.implementation)
        job = job_for(row.program, row.case, implementation)
        trace = find_trace(pool, job, result.transcript, aim, is_full)
        return TracedRun(implementation, result, trace)

    first, output = results[0], results[0].transcript.output
    finding = next((f for f in first.findings if f.problems and first.matches_recording), None)
    if first.transcript.ending is Ending.NOT_RUN or (first.matches_recording and not finding):
        return TracedFailure(results)
    rules = row.program.rules.of(first.implementation)
    aim = difference_from(row.case.expected.screen, rules)
    if finding:
        aim = partial(_start_of_line, finding.line)
    suspects = [traced(result, aim) for result in results]
    sound = max(row.results, key=lambda result: result.reach)
    baseline = traced(sound, difference_from(output, rules)) if sound.reach > first.reach else None
    return TracedFailure(results, aim(first.transcript), suspects, baseline, finding)


def printed_by(program: Program, failure: TracedFailure) -> SourceLine | None:
    for side in failure.suspects[:1]:
        for call in (side.trace.stack or side.trace.last_printed)[-1:]:
            return SourceLine(shown_as(program, side.implementation, call.file), call.line)
    return None


def shown_as(program: Program, implementation: Implementation, file: str) -> str:
    """Name a file by the suite's path as the user gave that, or as `BUNDLE: NAME`."""
    path, source = Path(file), implementation.source
    if implementation.is_in_bundle and source and path.resolve().parent == source.resolve().parent:
        return f"{program.bundle}: {path.name}"
    for root in (program.suite.absolute(), program.suite.resolve()):
        if path.is_relative_to(root):
            return str(program.suite / path.relative_to(root))
    return file


def _start_of_line(number: int, run: Transcript) -> int:
    return len(run.output) - len(run.output.split(b"\n", max(number - 1, 0))[-1])
