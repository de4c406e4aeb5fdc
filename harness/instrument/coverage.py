"""Which statements and branches of a subject each case runs, on the terminal."""

import ast
import json
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import coverage

import eml_interp
from eml_interp import nodes as n
from harness.instrument.meters import EmlMeter, PortMeter, counter_key
from harness.run import AWAITS_STOP
from harness.run.model import SEARCH_MEMORY, SLOWDOWN
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.source.copy import file_content
from harness.source.python import parsed
from harness.source.subject import SourceFile, Subject
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Program
from harness.verdict.judge import Verdict, judge
from harness.verdict.results import job_for

_OUTCOMES: dict[type[n.Node], tuple[str, str]] = {
    n.Arm: ("the test was never false", "the test was never true"),
    n.While: ("the loop's test was never false", "the loop's test was never true"),
    n.For: ("the loop never ran out of items", "the loop never had an item"),
    n.Conditional: ("the test of ?: was never false", "the test of ?: was never true"),
    n.Comprehension: ("the filter was never false", "the filter was never true"),
    n.Handler: ("", "the handler never caught anything"),
}
_MAIN_GUARD = r"""^if __name__ == ["']__main__["']:"""
"""In the entry it is always true, and elsewhere its block shows up as missed."""


@dataclass(frozen=True)
class Item:
    """A statement, or one outcome of a decision."""

    line: int
    last_line: int
    """For a statement, where its block ends."""
    key: tuple[object, ...]
    """Where the raw data has it: the counters of EML, or the line or the jump of Python."""
    missed: str = "never ran"
    """What to say of it if it never happens."""
    decision: object = None
    """For a branch, something that it shares with the other outcomes of its decision."""

    @property
    def is_branch(self) -> bool:
        return self.decision is not None


@dataclass(frozen=True)
class Session:
    """One case, run on one subject while it was measured."""

    case: Case
    verdict: Verdict | None = None
    """`None` if time ran out first."""
    counts: Sequence[Sequence[int]] | None = None
    """For each file, how often each item ran; for a port, whether it did. `None` without data."""
    seconds: float = 0.0
    imported: tuple[Path, ...] = ()

    @property
    def conforms(self) -> bool:
        return self.verdict is Verdict.EQUAL

    @property
    def is_counted(self) -> bool:
        """Whether it adds to the coverage. A run that prints the wrong thing proves nothing."""
        return self.conforms and self.counts is not None

    @property
    def fails(self) -> bool:
        return self.verdict is not None and self.verdict.is_failure


@dataclass(frozen=True)
class Coverage:
    subject: Subject
    sessions: tuple[Session, ...]

    def counts(self, file: SourceFile) -> list[tuple[Item, int]]:
        """Return each item of the file, with how often the counted sessions ran it."""
        index = self.subject.files.index(file)
        rows = [each.counts[index] for each in self.sessions if each.is_counted and each.counts]
        return [(item, sum(counts)) for item, *counts in zip(items_of(file), *rows, strict=True)]

    def share(self, *, of_branches: bool, file: SourceFile | None = None) -> tuple[int, int]:
        """Return how many statements, or branches, ran, and how many there are."""
        counts = [
            count
            for each in ([file] if file else self.subject.files)
            for item, count in self.counts(each)
            if item.is_branch == of_branches
        ]
        return sum(map(bool, counts)), len(counts)


def measure(
    pool: Pool,
    program: Program,
    subject: Subject,
    cases: Sequence[Case],
    deadline: float,
    show: OnProgress,
) -> Coverage:
    """Measure as many of the cases as the deadline allows."""
    sessions = {case.name: Session(case) for case in cases}
    # A long timeout is all that gives away a long session before it has run.
    queue = sorted(cases, key=lambda case: (case.timeout, len(case.expected.screen)))
    with suppress(OutOfTime):
        tasks = (partial(_session, program, subject, case) for case in queue)
        for done, (_, session) in enumerate(pool.as_completed(tasks, deadline), start=1):
            sessions[session.case.name] = session
            show(done / len(cases), f"{subject.name}: {done} of {len(cases)} sessions measured")
    return Coverage(subject, tuple(sessions.values()))


@cache
def items_of(file: SourceFile) -> list[Item]:
    return (
        sorted(_eml_items(file), key=lambda i: i.line) if file.is_eml else list(_port_items(file))
    )


