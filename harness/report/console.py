"""The report on the console."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from harness.report.failures import explain_expansion, explain_row, verdict_text
from harness.report.printing import print_lines, table
from harness.report.summary import caveats, summary, tags
from harness.suite.model import Program
from harness.text import counted, visible
from harness.verdict.judge import Result
from harness.verdict.results import Report, Row


def print_report(report: Report, rows: Sequence[Row] | None = None) -> None:
    """`rows` narrows the table and the explanations. The summary is always of the whole."""
    rows = report.rows if rows is None else rows
    lines = list(_matrix(rows))
    for row in (each for each in rows if each.failures):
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
            typed = f"  {counted(len(case.input.lines), 'typed line')}"
            lines.append(Text.assemble(visible(f"  {program.name}/{case.name}"), (typed, "dim")))
    print_lines(lines)


def _matrix(rows: Sequence[Row]) -> Iterator[Text]:
    """One table for the suite, and one for each bundle."""
    for bundle, grouped in groupby(rows, key=lambda row: row.program.bundle):
        group = list(grouped)
        names = list({result.implementation: None for row in group for result in row.results})
        corner = bundle.name if bundle else "case"
        cells_by_row = [[Text(visible(heading), "bold") for heading in (corner, *names)]]
        for row in group:
            cells = {result.implementation: _cell(result) for result in row.results}
            shown = (cells.get(name, Text("-")) for name in names)
            cells_by_row.append([Text(visible(row.label)), *shown])
        yield from table(cells_by_row)


def _cell(result: Result) -> Text:
    verdict, words = verdict_text(result.verdict), ", ".join(tags(result))
    return Text.assemble(verdict, (f" ({words})", "yellow")) if words else verdict


def _summary(report: Report) -> Iterator[Text]:
    for row in report.rows:
        for result in row.results:
            for caveat in caveats(result):
                run = visible(f"{row.label} under {result.implementation}")
                yield Text(f"{run}: {caveat}", "yellow")
    heading = ("PASS ", "bold green") if report.conforms else ("FAIL ", "bold red")
    yield Text.assemble(heading, summary(report))
