"""Each session on the terminal, under the counting interpreter."""

import sys
import tempfile
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import eml_interp
from harness.coverage import points
from harness.coverage.points import Counters, Point
from harness.coverage.sources import Sources
from harness.run.model import SEARCH_MEMORY, SLOWDOWN, case_job
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.suite.model import Case, Implementation, Program
from harness.verdict.judge import Result, Verdict, judge


@dataclass(frozen=True)
class Session:
    case: Case
    result: Result | None
    """`None` if time ran out first."""
    counts: Sequence[int] = ()

    @property
    def conforms(self) -> bool:
        return self.result is not None and self.result.verdict is Verdict.EQUAL

    @property
    def fails(self) -> bool:
        return self.result is not None and self.result.verdict.is_failure


@dataclass(frozen=True)
class ModuleCoverage:
    module: eml_interp.ProgramModule
    name: str
    statements: tuple[tuple[Point, int], ...]
    branches: tuple[tuple[Point, int], ...]
    """Each with how often it ran."""


@dataclass(frozen=True)
class Coverage:
    sessions: tuple[Session, ...]
    modules: tuple[ModuleCoverage, ...]
    """By the sessions that conform. A run that prints the wrong thing proves nothing."""
    counters: Counters

    @property
    def statements(self) -> list[int]:
        return [count for module in self.modules for _, count in module.statements]

    @property
    def branches(self) -> list[int]:
        return [count for module in self.modules for _, count in module.branches]


def measure(
    pool: Pool,
    program: Program,
    sources: Sources,
    on_progress: OnProgress = lambda share, words: None,
) -> Coverage:
    counters = points.numbered(sources.modules)
    sessions = {case.name: Session(case, None) for case in program.cases}
    run = partial(_run, replace(program, cases=()), sources.interpreter, sources.entry)
    # A long timeout is all that gives away a long session before it has run.
    cases = sorted(program.cases, key=lambda case: (case.timeout, len(case.expected.screen)))
    with suppress(OutOfTime):
        finished = pool.as_completed(partial(run, 3 * len(counters), case) for case in cases)
        for done, (_, session) in enumerate(finished, start=1):
            sessions[session.case.name] = session
            on_progress(done / len(cases), f"{done} of {len(cases)} sessions measured")

    counted = [session.counts for session in sessions.values() if session.conforms]
    totals = [sum(column) for column in zip([0] * 3 * len(counters), *counted, strict=True)]
    modules = (
        ModuleCoverage(
            module,
            sources.shown(module),
            tuple((p, p.count(totals)) for p in points.statements(module.tree, counters)),
            tuple((p, p.count(totals)) for p in points.branches(module.tree, counters)),
        )
        for module in sources.modules
    )
    return Coverage(tuple(sessions.values()), tuple(modules), counters)


def _run(
    program: Program,
    interpreter: Implementation,
    entry: Path,
    size: int,
    case: Case,
    runner: Runner,
) -> Session:
    counts = array("Q", [0] * (size + 1))  # An empty file cannot be mapped.
    with tempfile.TemporaryDirectory(prefix="eml-counts-") as scratch:
        file = Path(scratch, "counts")
        file.write_bytes(counts)
        command = (sys.executable, "-P", "-m", f"{__package__}.counting", str(file), str(entry))
        patient = replace(case, timeout=case.timeout * SLOWDOWN)
        job = case_job(patient, replace(interpreter, command=command))
        transcript = runner.run(replace(job, memory_limit=SEARCH_MEMORY))
        counts = array("Q", file.read_bytes())
    return Session(case, judge(program, patient, transcript), counts[:size])
