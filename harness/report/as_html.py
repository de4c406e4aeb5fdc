"""The report as one web page, which needs no network. Text from a suite is never markup in it."""

import base64
import hashlib
import html
import os
import platform
from collections.abc import Iterable
from datetime import datetime
from importlib import metadata, resources
from itertools import groupby

import jinja2
from markupsafe import Markup, escape

from harness.report import html_cases
from harness.report.cause_text import UNEXPLAINED, patch_lines
from harness.report.details import NO_DETAILS, Details
from harness.report.failures import differing_characters, ended_badly, headline, recording_label
from harness.report.grouping import failure_groups
from harness.report.invocation import harness_command
from harness.report.side_by_side import Piece
from harness.report.summary import caveats, summary, tags
from harness.text import counted, listed, visible
from harness.verdict.blame import blame
from harness.verdict.judge import Verdict
from harness.verdict.results import Report

_OPEN_AT_FIRST = 5


def as_html(report: Report, details: Details = NO_DETAILS) -> str:
    entries = [html_cases.PageCase(row) for row in report.rows]
    groups = failure_groups(report.rows, details)
    # The failing cases are listed by cause, and the shortest for each cause comes first.
    by_row = {id(entry.row): entry for entry in entries}
    failing = {id(each.row): by_row[id(each.row)] for group in groups for each in group.failures}
    results = report.results
    style, script = _asset("style.css"), _asset("script.js")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "listed": listed, "number": "{:,}".format}
    environment.filters |= {
        "lines": _lines,
        "styled": _styled,
        "address": html_cases.address,
        "case_address": html_cases.case_address,
    }
    environment.globals |= {
        "layout": html_cases.PageLayout(report, entries, details),
        "details": details,
        "unexplained": UNEXPLAINED,
        "patch_lines": patch_lines,
        "ended_badly": ended_badly,
        "recording_label": recording_label,
        "headline": headline,
        "blame": blame,
        "caveats": caveats,
        "tags": tags,
        "differing_characters": differing_characters,
        "harness_command": harness_command,
    }
    return environment.get_template("report.html").render(
        report=report,
        summary=summary(report),
        about=_about(report, details),
        entries=entries,
        groups=groups,
        failing=failing.values(),
        opened=[by_row[id(group.first.row)].id for group in groups[:_OPEN_AT_FIRST]],
        tables=[list(group) for _, group in groupby(entries, lambda e: e.row.program.bundle)],
        verdicts=[each.value for each in Verdict if any(r.verdict is each for r in results)],
        all_tags=list({tag: None for result in results for tag in tags(result)}),
        implementations=lambda table: list({name: None for each in table for name in each.results}),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _about(report: Report, details: Details) -> dict[str, str]:
    """Return what was checked, how, when and with what."""
    suites = {
        os.path.realpath(row.program.bundle or row.program.suite): None for row in report.rows
    }
    python = f"{platform.python_implementation()} {platform.python_version()}"
    facts = {
        "Suite": ", ".join(suites),
        "Command": details.command,
        "Time": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M:%S %Z"),
        "Versions": f"eml-conformance {metadata.version('eml-conformance')}, {python}",
    }
    return {name: fact for name, fact in facts.items() if fact}


def _printable(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return visible(value if isinstance(value, bytes) else str(value))


def _lines(text: str) -> Markup:
    """Escape text, and keep its newlines, which `visible` would spell out."""
    return escape("\n".join(map(visible, text.split("\n"))))


def _styled(pieces: Iterable[Piece]) -> Markup:
    """Return a span for each piece with a style. In a template, this took half of the time."""
    spans = ((html.escape(text), styles) for text, styles in pieces)
    return Markup("".join(f'<span class="{s}">{text}</span>' if s else text for text, s in spans))


def _asset(name: str) -> str:
    return (resources.files("harness.report") / "page" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
