"""Annotations, which GitHub Actions reads from a job's log and shows beside the lines of a file."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from harness.report.failures import explain_expansion, explain_row
from harness.report.printing import plain
from harness.text import counted, listed, visible
from harness.verdict.results import Report

_MOST_ERRORS = 10  # GitHub drops the rest of a step's error annotations.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@contextmanager
def annotating(report: Report) -> Iterator[None]:
    """Under Actions, prints the annotations, then keeps a screen's text from being obeyed."""
    if os.environ.get("GITHUB_ACTIONS") != "true" or (report.conforms and not report.warnings):
        yield
        return
    errors = list(_errors(report))
    level = "error" if report.is_strict else "warning"
    if report.warnings:
        text = "\n".join(map(visible, report.warnings))
        title = counted(len(report.warnings), "warning")
        warning = _command(level, {"title": title}, text)
        if report.is_strict:
            errors.append(warning)
        else:
            print(warning)
    print(*errors[:_MOST_ERRORS], sep="\n", end="\n" if errors else "")
    if more := errors[_MOST_ERRORS:]:
        words = (
            f"{counted(len(more), 'more failure')} in the log: GitHub shows only {_MOST_ERRORS}."
        )
        print(_command("notice", {"title": counted(len(errors), "failure")}, words))
    token = os.urandom(16).hex()
    print(f"::stop-commands::{token}")
    try:
        yield
    finally:
        print(f"::{token}::")


def _errors(report: Report) -> Iterator[str]:
    for row in report.rows:
        for results in row.failures:
            first, names = results[0], listed([each.implementation for each in results])
            file, place = row.program.bundle, {}
            if os.path.isfile(row.case.origin):  # noqa: PTH113 - unlike is_file, it takes any name
                file = None
                last_line = len(row.case.expected.screen.removesuffix(b"\n").split(b"\n"))
                place = {"line": last_line}
                if first.divergence and first.divergence.line <= last_line:
                    place = {"line": first.divergence.line, "col": first.divergence.column}
            title = f"{row.label}: {names}: {first.verdict.value}"
            yield _error(str(file or row.case.origin), place, title, plain(explain_row(row, first)))
    for program, result in report.expansions:
        if result.verdict.is_failure:
            message = plain(explain_expansion(program, result))
            yield _error(str(program.bundle), {}, f"the expansion of {result.module}", message)


def _error(file: str, place: dict[str, int], title: str, message: str) -> str:
    relative = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
    return _command("error", {"file": visible(relative), **place, "title": visible(title)}, message)


def _command(level: str, properties: Mapping[str, object], message: str) -> str:
    spelled = ",".join(f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return f"::{level} {spelled}::{message.translate(_IN_MESSAGE)}"
