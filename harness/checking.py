"""A check from end to end: programs to runs, runs to transcripts, transcripts to verdicts."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from harness.playing import script_for
from harness.suite.model import Case, Program
from harness.terminal.pool import Pool
from harness.terminal.script import Pacing
from harness.verdict.checks import Checks
from harness.verdict.expansion import ExpansionResult, compare_expansion
from harness.verdict.judge import Result, judge


@dataclass(frozen=True)
class Row:
    """One case, with a result for each implementation."""

    program: Program
    case: Case
    results: tuple[Result, ...]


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
) -> Report:
    """Runs every implementation through every case. Timing has no say in the report's order."""
    hooks = {program.checks: Checks.load(program.checks) for program in programs if program.checks}
    runs = [(p, case, each) for p in programs for case in p.cases for each in p.implementations]
    results = {}
    scripts = [script_for(case, each, pacing) for _, case, each in runs]
    with Pool(jobs) as pool, closing(pool.as_they_finish(scripts)) as done:
        for index, transcript in done:
            program, case, implementation = runs[index]
            checks = hooks[program.checks] if program.checks else None
            results[index] = judge(program, case, implementation.name, transcript, checks)
            on_result(results[index])

    in_order = (results[index] for index in range(len(runs)))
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
