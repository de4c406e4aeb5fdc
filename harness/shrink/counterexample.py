"""An input on which two implementations disagree: confirming it, and shrinking it.

The search uses the fork server where it can. What it finds counts only once the terminal has shown
it too, twice.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from harness.run.model import SLOWDOWN, BoundedInput, Ending, Transcript
from harness.run.pool import OnProgress, Pool
from harness.run.runner import Runner, can_fork
from harness.shrink.disagreement import Disagreement, alike, disagreement, may_repeat
from harness.shrink.line_passes import Lines, offered, reduce_lines
from harness.shrink.reducer import Reduction
from harness.suite.model import Program
from harness.suite.rules import Rules
from harness.text import counted
from harness.verdict.flakiness import Flaky, find_flaky

Locate: TypeAlias = Callable[[Lines, Transcript, Transcript, Rules], Disagreement | None]
"""Says where two runs diverge: `disagreement`, or a function that overlooks some differences."""


@dataclass(frozen=True)
class Counterexample:
    given: BoundedInput
    disagreement: Disagreement
    transcripts: dict[str, Transcript]
    """Of every implementation that could be run, on the terminal."""
    lines_before_shrinking: int
    is_minimal: bool = False

    @property
    def pair(self) -> tuple[Transcript, Transcript]:
        first, second = self.disagreement.names
        return self.transcripts[first], self.transcripts[second]


class FlakyError(Exception):
    """Implementations disagree with themselves, so that nothing can be compared with them."""

    def __init__(self, found: list[Flaky]) -> None:
        self.found = found


def confirm(
    pool: Pool,
    program: Program,
    given: BoundedInput,
    names: tuple[str, str],
    transcripts: dict[str, Transcript] | None = None,
    locate: Locate = disagreement,
) -> Counterexample | None:
    """Return `None` if the named two agree on the terminal. Raises `FlakyError`.

    Every implementation runs twice, or once more if its first run is given in `transcripts`.
    """
    if transcripts is None:
        runs = pool.run([given.job(each) for each in program.implementations])
        transcripts = {run.implementation: run for run in runs if run.ending is not Ending.NOT_RUN}
    firsts = ((given.job(program.implementation(name)), run) for name, run in transcripts.items())
    if flaky := find_flaky(pool, firsts, program.rules):
        raise FlakyError(flaky)
    pair = [transcripts[name] for name in names if name in transcripts]
    found = locate(given.lines, pair[0], pair[1], program.rules) if len(pair) == 2 else None
    return Counterexample(given, found, transcripts, len(given.lines)) if found else None


def shrink(
    pool: Pool,
    program: Program,
    original: Counterexample,
    seconds: float,
    show: OnProgress,
    *,
    same_way: bool = True,
    locate: Locate = disagreement,
) -> Counterexample | None:
    """Return the simplest input found, or `None` if that did not disagree when it was confirmed."""
    found, pair = original.disagreement, original.pair
    finished = [run.seconds for run in pair if run.ending is not Ending.TIMED_OUT]
    given = original.given.with_lines(found.lines, eof=found.needs_end_of_file)
    given = given.within(max(finished, default=given.timeout))
    deadline = time.monotonic() + seconds

    def on_progress(so_far: Reduction[Lines]) -> None:
        lines, size = counted(len(so_far.best), "line"), counted(len(b"".join(so_far.best)), "byte")
        show(min(1 - (deadline - time.monotonic()) / seconds, 1), f"shrinking: {lines}, {size}")

    def search(oracle: _Oracle) -> Reduction[Lines]:
        return reduce_lines(
            found.lines,
            lambda inputs: pool.map(partial(oracle.lines_needed, lines) for lines in inputs),
            deadline,
            batch=2 * pool.jobs,
            open_ended=not (found.needs_end_of_file or found.files),
            hints=offered(pair[0].output, found.lines),
            on_progress=on_progress,
        )

    quicker = min((0, 1), key=lambda side: pair[side].seconds)
    real = _Oracle(
        replace(program, cases=(), recordings=()), given, found, quicker, same_way, locate
    )
    reduction = None
    if forked := _forking(pool, real):
        reduction = search(forked)
        if pool.map([partial(real.lines_needed, reduction.best)]) != [len(reduction.best)]:
            reduction = None
    reduction = reduction or search(real)

    shrunk = confirm(pool, program, given.with_lines(reduction.best), found.names, locate=locate)
    if not shrunk or (same_way and not alike(found, shrunk.disagreement)):
        return None
    before = original.lines_before_shrinking
    return replace(shrunk, lines_before_shrinking=before, is_minimal=reduction.is_minimal)


@dataclass(frozen=True)
class _Oracle:
    program: Program
    given: BoundedInput
    wanted: Disagreement
    quicker: int
    same_way: bool
    locate: Locate
    may_fork: bool = False

    def lines_needed(self, lines: Lines, runner: Runner) -> int | None:
        found = self.disagreement(lines, runner)
        if found is None or (self.same_way and not alike(self.wanted, found)):
            return None
        return len(found.lines)

    def disagreement(self, lines: Lines, runner: Runner) -> Disagreement | None:
        """Run the quicker side first, as it can often rule an input out alone."""
        quick = self._run(self.quicker, lines, runner)
        can_rule_out = self.same_way and self.program.rules == Rules()
        if can_rule_out and not may_repeat(self.wanted, self.quicker, lines, quick):
            return None
        slow = self._run(1 - self.quicker, lines, runner)
        if Ending.NOT_RUN in (quick.ending, slow.ending):
            return None
        first, second = (slow, quick) if self.quicker else (quick, slow)
        return self.locate(lines, first, second, self.program.rules)

    def _run(self, side: int, lines: Lines, runner: Runner) -> Transcript:
        implementation = self.program.implementation(self.wanted.names[side])
        job = self.given.with_lines(lines).job(implementation, may_fork=self.may_fork)
        # A fork's hang is stopped by its share of the processor. On the terminal, time must do.
        return runner.run(job if can_fork(job) else replace(job, timeout=job.timeout / SLOWDOWN))


def _forking(pool: Pool, real: _Oracle) -> _Oracle | None:
    """Return the same oracle on the fork server, if the runs there diverge at the same line.

    It looks for the way in which they do so there, since a fork's traceback has other frames.
    """
    pair = map(real.program.implementation, real.wanted.names)
    forkable = [can_fork(real.given.job(each, may_fork=True)) for each in pair]
    if not any(forkable):
        return None
    quicker = real.quicker if forkable[real.quicker] else 1 - real.quicker
    forked = replace(real, quicker=quicker, may_fork=True)
    [again] = pool.map([partial(replace(forked, same_way=False).disagreement, real.wanted.lines)])
    return replace(forked, wanted=again) if again and again.lines == real.wanted.lines else None
