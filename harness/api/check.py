"""Checking a suite."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.run.model import Pacing
from harness.run.pool import OnProgress, Pool
from harness.suite import unchecked
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Program
from harness.suite.selection import Shard, left_out, runnable, select
from harness.verdict.judge import Result
from harness.verdict.results import Report, RunKey, check_programs


def check(
    suite: str | os.PathLike[str],
    *,
    targets: Sequence[str] = (),
    implementations: Sequence[str] = (),
    jobs: int | None = None,
) -> Report:
    """Do what `eml-harness check` does, and print nothing. A wrong suite raises `SuiteError`."""
    request = CheckRequest(Path(suite), targets, implementations, jobs)
    with request.selection() as selection, Pool(jobs) as pool:
        if selection.unreadable:
            raise SuiteError(*selection.unreadable)
        return request.run(pool, selection)


@dataclass(frozen=True)
class CheckSelection:
    programs: Sequence[Program]
    unreadable: Sequence[str]
    """Why other programs cannot be checked at all."""
    slips: Sequence[str]
    warnings: Sequence[str]


@dataclass(frozen=True)
class CheckRequest:
    root: Path
    targets: Sequence[str]
    names: Sequence[str]
    jobs: int | None
    shard: Shard | None = None
    pacing: Pacing = "auto"
    is_strict: bool = False
    fail_fast: bool = False

    @contextmanager
    def selection(self) -> Iterator[CheckSelection]:
        """Raises `SuiteError` only if nothing is left to run."""
        suite, is_whole = Suite.open(self.root), not self.targets
        with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
            chosen, unreadable = select(suite, self.targets, Path(scratch))
            slips = [
                *unchecked.slips(suite, chosen, is_whole=is_whole),
                *unchecked.without_cases(suite, chosen),
                *left_out(() if is_whole else chosen, self.names),
            ]
            try:
                programs = runnable(chosen, self.names)
            except SuiteError as error:
                raise SuiteError(*unreadable, *slips, *(() if unreadable else error.args)) from None
            warnings = list(unchecked.warnings(suite, chosen, is_whole=is_whole))
            programs = self.shard.of(programs) if self.shard else programs
            yield CheckSelection(programs, unreadable, slips, warnings)

    def run(
        self,
        pool: Pool,
        selection: CheckSelection,
        show: OnProgress = lambda share, words: None,
        earlier: Mapping[RunKey, Result] | None = None,
    ) -> Report:
        report = check_programs(
            pool, selection.programs, self.pacing, show, earlier, self.fail_fast
        )
        errors = (*selection.unreadable, *selection.slips, *report.errors)
        warnings = tuple(selection.warnings)
        return replace(report, warnings=warnings, errors=errors, is_strict=self.is_strict)
