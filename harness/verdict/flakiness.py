"""Finding an implementation that does not repeat itself."""

from collections.abc import Iterable
from typing import NamedTuple

from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.rules import Rules
from harness.text import visible
from harness.verdict.compare import same, screens
from harness.verdict.divergence import first_divergence
from harness.verdict.endings import ending_of
from harness.verdict.file_differences import file_differences, stderr_differences

FLAKY_ADVICE = "Give the case a `seed` or a `clock`, or [[redact]] what varies."

_BYTES_SHOWN = 80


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
