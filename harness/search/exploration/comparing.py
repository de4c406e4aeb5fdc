"""In a worker: one input on several implementations, and where they part."""

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from harness.debug.disagreement import CUT_OFF, Disagreement, after, alike, disagreement
from harness.playing import script_for
from harness.rehearsing.bench import TOO_LARGE, Bench
from harness.rehearsing.rehearsal import STUCK, Take, part_for
from harness.suite.model import Case, Implementation, SuiteError
from harness.terminal.script import Ending, Transcript
from harness.text import decoded
from harness.verdict.agreement import agree

MOST_OUTPUT = 2**20
"""Beyond a session's own."""

_CPU_SHARE = 0.2
_TRACEBACK = re.compile(rb"Traceback \(most recent call last\):\n")
_STACK_TRACE = re.compile(_TRACEBACK.pattern + rb"|\n\s+at \S|panicked at |panic: ")
_EXCEPTION = re.compile(rb"(?m)^(?:[\w.]+\.)?(\w+)(?::|$)")


class Parting(NamedTuple):
    names: tuple[str, str]
    found: Disagreement

    def is_like(self, other: "Parting") -> bool:
        return self.names == other.names and alike(self.found, other.found)


@dataclass(frozen=True)
class Cast:
    """The implementations, and what is known of how to run them."""

    implementations: tuple[Implementation, ...]
    redactions: tuple[re.Pattern[str], ...]
    entry: Path | None
    """The EML, which guides the search even if neither engine is compared."""
    unfaithful: frozenset[str] = frozenset()
    """A rehearsal of these has given another transcript than the terminal."""

    def can_rehearse(self, case: Case, implementation: Implementation) -> bool:
        return implementation.name not in self.unfaithful and bool(part_for(case, implementation))

    def only(self, names: Sequence[str]) -> "Cast":
        chosen = tuple(each for each in self.implementations if each.name in names)
        return replace(self, implementations=chosen)


@dataclass
class Runs:
    rehearsed: dict[str, Transcript] = field(default_factory=dict)
    played: dict[str, Transcript] = field(default_factory=dict)

    def best(self, cast: Cast) -> dict[str, Transcript]:
        """In the order of the cast; the terminal's wherever there is one."""
        known = self.rehearsed | self.played
        return {i.name: known[i.name] for i in cast.implementations if i.name in known}


def rehearse(cast: Cast, case: Case, runs: Runs, bench: Bench, *, is_patient: bool = False) -> None:
    """Those that can be, and have not run yet."""
    for each in cast.implementations:
        part = part_for(case, each)
        if part and cast.can_rehearse(case, each) and each.name not in runs.best(cast):
            take = take_for(case, script_for(case, each).keystrokes, is_patient=is_patient)
            started = time.monotonic()
            if (run := bench.rehearse(part, take)) is STUCK:
                play(cast.only([each.name]), case, runs, bench, again=False)
            elif run:
                timed = replace(run.transcript, seconds=time.monotonic() - started)
                runs.rehearsed[each.name] = TOO_LARGE if run.exhausted else timed


def take_for(case: Case, keystrokes: tuple[bytes, ...], *, is_patient: bool) -> Take:
    cpu_seconds = 0 if is_patient else case.timeout * _CPU_SHARE
    return Take(keystrokes, case.timeout, cpu_seconds, len(case.screen) + MOST_OUTPUT)


def play(cast: Cast, case: Case, runs: Runs, bench: Bench, *, again: bool) -> None:
    """On the terminal: those that have not run yet, or `again` all that were only rehearsed.

    Another's screen stands in for a recording, by which the driver types where it cannot see.
    """
    for each in cast.implementations:
        so_far = runs.best(cast)
        if each.name not in (runs.played if again else so_far):
            guide = next((run.output for run in so_far.values() if is_whole(run)), None)
            script = replace(
                script_for(case, each), recording=guide, output_limit=len(case.screen) + MOST_OUTPUT
            )
            runs.played[each.name] = started(each, bench.play(script))


def started(implementation: Implementation, run: Transcript) -> Transcript:
    if run.ending is Ending.NOT_RUN:
        raise SuiteError(f"implementation '{implementation.name}' cannot start: {run.reason}")
    return run


def is_whole(run: Transcript) -> bool:
    return run.ending not in CUT_OFF and run != TOO_LARGE


def partings(
    cast: Cast, case: Case, runs: Mapping[str, Transcript], *, may_be_slow: bool = False
) -> list[Parting]:
    """Of the first from each of the others, the earliest first."""
    first, *others = runs
    found = [
        Parting((first, other), each)
        for other in others
        if (each := parting(cast, case, runs[first], runs[other], may_be_slow=may_be_slow))
    ]
    return sorted(found, key=lambda each: len(each.found.lines))


def parting(
    cast: Cast, case: Case, one: Transcript, other: Transcript, *, may_be_slow: bool = False
) -> Disagreement | None:
    """Runs that were stopped by a limit of the search are compared only as far as both got."""
    is_slow = may_be_slow and Ending.TIMED_OUT in (one.ending, other.ending)
    if is_slow or TOO_LARGE in (one, other) or not (is_whole(one) or is_whole(other)):
        if not (typed := min(len(one.typed_at), len(other.typed_at))):
            return None
        one, other = after(one, typed - 1), after(other, typed - 1)
    elif _crash_alike(cast, one, other):
        return None
    return disagreement(case.lines, one, other, cast.redactions)


def raised(run: Transcript) -> str | None:
    """The type of the uncaught Python exception with which it ended."""
    if (start := _traceback_start(run)) is None:
        return None
    last = run.output[start:].rpartition(b'\n  File "')[2].partition(b"\n")[2]
    return decoded(match[1]) if (match := _EXCEPTION.search(last)) else "an exception"


def _crash_alike(cast: Cast, one: Transcript, other: Transcript) -> bool:
    """No two tracebacks are the same, since they name files. So all else about a crash must be."""
    starts = [start for start in map(_traceback_start, (one, other)) if start is not None]
    if len(starts) == 2:
        if raised(one) != raised(other):
            return False
        ends = starts
    elif starts and all(_STACK_TRACE.search(run.output, starts[0]) for run in (one, other)):
        ends = starts * 2
    else:
        return False
    one, other = (
        replace(one, output=one.output[: ends[0]]),
        replace(other, output=other.output[: ends[1]]),
    )
    return agree(one, other, cast.redactions)


def _traceback_start(run: Transcript) -> int | None:
    if run.ending is not Ending.EXITED or not run.status:
        return None
    match = _TRACEBACK.search(run.output, max(run.typed_at, default=0))
    return match.start() if match else None
