"""How a run ended: in words, against a case, and as a new case."""

import signal
from collections.abc import Iterator
from dataclasses import replace

from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Expected, SuiteError


def ending_problems(case: Case, transcript: Transcript) -> Iterator[str]:
    typed, total = len(transcript.typed_at), len(case.input.lines)
    progress = f"{min(typed, total)} of {total} lines typed"
    match transcript.ending:
        case Ending.NOT_RUN:
            yield f"could not be run: {transcript.reason}"
        case Ending.TIMED_OUT:
            yield f"timed out after {case.timeout:g} s, with {progress}"
        case Ending.FLOODED:
            yield f"endless output: stopped after {len(transcript.output):,} bytes, with {progress}"
        case Ending.EXHAUSTED:
            yield f"took too much memory, or too many steps, with {progress}"
        case Ending.CRASHED:
            yield f"crashed: killed by {signal_name(transcript.status)}, with {progress}"
        case Ending.WAITING if case.end == "eof":
            yield "asks for more input after end of file"
        case Ending.WAITING if case.end == "exit":
            yield f"asks for more input than the session has, with {progress}"
        case Ending.EXITED:
            if typed < total:
                are_blank = not any(line.strip() for line in case.input.lines[typed:])
                hint = "; a blank line at the end of a .in is input too" if are_blank else ""
                yield f"exited with {total - typed} of {total} lines untyped{hint}"
            elif case.end == "eof" and typed == total:
                yield "exited without reading to end of file"
            if case.end == "waiting":
                yield f"exited with status {transcript.status}, but should be waiting for input"
            elif transcript.status != case.expected.exit:
                yield f"exit status: recorded {case.expected.exit}, got {transcript.status}"


def as_recorded(case: Case, transcript: Transcript) -> Case:
    """Return `case`, changed so that `transcript` conforms to it. Unread lines are dropped.

    Raises `SuiteError` if the run ended in a way that no case can describe.
    """
    taken = replace(case.input, keystrokes=case.input.keystrokes[: len(transcript.typed_at)])
    is_waiting = transcript.ending is Ending.WAITING and not taken.has_eof
    if not (is_waiting or transcript.ending is Ending.EXITED):
        raise SuiteError(*ending_problems(case, transcript))
    expected = Expected(transcript.output, transcript.status or 0, is_waiting)
    return replace(case, input=taken, expected=expected)


def ending_of(run: Transcript) -> str:
    return {
        Ending.EXITED: f"exited with status {run.status}",
        Ending.CRASHED: f"was killed by {signal_name(run.status)}",
        Ending.WAITING: "was waiting for input",
        Ending.TIMED_OUT: "timed out",
        Ending.FLOODED: "printed without end",
        Ending.EXHAUSTED: "took too much memory",
        Ending.NOT_RUN: f"could not be run: {run.reason}",
    }[run.ending]


def signal_name(number: int | None) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
