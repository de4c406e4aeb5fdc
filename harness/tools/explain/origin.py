"""What one implementation was doing when a given byte of its screen was due."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import TypeAlias

from harness.explain.observation import Observation, StackFrame, observe
from harness.explain.observer.watcher import ObserverOptions, WatchedEnd
from harness.explain.provenance import Untraced, position_of, without_echo

from harness.run.echoes import echoes
from harness.run.model import SLOWDOWN, Ending, Transcript
from harness.run.pool import Pool
from harness.suite.model import Case, Implementation, Program
from harness.verdict import compare
from harness.verdict.results import job_for

Aim: TypeAlias = Callable[[bytes], int]
"""The offset of interest in a run's output. Redacted text can move it from run to run."""

_ENGINE = ("eml_interp", "eml-interp")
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


class Gap(Enum):
    """Why no line can be named."""

    UNOBSERVED = auto()
    DISTURBED = auto()
    FOREIGN = auto()
    UNCERTAIN = auto()


@dataclass(frozen=True)
class Origin:
    doing: Doing
    stack: Sequence[StackFrame] = ()
    gap: Gap | None = None
    exception: str | None = None
    """The uncaught exception that ended the run, even if that came after the byte."""
    raised: Sequence[StackFrame] = ()
    running: Sequence[StackFrame] = ()
    """Where it was when it timed out, or was killed."""
    last_printed: Sequence[StackFrame] = ()
    """Where its last output came from, if the line at which it stopped is not known."""
    is_faithful: bool = True
    """Whether the observed run's transcript was the same as the unobserved one's."""


def find_origin(
    pool: Pool,
    program: Program,
    case: Case,
    implementation: Implementation,
    plain: Transcript,
    aim: Aim,
    is_full: bool = False,
) -> Origin:
    """Run the case again, observed, to find where a byte of the `plain` run came from."""
    search = _Search(pool, program, case, implementation, plain, aim, aim(plain.output), is_full)
    if len(plain.output) > search.offset + _LONG_REST:
        # Observing is slow, so this is stopped past the byte, as endless output is. That can be in
        # the middle of the very write, which is logged only once it returns.
        cut_off = replace(plain, ending=Ending.FLOODED, status=None)
        if (origin := replace(search, plain=cut_off, stops_early=True).origin()).stack:
            return origin
    for _ in range(1 if plain.ending is Ending.TIMED_OUT else _ATTEMPTS):
        if (origin := search.origin()).gap is not Gap.DISTURBED:
            break
    if origin.gap in (Gap.FOREIGN, Gap.UNCERTAIN) and origin.doing is Doing.PRINTING:
        # This a program could notice, so it is only a second resort.
        closer = replace(search, follow_private=True).origin()
        return closer if closer.stack and closer.is_faithful else origin
    return origin


@dataclass(frozen=True)
class _Search:
    pool: Pool
    program: Program
    case: Case
    implementation: Implementation
    plain: Transcript
    aim: Aim
    offset: int
    is_full: bool
    follow_private: bool = False
    stops_early: bool = False

    def origin(self) -> Origin:
        plain, case, offset = self.plain, self.case, self.offset
        # Unless something else printed too, or buffers changed the order, this is its position.
        _, guess = without_echo(plain, case.input.lines, offset)
        seen = self._look(guess - _NEARBY, guess + _NEARBY)
        if seen:
            position = _position(seen, case, self.aim(seen.transcript.output))
            if isinstance(position, int) and seen.writer(position) is None:
                seen = self._look(position - _NEARBY, position)
        if seen is None:
            return Origin(_doing(plain, case, offset), gap=Gap.UNOBSERVED)
        output = seen.transcript.output
        if self._is_faithful(seen.transcript):
            return _origin(seen, case, self.aim(output))
        # A program that varies may go wrong at the very same byte in another way.
        same = offset if self.aim(output) == offset else offset + 1
        if offset < min(len(plain.output), len(output)) and output.startswith(plain.output[:same]):
            return _only_so_far(_origin(seen, case, offset))
        return Origin(_doing(plain, case, offset), gap=Gap.DISTURBED, is_faithful=False)

    def _look(self, first: int, last: int) -> Observation | None:
        """Observe a run, logging the stack of each write between these positions."""
        plain, case, offset = self.plain, self.case, self.offset
        options = ObserverOptions(
            is_eml=_is_engine(self.implementation),
            positions=(first, last),
            lines=(_lines_before(plain, offset), min(len(plain.typed_at), len(case.input.lines))),
            watch_end=_ENDS.get(plain.ending) if len(plain.output) - offset < _NEARBY else None,
            follow_private=self.follow_private,
            is_full=self.is_full,
        )
        job = job_for(self.program, case, self.implementation)
        job = replace(job, timeout=SLOWDOWN * case.timeout)
        if self.stops_early:
            job = replace(job, output_limit=offset + _NEARBY)
        if plain.ending is not Ending.TIMED_OUT:
            return observe(self.pool, job, options)
        # A hang need not be sat through again, if it begins soon enough.
        for timeout in sorted({min(_SHORT_SECONDS, case.timeout), case.timeout}):
            options = options._replace(sample_seconds=timeout / _SAMPLES)
            seen = observe(self.pool, replace(job, timeout=timeout), options)
            if seen is None or self._is_faithful(seen.transcript):
                break
        return seen

    def _is_faithful(self, again: Transcript) -> bool:
        needed = min(self.offset + 1, len(self.plain.output))
        reaches = not again.is_cut_off or len(again.output) >= needed
        return reaches and compare.same(self.plain, again, self.program.rules)


