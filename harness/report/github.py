"""Annotations, which GitHub Actions reads from a job's log and shows beside the lines of a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile

from harness.report.console import case_lines
from harness.report.diff import WHOLE
from harness.report.failure import Failure
from harness.report.output import plain
from harness.report.view import View
from harness.text import counted, listed, visible

_MOST = 10  # GitHub shows only this many annotations of each level for a step.
_LONGEST = 4096  # It drops the rest of a message.
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@contextmanager
def annotating(view: View) -> Iterator[None]:
    """Under Actions, print the annotations, and stop it obeying commands in a program's output."""
    annotations = _annotations(view) if os.environ.get("GITHUB_ACTIONS") == "true" else []
    if not annotations:
        yield
        return
    token = os.urandom(16).hex()
    print(*annotations, f"::stop-commands::{token}", sep="\n")
    try:
        yield
    finally:
        print(f"::{token}::")


def _annotations(view: View) -> list[str]:
    report, failures = view.report, [*view.failures, *view.expansions.values()]
    suite, notices = [], []
    if report.errors:
        suite.append(_listing("error", "the suite", report.errors))
    if warnings := report.all_warnings:
        level = "error" if report.is_strict else "warning"
        suite.append(_listing(level, counted(len(warnings), "warning"), warnings))
    shown = failures[: _MOST - sum(each.startswith("::error") for each in suite)]
    if more := len(failures) - len(shown):
        words = f"{counted(more, 'more failure')} in the log: GitHub shows only {_MOST}."
        notices.append(_listing("notice", counted(len(failures), "failure"), [words]))
    if lines := view.caveat_lines:
        title = "Verdicts that rest on more than the bytes"
        notices.append(_listing("notice", title, [view.summary, *lines]))
    for failure in shown:
        title = f"{failure.label}: this line printed the difference"
        for place in list(_in_the_source(failure))[1:]:
            notices.append(_command("notice", {**place, "title": title}, failure.headline))
    notices += (_failure("notice", each) for each in view.known[:_MOST])
    return [*(_failure("error", each) for each in shown), *suite, *notices[:_MOST]]


def _failure(level: str, failure: Failure) -> str:
    """Annotate the likeliest cause, or else the printing line, or else the recording."""
    place = next(_in_the_source(failure), None) or _in_the_recording(failure)
    title = f"{failure.label} and {len(failure.others):,} more" if failure.others else failure.label
    if failure.names:
        title += f": {listed(failure.names)}: {failure.verdict.value}"
    return _command(level, {**place, "title": title}, plain(case_lines([failure])))


def _in_the_source(failure: Failure) -> Iterator[Mapping[str, object]]:
    """Yield the places of the likeliest cause and of the printing line, if they are in files."""
    if diagnosis := failure.diagnosis:
        places = [*(cause.place for cause in diagnosis.causes[:1]), diagnosis.printed_by]
        for file, line in dict.fromkeys(filter(None, places)):
            if os.path.isfile(file):  # noqa: PTH113 - unlike is_file, it takes any name
                yield {"file": _relative(file), "line": line}


def _in_the_recording(failure: Failure) -> Mapping[str, object]:
    place = {"file": _relative(failure.file)}
    if not (failure.diff and failure.file.endswith(".screen")):
        return place
    if old := failure.diff.first.old:
        return {**place, "line": old.number, "col": old.focus + 1}
    rows = takewhile(lambda row: row.kind != "changed", failure.diff.rows(WHOLE, 1))
    return {**place, "line": max((row.old.number for row in rows if row.old), default=1)}


def _relative(file: str) -> str:
    return os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")


def _listing(level: str, title: str, lines: Iterable[str]) -> str:
    return _command(level, {"title": title}, "\n".join(map(visible, lines)))


def _command(level: str, properties: Mapping[str, object], message: str) -> str:
    """A long message loses its middle, since the cause and the next step come last."""
    if len(content := message.encode()) > _LONGEST:
        half = _LONGEST // 2 - 32
        head, tail = content[:half].rsplit(b"\n", 1)[0], content[-half:].split(b"\n", 1)[-1]
        message = b"\n".join([head, b"... (the log has the rest)", tail]).decode(errors="ignore")
    pairs = (f"{key}={visible(str(v)).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return f"::{level} {','.join(pairs)}::{message.translate(_IN_MESSAGE)}"
