"""Which runs of a case to hold against each other."""

import math

from harness.checking import Row
from harness.suite.model import Implementation
from harness.terminal.script import Ending
from harness.verdict.judge import Result


def reach(result: Result) -> float:
    """How far it follows the recording."""
    if result.matches_recording:
        return math.inf
    if result.transcript.ending is Ending.NOT_RUN:
        return -1
    return result.divergence.offset if result.divergence else len(result.transcript.output)


def witness(row: Row, suspect: Result) -> Result | None:
    """A run that still agrees with the recording where `suspect` leaves it."""
    best = max(row.results, key=reach)
    return best if reach(best) > reach(suspect) else None


def implementation_of(row: Row, result: Result) -> Implementation:
    return next(each for each in row.program.implementations if each.name == result.implementation)
