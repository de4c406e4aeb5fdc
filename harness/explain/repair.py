"""The search for an edit that mends the failure, and its proof on the terminal."""

import difflib
import time
from collections.abc import Iterator
from functools import partial

from harness.coverage.model import Subject
from harness.explain.proposals import EditQueue
from harness.explain.screening import Effect, Proposed, Screening
from harness.mutate.mutants import planted, with_original_paths
from harness.run.pool import Pool
from harness.suite.model import Program
from harness.verdict.judge import judge
from harness.verdict.results import job_for

_BATCH_SECONDS, _LARGEST_BATCH, _AHEAD = 0.1, 24, 4
_AFTER_A_REPAIR = 200
"""How many more edits are tried once one mends every sample, as a likelier one may too."""


def try_edits(
    pool: Pool, screening: Screening, queue: EditQueue, most: float, deadline: float
) -> Iterator[Effect]:
    """Yield what each edit does, until one has mended everything or the time is up."""
    [screening] = pool.map([screening.calibrated])
    size = 1 + int(_BATCH_SECONDS / max(screening.usual_seconds, _BATCH_SECONDS / _LARGEST_BATCH))
    left = most

    def tasks() -> Iterator["partial[list[Effect]]"]:
        nonlocal left
        while left > 0 and time.monotonic() < deadline and (batch := queue.take(size)):
            left -= size
            yield partial(screening.try_all, batch)

    for effects in pool.in_order(tasks(), max(_AHEAD, 2 * pool.jobs)):
        for effect in effects:
            queue.learn(effect)
            if effect.is_complete and left > _AFTER_A_REPAIR:
                left = _AFTER_A_REPAIR
                deadline = (time.monotonic() + deadline) / 2  # To leave time for confirming it.
            yield effect


def mends_every_case(pool: Pool, program: Program, subject: Subject, proposed: Proposed) -> bool:
    """Say whether the edited source passes every case, in fresh processes on the terminal."""
    with planted(subject, proposed.as_mutant(subject)) as (implementation, folder):
        runs = pool.run([job_for(program, case, implementation) for case in program.cases])
    runs = [with_original_paths(run, subject, folder) for run in runs]
    results = map(partial(judge, program), program.cases, runs)
    return not any(each.verdict.is_failure and not each.known_reason for each in results)


def patch(subject: Subject, proposed: Proposed) -> str:
    """Return the edit as a unified diff."""
    mutant = proposed.as_mutant(subject)
    old, new = (text.removesuffix("\n").split("\n") for text in (mutant.file.text, mutant.text))
    name = mutant.file.name
    return "\n".join(difflib.unified_diff(old, new, name, name, n=1, lineterm="")) + "\n"
