"""What the HTML report shows of each case, within limits that keep a large report quick."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from harness.finding import Finding
from harness.report.details import Details
from harness.report.side_by_side import Block, Column, side_by_side, typed_columns
from harness.report.summary import caveats, tags
from harness.report.transcript import Excerpt, excerpt, fair_share
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row

# The whole page may hold this much of each kind. The cases share it, but each gets the least.
_COMPARED_ROWS, _FEWEST_ROWS, _MOST_ROWS = 16_000, 16, 600
_TRANSCRIPT_LINES, _FEWEST_LINES, _MOST_LINES = 60_000, 20, 5_000
_VERIFIED_FINDINGS, _FEWEST_FINDINGS = 3_000, 2
_MOST_TABLES, _MOST_FIELDS, _MOST_PROBLEMS = 3, 60, 12


def address(name: str) -> str:
    """Return the id of a case's element. It depends only on the name, so links to it last."""
    return quote(name, errors="surrogateescape")


@dataclass(frozen=True)
class PageCase:
    row: Row

    @property
    def id(self) -> str:
        return address(self.row.program.target(self.row.case))

    @cached_property
    def results(self) -> dict[str, Result]:
        return {result.implementation: result for result in self.row.results}

    @property
    def fails(self) -> bool:
        return any(result.verdict.is_failure for result in self.row.results)

    @property
    def tags(self) -> list[str]:
        return list({tag: None for result in self.row.results for tag in tags(result)})

    @cached_property
    def groups(self) -> list[list[Result]]:
        """The results that can share one section of the page: the failures first."""
        passing: dict[object, list[Result]] = {}
        for each in self.row.results:
            if not each.verdict.is_failure:
                key = each.transcript.output, each.problems, each.warnings, *caveats(each)
                passing.setdefault(key, []).append(each)
        by_verdict = sorted(passing.values(), key=lambda group: group[0].verdict is Verdict.EQUAL)
        return [*self.row.failures, *by_verdict]


@dataclass(frozen=True)
class VerifiedTable:
    """The findings of one kind that have no problem, a row for each."""

    kind: str
    total: int
    names: Sequence[str]
    rows: Sequence[tuple[int, Sequence[str]]]


class PageLayout:
    def __init__(self, report: Report, cases: Sequence[PageCase], details: Details) -> None:
        shown = [group[0] for case in cases for group in case.groups]
        compared = sum(bool(each.divergence) + bool(each.redactions) for each in shown)
        compared += sum(result.verdict.is_failure for _, result in report.expansions)
        lengths = [each.transcript.output.count(b"\n") + 1 for each in shown if not each.divergence]
        lengths += [len(case.row.case.input.keystrokes) for case in cases]
        findings = [len(each.findings) for each in shown]

        self._rows = min(max(_COMPARED_ROWS // max(compared, 1), _FEWEST_ROWS), _MOST_ROWS)
        self._lines = min(max(fair_share(lengths, _TRANSCRIPT_LINES), _FEWEST_LINES), _MOST_LINES)
        self._findings = max(fair_share(findings, _VERIFIED_FINDINGS), _FEWEST_FINDINGS)
        self.most_problems = _MOST_PROBLEMS
        if details.is_full_diff:
            self._rows = self.most_problems = sys.maxsize

    def divergence(self, row: Row, result: Result) -> Sequence[Block]:
        """Return the recording beside the output, aligned as they were compared."""
        assert result.divergence
        typed = typed_columns(result.transcript, row.case.input.lines)
        # A recording does not say what was typed, but a run that printed the same bytes does.
        recorded = {i: start for i, start in typed.items() if i < result.divergence.line - 1}
        for each in row.results:
            if each.transcript.output == row.case.expected.screen:
                recorded = typed_columns(each.transcript, row.case.input.lines)
                break
        old = Column(result.expected, recorded, result.divergence, row.case.expected.screen)
        return side_by_side(
            old, Column(result.transcript.output, typed, result.divergence), self._rows
        )

    def is_recording_shown(self, row: Row, result: Result) -> bool:
        """Say whether `divergence` can show the recording's own lines, and not those compared."""
        return result.expected.count(b"\n") == row.case.expected.screen.count(b"\n")

    def as_printed(self, row: Row, result: Result) -> Sequence[Block]:
        """Return the recording beside the output, with nothing excused."""
        old, new = Column(row.case.expected.screen), Column(result.transcript.output)
        return side_by_side(old, new, self._rows)

    def expansion(self, result: ExpansionResult) -> Sequence[Block]:
        old, new = (
            Column(text, first=result.divergence) for text in (result.published, result.ours)
        )
        return side_by_side(old, new, self._rows)

    def transcript(self, row: Row, result: Result) -> Excerpt:
        """Return the output. A failure's is cut around the first failed check, or else the end."""
        column = Column(
            result.transcript.output, typed_columns(result.transcript, row.case.input.lines)
        )
        flagged = {finding.line for finding in result.findings if finding.problems}
        focus = min(flagged, default=len(column.lines) if result.problems else 1)
        return excerpt(column, self._lines, focus, flagged)

    def typed_lines(self, row: Row) -> Excerpt:
        return excerpt(Column(b"".join(line + b"\n" for line in row.case.input.lines)), self._lines)

    def failed_checks(self, result: Result) -> tuple[list[Finding], list[str]]:
        """Return the failed findings to show as tables, and the problems that are in no table."""
        tabled = [each for each in result.findings if each.fields and each.problems][:_MOST_TABLES]
        theirs = tuple(f"{finding.kind}, line {finding.line}: " for finding in tabled)
        return tabled, [problem for problem in result.problems if not problem.startswith(theirs)]

    def verified(self, result: Result) -> list[VerifiedTable]:
        passed = sorted((f for f in result.findings if not f.problems), key=lambda f: f.kind)
        tables = []
        for kind, grouped in groupby(passed, lambda finding: finding.kind):
            findings = list(grouped)
            shown = findings[: self._findings]
            values = [{field.name: field.got or "" for field in each.fields} for each in shown]
            names = list({name: None for each in values for name in each})[:_MOST_FIELDS]
            rows = [
                (finding.line, [each.get(name, "") for name in names])
                for finding, each in zip(shown, values, strict=True)
            ]
            tables.append(VerifiedTable(kind, len(findings), names, rows))
        return tables
