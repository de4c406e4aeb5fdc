"""Batches of programs, until the implementations disagree on one; then the smallest such program.

Each batch is a Hypothesis run with a seed of its own, so which programs are tried, and which is
found first, does not depend on timing or on the number of workers.
"""

import importlib
import math
import random
import tempfile
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample

import eml_interp
from harness.fuzz.engines import (
    ENGINES,
    Execution,
    behaviour_groups,
    eml_commands,
    execute_all,
    repeatable_status,
)
from harness.fuzz.program_passes import reduce_program
from harness.fuzz.programs import programs
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.suite.folder import Suite
from harness.suite.model import SuiteError
from harness.suite.selection import require_names

_BATCH = 100
_SHRINKING_SECONDS = 120


@dataclass(frozen=True)
class FuzzOptions:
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
class FailingProgram:
    text: str
    runs: dict[str, Execution]
    is_shrunk: bool
    """Whether shrinking ran to its end."""


def compared_names(suite: Suite, names: Sequence[str]) -> tuple[str, ...]:
    """Return the implementations of EML that `--impl` names, or else all."""
    present = [*ENGINES, *eml_commands(suite)]
    require_names("--impl", names, present, "not an engine, nor a command that uses {entry}")
    if len(set(names)) == 1:
        raise SuiteError(f"--impl {names[0]}: name a second implementation to compare it with")
    return tuple(name for name in present if name in names or not names)


def fuzz(
    pool: Pool, options: FuzzOptions, count: int, show: OnProgress
) -> tuple[list[int], FailingProgram | None]:
    """Return the checksum of each program that was run, and the first disagreement, shrunk."""
    due = (Batch(start // _BATCH, min(_BATCH, count - start)) for start in range(0, count, _BATCH))
    batches = pool.in_order((partial(_search, options, each) for each in due), ahead=2 * pool.jobs)
    checksums: list[int] = []
    with suppress(OutOfTime):
        for batch in batches:
            checksums += batch.checksums
            show(len(checksums) / count, f"{len(checksums):,} of {count:,} programs")
            if batch.found:
                show(len(checksums) / count, "shrinking a disagreement")
                pool.close()
                pool.deadline = math.inf
                return checksums, pool.map([partial(_shrink, options, batch.found)])[0]
    return checksums, None


def _shrink(options: FuzzOptions, text: str, runner: Runner) -> FailingProgram:
    _import_libraries(options)
    original = execute_all(runner, options.suite, options.names, text, may_fork=False)
    # Two sides are enough to show it, and the engines are the quickest to run.
    pair = tuple(
        min(side, key=lambda name: name not in ENGINES) for side in behaviour_groups(original)[:2]
    )
    deadline = time.monotonic() + _SHRINKING_SECONDS
    allowed = {0, 1} if repeatable_status(runner, text) else {0}

    @cache
    def still_disagree(text: str) -> bool:
        """Most cuts break the program. Once it ends well, those need no further run."""
        status = repeatable_status(runner, text)
        if (
            status not in allowed
            or len(behaviour_groups(execute_all(runner, options.suite, pair, text))) == 1
        ):
            return False
        allowed.intersection_update({0, status})
        return True

    smallest, _, is_minimal = reduce_program(text, still_disagree, deadline)
    runs = execute_all(runner, options.suite, options.names, smallest, may_fork=False)
    if len(behaviour_groups(runs)) == 1:
        return FailingProgram(text, original, is_shrunk=False)
    return FailingProgram(smallest, runs, is_minimal)


def _search(options: FuzzOptions, batch: Batch, runner: Runner) -> Batch:
    _import_libraries(options)
    checksums = []

    @cache
    def disagree(text: str) -> bool:
        run = partial(execute_all, runner, options.suite, options.names, text)
        try:
            return (
                len(behaviour_groups(run())) > 1 and len(behaviour_groups(run(may_fork=False))) > 1
            )
        except eml_interp.CompileError as error:  # Both engines refusing it is no agreement.
            raise SuiteError(f"a generated program does not compile: {error}") from None

    def noting(text: str) -> bool:
        checksums.append(zlib.crc32(text.encode()))
        return disagree(text)

    found = _find(options, batch, noting)
    if found is not None:
        del checksums[checksums.index(zlib.crc32(found.encode())) + 1 :]  # Hypothesis's replays.
    return Batch(batch.number, batch.size, tuple(checksums), found)


def _import_libraries(options: FuzzOptions) -> None:
    """Import these once in the worker, and not in every run that it forks."""
    for module in ("asyncio", *(["numpy"] if options.has_matrices else [])):
        importlib.import_module(module)


def _find(options: FuzzOptions, batch: Batch, is_wanted: Callable[[str], bool]) -> str | None:
    settings = hypothesis.settings(
        max_examples=batch.size,
        phases=[hypothesis.Phase.generate],
        database=None,
        derandomize=False,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    chance = random.Random(f"{options.seed}/{batch.number}")
    with tempfile.TemporaryDirectory(prefix="eml-fuzz-") as home, suppress(NoSuchExample):
        set_hypothesis_home_dir(home)  # Or it leaves a folder in the user's.
        strategy = programs(has_matrices=options.has_matrices)
        return hypothesis.find(strategy, is_wanted, settings=settings, random=chance)
    return None
