"""The report on the console."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from rich.cells import cell_len
from rich.text import Text

from harness.checking import Report, Row
from harness.report.explanation import (
    caveats,
    explain_expansion,
    explain_row,
    failures,
    verdict_text,
)
from harness.report.printing import console, print_lines
from harness.suite.model import Program
from harness.text import counted, visible
from harness.verdict.judge import Result, Verdict


@contextmanager
def progress(total: int) -> Iterator[Callable[[Result], None]]:
    """A bar on stderr, if that is a terminal."""
    errors = console(stderr=True)
    if not errors.file.isatty():
        yield lambda result: None
        return
    from rich import progress as bars

    columns = (
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}"),
    )
    with bars.Progress(*columns, console=errors, transient=True) as bar:
        task, failed = bar.add_task("", total=total), 0

        def advance(result: Result) -> None:
            nonlocal failed
            failed += result.verdict.is_failure
            bar.update(task, advance=1, description=f"[red]{failed} failed" if failed else "")

        yield advance


def print_report(report: Report, rows: Sequence[Row] | None = None) -> None:
    """`rows` narrows the table and the explanations. The summary is always of the whole."""
    rows = report.rows if rows is None else rows
    lines = list(_matrix(rows))
    for row in filter(failures, rows):
        lines += [Text(), *explain_row(row)]
    for program, expansion in report.expansions:
        if expansion.verdict.is_failure:
            lines += [Text(), *explain_expansion(program, expansion)]
    print_lines([*lines, Text(), *_summary(report)])


def print_programs(programs: Sequence[Program]) -> None:
    lines = []
    for program in programs:
        names = ", ".join(each.name for each in program.implementations)
        checks = "; with checks.py" if program.checks else ""
        lines.append(Text.assemble((visible(program.name), "bold"), visible(f" ({names}{checks})")))
        for case in program.cases:
            typed = f"  {counted(len(case.lines), 'typed line')}"
            lines.append(Text.assemble(visible(f"  {program.name}/{case.name}"), (typed, "dim")))
    print_lines(lines)


def _matrix(rows: Sequence[Row]) -> Iterator[Text]:
    """One table for the suite, and one for each bundle."""
    for bundle, grouped in groupby(rows, key=lambda row: row.program.bundle):
        group = list(grouped)
        names = list({result.implementation: None for row in group for result in row.results})
        corner = bundle.name if bundle else "case"
        table = [[Text(visible(heading), "bold") for heading in (corner, *names)]]
        for row in group:
            cells = {result.implementation: _cell(result) for result in row.results}
            table.append([Text(visible(row.label)), *(cells.get(n, Text("-")) for n in names)])
        widths = [
            max(cell_len(cell.plain) for cell in column) for column in zip(*table, strict=True)
        ]
        for *leading, last in table:
            gaps = (
                " " * (width + 2 - cell.cell_len)
                for cell, width in zip(leading, widths, strict=False)
            )
            yield Text().join([*map(Text.assemble, leading, gaps), last])


def _cell(result: Result) -> Text:
    verdict = verdict_text(result.verdict)
    return Text.assemble(verdict, (" (redacted)", "yellow")) if result.redactions else verdict


def _summary(report: Report) -> Iterator[Text]:
    for row in report.rows:
        for result in row.results:
            for caveat in caveats(result):
                run = visible(f"{row.label} under {result.implementation}")
                yield Text(f"{run}: {caveat}", "yellow")
    if unseen := sum(result.transcript.pacing == "recording" for result in report.results):
        runs = counted(unseen, "run")
        yield Text(f"{runs} paced by the recording, not by watching the process", "yellow")

    verdicts = Counter(result.verdict for result in report.results)
    counts = ", ".join(f"{verdicts[each]:,} {each.value}" for each in Verdict if verdicts[each])
    parts = [f"{counted(verdicts.total(), 'run')}: {counts or 'this shard has no case'}"]
    parts += [f"{count:,} {visible(kind)} verified" for kind, count in report.verified.items()]
    if report.expansions:
        equal = sum(result.verdict is Verdict.EQUAL for _, result in report.expansions)
        parts.append(f"{equal} of {len(report.expansions)} expansions match the published Python")
    heading = ("PASS ", "bold green") if report.conforms else ("FAIL ", "bold red")
    yield Text.assemble(heading, "; ".join(parts))
