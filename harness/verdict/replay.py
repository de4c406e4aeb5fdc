"""Whether a run is fit to be a recording. `record` and `update` ask before they save."""

import re
from collections.abc import Iterator
from dataclasses import replace

from harness.run.model import Ending, Transcript
from harness.run.pool import Pool
from harness.suite.model import Case, Program
from harness.text import visible
from harness.verdict.flakiness import FLAKY_ADVICE, Flaky
from harness.verdict.results import check_programs, job_for

TRACEBACK_ADVICE = (
    "no two implementations print the same traceback, so handle the error, or [[redact]] its text"
)

# Requests for the cursor's place, the terminal's kind, its size, its modes or its colours.
_QUESTION = re.compile(
    rb"\x1b\[(?:\??[56]n|[>=]?0?c|>0?q|\?u|1[468]t|\??\d+\$p)|\x1b\][\d;]+;\?(?:\x07|\x1b\\)"
)


def replay_failures(pool: Pool, program: Program, recorded: Case, run: Transcript) -> Iterator[str]:
    """Check `recorded`, which was made from `run`, on the same implementation; say what fails."""
    questions = [] if run.is_piped else list(_QUESTION.finditer(run.output))
    waits = dict(zip(run.typed_at, recorded.input.keystrokes, strict=False))
    if run.ending is Ending.WAITING:
        waits.setdefault(len(run.output), b"")
    # Otherwise the next line, or the end of the case, has been taken for the terminal's answer.
    if not any(not waits.get(each.end(), b"\x1b").startswith(b"\x1b") for each in questions):
        alone = replace(
            program.only([run.implementation]), cases=(recorded,), checks=None, known={}
        )
        [result] = check_programs(pool, [replace(alone, published=())]).results
        if result.matches_recording:
            return
        job = job_for(alone, recorded, alone.implementations[0])
        yield Flaky(job, run, result.transcript).describe(program.rules)
    yield terminal_question(run) or FLAKY_ADVICE


def terminal_question(run: Transcript) -> str | None:
    """Say so if the program asked the terminal something, which the harness's never answers."""
    if run.is_piped or not (question := _QUESTION.search(run.output)):
        return None
    asks = f"{run.implementation} asks the terminal a question ({visible(question[0])})"
    return f"{asks}, which nothing answers in a replay. Turn that off, as when TERM is dumb."
