"""What is wrong with how a run ended."""

import signal
from collections.abc import Iterator

from harness.suite.model import Case
from harness.terminal.script import Ending, Transcript


def ending_problems(case: Case, transcript: Transcript) -> Iterator[str]:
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
            yield f"crashed: killed by {signal_name(transcript.status)}, with {progress}"
        case Ending.WAITING if case.end == "eof":
            yield "asks for more input after end of file"
        case Ending.WAITING if case.end == "exit":
            yield f"asks for more input than the session has, with {progress}"
        case Ending.EXITED:
            if typed < total:
                are_blank = not any(line.strip() for line in case.lines[typed:])
                hint = "; a blank line at the end of a .in is input too" if are_blank else ""
                yield f"exited with {total - typed} of {total} lines untyped{hint}"
            elif case.end == "eof" and typed == total:
                yield "exited without reading to end of file"
            if case.end == "waiting":
                yield f"exited with status {transcript.status}, but should be waiting for input"
            elif transcript.status != case.exit:
                yield f"exit status: recorded {case.exit}, got {transcript.status}"


def signal_name(number: int | None) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}")
