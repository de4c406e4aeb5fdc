"""The reducer on real programs: the simplest input on which two of them part as they did.

The search rehearses where it can, which is tens of times quicker than the terminal. What it finds
counts only once the terminal has shown it too.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.debug.disagreement import Disagreement, alike, disagreement, may_repeat
from harness.debug.edits import Lines
from harness.debug.reducer import Reduction, offered, reduce
from harness.playing import unguided
from harness.rehearsing.bench import Bench
from harness.rehearsing.crew import Crew
from harness.rehearsing.rehearsal import Part, Take, part_for
from harness.suite.model import Case, Implementation
from harness.terminal.script import EXCESS_OUTPUT, Ending, Script, Transcript

PATIENCE = 3
"""How many times the search's timeout a run gets where a false timeout would cost more."""

_SHORTEST_TIMEOUT = 1.0
_SLOWDOWN = 5


@dataclass(frozen=True)
class Run:
    implementation: Implementation
    transcript: Transcript

    @property
    def name(self) -> str:
        return self.implementation.name


def shrink(
    crew: Crew,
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

    def search(question: _Question) -> Reduction:
        return reduce(
            found.lines,
            lambda inputs: crew.all(partial(question.needed, lines) for lines in inputs),
            deadline,
            batch=2 * crew.jobs,
            open_ended=not found.needs_end_of_file,
            hints=offered(case.screen or runs[0].transcript.output, found.lines),
            on_progress=on_progress,
        )

    real = _Question(
        tuple(_Player(bounded(trial, run.implementation)) for run in runs),
        min((0, 1), key=lambda side: runs[side].transcript.seconds),
        redactions,
        found if same_way else None,
    )
    reduction = None
    if rehearsed := _rehearsed(crew, real, [_part(trial, run) for run in runs], found):
        reduction = search(rehearsed)
        if crew.all([partial(real.needed, reduction.lines)]) != [len(reduction.lines)]:
            reduction = None
    reduction = reduction or search(real)
    return replace(trial, lines=reduction.lines), reduction


def bounded(case: Case, implementation: Implementation) -> Script:
    """Unguided, but endless output is stopped as early as `check` stops it."""
    return replace(unguided(case, implementation), output_limit=len(case.screen) + EXCESS_OUTPUT)


@dataclass(frozen=True)
class _Player:
    script: Script
    part: Part | None = None

    def play(self, lines: Lines, bench: Bench) -> Transcript:
        script = replace(self.script, lines=lines)
        if self.part:
            seconds = script.timeout  # Of the processor's, so that a busy machine changes nothing.
            take = Take(script.keystrokes, PATIENCE * seconds, seconds, script.output_limit)
            if rehearsed := bench.rehearse(self.part, take):
                return rehearsed.transcript
        return bench.play(script)


@dataclass(frozen=True)
class _Question:
    players: tuple[_Player, ...]
    quicker: int
    redactions: Sequence[re.Pattern[str]]
    wanted: Disagreement | None
    """`None` if any will do."""

    def needed(self, lines: Lines, bench: Bench) -> int | None:
        found = self.parting(lines, bench)
        if found is None or (self.wanted and not alike(self.wanted, found)):
            return None
        return len(found.lines)

    def parting(self, lines: Lines, bench: Bench) -> Disagreement | None:
        """The quicker side goes first, as it can often rule an input out alone."""
        quick = self.players[self.quicker].play(lines, bench)
        wanted = None if self.redactions else self.wanted
        if wanted and not may_repeat(wanted, self.quicker, lines, quick):
            return None
        slow = self.players[1 - self.quicker].play(lines, bench)
        if Ending.NOT_RUN in (quick.ending, slow.ending):
            return None
        first, second = (slow, quick) if self.quicker else (quick, slow)
        return disagreement(lines, first, second, self.redactions)


def _part(case: Case, run: Run) -> Part | None:
    """A rehearsal that times out does not say how far it got."""
    return None if run.transcript.ending is Ending.TIMED_OUT else part_for(case, run.implementation)


def _rehearsed(
    crew: Crew, real: _Question, parts: Sequence[Part | None], found: Disagreement
) -> _Question | None:
    """The same question, if rehearsals part where the real runs did.

    It looks for the way in which they do so, since a rehearsal's traceback has other frames.
    """
    if not any(parts):
        return None
    players = tuple(map(_Player, (player.script for player in real.players), parts))
    quicker = real.quicker if parts[real.quicker] else 1 - real.quicker
    question = _Question(players, quicker, real.redactions, None)
    [again] = crew.all([partial(question.parting, found.lines)])
    if again is None or again.lines != found.lines:
        return None
    return replace(question, wanted=real.wanted and again)
