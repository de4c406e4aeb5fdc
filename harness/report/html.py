"""The report as one web page, which needs no network. Text from a suite is never markup in it."""

import base64
import hashlib
import html
import os
import platform
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime
from importlib import metadata, resources
from itertools import groupby
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from harness.report.console import diff_lines, patch_lines
from harness.report.diff import WHOLE, Diff, DiffRow, Line, Screen
from harness.report.failure import Failure, lookalikes
from harness.report.view import CaseView, View, caveats, implementations, tags, verified
from harness.text import counted, listed, visible
from harness.verdict.checks import Finding
from harness.verdict.judge import Result, Verdict

# The whole page may hold this much of each kind. Cases share it, down to a minimum for each.
_COMPARED_ROWS, _FEWEST_ROWS, _MOST_ROWS = 16_000, 16, 600
_TRANSCRIPT_LINES, _FEWEST_LINES, _MOST_LINES = 60_000, 20, 5_000
_VERIFIED_FINDINGS, _FEWEST_FINDINGS, _MOST_FIELDS = 3_000, 2, 60
_CONTEXT, _WIDTH, _OPEN_AT_FIRST = 4, 240, 5

_Values = tuple[int, dict[str, str | None]]
"""The line of a finding, and its fields by name."""


def render(view: View) -> str:
    style, script = _asset("style.css"), _asset("script.js")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (counted, listed, address, styled, patch_lines, lookalikes, caveats, tags, verified)
    environment.filters |= {each.__name__: each for each in filters} | {"number": "{:,}".format}
    environment.globals["page"] = _Page(view)
    return environment.get_template("report.html").render(
        view=view,
        report=view.report,
        tables=[list(each) for _, each in groupby(view.cases, lambda c: c.row.program.bundle)],
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


class _Page:
    """How much of the view the page shows, within limits that keep a large report quick."""

    def __init__(self, view: View) -> None:
        self._view, results = view, view.report.results
        shown = [group[0] for case in view.cases for group in self.groups(case)]
        failures = [each for case in view.cases for each in case.distinct if not each.same_as]
        diffs = sum(1 + len(each.files) for each in (*failures, *view.expansions.values()))
        diffs += sum(bool(r.redactions or r.normalizations) and not r.divergence for r in shown)
        lengths = [each.transcript.output.count(b"\n") + 1 for each in shown if not each.divergence]
        lengths += [len(row.case.input.keystrokes) for row in view.report.rows]
        findings = [len(each.findings) for each in shown]
        self._rows = min(max(_COMPARED_ROWS // max(diffs, 1), _FEWEST_ROWS), _MOST_ROWS)
        self._lines = min(max(fair_share(lengths, _TRANSCRIPT_LINES), _FEWEST_LINES), _MOST_LINES)
        self._findings = max(fair_share(findings, _VERIFIED_FINDINGS), _FEWEST_FINDINGS)

        self.opened = [each.key[0] for each in view.failures[:_OPEN_AT_FIRST]]
        # The failing cases come first, by cause.
        order = [each.key[0] for first in view.failures for each in (first, *first.others)]
        self._by_target = {case.target: case for case in view.cases}
        self.cases = [self._by_target[each] for each in dict.fromkeys([*order, *self._by_target])]
        self.choices = [each.value for each in Verdict if any(r.verdict is each for r in results)]
        self.choices += {tag: None for result in results for tag in tags(result)}

    def about(self) -> dict[str, str]:
        """Return what was checked, how, when and with what."""
        suites = {row.program.bundle or row.program.suite: None for row in self._view.report.rows}
        python = f"{platform.python_implementation()} {platform.python_version()}"
        return {
            "Suite": ", ".join(map(os.path.realpath, suites)),
            "Command": self._view.command,
            "Time": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M:%S %Z"),
            "Versions": f"eml-conformance {metadata.version('eml-conformance')}, {python}",
        }

    def implementations(self, cases: Iterable[CaseView]) -> list[str]:
        return implementations(case.row for case in cases)

    def groups(self, case: CaseView) -> list[list[Result]]:
        """Return the results that can share one section of the page, the failures first."""
        found: dict[object, list[Result]] = {each.key[1]: [] for each in case.distinct}
        for each in case.row.results:
            failure = case.failures.get(each.implementation)
            passing = each.transcript.output, len(each.findings), *tags(each)
            key = failure.names[0] if failure else passing
            found.setdefault(key, []).append(each)
        return list(found.values())

    def results(self, failure: Failure) -> list[Result]:
        results = self._by_target[failure.key[0]].row.results
        return [each for each in results if each.implementation in failure.names]

    def untabled(self, failure: Failure, tabled: Iterable[Finding]) -> list[str]:
        """Return the problems that do not stand under the table of their finding."""
        theirs = tuple(visible(f"{each.kind}, line {each.line}: ") for each in tabled)
        return [problem for problem in failure.problems if not problem.startswith(theirs)]

    def blocks(self, diff: Diff, is_whole: bool) -> Iterator[tuple[str, list[DiffRow]]]:
        rows = diff.rows(WHOLE if is_whole else self._rows, _CONTEXT, self._rows // 2)
        return ((kind, list(block)) for kind, block in groupby(rows, lambda row: row.kind))

    def binary(self, diff: Diff, is_whole: bool) -> list[str]:
        lines = diff_lines(diff, WHOLE if is_whole else self._rows)
        return [f"- {diff.old.label}", f"+ {diff.new.label}", *(line.plain for line in lines)]

    def transcript(self, case: CaseView, result: Result) -> tuple[range, int, Markup]:
        """A failure's is cut around the first failed check, or else the end."""
        output = result.transcript.output
        screen = Screen("", output, output, result.transcript.echoes(case.row.case.input.lines))
        flagged = {finding.line for finding in result.findings if finding.problems}
        focus = min(flagged, default=len(screen.lines) if result.problems else 1)
        return self._excerpt(screen, focus, flagged)

    def typed_lines(self, case: CaseView) -> tuple[range, int, Markup]:
        text = b"".join(line.replace(b"\n", rb"\n") + b"\n" for line in case.row.case.input.lines)
        return self._excerpt(Screen("", text, text))

    def _excerpt(
        self, screen: Screen, focus: int = 1, flagged: Container[int] = ()
    ) -> tuple[range, int, Markup]:
        """Return the numbers of the lines around `focus`, the count of all, and those lines."""
        total = len(screen.lines)
        first = max(min(focus - self._lines // 2, total - self._lines + 1), 1)
        numbers, lines = range(first, min(first + self._lines, total + 1)), []
        for number in numbers:
            anchor = "flag" if number in flagged else "focus" if number == focus > 1 else ""
            line = styled(screen.line(number - 1))
            lines.append(f'<span class="{anchor}"></span>{line}' if anchor else line)
        return numbers, total, Markup("\n".join(lines))

    def verified(self, result: Result) -> Iterator[tuple[str, int, list[str], list[_Values]]]:
        """Yield each kind of verified finding, its count, the names of its fields, and rows."""
        passed = sorted((f for f in result.findings if not f.problems), key=lambda f: f.kind)
        for kind, grouped in groupby(passed, lambda finding: finding.kind):
            shown = (findings := list(grouped))[: self._findings]
            rows = [(each.line, {field.name: field.got for field in each.fields}) for each in shown]
            names = list({name: None for _, values in rows for name in values})
            yield kind, len(findings), names[:_MOST_FIELDS], rows


def fair_share(sizes: Sequence[int], total: int) -> int:
    """Return the largest size to which all can be cut so that together they fit in `total`."""
    for index, size in enumerate(sorted(sizes)):
        if size > (share := total // (len(sizes) - index)):
            return share
        total -= size
    return max(sizes, default=0)


def address(name: str) -> str:
    return quote(name, errors="surrogateescape")


def styled(line: Line, is_first: bool = False) -> Markup:
    """Return a span for each piece with a style. In a template, this took half of the time."""
    view, pieces = line.view(_WIDTH), line.pieces(_WIDTH, is_first=is_first)
    if view.start:
        pieces.insert(0, (f"{view.start:,} characters before", "note"))
    if (unseen := len(line.text.removesuffix("\n")) - view.stop) > 0:
        pieces.append((f"{unseen:,} more", "note"))
    if not line.text.endswith("\n"):
        pieces.append(("no newline", "note"))
    spans = ((html.escape(text), styles) for text, styles in pieces if text)
    return Markup("".join(f'<span class="{s}">{text}</span>' if s else text for text, s in spans))


def _asset(name: str) -> str:
    return (resources.files("harness.report") / "page" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
