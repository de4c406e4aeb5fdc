"""Whether two runs are the same. Every command that compares runs with each other asks here.

Three things that differ are not held against them: text that the suite's rules excuse, the wording
of a traceback, and how far each run got before a limit cut it off. `judge` allows only the first.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from harness.run.model import Ending, Transcript
from harness.suite.rules import Rules
from harness.text import decoded
from harness.verdict.differences import (
    Divergence,
    FileDifference,
    file_differences,
    first_divergence,
    stderr_differences,
)

TRACEBACK = b"Traceback (most recent call last):\n"

_STACK_TRACE = re.compile(re.escape(TRACEBACK) + rb"|\n\s+at \S|panicked at |panic: ")
_EXCEPTION = re.compile(rb"(?m)^(?:[\w.]+\.)?(\w+)(?::|$)")


def same(first: Transcript, second: Transcript, rules: Rules, *, may_be_slow: bool = False) -> bool:
    """Say whether two runs read as many lines, printed the same bytes, and ended alike.

    They must also have left the same files, and have shown as much before each keystroke.

    With `may_be_slow`, one run's timeout is no difference, even if the other came to an end.
    """
    endings = (first.ending, second.ending)
    is_slow = may_be_slow and Ending.TIMED_OUT in endings
    if is_slow or Ending.EXHAUSTED in endings or (first.is_cut_off and second.is_cut_off):
        return _same_so_far(first, second, rules)
    first, second = _without_tracebacks(first, second)
    ends = {(r.ending, r.status, len(r.typed_at), r.discarded_line) for r in (first, second)}
    if len(ends) > 1 or other_differences(first, second, rules):
        return False
    if divergence_between(first, second, rules):
        return False
    return not (first.unechoed or second.unechoed) or first_mistimed(first, second, rules) is None


def other_differences(
    first: Transcript, second: Transcript, rules: Rules
) -> tuple[FileDifference, ...]:
    """Return how their standard errors and their files differ."""
    own = rules.of(first.implementation, second.implementation)
    stderr = stderr_differences(first.stderr, second.stderr, own)
    return stderr + file_differences(first.files, second.files)


def first_mistimed(first: Transcript, second: Transcript, rules: Rules) -> int | None:
    """Of two runs that print the same, return the first keystroke that they take at other places.

    An echo shows that on the screen. Without one, a program could answer nothing until its end.
    """
    own = rules_between(first, second, rules)
    replies = (
        [run.output[a:b] for a, b in pairwise((0, *run.typed_at))] for run in (first, second)
    )
    for index, (old, new) in enumerate(zip(*replies, strict=False)):
        if own.reconcile(old, new).expected != new:
            return index
    return None


def groups(transcripts: Iterable[Transcript], rules: Rules) -> list[list[str]]:
    """Return the implementations' names, grouped by `same`. One group means that all agree."""
    found: list[list[Transcript]] = []
    for transcript in transcripts:
        if group := next((each for each in found if same(each[0], transcript, rules)), None):
            group.append(transcript)
        else:
            found.append([transcript])
    return [[each.implementation for each in group] for group in found]


def screens(first: Transcript, second: Transcript, rules: Rules) -> tuple[bytes, bytes]:
    """Return both outputs as they are compared: the first takes what the rules excuse."""
    own = rules_between(first, second, rules)
    return own.reconcile(first.output, second.output).expected, second.output


def rules_between(first: Transcript, second: Transcript, rules: Rules) -> Rules:
    own = rules.of(first.implementation, second.implementation)
    return own.with_prompts(second.output, second.typed_at)


def divergence_between(first: Transcript, second: Transcript, rules: Rules) -> Divergence | None:
    return first_divergence(*screens(first, second, rules))


def truncated(transcript: Transcript, typed: int) -> Transcript:
    """Return the run as it would have been, had only so many lines been typed."""
    if typed >= len(transcript.typed_at):
        return transcript
    discarded = transcript.discarded_line
    return replace(
        transcript,
        output=transcript.output[: transcript.typed_at[typed]],
        ending=Ending.WAITING,
        status=None,
        typed_at=transcript.typed_at[:typed],
        files=None,
        stderr=b"",
        unechoed=frozenset(each for each in transcript.unechoed if each < typed),
        discarded_line=discarded if discarded and discarded <= typed else None,
    )


def lines_before_difference(first: Transcript, second: Transcript, rules: Rules) -> int:
    """Return how many lines had been typed when two runs that differ first did so."""
    return bisect_left(
        range(min(len(first.typed_at), len(second.typed_at))),
        True,
        key=lambda count: not same(truncated(first, count), truncated(second, count), rules),
    )


def raised(run: Transcript) -> str | None:
    """Return the type of the uncaught Python exception with which the run ended, if any."""
    if (start := _traceback_start(run)) is None:
        return None
    last = run.messages[start:].rpartition(b'\n  File "')[2].partition(b"\n")[2]
    return decoded(match[1]) if (match := _EXCEPTION.search(last)) else "an exception"


def _same_so_far(first: Transcript, second: Transcript, rules: Rules) -> bool:
    if Ending.EXHAUSTED in (first.ending, second.ending):  # Its last output may be about that.
        typed = min(len(first.typed_at), len(second.typed_at))
        return not typed or same(truncated(first, typed - 1), truncated(second, typed - 1), rules)
    old, new = screens(first, second, rules)
    size = min(len(old), len(new))
    if rules != Rules():  # Half a match is no match.
        size = new.rfind(b"\n", 0, size) + 1
    typed_before = {bisect_left(each.typed_at, size) for each in (first, second)}
    return old[:size] == new[:size] and (len(typed_before) == 1 or old != first.output)


def _without_tracebacks(first: Transcript, second: Transcript) -> tuple[Transcript, Transcript]:
    """Cut them off if both runs raised one type, or one did where the other has a stack trace."""
    ends = [start for start in map(_traceback_start, (first, second)) if start is not None]
    if len(ends) == 1 and all(_STACK_TRACE.search(r.messages, ends[0]) for r in (first, second)):
        ends *= 2
    elif len(ends) < 2 or raised(first) != raised(second):
        return first, second
    return _cut(first, ends[0]), _cut(second, ends[1])


def _cut(run: Transcript, end: int) -> Transcript:
    kept = run.messages[:end]
    return replace(run, stderr=kept) if run.is_piped else replace(run, output=kept)


def _traceback_start(run: Transcript) -> int | None:
    if run.ending not in (Ending.EXITED, Ending.CRASHED) or not run.status:
        return None
    start = run.messages.find(TRACEBACK, max(run.typed_at, default=0))
    return start if start >= 0 else None
