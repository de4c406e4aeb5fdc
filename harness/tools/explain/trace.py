"""What one implementation was doing when a given byte of its screen was due."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import methodcaller
from typing import TypeAlias

from harness.instrument.events import Event, Events, Gap, StackFrame, without_echo
from harness.instrument.observer import Observer, WatchedEnd
from harness.run.model import SLOWDOWN, Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.rules import Rules
from harness.text import common_length
from harness.verdict import compare

Aim: TypeAlias = Callable[[Transcript], int]
"""Finds the offset of interest in a run's output. Redacted text can move it from run to run."""

_ENDS: dict[Ending, WatchedEnd] = {Ending.EXITED: "exit", Ending.CRASHED: "crash"}
_NEARBY = 256
_LONG_REST = 2**18
_ATTEMPTS = 3  # A program that varies may soon go the same way again.
_SHORT_SECONDS = 2.0
_SAMPLES = 8


class Doing(Enum):
    PRINTING = auto()
    RAISING = auto()
    """The byte is part of the traceback of an uncaught exception."""
    READING = auto()
    """The byte is the terminal's echo of a typed line."""
    NOTHING = auto()
    """Its output ends before the byte."""


@dataclass(frozen=True)
class Trace:
    doing: Doing
    stack: Sequence[StackFrame] = ()
    """Outermost first, so the last call is the line that printed the byte."""
    gap: Gap | None = None
    exception: str | None = None
    """The uncaught exception that ended the run, even if that came after the byte."""
    later: Sequence[StackFrame] = ()
    """Where it raised that, timed out or was killed."""
    last_printed: Sequence[StackFrame] = ()
    """Where its last output came from, if the line at which it stopped is not known."""
    is_faithful: bool = True
    """Whether the observed run's transcript was the same as the unobserved one's."""


def difference_from(expected: bytes, rules: Rules) -> Aim:
    def aim(run: Transcript) -> int:
        own = rules.with_prompts(run.output, run.typed_at)
        return common_length(own.reconcile(expected, run.output).expected, run.output)

    return aim


def find_trace(pool: Pool, job: Job, plain: Transcript, aim: Aim, is_full: bool = False) -> Trace:
    """Do the job that gave `plain` again, observed. With `is_full`, no value is cut short."""
    search = _TraceSearch(pool, job, plain, aim, aim(plain), is_full)
    if len(plain.output) > search.offset + _LONG_REST:
        # Observing is slow, so this is stopped past the byte, as endless output is. That can be in
        # the middle of the very write, which is logged only once it returns.
        short = replace(job, output_limit=search.offset + _NEARBY)
        cut_off = replace(plain, ending=Ending.FLOODED, status=None)
        if (trace := replace(search, job=short, plain=cut_off).trace()).stack:
            return trace
    for _ in range(1 if plain.ending is Ending.TIMED_OUT else _ATTEMPTS):
        if (trace := search.trace()).gap is not Gap.DISTURBED:
            break
    if trace.gap in (Gap.FOREIGN, Gap.UNCERTAIN) and trace.doing is Doing.PRINTING:
        # This a program could notice, so it is only a second resort.
        closer = replace(search, follow_private=True).trace()
        return closer if closer.stack and closer.is_faithful else trace
    return trace


