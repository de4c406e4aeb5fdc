"""The verdict on one run."""

import math
from dataclasses import dataclass, replace
from enum import Enum

from harness.finding import Finding
from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Program, SuiteError
from harness.verdict.checks import CheckError, Checks
from harness.verdict.divergence import Divergence, first_divergence
from harness.verdict.endings import as_recorded, ending_problems
from harness.verdict.redaction import reconcile


class Verdict(Enum):
    EQUAL = "equal"
    KNOWN = "known"
    DIVERGED = "diverged"
    TIMEOUT = "timeout"
    ERROR = "error"
    UNEXPECTEDLY_EQUAL = "unexpectedly-equal"

    @property
    def is_failure(self) -> bool:
        return self not in (Verdict.EQUAL, Verdict.KNOWN)


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    transcript: Transcript
    expected: bytes
    """The recording, with this run's own text wherever that is redacted."""
    matches_recording: bool
    """In its bytes and in how it ended, whatever the checks say."""
    divergence: Divergence | None = None
    problems: tuple[str, ...] = ()
    """Everything that is wrong besides the bytes."""
    findings: tuple[Finding, ...] = ()
    known_reason: str | None = None
    redactions: tuple[str, ...] = ()
    """The patterns that excused a difference."""

    @property
    def implementation(self) -> str:
        return self.transcript.implementation

    @property
    def reach(self) -> float:
        """How many bytes of the recording the run follows."""
        if self.matches_recording:
            return math.inf
        if self.transcript.ending is Ending.NOT_RUN:
            return -1
        return self.divergence.offset if self.divergence else len(self.transcript.output)


_ABNORMAL = {
    Ending.TIMED_OUT: Verdict.TIMEOUT,
    Ending.CRASHED: Verdict.ERROR,
    Ending.FLOODED: Verdict.ERROR,
    Ending.EXHAUSTED: Verdict.ERROR,
    Ending.NOT_RUN: Verdict.ERROR,
}


def judge(program: Program, case: Case, transcript: Transcript) -> Result:
    problems = tuple(ending_problems(case, transcript))
    expected, redactions = reconcile(
        case.expected.screen, transcript.output, program.rules.redactions
    )
    divergence = None
    if transcript.ending is not Ending.NOT_RUN:
        divergence = first_divergence(
            expected, transcript.output, case.input.lines, transcript.typed_at
        )
    matches = not (divergence or problems)
    verdict = Verdict.EQUAL if matches else _ABNORMAL.get(transcript.ending, Verdict.DIVERGED)
    result = Result(
        verdict, transcript, expected, matches, divergence, problems, redactions=redactions
    )

    if program.checks and transcript.ending not in _ABNORMAL:
        result = _checked(result, Checks.load(program.checks), case)
    known_reason = program.known.get((case.name, transcript.implementation))
    # This excuses no crash, no hang, and no check that fails although the recording is matched.
    if known_reason and result.verdict is Verdict.DIVERGED and not matches:
        return replace(result, verdict=Verdict.KNOWN, known_reason=known_reason)
    if known_reason and result.verdict is Verdict.EQUAL:
        problem = f"it is equal now; remove it from the [[known]] divergences ({known_reason})"
        verdict = Verdict.UNEXPECTEDLY_EQUAL
        return replace(result, verdict=verdict, problems=(problem,), known_reason=known_reason)
    return result


def new_case(program: Program, case: Case, transcript: Transcript) -> Case:
    """Return the case as this run records it. Raises `SuiteError` if the checks refuse that."""
    recorded = as_recorded(case, transcript)
    if problems := judge(replace(program, known={}), recorded, transcript).problems:
        raise SuiteError(*problems)
    return recorded


def _checked(result: Result, checks: Checks, case: Case) -> Result:
    try:
        findings = checks(result.transcript.output, case.expected.screen)
    except CheckError as error:
        problems = (*result.problems, f"the check itself failed: {error}")
        return replace(result, verdict=Verdict.ERROR, problems=problems)
    return with_findings(result, findings)


def with_findings(result: Result, findings: tuple[Finding, ...]) -> Result:
    wrong = [f"{f.kind}, line {f.line}: {problem}" for f in findings for problem in f.problems]
    verdict = Verdict.DIVERGED if wrong else result.verdict
    return replace(result, verdict=verdict, problems=(*result.problems, *wrong), findings=findings)
