"""`shrink` on a failing case: which two runs to follow, and the result as a new case."""

from dataclasses import replace

from harness.run.model import Ending
from harness.run.pool import OnProgress, Pool
from harness.search.budget import Budget
from harness.search.counterexample import Counterexample, FlakyError, confirm, shrink
from harness.search.target import BoundedInput
from harness.suite.errors import SuiteError
from harness.suite.model import Case
from harness.text import listed
from harness.verdict.compare import same
from harness.verdict.flakiness import FLAKY_ADVICE
from harness.verdict.judge import Result, new_case
from harness.verdict.results import Row


class Unshrinkable(Exception):
    """There is no disagreement to follow, for the reason given."""

    def __init__(self, reason: str, *, is_failure: bool = False) -> None:
        super().__init__(reason)
        self.is_failure = is_failure
        """Even if the case passed."""


def shrink_case(
    pool: Pool,
    row: Row,
    seconds: float,
    show: OnProgress,
    trust: str | None,
    needs_trust: bool,
    same_way: bool,
) -> Counterexample:
    """Raises `Unshrinkable` unless two implementations disagree, and each repeats itself.

    The first of the pair is `trust`, or else the one that follows the recording furthest.
    """
    program, rules = row.program, row.program.rules
    ran = [result for result in row.results if result.transcript.ending is not Ending.NOT_RUN]
    if not ran:
        raise Unshrinkable(_why_not(row, ran))
    sound = max(ran, key=lambda result: (result.implementation == trust, result.reach))
    others = [result for result in ran if not same(sound.transcript, result.transcript, rules)]
    suspect = min(others, key=lambda r: (not r.verdict.is_failure, r.reach), default=sound)
    names = sound.implementation, suspect.implementation
    transcripts = {result.implementation: result.transcript for result in ran}
    try:
        given = BoundedInput.of(row.case)
        if not (found := confirm(pool, program, given, names, transcripts, are_real=True)):
            raise Unshrinkable(_why_not(row, ran))
        if needs_trust and not (names[0] == trust if trust else sound.reach > suspect.reach):
            cause = "the recording does not say which implementation is right"
            raise SuiteError(f"--save: {cause}; name one with --trust")
        shrunk = shrink(pool, program, found, Budget(seconds), show, same_way=same_way)
    except FlakyError as error:
        faults = [each.describe(rules) for each in error.found]
        raise Unshrinkable(" ".join([*faults, FLAKY_ADVICE]), is_failure=True) from None
    if not shrunk:
        cause = "the difference that the search found did not come again."
        flaky = f"{names[0]} or {names[1]} disagrees with itself from run to run"
        raise Unshrinkable(f"{flaky}: {cause}", is_failure=True)
    return shrunk


def as_case(row: Row, shrunk: Counterexample, name: str) -> Case:
    """Return a case with the trusted screen, unless the program's checks refuse that."""
    sound, _ = shrunk.pair
    try:
        return new_case(row.program, replace(row.case, name=name, input=shrunk.given.input), sound)
    except SuiteError as error:
        raise SuiteError(*(f"not saved: {sound.implementation}: {e}" for e in error.args)) from None


def _why_not(row: Row, ran: list[Result]) -> str:
    names = listed([result.implementation for result in ran]) if ran else ""
    absent = [f"{r.implementation} {r.problems[0]}." for r in row.results if r not in ran]
    if not ran:
        reason = ""
    elif all(result.matches_recording for result in ran):
        reason = f"the recording agrees with {names}, so there is nothing to shrink."
        if check_failure := next((problem for result in ran for problem in result.problems), None):
            reason += f" It fails all the same: {check_failure}"
    elif any(result.matches_recording for result in ran):
        reason = f"{names} fail alike, and differ only in their tracebacks: nothing to shrink."
    elif len(ran) == 1:
        reason = (
            f"only the recording differs from {names}, and no other implementation ran "
            "that could say what a shorter input should print."
        )
    else:
        reason = (
            f"only the recording differs: {names} agree with each other, so there is no "
            "disagreement to shrink. `explain` shows where they leave it."
        )
    return " ".join(filter(None, [reason, *absent]))
