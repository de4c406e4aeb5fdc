"""Batches of programs, until the implementations disagree on one; then the smallest such program.

Each batch is a Hypothesis run with a seed of its own, so which programs are tried, and which is
found first, does not depend on timing or on the number of workers.
"""

import importlib
import random
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

import eml_interp
from harness.rehearsing.bench import Bench
from harness.rehearsing.crew import Crew
from harness.search.fuzzing.programs import programs
from harness.search.fuzzing.pruning import pruned
from harness.search.fuzzing.trial import ENGINES, Run, sides, status_if_tame, trial
from harness.suite.folder import Suite
from harness.suite.model import SuiteError

_BATCH = 100


@dataclass(frozen=True)
class Plan:
    suite: Suite
    names: tuple[str, ...]
    seed: int
    has_matrices: bool


@dataclass(frozen=True)
class Batch:
    number: int
    size: int
    checksums: tuple[int, ...] = ()
    """Of the programs that were run."""
    found: str | None = None


@dataclass(frozen=True)
class Disagreement:
    text: str
    runs: dict[str, Run]
    is_shrunk: bool
    """Whether shrinking ran to its end."""


def batches(crew: Crew, plan: Plan, count: int) -> Iterator[Batch]:
    due = (Batch(start // _BATCH, min(_BATCH, count - start)) for start in range(0, count, _BATCH))
    return crew.in_order((partial(_search, plan, batch) for batch in due), ahead=2 * crew.jobs)


def shrink(plan: Plan, text: str, seconds: float, bench: Bench) -> Disagreement:
    _import_libraries(plan)
    original = trial(bench, plan.suite, plan.names, text, on_terminal=True)
    # Two sides are enough to show it, and the engines are the quickest to run.
    pair = tuple(min(side, key=lambda name: name not in ENGINES) for side in sides(original)[:2])
    deadline = time.monotonic() + seconds
    allowed = {0, 1} if status_if_tame(bench, text) else {0}

    @cache
    def still_disagree(text: str) -> bool:
        """Most cuts break the program. Once it ends well, those need no further run."""
        status = status_if_tame(bench, text)
        if status not in allowed or len(sides(trial(bench, plan.suite, pair, text))) == 1:
            return False
        allowed.intersection_update({0, status})
        return True

    smallest = pruned(text, still_disagree, deadline)
    runs = trial(bench, plan.suite, plan.names, smallest, on_terminal=True)
    if len(sides(runs)) == 1:
        return Disagreement(text, original, is_shrunk=False)
    return Disagreement(smallest, runs, is_shrunk=time.monotonic() < deadline)


def _search(plan: Plan, batch: Batch, bench: Bench) -> Batch:
    _import_libraries(plan)
    checksums = []

    @cache
    def disagree(text: str) -> bool:
        run = partial(trial, bench, plan.suite, plan.names, text)
        try:
            return len(sides(run())) > 1 and len(sides(run(on_terminal=True))) > 1
        except eml_interp.CompileError as error:  # Both engines refusing it is no agreement.
            raise SuiteError(f"a generated program does not compile: {error}") from None

    def noting(text: str) -> bool:
        checksums.append(zlib.crc32(text.encode()))
        return disagree(text)

    found = _find(plan, batch, noting)
    if found is not None:
        del checksums[checksums.index(zlib.crc32(found.encode())) + 1 :]  # Hypothesis's replays.
    return Batch(batch.number, batch.size, tuple(checksums), found)


def _import_libraries(plan: Plan) -> None:
    """Once in the worker, and not in every rehearsal that it forks."""
    for module in ("asyncio", *(["numpy"] if plan.has_matrices else [])):
        importlib.import_module(module)


def _find(plan: Plan, batch: Batch, is_wanted: Callable[[str], bool]) -> str | None:
    settings = hypothesis.settings(
        max_examples=batch.size,
        phases=[hypothesis.Phase.generate],
        database=None,
        derandomize=False,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    chance = random.Random(f"{plan.seed}/{batch.number}")
    with tempfile.TemporaryDirectory(prefix="eml-fuzz-") as home, suppress(NoSuchExample):
        set_hypothesis_home_dir(home)  # Or it leaves a folder in the user's.
        strategy = programs(has_matrices=plan.has_matrices)
        return hypothesis.find(strategy, is_wanted, settings=settings, random=chance)
    return None
