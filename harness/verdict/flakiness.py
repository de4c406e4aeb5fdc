"""Finding an implementation that does not repeat itself."""

from collections.abc import Iterable
from typing import NamedTuple

from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.suite.model import Rules
from harness.verdict.compare import divergence_between, same

FLAKY_ADVICE = "Give it a fixed seed, or [[redact]] what varies."


class Flaky(NamedTuple):
    job: Job
    first: Transcript
    again: Transcript

    def describe(self, rules: Rules) -> str:
        divergence = divergence_between(self.first, self.again, rules)
        place = f"at line {divergence.line} of the screen" if divergence else "in how it ends"
        return f"{self.first.implementation} disagrees with itself from run to run, {place}."


def find_flaky(pool: Pool, runs: Iterable[tuple[Job, Transcript]], rules: Rules) -> list[Flaky]:
    """Run each job again, and return those that differ. A timeout is too slow to repeat."""
    due = [(job, run) for job, run in runs if run.ending not in (Ending.TIMED_OUT, Ending.NOT_RUN)]
    reruns = pool.run([job for job, _ in due])
    pairs = (Flaky(*first, again) for first, again in zip(due, reruns, strict=True))
    return [each for each in pairs if not same(each.first, each.again, rules)]