@dataclass(frozen=True)
class _TraceSearch:
    pool: Pool
    job: Job
    plain: Transcript
    aim: Aim
    offset: int
    is_full: bool
    follow_private: bool = False

    def trace(self) -> Trace:
        plain, lines, offset = self.plain, self.job.input.lines, self.offset
        # Unless something else printed too, or buffers changed the order, this is its position.
        _, guess = without_echo(plain, lines, offset)
        if seen := self._observe(guess - _NEARBY, guess + _NEARBY):
            position = seen.position(self.aim(seen.run))
            if isinstance(position, int) and not seen.writer(position):
                seen = self._observe(position - _NEARBY, position)
        if not seen:
            return Trace(_doing(plain, lines, offset), gap=Gap.UNOBSERVED)
        output = seen.run.output
        if self._is_faithful(seen.run):
            return _trace(seen, self.aim(seen.run))
        # A program that varies may go wrong at the very same byte in another way.
        same = offset if self.aim(seen.run) == offset else offset + 1
        if offset < min(len(plain.output), len(output)) and output.startswith(plain.output[:same]):
            trace = _trace(seen, offset)
            exception = trace.exception if trace.doing is Doing.RAISING else None
            return Trace(trace.doing, trace.stack, trace.gap, exception, is_faithful=False)
        return Trace(_doing(plain, lines, offset), gap=Gap.DISTURBED, is_faithful=False)

    def _observe(self, first: int, last: int) -> Events | None:
        """Observe a run, logging the stack of each write between these positions."""
        plain, job, offset = self.plain, self.job, self.offset
        reads = (_lines_before(plain, offset), min(len(plain.typed_at), len(job.input.lines)))
        end = _ENDS.get(plain.ending) if len(plain.output) - offset < _NEARBY else None
        observer = Observer((first, last), reads, end, self.follow_private, self.is_full)
        hangs = plain.ending is Ending.TIMED_OUT
        # A hang need not be sat through again, if it begins soon enough.
        shorter = sorted({min(_SHORT_SECONDS, job.timeout), job.timeout})
        for timeout in shorter if hangs else [SLOWDOWN * job.timeout]:
            observer = observer._replace(sample_seconds=timeout / _SAMPLES if hangs else 0)
            [run] = self.pool.map([methodcaller("watch", replace(job, timeout=timeout), observer)])
            if not run.log or self._is_faithful(run.transcript):
                break
        return Events.of(run, job.input.lines) if run.log else None

    def _is_faithful(self, again: Transcript) -> bool:
        needed = min(self.offset + 1, len(self.plain.output))
        reaches = not again.is_cut_off or len(again.output) >= needed
        return reaches and compare.same(self.plain, again, self.job.rules)


def _doing(run: Transcript, lines: Sequence[bytes], offset: int) -> Doing:
    if offset >= len(run.output):
        return Doing.NOTHING
    return Doing.READING if any(offset in echo for echo in run.echoes(lines)) else Doing.PRINTING


def _lines_before(run: Transcript, offset: int) -> int:
    """Count the lines before the last one that was typed at or before `offset`."""
    return max(sum(typed <= offset for typed in run.typed_at) - 1, 0)


def _trace(seen: Events, offset: int) -> Trace:
    run, trace = seen.run, Trace(_doing(seen.run, seen.lines, offset))
    if (raised := seen.last.get("raise")) and run.ending is Ending.EXITED and run.status:
        trace = replace(trace, exception=raised.detail, later=raised.stack)
    if run.ending in (Ending.TIMED_OUT, Ending.CRASHED) and "running" in seen.last:
        trace = replace(trace, later=seen.last["running"].stack)
    if trace.doing is Doing.READING:
        stack = _reader(seen, _lines_before(run, offset))
        return replace(trace, stack=stack, gap=None if stack else Gap.UNCERTAIN)

    position = seen.position(offset)
    write = seen.writer(position) or Event()
    if trace.doing is Doing.NOTHING:
        stack = trace.later or _stop(seen)
        return replace(trace, stack=stack, last_printed=() if stack else write.stack)
    if write.detail:
        return Trace(Doing.RAISING, write.stack, exception=write.detail)
    if write.stack:
        return replace(trace, stack=write.stack)
    return replace(trace, gap=position if isinstance(position, Gap) else Gap.UNCERTAIN)


def _reader(seen: Events, line: int) -> Sequence[StackFrame]:
    """Return the stack of the read that took a line, unless the observer missed some reads."""
    counts = [read.detail for read in seen.reads]
    if counts == [None]:  # It is reading everything.
        return seen.reads[0].stack
    if sum(filter(None, counts)) != min(len(seen.run.typed_at), len(seen.lines)):
        return ()
    for stack, count in seen.reads:
        if (line := line - (count or 0)) < 0:
            return stack
    return ()


def _stop(seen: Events) -> Sequence[StackFrame]:
    if seen.run.ending is Ending.WAITING and seen.reads and seen.reads[-1].detail is None:
        return seen.reads[-1].stack
    request = seen.last.get("exit")
    if request and (seen.run.ending, seen.run.status) == (Ending.EXITED, request.detail % 256):
        return request.stack
    return ()