def _only_so_far(origin: Origin) -> Origin:
    """Drop how the observed run ended, since it was the same only up to the byte."""
    exception = origin.exception if origin.doing is Doing.RAISING else None
    return Origin(origin.doing, origin.stack, origin.gap, exception, is_faithful=False)


def _doing(run: Transcript, case: Case, offset: int) -> Doing:
    if offset >= len(run.output):
        return Doing.NOTHING
    is_echo = any(offset in echo for echo in echoes(run, case.input.lines))
    return Doing.READING if is_echo else Doing.PRINTING


def _lines_before(run: Transcript, offset: int) -> int:
    """Count the lines before the last one that was typed at or before `offset`."""
    return max(sum(typed <= offset for typed in run.typed_at) - 1, 0)


def _position(seen: Observation, case: Case, offset: int) -> int | Untraced:
    """Return the byte's position among the writes, or the last byte's if the output ends first."""
    if offset < len(seen.transcript.output):
        return position_of(seen.transcript, case.input.lines, offset, seen.output)
    position, content = seen.output[-1][-1] if seen.output else (None, b"")
    return Untraced.UNCERTAIN if position is None else position + len(content) - 1


def _origin(seen: Observation, case: Case, offset: int) -> Origin:
    run = seen.transcript
    origin = Origin(_doing(run, case, offset))
    raised = seen.last.get("raise")
    if raised and run.ending is Ending.EXITED and run.status:
        origin = replace(origin, exception=raised.detail, raised=raised.stack)
    if run.ending in (Ending.TIMED_OUT, Ending.CRASHED) and "running" in seen.last:
        origin = replace(origin, running=seen.last["running"].stack)
    if origin.doing is Doing.READING:
        stack = _reader(seen, case, _lines_before(run, offset))
        return replace(origin, stack=stack, gap=None if stack else Gap.UNCERTAIN)

    position = _position(seen, case, offset)
    write = seen.writer(position) if isinstance(position, int) else None
    if origin.doing is Doing.NOTHING:
        stack = origin.raised or origin.running or _stop(seen)
        return replace(origin, stack=stack, last_printed=write.stack if write and not stack else ())
    if write and write.exception:
        return Origin(Doing.RAISING, write.stack, exception=write.exception)
    if write and write.stack:
        return replace(origin, stack=write.stack)
    return replace(origin, gap=Gap.FOREIGN if position is Untraced.FOREIGN else Gap.UNCERTAIN)


def _reader(seen: Observation, case: Case, line: int) -> Sequence[StackFrame]:
    """Return the stack of the read that took a line, unless the observer missed some reads."""
    counts = [read.lines_taken for read in seen.reads]
    typed = min(len(seen.transcript.typed_at), len(case.input.lines))
    is_reading_all = counts == [None] and seen.reads[0].stack
    if sum(filter(None, counts)) != typed and not is_reading_all:
        return ()
    return next(
        (read.stack or () for read in reversed(seen.reads) if read.lines_before <= line), ()
    )


def _stop(seen: Observation) -> Sequence[StackFrame]:
    run, last_read = seen.transcript, seen.reads[-1] if seen.reads else None
    if run.ending is Ending.WAITING and last_read and last_read.lines_taken is None:
        return last_read.stack or ()
    request = seen.last.get("exit")
    if request and (run.ending, run.status) == (Ending.EXITED, request.detail % 256):
        return request.stack
    return ()


def _is_engine(implementation: Implementation) -> bool:
    """Say whether it is an EML engine, either built in or named by a configured command."""
    names = (Path(word).name for word in implementation.command)
    return bool(implementation.eml_entry) or any(name in _ENGINE for name in names)
