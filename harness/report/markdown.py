"""A summary in GitHub's Markdown, for a pull request or a job. A suite's text stays text."""

import re
from collections.abc import Iterator, Sequence

from harness.report.console import difference_lines, patch_lines
from harness.report.failure import Failure, shortened
from harness.report.view import View, implementations, tags
from harness.text import counted, listed, visible
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row

_LONGEST = 60_000  # A comment on a pull request may have 65,536 characters.
_MOST_ROWS, _MOST_LINES, _WIDEST = 30, 40, 400
# GitHub takes an address literally, escapes and all, up to the next space.
_ADDRESS = r"(?P<address>\b(?:https?://|www\.)[^\s<>|]*[\w/=])"
# Besides Markdown's own marks, GitHub acts on `@name`, `#1`, `$maths$` and `:emoji:`.
_MARKS = re.compile(_ADDRESS + r"|[\\`*_\[\]<>&|~$]|[@#](?=\w)|:(?=[\w+-]+:)")


def render(view: View) -> str:
    outcome = "PASS" if view.report.conforms else "FAIL"
    head = [f"## Conformance: {outcome}", _text(view.summary), *_matrix(view.report.rows)]
    tail = list(_remarks(view))
    failures = [*view.failures, *view.expansions.values(), *view.known]
    room, kept = _LONGEST - sum(map(len, (*head, *tail))), []
    for section in ("\n\n".join(_failure(each)) for each in failures):
        if len(section) + 2 <= room:
            room -= len(section) + 2
            kept.append(section)
    if more := len(failures) - len(kept):
        kept.append(f"**Left out for lack of room: {counted(more, 'difference')}.** See the log.")
    return "\n\n".join([*head, *kept, *tail]) + "\n"


def _matrix(rows: Sequence[Row]) -> Iterator[str]:
    """Yield a table of the cases that are not plainly equal, the failing ones first."""
    notable = [
        row for row in rows if any(r.verdict is not Verdict.EQUAL or tags(r) for r in row.results)
    ]
    if not (shown := sorted(notable, key=lambda row: not row.failures)[:_MOST_ROWS]):
        return
    names = implementations(shown)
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


def _failure(failure: Failure) -> Iterator[str]:
    names = f" under {listed(failure.names)}" if failure.names else ""
    yield f"### {_text(failure.label + names)}: {failure.verdict.value}"
    if failure.verdict is Verdict.KNOWN:
        yield f"Excused: {_text(failure.known_reason or '')}"
    elif failure.blame:
        yield _text(failure.blame)
    if failure.others:
        yield f"{_text(failure.other_cases)}."
    yield _fenced([line.plain for line in difference_lines(failure)], "diff")
    if (found := failure.diagnosis) and found.printed_by:
        yield f"Printed by {_code(str(found.printed_by))}."
    for cause in found.causes[:1] if found else ():
        yield f"**Likeliest cause:** {_code(str(cause.place))}. {_text(cause.evidence)}"
        if cause.patch:
            yield "A candidate, which was not applied:"
            yield _fenced(patch_lines(cause.patch), "diff")
        else:
            yield _fenced([visible(cause.text.expandtabs(4))])
    yield from map(_text, failure.notes)
    if failure.command and failure.verdict.is_failure:
        yield f"To see why: {_code(failure.command)}"


def _remarks(view: View) -> Iterator[str]:
    if errors := view.report.errors:
        yield f"### {counted(len(errors), 'mistake')} in the suite\n\n{_list(errors)}"
    if warnings := view.report.all_warnings:
        yield f"### {counted(len(warnings), 'warning')}\n\n{_list(warnings)}"
    if view.excuses:
        yield _text(view.excuses)
    if lines := view.caveat_lines:
        title = "<summary>Verdicts that rest on more than the bytes</summary>"
        yield f"<details>{title}\n\n{_list(lines)}\n\n</details>"


def _list(lines: Sequence[str]) -> str:
    shown = shortened(lines, _MOST_LINES)
    return _fenced([f"{line[:_WIDEST]}..." if len(line) > _WIDEST else line for line in shown])


def _fenced(lines: Sequence[str], language: str = "text") -> str:
    fence = _backticks("\n".join(lines), 3)
    return "\n".join([fence + language, *lines, fence])


def _code(text: str) -> str:
    ticks, space = _backticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{space}{visible(text)}{space}{ticks}"


def _backticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _text(text: str) -> str:
    return _MARKS.sub(_escaped, visible(text))


def _escaped(match: re.Match[str]) -> str:
    """A backslash does not stop a mention or a reference, but a comment does."""
    if address := match["address"]:
        return _code(address) if address.startswith("www.") else f"<{address}>"
    return f"{match[0]}<!-- -->" if match[0] in "@#:" else f"\\{match[0]}"
