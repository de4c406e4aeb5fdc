"""New screens for the cases that no longer conform, where the evidence allows one."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from harness import files
from harness.api.recording import require_sound_source
from harness.run.model import Job
from harness.run.pool import OnProgress, Pool
from harness.suite.model import Case, Program, SuiteError
from harness.text import listed
from harness.verdict.compare import groups
from harness.verdict.endings import ending_problems
from harness.verdict.flakiness import FLAKY_ADVICE, find_flaky
from harness.verdict.judge import Verdict, judge
from harness.verdict.results import Row, check_programs


@dataclass(frozen=True)
class Refusal:
    reasons: tuple[str, ...]


def update(
    pool: Pool,
    programs: Sequence[Program],
    review: Callable[[Row, Case | Refusal], str],
    progress: AbstractContextManager[OnProgress],
) -> Counter[str]:
    """Offer each failing case's new screen to `review`, and save it if that says "accepted".

    Returns how often it gave each answer, with "unchanged" for the cases that pass.
    """
    for program in programs:
        if program.bundle:
            raise SuiteError(f"{program.bundle}: a bundle is not updated; `import` it first")
    with progress as show:
        rows = check_programs(pool, programs, show=show).rows
    failing = [row for row in rows if row.failures]
    for row in failing:
        require_sound_source(row.program)
    answers = Counter[str]()
    for row in failing:
        answers[answer := review(row, renewed := _proposal(row, pool))] += 1
        if answer == "accepted" and isinstance(renewed, Case):
            if (file := Path(row.case.origin)).read_bytes() != row.case.expected.screen:
                raise SuiteError(f"{file}: it was changed meanwhile, and is not overwritten")
            files.write({file: renewed.expected.screen})
    return answers + Counter(unchanged=len(rows) - len(failing))


def _proposal(row: Row, pool: Pool) -> Case | Refusal:
    """Return the case with the screen that all implementations print twice, and checks accept.

    An implementation that is `[[known]]` to diverge has no say. How a case ends is never changed:
    a program that has begun to crash must not become the recording.
    """
    program, case = row.program, row.case
    trusted = [i for i in program.implementations if (case.name, i.name) not in program.known]
    if not trusted:
        return Refusal(("every implementation is [[known]] to diverge",))
    jobs = [Job(each, case.input, case.timeout) for each in trusted]
    runs = pool.run(jobs)
    if flaky := find_flaky(pool, zip(jobs, runs, strict=True), program.rules):
        return Refusal((*(each.describe(program.rules) for each in flaky), FLAKY_ADVICE))
    if len(sides := groups(runs, program.rules)) > 1:
        return Refusal((f"the implementations disagree: {' against '.join(map(listed, sides))}",))
    if problems := tuple(ending_problems(case, runs[0])):
        advice = f"only screens are updated; if this is right, edit {case.name}.in or .toml"
        return Refusal((*problems, advice))

    renewed = replace(case, expected=replace(case.expected, screen=runs[0].output))
    for result in (judge(program, renewed, run) for run in runs):
        if not result.matches_recording:
            return Refusal(("the implementations fail alike, but no traceback fits them all",))
        if result.verdict is not Verdict.EQUAL:
            return Refusal(("the screen fails the program's checks", *result.problems))
    if all(result.matches_recording for result in row.results):
        return Refusal(("the screen is right; a [[known]] entry about it is not",))
    return Refusal(("no new screen would mend it",)) if renewed == case else renewed
