"""How a run ended: in words, against a case, and as a new case."""

import signal
from collections.abc import Iterator
from dataclasses import replace

from harness.run.model import Ending, Transcript
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Expected, Input
from harness.suite.snapshots import require_plain, without_ignored
from harness.text import decoded


def ending_problems(case: Case, transcript: Transcript) -> Iterator[str]:
    typed, total = len(transcript.typed_at), len(case.input.lines)
    signal_number = case.expected.signal
    progress = "" if case.input.is_piped else f", with {min(typed, total)} of {total} lines typed"
    if transcript.discarded_line:
        advice = 'a program that takes single keys needs input = "keys"'
        yield f"typed line {transcript.discarded_line} was read only in part, or flushed; {advice}"
    match transcript.ending:
        case Ending.NOT_RUN:
            yield f"could not be run: {transcript.reason}"
            yield from decoded(transcript.build_output).splitlines()
        case Ending.TIMED_OUT:
            yield f"timed out after {case.timeout:g} s{progress}"
        case Ending.FLOODED:
            size = len(transcript.output) + len(transcript.stderr)
            yield f"endless output: stopped after {size:,} bytes{progress}"
        case Ending.EXHAUSTED:
            yield f"took too much memory, or too many steps{progress}"
        case Ending.CRASHED if not is_expected_signal(case, transcript):
            yield f"crashed: killed by {_signal_name(transcript.status)}{progress}"
        case Ending.WAITING if case.end == "eof":
            yield "asks for more input after end of file"
        case Ending.WAITING if case.end == "exit":
            yield f"asks for more input than the session has{progress}"
        case Ending.EXITED | Ending.CRASHED:
            if typed < total:
                are_blank = not any(line.strip() for line in case.input.lines[typed:])
                hint = "; a blank line at the end of a .in is input too" if are_blank else ""
                yield f"exited with {total - typed} of {total} lines untyped{hint}"
            elif case.end == "eof" and typed == total:
                yield "exited without reading to end of file"
            if case.end == "waiting":
                yield f"exited with status {transcript.status}, but should be waiting for input"
            elif signal_number and transcript.ending is Ending.EXITED:
                yield f"{ending_of(transcript)}, but should end by {_signal_name(signal_number)}"
            elif transcript.status != (signal_number or case.expected.exit):
                yield f"exit status: recorded {case.expected.exit}, got {transcript.status}"


def is_expected_signal(case: Case, transcript: Transcript) -> bool:
    return transcript.ending is Ending.CRASHED and transcript.status == case.expected.signal


def failed_before_reading(given: Input, run: Transcript) -> bool:
    """Such a run most likely never got as far as the program, and so is no recording."""
    return bool(run.status and given.lines) and (run.is_pipe_unread or not run.typed_at)


def as_recorded(case: Case, transcript: Transcript) -> Case:
    """Return `case`, changed so that `transcript` conforms to it. Unread lines are dropped.

    Raises `SuiteError` if the run ended in a way that no case can describe.
    """
    taken = replace(case.input, keystrokes=case.input.keystrokes[: len(transcript.typed_at)])
    is_waiting = transcript.ending is Ending.WAITING and not taken.has_eof
    signal_number = transcript.status if transcript.ending is Ending.CRASHED else None
    by_key = taken.is_keys and signal_number in (signal.SIGINT, signal.SIGQUIT)
    has_ended = transcript.ending is Ending.EXITED or by_key or is_expected_signal(case, transcript)
    if transcript.discarded_line or not (is_waiting or has_ended):
        raise SuiteError(*ending_problems(case, transcript))
    files = transcript.files and require_plain(transcript.files, "it left ")
    status = 0 if signal_number else transcript.status or 0
    typed_at = transcript.typed_at if transcript.unechoed else None
    expected = Expected(transcript.output, status, is_waiting, signal_number, files, typed_at)
    expected = replace(expected, stderr=transcript.stderr)
    has_after = case.has_after or files != without_ignored(taken.files, taken.ignore)
    return replace(case, input=taken, expected=expected, has_after=has_after)


def ending_facts(run: Transcript) -> dict[str, object]:
    """Return how a run ended, as the pin of a known divergence stores that."""
    facts = {"how": run.ending.value, "status": run.status, "keystrokes": len(run.typed_at)}
    facts["discarded"] = run.discarded_line
    return {key: value for key, value in facts.items() if value is not None}


def ending_of(run: Transcript) -> str:
    return {
        Ending.EXITED: f"exited with status {run.status}",
        Ending.CRASHED: f"was killed by {_signal_name(run.status)}",
        Ending.WAITING: "was waiting for input",
        Ending.TIMED_OUT: "timed out",
        Ending.FLOODED: "printed without end",
        Ending.EXHAUSTED: "took too much memory",
        Ending.NOT_RUN: f"could not be run: {run.reason}",
    }[run.ending]


def _signal_name(number: int | None) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
