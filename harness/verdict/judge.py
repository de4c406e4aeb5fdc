"""The verdict on one run."""

import signal
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from harness.finding import Finding
from harness.suite.model import Case
from harness.terminal.script import Ending, Transcript
from harness.verdict.checks import CheckError, Checks
from harness.verdict.divergence import Divergence, first_divergence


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
    implementation: str
    verdict: Verdict
    transcript: Transcript
    matches_recording: bool
    """In its bytes and in how it ended, whatever the checks say."""
    divergence: Divergence | None = None
    problems: tuple[str, ...] = ()
    """Everything that is wrong besides the bytes."""
    findings: tuple[Finding, ...] = ()
    known_reason: str | None = None


_ABNORMAL = {
    Ending.TIMED_OUT: Verdict.TIMEOUT,
    Ending.CRASHED: Verdict.ERROR,
    Ending.FLOODED: Verdict.ERROR,
    Ending.NOT_RUN: Verdict.ERROR,
}


def judge(
    case: Case,
    implementation: str,
    transcript: Transcript,
    checks: Checks | None = None,
    known_reason: str | None = None,
) -> Result:
    problems = tuple(_ending_problems(case, transcript))
    divergence = None
    if transcript.ending is not Ending.NOT_RUN:
        divergence = first_divergence(
            case.screen, transcript.output, case.lines, transcript.typed_at
        )
    matches = not (divergence or problems)
    verdict = Verdict.EQUAL if matches else _ABNORMAL.get(transcript.ending, Verdict.DIVERGED)
    result = Result(implementation, verdict, transcript, matches, divergence, problems)

    if checks and transcript.ending not in _ABNORMAL:
        result = _checked(result, checks, case)
    # This excuses no crash, no hang, and no check that fails although the recording is matched.
    if known_reason and result.verdict is Verdict.DIVERGED and not matches:
        return replace(result, verdict=Verdict.KNOWN, known_reason=known_reason)
    if known_reason and result.verdict is Verdict.EQUAL:
        problem = f"it is equal now; remove it from the [[known]] divergences ({known_reason})"
        verdict = Verdict.UNEXPECTEDLY_EQUAL
        return replace(result, verdict=verdict, problems=(problem,), known_reason=known_reason)
    return result


def _checked(result: Result, checks: Checks, case: Case) -> Result:
    try:
        findings = checks(result.transcript.output, case.screen)
    except CheckError as error:
        problems = (*result.problems, f"the check itself failed: {error}")
        return replace(result, verdict=Verdict.ERROR, problems=problems)
    wrong = [f"{f.kind}, line {f.line}: {problem}" for f in findings for problem in f.problems]
    verdict = Verdict.DIVERGED if wrong else result.verdict
    return replace(result, verdict=verdict, problems=(*result.problems, *wrong), findings=findings)


def _ending_problems(case: Case, transcript: Transcript) -> Iterator[str]:
    typed, total = len(transcript.typed_at), len(case.lines)
    progress = f"{min(typed, total)} of {total} lines typed"
    match transcript.ending:
        case Ending.NOT_RUN:
            yield f"could not be run: {transcript.reason}"
        case Ending.TIMED_OUT:
            yield f"timed out after {case.timeout:g} s, with {progress}"
        case Ending.FLOODED:
            yield f"endless output: stopped after {len(transcript.output):,} bytes, with {progress}"
        case Ending.CRASHED:
            yield f"crashed: killed by {_signal_name(transcript.status)}, with {progress}"
        case Ending.WAITING if case.end == "eof":
            yield "asks for more input after end of file"
        case Ending.WAITING if case.end == "exit":
            yield f"asks for more input than the session has, with {progress}"
        case Ending.EXITED:
            if typed < total:
                yield f"exited with {total - typed} of {total} lines untyped"
            elif case.end == "eof" and typed == total:
                yield "exited without reading to end of file"
            if case.end == "waiting":
                yield f"exited with status {transcript.status}, but should be waiting for input"
            elif transcript.status != case.exit:
                yield f"exit status: recorded {case.exit}, got {transcript.status}"


def _signal_name(number: int | None) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
