"""From the targets of a command to the programs that it works on."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.run.pool import Pool
from harness.suite import unchecked
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Program
from harness.suite.selection import runnable, select
from harness.verdict.results import Row, check_programs


@contextmanager
def selected(
    suite: Suite, targets: Sequence[str], warn: Callable[[str], None], *, need_cases: bool = True
) -> Iterator[list[Program]]:
    """Yield the targets' programs. A bundle's modules are on disk until this ends."""
    with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
        programs, faults = select(suite, targets, Path(scratch), need_cases=need_cases)
        if faults:
            raise SuiteError(*faults)
        for find in (unchecked.slips, unchecked.warnings):
            for warning in find(suite, programs, is_whole=not targets):
                warn(warning)
        yield programs


@contextmanager
def checked_case(
    pool: Pool, suite: Suite, target: str, names: Sequence[str], warn: Callable[[str], None]
) -> Iterator[Row]:
    """Check a target that must be one case, and yield its results."""
    with selected(suite, [target], warn) as [program]:
        if len(program.cases) > 1:
            example = program.target(program.cases[0])
            raise SuiteError(f"{target}: name one of its cases, as in {example}")
        yield check_programs(pool, runnable([program], names)).rows[0]


@contextmanager
def case_to_explain(
    pool: Pool, suite: Suite, target: str, names: Sequence[str], warn: Callable[[str], None]
) -> Iterator[Row]:
    """Check one case. Its program keeps all its cases, since they are evidence too."""
    with checked_case(pool, suite, target, names, warn) as row:
        whole = str(row.program.bundle or row.program.name)
        with selected(suite, [whole], lambda repeated: None) as [program]:
            yield replace(row, program=replace(row.program, cases=program.cases))
