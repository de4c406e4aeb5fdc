"""Every implementation run through every case, and the results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import eml_interp
from harness.run.model import Job, Pacing
from harness.run.pool import OnProgress, Pool, lost_run
from harness.run.runner import Runner
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Implementation, Module, Program, Selection
from harness.text import counted
from harness.verdict.checks import CheckError, run_checks
from harness.verdict.compare import same
from harness.verdict.differences import Divergence, first_divergence
from harness.verdict.judge import Result, Verdict, held_against, judge

RunKey: TypeAlias = tuple[str, str]


def run_key(program: Program, case: Case, implementation: str) -> RunKey:
    return program.target(case), implementation


@dataclass(frozen=True)
class Row:
    """One case, with a result for each implementation."""

    program: Program
    case: Case
    results: tuple[Result, ...]
    all_cases: tuple[Case, ...] = ()
    """Those of its program, whether they were run or not."""

    @property
    def label(self) -> str:
        return f"{self.program.name}/{self.case.name}"

    @property
    def by_run(self) -> dict[RunKey, Result]:
        return {run_key(self.program, self.case, r.implementation): r for r in self.results}

    @property
    def lacks_typed_at(self) -> bool:
        equal = (each for each in self.results if each.verdict is Verdict.EQUAL)
        return not self.case.expected.typed_at and any(r.transcript.unechoed for r in equal)

    @property
    def failures(self) -> list[list[Result]]:
        """Each distinct failure once, with all the implementations that share it."""
        return self.grouped([result for result in self.results if result.verdict.is_failure])

    @property
    def known(self) -> list[list[Result]]:
        """Each distinct known divergence once, with all the implementations that share it."""
        return self.grouped([result for result in self.results if result.verdict is Verdict.KNOWN])

    def grouped(self, results: Sequence[Result]) -> list[list[Result]]:
        """Group the results that one explanation serves."""
        found: list[list[Result]] = []
        for result in results:
            if group := next((each for each in found if self._are_alike(each[0], result)), None):
                group.append(result)
            else:
                found.append([result])
        return found

    def _are_alike(self, one: Result, other: Result) -> bool:
        facts = {(r.verdict, r.problems, r.known_reason, r.reach) for r in (one, other)}
        return len(facts) == 1 and same(one.transcript, other.transcript, self.program.rules)


@dataclass(frozen=True)
class ExpansionResult:
    """Our expansion of a bundle's module, against the Python that was published with it."""

    module: str
    verdict: Verdict
    published: bytes
    ours: bytes = b""
    divergence: Divergence | None = None
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    rows: tuple[Row, ...]
    expansions: tuple[tuple[Program, ExpansionResult], ...]
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    """What is in the suite, and could not be checked."""
    is_strict: bool = False
    """Whether a warning is a failure."""
    not_run: int = 0
    """The cases that were left out after a failure."""

    @property
    def results(self) -> list[Result]:
        return [result for row in self.rows for result in row.results]

    @property
    def run_warnings(self) -> tuple[str, ...]:
        """The warnings that only running could bring."""
        found = [
            f"{row.label} under {result.implementation} {warning}"
            for row in self.rows
            for result in row.results
            for warning in result.warnings
        ]
        found += (
            f"{row.label} does not say where its unechoed keystrokes are typed; `update` adds that"
            for row in self.rows
            if row.lacks_typed_at and not row.program.bundle
        )
        if self.not_run:
            found.append(f"stopped at the first failure, with {counted(self.not_run, 'case')} left")
        return tuple(found)

    @property
    def all_warnings(self) -> tuple[str, ...]:
        return (*self.warnings, *self.run_warnings)

    @property
    def conforms(self) -> bool:
        verdicts = [result.verdict for result in self.results]
        verdicts += [result.verdict for _, result in self.expansions]
        fails = any(verdict.is_failure for verdict in verdicts)
        return not (fails or self.errors or (self.is_strict and self.all_warnings))

    @property
    def verified(self) -> Counter[str]:
        findings = (finding for result in self.results for finding in result.findings)
        return Counter(finding.kind for finding in findings if not finding.problems)


def _idle_checks(program: Program, cases: Sequence[Case]) -> str | None:
    """Say so if the program's checks find nothing in any of its recordings."""
    assert program.checks
    for case in cases:
        screen = case.expected.screen
        try:
            if run_checks(program.checks, screen, screen, case.timeout):
                return None
        except CheckError:  # The runs of that case show it.
            return None
    return f"{program.checks} yields no finding on any case, so it verifies nothing"


