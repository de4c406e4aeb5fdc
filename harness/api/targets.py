"""From the targets of a command to the programs that it works on."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.run.pool import Pool
from harness.suite import lint
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Selection
from harness.suite.selection import runnable, select
from harness.verdict.results import Row, check_programs


@contextmanager
def selected(
    suite: Suite, targets: Sequence[str], warn: Callable[[str], None], *, need_cases: bool = True
) -> Iterator[list[Selection]]:
    """Yield the targets' programs. A bundle's modules are on disk until this ends."""
    with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
        selections, faults = select(suite, targets, Path(scratch), need_cases=need_cases)
        if faults:
            raise SuiteError(*faults)
        for find in (lint.slips, lint.warnings):
            for warning in find(suite, selections, is_whole=not targets):
                warn(warning)
        yield selections


@contextmanager
def checked_case(
    pool: Pool, suite: Suite, target: str, names: Sequence[str], warn: Callable[[str], None]
) -> Iterator[Row]:
    """Check a target that must be one case, and yield its results."""
    with selected(suite, [target], warn) as [selection]:
        if len(selection.cases) > 1:
            example = selection.program.target(selection.cases[0])
            raise SuiteError(f"{target}: name one of its cases, as in {example}")
        yield check_programs(pool, runnable([selection], names)).rows[0]
