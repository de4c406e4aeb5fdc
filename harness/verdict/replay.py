"""Whether a run is fit to be a recording. `record` and `update` ask before they save."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.run.model import Ending, Transcript
from harness.run.pool import Pool
from harness.suite.model import Case, Input, Program, Selection
from harness.text import visible
from harness.verdict.flakiness import FLAKY_ADVICE, Flaky
from harness.verdict.results import check_programs, job_for

TRACEBACK_ADVICE = (
    "no two implementations print the same traceback, so handle the error, or [[redact]] its text"
)

_UNREACHED = (
    "A `seed` and a `clock` do not reach what varies. Give the program a fixed seed, or [[redact]] "
    "that text. If it is the clock that disturbs it, record with --clock real."
)
_QUICK = 1
"""In seconds."""

# Requests for the cursor's place, the terminal's kind, its size, its modes or its colours.
_QUESTION = re.compile(
    rb"\x1b\[(?:\??[56]n|[>=]?0?c|>0?q|\?u|1[468]t|\??\d+\$p)|\x1b\][\d;]+;\?(?:\x07|\x1b\\)"
)


def replay_failures(
    pool: Pool, program: Program, recorded: Case, run: Transcript, inputs: Sequence[Input] = ()
) -> Iterator[str]:
    """Check `recorded`, which was made from `run`, on the same implementation; say what fails.

    Each of `inputs` takes the place of its own for one run. A slow program gets only the first.
    """
    questions = [] if run.is_piped else list(_QUESTION.finditer(run.output))
    waits = dict(zip(run.typed_at, recorded.input.keystrokes, strict=False))
    if run.ending is Ending.WAITING:
        waits.setdefault(len(run.output), b"")
    # Otherwise the next line, or the end of the case, has been taken for the terminal's answer.
    if not any(not waits.get(each.end(), b"\x1b").startswith(b"\x1b") for each in questions):
        alone = replace(program.only([run.implementation]), checks=None, known={})
        cases = tuple(replace(recorded, input=each) for each in inputs or [recorded.input])
        results = check_programs(pool, [Selection(alone, cases[:1])]).results
        if cases[1:] and results[0].matches_recording and results[0].transcript.seconds < _QUICK:
            results = check_programs(pool, [Selection(alone, cases[1:])]).results
        if not (failed := [each for each in results if not each.matches_recording]):
            return
        job = job_for(alone, recorded, alone.implementations[0])
        yield Flaky(job, run, failed[0].transcript).describe(program.rules)
    yield terminal_question(run) or (_UNREACHED if run.usage else FLAKY_ADVICE)


def terminal_question(run: Transcript) -> str | None:
    """Say so if the program asked the terminal something, which the harness's never answers."""
    if run.is_piped or not (question := _QUESTION.search(run.output)):
        return None
    asks = f"{run.implementation} asks the terminal a question ({visible(question[0])})"
    return f"{asks}, which nothing answers in a replay. Turn that off, as when TERM is dumb."
