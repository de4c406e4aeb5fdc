"""Typing a case's lines to see what happens, where there is no recording to go by."""

from collections.abc import Sequence
from dataclasses import replace

from harness.suite.model import Case, Implementation, SuiteError
from harness.terminal.pool import Pool
from harness.terminal.script import End, Ending, Pacing, Script, Transcript
from harness.verdict.endings import ending_problems


def script_for(case: Case, implementation: Implementation, pacing: Pacing = "auto") -> Script:
    command, env = (*implementation.command, *case.args), {**implementation.env, **case.env}
    return Script(command, case.lines, case.screen, case.timeout, case.end, env, pacing)


def unguided(case: Case, implementation: Implementation) -> Script:
    """The case's screen is ignored."""
    return replace(script_for(case, implementation), recording=None)


def play(
    pool: Pool, case: Case, implementations: Sequence[Implementation]
) -> dict[str, Transcript]:
    """What each implementation, by name, makes of the case's lines."""
    transcripts = pool.drive(unguided(case, each) for each in implementations)
    return dict(zip((each.name for each in implementations), transcripts, strict=True))


def as_recorded(case: Case, transcript: Transcript) -> Case:
    """`case`, changed so that `transcript` conforms to it. Lines that were not read are dropped.

    Raises `SuiteError` if the run ended in a way that no case can describe.
    """
    taken = len(transcript.typed_at)
    took_end_of_file = taken > len(case.lines)
    recorded = replace(case, lines=case.lines[:taken], screen=transcript.output, exit=0)
    if transcript.ending is Ending.EXITED:
        end: End = "eof" if took_end_of_file else "exit"
        return replace(recorded, end=end, exit=transcript.status or 0)
    if transcript.ending is Ending.WAITING and not took_end_of_file:
        return replace(recorded, end="waiting")
    raise SuiteError(*ending_problems(case, transcript))
