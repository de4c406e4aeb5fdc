"""For each way in which a case fails, what both sides were doing at that place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from harness.explain.origin import Aim, Origin, find_origin
from harness.finding import Finding
from harness.run.model import Ending
from harness.run.pool import Pool
from harness.suite.model import Implementation
from harness.text import common_length
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row


@dataclass(frozen=True)
class Trace:
    """What one implementation was doing at the place."""

    implementation: Implementation
    result: Result
    origin: Origin


@dataclass(frozen=True)
class Explanation:
    results: Sequence[Result]
    """The runs that failed alike."""
    offset: int = 0
    suspects: Sequence[Trace] = ()
    baseline: Trace | None = None
    """A run that still agrees with the recording there."""
    finding: Finding | None = None
    """If only a check objects, the place is where this starts."""


def explanations(pool: Pool, row: Row, is_full: bool = False) -> Iterator[Explanation]:
    """Explain each distinct failure of a case, and then each known divergence."""
    known = [[result] for result in row.results if result.verdict is Verdict.KNOWN]
    return (explain_results(pool, row, results, is_full) for results in (*row.failures, *known))


def explain_results(
    pool: Pool, row: Row, results: Sequence[Result], is_full: bool = False
) -> Explanation:
    """Explain runs that failed alike. With `is_full`, no value is cut short."""
    run = results[0].transcript
    rules = row.program.rules.of(run.implementation).with_prompts(run.output, run.typed_at)

    def side(result: Result, aim: Aim) -> Trace:
        implementation = row.program.implementation(result.implementation)
        origin = find_origin(
            pool, row.program, row.case, implementation, result.transcript, aim, is_full
        )
        return Trace(implementation, result, origin)

    def divergence(counterpart: bytes, output: bytes) -> int:
        return common_length(rules.reconcile(counterpart, output).expected, output)

    first = results[0]
    check_failures = (each for each in first.findings if each.problems and first.matches_recording)
    finding = next(check_failures, None)
    aim = (
        partial(_start_of_line, finding.line)
        if finding
        else partial(divergence, row.case.expected.screen)
    )
    if first.transcript.ending is Ending.NOT_RUN or (first.matches_recording and not finding):
        return Explanation(results)

    suspects = [side(result, aim) for result in results]
    sound = max(row.results, key=lambda result: result.reach)
    other = None
    if sound.reach > first.reach:
        other = side(sound, partial(divergence, first.transcript.output))
    return Explanation(results, aim(first.transcript.output), suspects, other, finding)


def _start_of_line(number: int, output: bytes) -> int:
    lines = output.split(b"\n", max(number - 1, 0))
    return len(output) - len(lines[-1])