def job_for(
    program: Program, case: Case, implementation: Implementation, pacing: Pacing = "auto"
) -> Job:
    """Return the job to judge. A known divergence's own screen is what paces it."""
    known = program.known.get((case.name, implementation.name))
    if known and known.pinned:
        case = replace(case, expected=known.pinned)
    rules = program.rules.of(implementation.name)
    return replace(Job.of(implementation, case), expected=case.expected, pacing=pacing, rules=rules)


def _likely_length(case: Case) -> tuple[float, int]:
    """Rank cases by how long they may run: a slow one is given a longer timeout, or prints more."""
    return case.timeout, len(case.expected.screen)


def _run_and_judge(program: Program, case: Case, job: Job, runner: Runner) -> Result | list[str]:
    """Return the result, or what is wrong with the program's checks or rules."""
    try:
        return judge(program, case, runner.run(job))
    except SuiteError as error:
        return list(error.args)  # The pool would raise the error itself.


def _held_against_peers(row: Row) -> Row:
    equal = [result for result in row.results if result.verdict is Verdict.EQUAL]
    results = (
        held_against(equal[0].transcript, each, row.case, row.program.rules)
        if any(each is other for other in equal[1:])
        else each
        for each in row.results
    )
    return replace(row, results=tuple(results))


def check_programs(
    pool: Pool,
    selections: Sequence[Selection],
    pacing: Pacing = "auto",
    show: OnProgress = lambda share, words: None,
    earlier: Mapping[RunKey, Result] | None = None,
    fail_fast: bool = False,
) -> Report:
    """Run and judge all, except what has a result in `earlier`. The rows are in the suite's order.

    The longest runs start first, so that no core waits for one of them at the end. With
    `fail_fast` they start in order, and it stops once a case that fails has all its results.
    """
    runs = [
        (selection.program, case, job_for(selection.program, case, each, pacing))
        for selection in selections
        for case in selection.cases
        for each in selection.program.implementations
    ]
    results = [(earlier or {}).get(run_key(p, c, job.implementation.name)) for p, c, job in runs]
    due = [index for index, result in enumerate(results) if result is None]
    if not fail_fast:
        due.sort(key=lambda index: _likely_length(runs[index][1]), reverse=True)

    def lost(number: int) -> Result:
        program, case, job = runs[due[number]]
        return judge(program, case, lost_run(job))

    failed, errors = 0, dict[str, None]()
    show(0, f"0/{len(due)}")
    with closing(
        pool.as_completed((partial(_run_and_judge, *runs[i]) for i in due), lost=lost)
    ) as done:
        for count, (number, result) in enumerate(done, start=1):
            if isinstance(result, list):
                errors.update(dict.fromkeys(result))
                continue
            results[due[number]] = result
            failed += result.verdict.is_failure
            failures = f", {failed} failed" if failed else ""
            show(count / len(due), f"{count}/{len(due)}{failures}")
            if fail_fast and failed:
                case = runs[due[number]][1]
                peers = [r for r, run in zip(results, runs, strict=True) if run[1] is case]
                if all(peers) and any(r and r.verdict.is_failure for r in peers):
                    break

    in_order, rows = iter(results), list[Row]()
    for selection in selections:
        program, cases, all_cases = selection.program, selection.cases, selection.all_cases
        found = [[next(in_order) for _ in program.implementations] for _ in cases]
        if not (all(map(all, found)) or (fail_fast and failed)):
            continue
        own = [
            Row(program, c, tuple(filter(None, r)), all_cases)
            for c, r in zip(cases, found, strict=True)
            if all(r)
        ]
        rows += map(_held_against_peers, own)
        is_idle = not any(r.findings or r.verdict.is_failure for row in own for r in row.results)
        if program.checks and all_cases and is_idle and (idle := _idle_checks(program, all_cases)):
            errors[idle] = None
    if errors and not rows:
        raise SuiteError(*errors)
    expansions = [
        (selection.program, _compare_expansion(module))
        for selection in selections
        if any(each.engine == "cpython" for each in selection.program.implementations)
        for module in selection.published
    ]
    left = sum(len(each.cases) for each in selections) - len(rows) if fail_fast else 0
    return Report(tuple(rows), tuple(expansions), errors=tuple(errors), not_run=left)


def _compare_expansion(module: Module) -> ExpansionResult:
    published = module.python.encode()
    try:
        ours = eml_interp.transpile(module.eml, module.name).encode()
    except eml_interp.CompileError as error:
        problems = SuiteError.of(error).args
        return ExpansionResult(module.name, Verdict.ERROR, published, problems=problems)
    divergence = first_divergence(published, ours)
    verdict = Verdict.DIVERGED if divergence else Verdict.EQUAL
    return ExpansionResult(module.name, verdict, published, ours, divergence)
