"""Whether an implementation repeats itself, as it must before a run becomes a recording."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.model import Case, Input, Program, Selection
from harness.suite.rules import Rules
from harness.text import visible
from harness.verdict.compare import same, screens
from harness.verdict.differences import file_differences, first_divergence, stderr_differences
from harness.verdict.endings import ending_of
from harness.verdict.results import check_programs, job_for

FLAKY_ADVICE = "Give the case a `seed` or a `clock`, or [[redact]] what varies."

_BYTES_SHOWN = 80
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


class Flaky(NamedTuple):
    job: Job
    first: Transcript
    again: Transcript

    def describe(self, rules: Rules) -> str:
        outputs = screens(self.first, self.again, rules)
        if divergence := first_divergence(*outputs):
            start = outputs[0].rfind(b"\n", 0, divergence.offset) + 1
            start = max(start, divergence.offset - _BYTES_SHOWN // 2)
            old, new = (visible(each[start:][:_BYTES_SHOWN].split(b"\n")[0]) for each in outputs)
            place = f'at line {divergence.line} of the screen: "{old}", and then "{new}"'
        elif stderr := stderr_differences(self.first.stderr, self.again.stderr, rules):
            place = f"as its {stderr[0]}"
        elif files := file_differences(self.first.files, self.again.files):
            place = f"in its files, which `ignore` can leave out: {files[0]}"
        else:
            place = f"in how it ends: it {ending_of(self.first)}, and then {ending_of(self.again)}"
        return f"{self.first.implementation} disagrees with itself from run to run, {place}."


def find_flaky(pool: Pool, runs: Iterable[tuple[Job, Transcript]], rules: Rules) -> list[Flaky]:
    """Run each job again, and return those that differ. A timeout is too slow to repeat."""
    due = [(job, run) for job, run in runs if run.ending not in (Ending.TIMED_OUT, Ending.NOT_RUN)]
    reruns = pool.run([job for job, _ in due])
    pairs = (Flaky(*first, again) for first, again in zip(due, reruns, strict=True))
    return [each for each in pairs if not same(each.first, each.again, rules)]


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
