"""The report as one page that needs no network. What it shows is never markup."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from itertools import groupby

import jinja2
from markupsafe import Markup

from harness.finding import Finding
from harness.report.invocation import harness_command
from harness.report.side_by_side import Block, Column, side_by_side, typed_columns
from harness.text import counted, listed, visible
from harness.verdict.blame import blame
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row

# Lines of transcript. They are shared out, so that a thousand failures still make a quick page.
_ROWS_IN_ALL, _FEWEST_ROWS, _MOST_ROWS = 16_000, 16, 600
_MOST_TABLES = 3


@dataclass(frozen=True)
class _Entry:
    """A case, with the runs that need more than a word, grouped by what they did."""

    number: int
    row: Row
    groups: list[list[Result]]

    @property
    def results(self) -> dict[str, Result]:
        return {result.implementation: result for result in self.row.results}

    @property
    def fails(self) -> bool:
        return any(result.verdict.is_failure for result in self.row.results)


def as_html(report: Report) -> str:
    entries = [_Entry(number, row, _groups(row)) for number, row in enumerate(report.rows, start=1)]
    comparisons = sum(len(entry.groups) for entry in entries) + len(report.expansions)
    budget = min(max(_ROWS_IN_ALL // max(comparisons, 1), _FEWEST_ROWS), _MOST_ROWS)
    verdicts = Counter(result.verdict for result in report.results)
    style, script = _asset("style.css"), _asset("script.js")

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "listed": listed, "number": "{:,}".format}
    return environment.from_string(_asset("report.html")).render(
        report=report,
        entries=entries,
        tables=[list(group) for _, group in groupby(entries, lambda e: e.row.program.bundle)],
        verdicts={each.value: verdicts[each] for each in Verdict if verdicts[each]},
        implementations=lambda table: list({name: None for each in table for name in each.results}),
        tables_and_problems=_tables_and_problems,
        blame=blame,
        harness_command=harness_command,
        transcripts=lambda row, result: _transcripts(row, result, budget),
        expansions=lambda result: _expansions(result, budget),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _groups(row: Row) -> list[list[Result]]:
    return row.grouped([each for each in row.results if each.verdict is not Verdict.EQUAL])


def _tables_and_problems(result: Result) -> tuple[list[Finding], list[str]]:
    """The findings to show as tables, wrong ones if there are any, and the problems of no table."""
    tabled = [finding for finding in result.findings if finding.fields]
    tabled = ([finding for finding in tabled if finding.problems] or tabled)[:_MOST_TABLES]
    theirs = tuple(f"{finding.kind}, line {finding.line}: " for finding in tabled)
    return tabled, [problem for problem in result.problems if not problem.startswith(theirs)]


def _transcripts(row: Row, result: Result, budget: int) -> Sequence[Block]:
    """A recording does not say what was typed, but a run that printed the same bytes does."""
    matching = next(
        (each for each in row.results if each.transcript.output == result.expected), None
    )
    typed = typed_columns(result.transcript, row.case.input.lines)
    if matching:
        recorded = typed_columns(matching.transcript, row.case.input.lines)
    else:
        first_line = result.divergence.line if result.divergence else 0
        recorded = {index: start for index, start in typed.items() if index < first_line - 1}
    return side_by_side(
        Column(result.expected, recorded), Column(result.transcript.output, typed), budget
    )


def _expansions(result: ExpansionResult, budget: int) -> Sequence[Block]:
    return side_by_side(Column(result.published), Column(result.ours), budget)


def _printable(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return visible(value if isinstance(value, bytes) else str(value))


def _asset(name: str) -> str:
    return (resources.files("harness.report") / "page" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
