"""The report on the console."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.text import Text

from harness.report.details import NO_DETAILS, Details
from harness.report.failures import explain_expansion, explain_groups, explain_known, verdict_text
from harness.report.grouping import failure_groups
from harness.report.printing import print_lines, table
from harness.report.summary import caveat_lines, excuses, summary, tags
from harness.text import visible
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


def _matrix(rows: Sequence[Row]) -> Iterator[Text]:
    """Yield one table. If its cases come from several places, a bundle's are named by its file."""
    sources = {row.program.bundle for row in rows}
    only = next(iter(sources)) if len(sources) == 1 else None
    names = list({result.implementation: None for row in rows for result in row.results})
    cells_by_row = [
        [Text(visible(each), "bold") for each in (only.name if only else "case", *names)]
    ]
    for row in rows:
        cells = {result.implementation: _cell(result) for result in row.results}
        label = Text(visible(row.label if only else row.program.target(row.case)))
        cells_by_row.append([label, *(cells.get(name, Text("-")) for name in names)])
    yield from table(cells_by_row if rows else ())


def _cell(result: Result) -> Text:
    verdict, words = verdict_text(result.verdict), ", ".join(tags(result))
    return Text.assemble(verdict, (f" ({words})", "yellow")) if words else verdict
