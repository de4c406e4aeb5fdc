"""New screens for the cases that no longer conform, where the evidence allows one."""

from dataclasses import dataclass, replace

from harness.checking import Row, check_on
from harness.playing import play
from harness.suite.model import Case
from harness.terminal.pool import Pool
from harness.text import listed
from harness.verdict.agreement import camps
from harness.verdict.endings import ending_problems
from harness.verdict.judge import Verdict


@dataclass(frozen=True)
class Refusal:
    reasons: tuple[str, ...]


def proposal(row: Row, pool: Pool) -> Case | Refusal:
    """The case with the screen that all its implementations print, twice over, and checks accept.

    An implementation that is `[[known]]` to diverge has no say. How a case ends is never changed:
    a program that has begun to crash must not become the recording.
    """
    program, case = row.program, row.case
    trusted = [i for i in program.implementations if (case.name, i.name) not in program.known]
    if not trusted:
        return Refusal(("every implementation is [[known]] to diverge",))
    transcripts = play(pool, case, trusted)
    if len(sides := camps(transcripts, program.redactions)) > 1:
        return Refusal((f"the implementations disagree: {' against '.join(map(listed, sides))}",))
    transcript = transcripts[trusted[0].name]
    if problems := tuple(ending_problems(case, transcript)):
        advice = f"only screens are updated; if this is right, edit {case.name}.in or .toml"
        return Refusal((*problems, advice))

    renewed = replace(case, screen=transcript.output)
    alone = replace(program, implementations=tuple(trusted), cases=(renewed,))
    for result in check_on(pool, [alone]).results:
        if not result.matches_recording:
            return Refusal((f"{result.implementation} prints something else from run to run",))
        if result.verdict is not Verdict.EQUAL:
            return Refusal(("the screen fails the program's checks", *result.problems))
    if all(result.matches_recording for result in row.results):
        return Refusal(("the screen is right; a [[known]] entry about it is not",))
    return Refusal(("no new screen would mend it",)) if renewed == case else renewed
