"""What the HTML report shows of each case, within limits that keep a large report quick."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from urllib.parse import quote

from harness.finding import Finding
from harness.report.details import Details
from harness.report.file_diff import contents, file_diff, is_binary
from harness.report.side_by_side import Block, Column, side_by_side, typed_columns
from harness.report.summary import caveats, tags
from harness.report.transcript import Excerpt, excerpt, fair_share
from harness.verdict.divergence import first_divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.file_differences import FileDifference
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row

# The whole page may hold this much of each kind. Cases share it, down to a minimum for each.
_COMPARED_ROWS, _FEWEST_ROWS, _MOST_ROWS = 16_000, 16, 600
_TRANSCRIPT_LINES, _FEWEST_LINES, _MOST_LINES = 60_000, 20, 5_000
_VERIFIED_FINDINGS, _FEWEST_FINDINGS = 3_000, 2
_MOST_TABLES, _MOST_FIELDS, _MOST_PROBLEMS, _MOST_FILES = 3, 60, 12, 5


def address(name: str) -> str:
    return quote(name, errors="surrogateescape")


def case_address(row: Row) -> str:
    """Return the id of a case's element. It depends only on the case's name, so links last."""
    return address(row.program.target(row.case))


@dataclass(frozen=True)
class PageCase:
    row: Row

    @property
    def id(self) -> str:
        return case_address(self.row)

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
        compared = sum(
            bool(each.divergence)
            + bool(each.redactions or each.normalizations)
            + len(each.file_differences[:_MOST_FILES])
            for each in shown
        )
        compared += sum(result.verdict.is_failure for _, result in report.expansions)
        lengths = [each.transcript.output.count(b"\n") + 1 for each in shown if not each.divergence]
        lengths += [len(each.transcript.build_output.splitlines()) for each in shown]
        lengths += [len(case.row.case.input.keystrokes) for case in cases]
        findings = [len(each.findings) for each in shown]

        rows = min(max(_COMPARED_ROWS // max(compared, 1), _FEWEST_ROWS), _MOST_ROWS)
        self._lines = min(max(fair_share(lengths, _TRANSCRIPT_LINES), _FEWEST_LINES), _MOST_LINES)
        self._findings = max(fair_share(findings, _VERIFIED_FINDINGS), _FEWEST_FINDINGS)
        self._rows = details.limit(rows)
        self._files = details.limit(_MOST_FILES)
        self.most_problems = details.limit(_MOST_PROBLEMS)

    def divergence(self, row: Row, result: Result) -> Sequence[Block]:
        """Return the recording beside the output, aligned as they were compared."""
        assert result.divergence
        typed = typed_columns(result.transcript, row.case.input.lines)
        # A recording does not say what was typed, but a run that printed the same bytes does.
        recorded = {i: start for i, start in typed.items() if i < result.divergence.line - 1}
        for each in row.results:
            if each.transcript.output == row.case.expected.screen and self.is_recording_shown(
                row, result
            ):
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
        return excerpt(
            Column(b"".join(line.replace(b"\n", rb"\n") + b"\n" for line in row.case.input.lines)),
            self._lines,
        )

    def failed_checks(self, result: Result) -> tuple[list[Finding], list[str]]:
        """Return the failed findings to show as tables, and the problems not shown elsewhere."""
        tabled = [each for each in result.findings if each.fields and each.problems][:_MOST_TABLES]
        theirs = tuple(f"{finding.kind}, line {finding.line}: " for finding in tabled)
        problems = result.problems[:1] if result.transcript.build_output else result.problems
        of_files = set(map(str, self.files(result)))
        return tabled, [p for p in problems if not p.startswith(theirs) and p not in of_files]

    def files(self, result: Result) -> Sequence[FileDifference]:
        return result.file_differences[: self._files]

    def text_file(self, difference: FileDifference) -> Sequence[Block]:
        """Return the expected file beside the one that was left, unless either is binary."""
        old, new = contents(difference)
        if is_binary(difference) or old == new:
            return ()
        first = first_divergence(old, new) if difference.kind == "different" else None
        return side_by_side(Column(old, first=first), Column(new, first=first), self._rows)

    def binary_file(self, difference: FileDifference) -> list[str]:
        lines = file_diff(difference, self._rows) if is_binary(difference) else ()
        return [line.plain.removeprefix("    ") for line in lines]

    def build_output(self, result: Result) -> Excerpt:
        return excerpt(Column(result.transcript.build_output), self._lines)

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