def _session(program: Program, subject: Subject, case: Case, runner: Runner) -> Session:
    patient = replace(case, timeout=case.timeout * SLOWDOWN)
    job = replace(job_for(program, patient, subject.implementation), memory_limit=SEARCH_MEMORY)
    paths = tuple(str(file.path.resolve()) for file in subject.files)
    meter = (
        EmlMeter() if subject.is_eml else PortMeter(str(Path(coverage.__file__).parents[1]), paths)
    )
    run = runner.watch(job, meter)
    counts, imported = None, tuple[Path, ...]()
    for data, files in [record for record in run.log if record != AWAITS_STOP][-1:]:
        imported = tuple(map(Path, files))
        if subject.is_eml:
            counts = [
                [sum(data.get(k, 0) for k in i.key) for i in items_of(f)] for f in subject.files
            ]
        elif any(data):
            counts = list(map(_ran, subject.files, data))
    verdict = judge(program, patient, run.transcript).verdict
    return Session(case, verdict, counts, run.transcript.seconds, imported)


def _eml_items(file: SourceFile) -> Iterator[Item]:
    """An `elif` counts as a statement, as it is short for an `if` inside an `else`."""
    key = partial(counter_key, file.path.name)
    nodes = list(n.walk(eml_interp.parse(file.text)))
    for node in nodes:
        statements: list[tuple[n.Node, tuple[bool | None, ...]]] = []
        if isinstance(node, n.Stmt):
            statements.append((node, (None,)))
        if isinstance(node, n.If):
            statements += ((arm, (False, True)) for arm in node.arms[1:])
        for each, outcomes in statements:
            last_line = max(inner.at.line for inner in n.walk(each))
            yield Item(each.at.line, last_line, tuple(key(each, outcome) for outcome in outcomes))
    for node in nodes:
        for outcome in _possible_outcomes(node):
            missed, line = _OUTCOMES[type(node)][outcome], node.at.line
            yield Item(line, line, (key(node, outcome),), missed, decision=key(node, None))


def _possible_outcomes(node: n.Node) -> tuple[bool, ...]:
    """Return the ways in which a node can come out. A literal test decides nothing."""
    match node:
        case n.Arm(test=test) | n.While(test=test) | n.Conditional(test=test):
            return () if isinstance(test, n.Constant | n.Number) else (True, False)
        case n.Comprehension(condition=test):
            return () if isinstance(test, n.Constant | n.Number | None) else (True, False)
        case n.For():
            return (True, False)
        case n.Handler():
            return (True,)
    return ()


def _port_items(file: SourceFile) -> Iterator[Item]:
    ends: dict[int, int] = {}
    for node in ast.walk(parsed(file.text)):
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            ends.setdefault(node.lineno, node.end_lineno or node.lineno)
    nothing_run = _analysis(file, [])
    for line in nothing_run["missing_lines"]:
        yield Item(line, ends.get(line, line), (line,))
    for line, target in sorted(nothing_run["missing_branches"]):
        place = f"line {target}" if target > 0 else "the exit"
        yield Item(line, line, (line, target), f"never went on to {place}", decision=line)


def _ran(file: SourceFile, arcs: Sequence[tuple[int, int]]) -> list[int]:
    analysis = _analysis(file, arcs)
    ran = {*zip(analysis["executed_lines"]), *map(tuple, analysis["executed_branches"])}
    return [int(item.key in ran) for item in items_of(file)]


def _analysis(file: SourceFile, arcs: Sequence[tuple[int, int]]) -> Mapping[str, Any]:
    """Return the entry for one file of the JSON report, the public form of coverage.py's data."""
    analyzer = coverage.Coverage(None, config_file=False)
    analyzer.exclude(_MAIN_GUARD, which="partial")
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        copy, report = (Path(scratch, name).resolve() for name in ("module.py", "report.json"))
        copy.write_bytes(
            file_content(file.path, file.text)
        )  # A bundle's own files may be gone by now.
        (data := analyzer.get_data()).add_arcs({str(copy): arcs})
        try:
            analyzer.json_report([str(copy)], outfile=str(report))
        except (coverage.CoverageException, SyntaxError) as error:
            raise SuiteError(f"{file.name}: cannot be measured: {error}") from None
        finally:
            data.close(force=True)
        [entry] = json.loads(report.read_bytes())["files"].values()
    return dict(entry)
