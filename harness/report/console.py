"""The report on the console."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from harness.report.details import NO_DETAILS, Details
from harness.report.failures import explain_expansion, explain_groups, explain_known, verdict_text
from harness.report.grouping import failure_groups
from harness.report.printing import print_lines, table
from harness.report.summary import caveat_lines, excuses, summary, tags
from harness.suite.model import Program
from harness.text import counted, visible
from harness.verdict.judge import Result
from harness.verdict.results import Report, Row


def print_report(
    report: Report, rows: Sequence[Row] | None = None, details: Details = NO_DETAILS
) -> None:
    """Print a report. `rows` narrows the table and the explanations, but not the summary."""
    rows = report.rows if rows is None else rows
    lines = list(_matrix(rows))
    for row in rows:
        for results in row.known:
            lines += [Text(), *explain_known(row, results, details)]
    for _, groups in groupby(failure_groups(rows, details), lambda group: id(group.first.row)):
        lines += [Text(), *explain_groups(list(groups), details)]
    for program, expansion in report.expansions:
        if expansion.verdict.is_failure:
            lines += [Text(), *explain_expansion(program, expansion, details)]
    lines += [Text(), *(Text(line, "yellow") for line in caveat_lines(report, excuses))]
    heading = ("PASS ", "bold green") if report.conforms else ("FAIL ", "bold red")
    print_lines([*lines, Text.assemble(heading, summary(report))])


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
    """Yield one table for the suite, and one for each bundle."""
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
