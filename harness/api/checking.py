"""Checking a suite."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.api.opening import selected
from harness.run.model import Pacing
from harness.run.pool import OnProgress, Pool
from harness.suite.folder import Suite
from harness.suite.model import Program
from harness.suite.selection import Shard, left_out, runnable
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
    with request.programs() as (programs, warnings), Pool(jobs) as pool:
        return request.run(pool, programs, warnings)


@dataclass(frozen=True)
class CheckRequest:
    root: Path
    targets: Sequence[str]
    names: Sequence[str]
    jobs: int | None
    shard: Shard | None = None
    pacing: Pacing = "auto"
    is_strict: bool = False

    @contextmanager
    def programs(self) -> Iterator[tuple[list[Program], list[str]]]:
        """Yield the selected programs, and the suite's warnings."""
        warnings: list[str] = []
        with selected(Suite.open(self.root), self.targets, warnings.append) as chosen:
            programs = runnable(chosen, self.names)
            warnings += left_out(chosen if self.targets else (), self.names)
            yield self.shard.of(programs) if self.shard else programs, warnings

    def run(
        self,
        pool: Pool,
        programs: Sequence[Program],
        warnings: Sequence[str],
        show: OnProgress = lambda share, words: None,
        earlier: Mapping[RunKey, Result] | None = None,
    ) -> Report:
        report = check_programs(pool, programs, self.pacing, show, earlier)
        return replace(report, warnings=tuple(warnings), is_strict=self.is_strict)
