"""A summary in GitHub's Markdown, for a pull request or a job. A suite's text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from harness.report.cause_text import UNEXPLAINED, patch_lines
from harness.report.details import NO_DETAILS, Details
from harness.report.failures import differences, explain_expansion, other_cases
from harness.report.grouping import Failure, FailureGroup, failure_groups
from harness.report.invocation import harness_command
from harness.report.summary import caveat_lines, summary, tags
from harness.text import counted, listed, visible
from harness.verdict.blame import blame
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row

_LONGEST = 60_000  # A comment on a pull request may have 65,536 characters.
_MOST_ROWS, _MOST_LINES, _WIDEST = 30, 40, 400
# Besides Markdown's own marks, GitHub acts on `@name`, `#1`, `$maths$` and `:emoji:`.
_MARKS = re.compile(r"[\\`*_\[\]<>&|~$]|[@#](?=\w)|:(?=[\w+-]+:)")


def as_markdown(report: Report, details: Details = NO_DETAILS) -> str:
    outcome = "PASS" if report.conforms else "FAIL"
    head = [f"## Conformance: {outcome}", _text(summary(report)), *_matrix(report.rows)]
    tail = [*_warnings(report), *_caveats(report)]
    sections = [_group(group, details) for group in failure_groups(report.rows, details)]
    for program, result in report.expansions:
        if result.verdict.is_failure:
            title, *lines = (line.plain for line in explain_expansion(program, result, details))
            sections.append(f"### {_text(title.removeprefix('FAIL '))}\n\n{_diff(lines)}")
    sections += [_known(row, results, details) for row in report.rows for results in row.known]

    room, kept = _LONGEST - sum(map(len, (*head, *tail))), []
    for section in sections:
        if len(section) + 2 <= room:
            room -= len(section) + 2
            kept.append(section)
    if more := len(sections) - len(kept):
        kept.append(f"**Left out for lack of room: {counted(more, 'difference')}.** See the log.")
    return "\n\n".join([*head, *kept, *tail]) + "\n"


def _matrix(rows: Sequence[Row]) -> Iterator[str]:
    """Yield a table of the cases that are not plainly equal, the failing ones first."""
    notable = [
        row for row in rows if any(r.verdict is not Verdict.EQUAL or tags(r) for r in row.results)
    ]
    if not (shown := sorted(notable, key=lambda row: not row.failures)[:_MOST_ROWS]):
        return
    names = list({result.implementation: None for row in shown for result in row.results})
    table = [["Case", *map(_text, names)], ["---"] * (len(names) + 1)]
    for row in shown:
        cells = {result.implementation: _cell(result) for result in row.results}
        table.append([_text(row.label), *(cells.get(name, "-") for name in names)])
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in table)
    if more := len(notable) - len(shown):
        yield f"The table leaves out {counted(more, 'such case')}."


def _cell(result: Result) -> str:
    verdict = f"**{result.verdict.value}**" if result.verdict.is_failure else result.verdict.value
    return f"{verdict} ({words})" if (words := ", ".join(tags(result))) else verdict


def _group(group: FailureGroup, details: Details) -> str:
    failure = group.first
    row, verdict = failure.row, failure.results[0].verdict.value
    blocks = [f"### {_text(f'{row.label} under {listed(failure.names)}')}: {verdict}"]
    if odd := blame(row):
        blocks.append(_text(odd.explanation))
    if group.others:
        blocks.append(f"{_text(other_cases(group, details))}.")
    blocks.append(_diff(line.plain for line in differences(row, failure.results, details)))
    blocks += _diagnosis(failure, details)
    blocks.append(f"To see why: {_code(harness_command('explain', row.program, row.case))}")
    return "\n\n".join(blocks)


def _diagnosis(failure: Failure, details: Details) -> Iterator[str]:
    if not (diagnosis := failure.diagnosis):
        if details.is_unexplained(failure.row, failure.results[0]):
            yield UNEXPLAINED
        return
    if diagnosis.printed_by:
        yield f"Printed by {_code(str(diagnosis.printed_by))}."
    for cause in diagnosis.causes[:1]:
        yield f"**Likeliest cause:** {_code(str(cause.place))}. {_text(cause.evidence)}"
        if cause.patch:
            yield "A candidate, which was not applied:"
            yield _fenced(patch_lines(cause.patch), "diff")
        else:
            yield _fenced([visible(cause.text.expandtabs(4))])
    yield from map(_text, diagnosis.notes)


def _known(row: Row, results: Sequence[Result], details: Details) -> str:
    names = listed([result.implementation for result in results])
    excused = _diff(line.plain for line in differences(row, results, details))
    title = _text(f"{row.label} under {names}")
    return f"### {title}: known\n\nExcused: {_text(results[0].known_reason or '')}\n\n{excused}"


def _warnings(report: Report) -> Iterator[str]:
    if errors := report.errors:
        yield f"### {counted(len(errors), 'mistake')} in the suite"
        yield _list(list(map(visible, errors)))
    if warnings := report.all_warnings:
        yield f"### {counted(len(warnings), 'warning')}\n\n{_list(list(map(visible, warnings)))}"


def _caveats(report: Report) -> Iterator[str]:
    if lines := caveat_lines(report):
        title = "<summary>Verdicts that rest on more than the bytes</summary>"
        yield f"<details>{title}\n\n{_list(lines)}\n\n</details>"


def _list(lines: Sequence[str]) -> str:
    shown = [line[:_WIDEST] + "..." * (len(line) > _WIDEST) for line in lines[:_MOST_LINES]]
    more = len(lines) - len(shown)
    return _fenced(shown + [f"... and {more:,} more"] * bool(more))


def _diff(lines: Iterable[str]) -> str:
    """Return the console's lines without their margin, so that `-` and `+` lines get colours."""
    return _fenced([line.removeprefix("    ") for line in lines], "diff")


def _fenced(lines: Sequence[str], language: str = "text") -> str:
    fence = _backticks("\n".join(lines), 3)
    return "\n".join([fence + language, *lines, fence])


def _code(text: str) -> str:
    ticks, space = _backticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{visible(text)}{space}{ticks}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _text(text: str) -> str:
    """Escape prose. A backslash does not stop a mention or a reference, but a comment does."""
    return _MARKS.sub(lambda m: f"{m[0]}<!-- -->" if m[0] in "@#:" else f"\\{m[0]}", visible(text))
