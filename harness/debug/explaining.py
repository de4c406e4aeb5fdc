"""For each way in which a case fails, what both sides were doing at that place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from harness.checking import Row
from harness.debug.origin import Aim, Origin, find_origin
from harness.debug.sides import implementation_of, witness
from harness.finding import Finding
from harness.suite.model import Implementation
from harness.terminal.pool import Pool
from harness.terminal.script import Ending
from harness.verdict.divergence import common_length
from harness.verdict.judge import Result
from harness.verdict.redaction import reconcile


@dataclass(frozen=True)
class Account:
    """What one implementation was doing at the place."""

    implementation: Implementation
    result: Result
    origin: Origin


@dataclass(frozen=True)
class Explanation:
    results: Sequence[Result]
    """The runs that failed alike."""
    offset: int = 0
    suspects: Sequence[Account] = ()
    witness: Account | None = None
    finding: Finding | None = None
    """If only a check objects, the place is where this starts."""


def explain(pool: Pool, row: Row, results: Sequence[Result]) -> Explanation:
    def side(result: Result, aim: Aim) -> Account:
        implementation = implementation_of(row, result)
        origin = find_origin(pool, row.program, row.case, implementation, result.transcript, aim)
        return Account(implementation, result, origin)

    def parting(counterpart: bytes, output: bytes) -> int:
        return common_length(reconcile(counterpart, output, row.program.redactions)[0], output)

    first = results[0]
    objections = (each for each in first.findings if each.problems and first.matches_recording)
    finding = next(objections, None)
    aim = partial(_start_of_line, finding.line) if finding else partial(parting, row.case.screen)
    if first.transcript.ending is Ending.NOT_RUN or (first.matches_recording and not finding):
        return Explanation(results)

    suspects = [side(result, aim) for result in results]
    sound = witness(row, first)
    other = side(sound, partial(parting, first.transcript.output)) if sound else None
    return Explanation(results, aim(first.transcript.output), suspects, other, finding)


def _start_of_line(number: int, output: bytes) -> int:
    lines = output.split(b"\n", max(number - 1, 0))
    return len(output) - len(lines[-1])
