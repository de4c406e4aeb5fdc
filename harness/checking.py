"""A check from end to end: programs to runs, runs to transcripts, transcripts to verdicts."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

from harness.playing import script_for
from harness.suite.model import Case, Program
from harness.terminal.pool import Pool
from harness.terminal.script import Pacing
from harness.verdict.checks import Checks
from harness.verdict.expansion import ExpansionResult, compare_expansion
from harness.verdict.judge import Result, judge

RunKey: TypeAlias = tuple[str, str]


def run_key(program: Program, case: Case, implementation: str) -> RunKey:
    return program.target(case), implementation


@dataclass(frozen=True)
class Row:
    """One case, with a result for each implementation."""

    program: Program
    case: Case
    results: tuple[Result, ...]

    @property
    def label(self) -> str:
        return f"{self.program.name}/{self.case.name}"

    @property
    def by_run(self) -> dict[RunKey, Result]:
        return {run_key(self.program, self.case, r.implementation): r for r in self.results}


@dataclass(frozen=True)
class Report:
    rows: tuple[Row, ...]
    expansions: tuple[tuple[Program, ExpansionResult], ...]

    @property
    def results(self) -> list[Result]:
        return [result for row in self.rows for result in row.results]

    @property
    def conforms(self) -> bool:
        verdicts = [result.verdict for result in self.results]
        verdicts += [result.verdict for _, result in self.expansions]
        return not any(verdict.is_failure for verdict in verdicts)

    @property
    def verified(self) -> Counter[str]:
        findings = (finding for result in self.results for finding in result.findings)
        return Counter(finding.kind for finding in findings if not finding.problems)


def run_count(programs: Sequence[Program]) -> int:
    return sum(len(program.cases) * len(program.implementations) for program in programs)


def check(
    programs: Sequence[Program],
    jobs: int,
    pacing: Pacing = "auto",
    on_result: Callable[[Result], None] = lambda result: None,
    standing: Mapping[RunKey, Result] | None = None,
) -> Report:
    """Runs every implementation through every case. Timing has no say in the report's order."""
    with Pool(jobs) as pool:
        return check_on(pool, programs, pacing, on_result, standing)


def check_on(
    pool: Pool,
    programs: Sequence[Program],
    pacing: Pacing = "auto",
    on_result: Callable[[Result], None] = lambda result: None,
    standing: Mapping[RunKey, Result] | None = None,
) -> Report:
    """The results in `standing` are taken as they are, and their runs not repeated."""
    hooks = {program.checks: Checks.load(program.checks) for program in programs if program.checks}
    runs = [(p, case, each) for p in programs for case in p.cases for each in p.implementations]
    results = [(standing or {}).get(run_key(p, case, each.name)) for p, case, each in runs]
    due = [index for index, result in enumerate(results) if result is None]
    scripts = [script_for(*runs[index][1:], pacing) for index in due]
    with closing(pool.as_they_finish(scripts)) as done:
        for number, transcript in done:
            program, case, implementation = runs[due[number]]
            checks = hooks[program.checks] if program.checks else None
            result = judge(program, case, implementation.name, transcript, checks)
            results[due[number]] = result
            on_result(result)

    in_order = filter(None, results)
    rows = [
        Row(program, case, tuple(next(in_order) for _ in program.implementations))
        for program in programs
        for case in program.cases
    ]
    expansions = [
        (program, compare_expansion(module))
        for program in programs
        if any(each.name == "cpython" for each in program.implementations)
        for module in program.published
    ]
    return Report(tuple(rows), tuple(expansions))
