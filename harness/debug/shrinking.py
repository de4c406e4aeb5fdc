"""The reducer on the terminal: the simplest input on which two implementations part as they did."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harness.debug.disagreement import Disagreement, alike, disagreement, may_repeat
from harness.debug.edits import Lines
from harness.debug.reducer import Reduction, offered, reduce
from harness.playing import unguided
from harness.suite.model import Case, Implementation
from harness.terminal.pool import Pool
from harness.terminal.script import Ending, Script, Transcript

_SHORTEST_TIMEOUT = 1.0
_SLOWDOWN = 5
_EXCESS_OUTPUT = 2**20


@dataclass(frozen=True)
class Run:
    implementation: Implementation
    transcript: Transcript

    @property
    def name(self) -> str:
        return self.implementation.name


def shrink(
    pool: Pool,
    case: Case,
    runs: tuple[Run, Run],
    redactions: Sequence[re.Pattern[str]],
    deadline: float = math.inf,
    *,
    same_way: bool = True,
    on_progress: Callable[[Reduction], None] = lambda so_far: None,
) -> tuple[Case, Reduction]:
    """`runs` are two that disagree on `case`. The case that it gives has no screen of its own yet.

    That case has a shorter timeout, so that inputs on which a program hangs do not use up the time.
    """
    found = disagreement(case.lines, runs[0].transcript, runs[1].transcript, redactions)
    assert found
    finished = [run.transcript for run in runs if run.transcript.ending is not Ending.TIMED_OUT]
    usual = max((each.seconds for each in finished), default=case.timeout)
    trial = replace(
        case,
        end="eof" if found.needs_end_of_file else "waiting",
        timeout=min(case.timeout, math.ceil(max(_SHORTEST_TIMEOUT, _SLOWDOWN * usual))),
    )
    reduction = reduce(
        found.lines,
        _Oracle(pool, trial, runs, redactions, found if same_way else None),
        deadline,
        batch=2 * pool.jobs,
        open_ended=not found.needs_end_of_file,
        hints=offered(case.screen or runs[0].transcript.output, found.lines),
        on_progress=on_progress,
    )
    return replace(trial, lines=reduction.lines), reduction


def bounded(case: Case, implementation: Implementation) -> Script:
    """Unguided, but endless output is stopped as early as `check` stops it."""
    return replace(unguided(case, implementation), output_limit=len(case.screen) + _EXCESS_OUTPUT)


@dataclass(frozen=True)
class _Oracle:
    pool: Pool
    case: Case
    runs: tuple[Run, Run]
    redactions: Sequence[re.Pattern[str]]
    wanted: Disagreement | None
    """`None` if any will do."""

    def __call__(self, inputs: Sequence[Lines]) -> list[int | None]:
        """The quicker side goes first, as it can often rule an input out alone."""
        quick, slow = sorted((0, 1), key=lambda side: self.runs[side].transcript.seconds)
        played = {quick: self._play(quick, inputs)}
        hopeful = [lines for lines in inputs if self._may_show(quick, lines, played[quick][lines])]
        played[slow] = self._play(slow, hopeful)
        needed = {
            lines: self._needed(lines, played[0][lines], played[1][lines]) for lines in hopeful
        }
        return [needed.get(lines) for lines in inputs]

    def _play(self, side: int, inputs: Sequence[Lines]) -> dict[Lines, Transcript]:
        implementation = self.runs[side].implementation
        scripts = (bounded(replace(self.case, lines=lines), implementation) for lines in inputs)
        return dict(zip(inputs, self.pool.drive(scripts), strict=True))

    def _may_show(self, side: int, lines: Lines, run: Transcript) -> bool:
        if self.wanted is None or self.redactions:
            return True
        return may_repeat(self.wanted, side, lines, run)

    def _needed(self, lines: Lines, first: Transcript, second: Transcript) -> int | None:
        if Ending.NOT_RUN in (first.ending, second.ending):
            return None
        found = disagreement(lines, first, second, self.redactions)
        if found is None or (self.wanted and not alike(self.wanted, found)):
            return None
        return len(found.lines)
