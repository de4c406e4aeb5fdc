"""Checking a suite."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.run.model import Pacing
from harness.run.pool import OnProgress, Pool
from harness.suite import lint
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Selection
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
    with request.plan() as plan, Pool(jobs) as pool:
        if plan.unreadable:
            raise SuiteError(*plan.unreadable)
        return request.run(pool, plan)


@dataclass(frozen=True)
class CheckPlan:
    selections: Sequence[Selection]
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
    def plan(self) -> Iterator[CheckPlan]:
        """Raises `SuiteError` only if nothing is left to run."""
        suite, is_whole = Suite.open(self.root), not self.targets
        with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
            chosen, unreadable = select(suite, self.targets, Path(scratch))
            slips = [
                *lint.slips(suite, chosen, is_whole=is_whole),
                *lint.without_cases(suite, chosen),
                *left_out(() if is_whole else chosen, self.names),
            ]
            try:
                selections = runnable(chosen, self.names)
            except SuiteError as error:
                raise SuiteError(*unreadable, *slips, *(() if unreadable else error.args)) from None
            warnings = list(lint.warnings(suite, chosen, is_whole=is_whole))
            selections = self.shard.of(selections) if self.shard else selections
            yield CheckPlan(selections, unreadable, slips, warnings)

    def run(
        self,
        pool: Pool,
        plan: CheckPlan,
        show: OnProgress = lambda share, words: None,
        earlier: Mapping[RunKey, Result] | None = None,
    ) -> Report:
        report = check_programs(pool, plan.selections, self.pacing, show, earlier, self.fail_fast)
        errors = (*plan.unreadable, *plan.slips, *report.errors)
        warnings = tuple(plan.warnings)
        return replace(report, warnings=warnings, errors=errors, is_strict=self.is_strict)
