"""What `shrink` makes sure of, before its search and after it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from harness.checking import Row
from harness.debug.disagreement import alike, disagreement, repeats
from harness.debug.reducer import Reduction
from harness.debug.shrinking import PATIENCE, Run, bounded, shrink
from harness.debug.sides import implementation_of, reach
from harness.playing import as_recorded
from harness.rehearsing.crew import Crew
from harness.suite.model import Case, Program, SuiteError
from harness.terminal.pool import Pool
from harness.terminal.script import Ending, Transcript
from harness.text import listed
from harness.verdict.agreement import camps
from harness.verdict.divergence import first_divergence
from harness.verdict.judge import Result, objections


class Unshrinkable(Exception):
    """There is no disagreement to follow, for the reason given."""

    def __init__(self, reason: str, *, is_failure: bool = False) -> None:
        super().__init__(reason)
        self.is_failure = is_failure
        """Even if the case passed."""


@dataclass(frozen=True)
class Sides:
    runs: tuple[Run, Run]
    is_trusted: bool
    """Whether there is a reason to think that the first is right."""


@dataclass(frozen=True)
class Shrunk:
    case: Case
    runs: tuple[Run, Run]
    camps: list[list[str]]
    is_minimal: bool


def choose_sides(pool: Pool, row: Row, trust: str | None) -> Sides:
    """Raises `Unshrinkable` unless two implementations disagree, and each repeats itself."""
    program = row.program
    ran = [result for result in row.results if result.transcript.ending is not Ending.NOT_RUN]
    _require_steady(pool, program, row.case, {r.implementation: r.transcript for r in ran})

    trusted = [result for result in ran if result.implementation == trust]
    sound = max(trusted or ran, key=reach, default=None)
    others = [
        result
        for result in ran
        if sound and not repeats(sound.transcript, result.transcript, program.redactions)
    ]
    if not (sound and others):
        raise Unshrinkable(_why_not(row, ran))
    suspect = min(others, key=lambda result: (not result.verdict.is_failure, reach(result)))
    first, second = (Run(implementation_of(row, r), r.transcript) for r in (sound, suspect))
    return Sides((first, second), bool(trusted) or (not trust and reach(sound) > reach(suspect)))


def shrink_case(
    pool: Pool,
    row: Row,
    sides: Sides,
    deadline: float,
    same_way: bool,
    on_progress: Callable[[Reduction], None],
) -> Shrunk:
    """Every implementation plays the result twice more, with more time than the search gave it."""
    program, redactions = row.program, row.program.redactions
    with Crew(pool.jobs) as crew:
        case, reduction = shrink(
            crew,
            row.case,
            sides.runs,
            redactions,
            deadline,
            same_way=same_way,
            on_progress=on_progress,
        )
    case = replace(case, timeout=min(row.case.timeout, PATIENCE * case.timeout))
    played = _play(pool, program, case, [each.name for each in program.implementations])
    first, second = (replace(run, transcript=played[run.name]) for run in sides.runs)
    played = {name: run for name, run in played.items() if run.ending is not Ending.NOT_RUN}
    _require_steady(pool, program, case, played)

    one, other = (run.transcript for run in sides.runs)
    before = disagreement(row.case.lines, one, other, redactions)
    after = disagreement(case.lines, first.transcript, second.transcript, redactions)
    if not (before and after and (alike(before, after) or not same_way)):
        raise Unshrinkable(
            f"{first.name} or {second.name} disagrees with itself from run to run: "
            "the difference that the search found did not come again.",
            is_failure=True,
        )
    return Shrunk(case, (first, second), camps(played, redactions), reduction.is_minimal)


def recorded_by(row: Row, shrunk: Shrunk) -> Case:
    """The shrunk case with the trusted screen, unless the program's checks object to that."""
    sound = shrunk.runs[0]
    try:
        case = as_recorded(shrunk.case, sound.transcript)
    except SuiteError as error:
        raise SuiteError(*(f"not saved: {sound.name}: {fault}" for fault in error.args)) from None
    if problems := objections(row.program, case, sound.name, sound.transcript):
        raise SuiteError(*(f"not saved: {sound.name}: {problem}" for problem in problems))
    return replace(case, timeout=row.case.timeout)


def _play(pool: Pool, program: Program, case: Case, names: list[str]) -> dict[str, Transcript]:
    scripts = (bounded(case, each) for each in program.implementations if each.name in names)
    return dict(zip(names, pool.drive(scripts), strict=True))


def _require_steady(
    pool: Pool, program: Program, case: Case, played: Mapping[str, Transcript]
) -> None:
    """To see a hang again would take the whole timeout, and the search will see it often."""
    names = [name for name, run in played.items() if run.ending is not Ending.TIMED_OUT]
    faults = []
    for name, again in _play(pool, program, case, names).items():
        if not repeats(played[name], again, program.redactions):
            divergence = first_divergence(played[name].output, again.output)
            place = f"at line {divergence.line} of the screen" if divergence else "in how it ends"
            faults.append(f"{name} disagrees with itself from run to run, {place}.")
    if faults:
        advice = "Give it a fixed seed, or [[redact]] what varies."
        raise Unshrinkable(" ".join([*faults, advice]), is_failure=True)


def _why_not(row: Row, ran: list[Result]) -> str:
    names = listed([result.implementation for result in ran]) if ran else ""
    absent = [f"{r.implementation} {r.problems[0]}." for r in row.results if r not in ran]
    if not ran:
        reason = ""
    elif all(result.matches_recording for result in ran):
        reason = f"the recording agrees with {names}, so there is nothing to shrink."
        if objection := next((problem for result in ran for problem in result.problems), None):
            reason += f" It fails all the same: {objection}"
    elif len(ran) == 1:
        reason = (
            f"only the recording differs from {names}, and no other implementation ran "
            "that could say what a shorter input should print."
        )
    else:
        reason = (
            f"only the recording differs: {names} agree with each other, so there is no "
            "disagreement to shrink. `explain` shows where they leave it."
        )
    return " ".join(filter(None, [reason, *absent]))
