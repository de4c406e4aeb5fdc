"""The verdict on one run."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from harness.run.model import Ending, Transcript
from harness.run.pty.terminal import LINE_FEED_ALONE
from harness.suite.errors import SuiteError
from harness.suite.model import Case, KnownDivergence, Program
from harness.suite.rules import Rules
from harness.text import listed
from harness.verdict.checks import CheckError, Finding, run_checks
from harness.verdict.compare import first_mistimed
from harness.verdict.differences import (
    Divergence,
    FileDifference,
    file_differences,
    first_divergence,
    stderr_differences,
)
from harness.verdict.endings import as_recorded, ending_facts, ending_problems, is_expected_signal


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
    """The recording, with this run's own text wherever a rule excuses a difference."""
    matches_recording: bool
    """In its bytes and in how it ended, whatever the checks say."""
    divergence: Divergence | None = None
    problems: tuple[str, ...] = ()
    """Everything that is wrong besides the bytes."""
    findings: tuple[Finding, ...] = ()
    known_reason: str | None = None
    redactions: tuple[str, ...] = ()
    normalizations: tuple[str, ...] = ()
    """The patterns of each kind, and the ignored kinds of text, that excused a difference."""
    file_differences: tuple[FileDifference, ...] = ()
    """Each is among the `problems` too."""

    @property
    def implementation(self) -> str:
        return self.transcript.implementation

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the run did that has no say in its verdict, but that its user should know."""
        found = []
        if self.transcript.left_processes:
            found.append("left processes running, which were killed")
        if self.transcript.has_unseen_flush:
            found.append("flushed its input, and this system does not show whether a line was lost")
        if faults := self.transcript.terminal_faults:
            found.append(f"left the terminal {listed(faults)}")
        return tuple(found)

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
    result = _compared(program, case, transcript)
    if program.checks and result.verdict in (Verdict.EQUAL, Verdict.DIVERGED):
        result = _checked(result, program.checks, case)
    if not (known := program.known.get((case.name, transcript.implementation))):
        return result
    if result.verdict is Verdict.EQUAL and (known.pinned or not known.is_pattern):
        stale = known.screen if known.is_pattern else "it"
        problem = f"it is equal now; remove {stale} from the [[known]] divergences ({known.reason})"
        verdict = Verdict.UNEXPECTEDLY_EQUAL
        return replace(result, verdict=verdict, problems=(problem,), known_reason=known.reason)
    # This excuses no crash, no hang, and no check that fails although the recording is matched.
    if result.verdict is not Verdict.DIVERGED or result.matches_recording:
        return result
    if not known.pinned:
        how = "its entry has no screen, and excuses nothing until `eml-harness update` pins it"
    elif not (how := _unlike_pin(program, case, known, transcript)):
        return replace(result, verdict=Verdict.KNOWN, known_reason=known.reason)
    problem = f"this is not the [[known]] divergence ({known.reason}): {how}"
    return replace(result, problems=(*result.problems, problem))


def _unlike_pin(program: Program, case: Case, known: KnownDivergence, run: Transcript) -> str:
    """Say how a run differs from the one that is excused, or return the empty string."""
    assert known.pinned
    other = _compared(program, replace(case, expected=known.pinned), run)
    if other.divergence:
        return f"it differs at line {other.divergence.line}"
    wrong = set(other.problems) - set(ending_problems(case, run) if known.ending else ())
    ends_so = not known.ending or known.ending == ending_facts(run)
    return "" if ends_so and not wrong else "it differs outside the screen"


def _compared(program: Program, case: Case, transcript: Transcript) -> Result:
    output = transcript.output
    rules = program.rules.of(transcript.implementation).with_prompts(output, transcript.typed_at)
    expected, redactions, normalizations = rules.reconcile(case.expected.screen, output)
    divergence = None
    if transcript.ending is not Ending.NOT_RUN:
        lines = () if transcript.is_piped else case.input.lines
        divergence = first_divergence(expected, output, lines, transcript.typed_at)
    abnormal = None if is_expected_signal(case, transcript) else _ABNORMAL.get(transcript.ending)
    files = () if abnormal else file_differences(case.expected.files, transcript.files)
    if transcript.is_piped and not transcript.is_cut_off:
        files = stderr_differences(case.expected.stderr, transcript.stderr, rules) + files
        excused = rules.reconcile(case.expected.stderr, transcript.stderr)
        redactions = tuple(dict.fromkeys(redactions + excused.redactions))
        normalizations = tuple(dict.fromkeys(normalizations + excused.normalizations))
    problems = (*ending_problems(case, transcript), *map(str, files))
    if case.expected.files is not None and transcript.files is None and not abnormal:
        problems += ("its files were not collected",)
    if case.expected.typed_at and not (divergence or abnormal):
        recorded = replace(transcript, output=case.expected.screen, typed_at=case.expected.typed_at)
        problems += _mistiming(recorded, transcript, rules)
    if (
        divergence
        and not transcript.is_piped
        and output.startswith(LINE_FEED_ALONE, divergence.offset)
    ):
        problems += (
            r"\x1bD is a line feed in raw mode, which does not go back to the left margin",
        )
    matches = not (divergence or problems)
    return Result(
        Verdict.EQUAL if matches else abnormal or Verdict.DIVERGED,
        transcript,
        expected,
        matches,
        divergence,
        problems,
        redactions=redactions,
        normalizations=normalizations,
        file_differences=files,
    )


def _mistiming(recorded: Transcript, run: Transcript, rules: Rules) -> tuple[str, ...]:
    if (index := first_mistimed(recorded, run, rules)) is None:
        return ()
    due, shown = recorded.typed_at[index], run.typed_at[index]
    return (f"it had shown {shown:,} bytes when it took keystroke {index + 1}, and not {due:,}",)


def held_against(peer: Transcript, result: Result, case: Case, rules: Rules) -> Result:
    """Where a recording is silent, as a bundle is on files, a run must agree with another."""
    run = result.transcript
    files = file_differences(peer.files, run.files) if case.expected.files is None else ()
    problems = tuple(map(str, files))
    if not case.expected.typed_at and (peer.unechoed or run.unechoed):
        problems += _mistiming(peer, run, rules)
    if not problems:
        return result
    why = f"the recording leaves this open, so it is compared with {peer.implementation}"
    failed = replace(result, verdict=Verdict.DIVERGED, matches_recording=False)
    return replace(failed, problems=(*problems, why), file_differences=files)


def new_case(program: Program, case: Case, transcript: Transcript) -> Case:
    """Return the case as this run records it. Raises `SuiteError` if the checks refuse that."""
    recorded = as_recorded(case, transcript)
    if problems := judge(replace(program, known={}), recorded, transcript).problems:
        raise SuiteError(*problems)
    return recorded


def _checked(result: Result, checks: Path, case: Case) -> Result:
    try:
        findings = run_checks(checks, result.transcript.output, case.expected.screen, case.timeout)
    except CheckError as error:
        problems = (*result.problems, f"the check itself failed: {error}")
        return replace(result, verdict=Verdict.ERROR, problems=problems)
    return with_findings(result, findings)


def with_findings(result: Result, findings: tuple[Finding, ...]) -> Result:
    wrong = [f"{f.kind}, line {f.line}: {problem}" for f in findings for problem in f.problems]
    verdict = Verdict.DIVERGED if wrong else result.verdict
    return replace(result, verdict=verdict, problems=(*result.problems, *wrong), findings=findings)
