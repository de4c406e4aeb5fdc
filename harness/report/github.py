"""Annotations, which GitHub Actions reads from a job's log and shows beside the lines of a file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from harness.report.details import Details
from harness.report.failures import explain_expansion, explain_groups, explain_known, headline
from harness.report.grouping import Failure, FailureGroup, failure_groups
from harness.report.printing import plain
from harness.report.summary import caveat_lines, summary
from harness.text import counted, listed, visible
from harness.verdict.results import Report

_MOST = 10  # GitHub shows only this many annotations of each level for a step.
_MOST_LINES = 50
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@contextmanager
def annotating(report: Report, details: Details) -> Iterator[None]:
    """Under Actions, print the annotations, and stop it obeying commands in a program's output."""
    is_actions = os.environ.get("GITHUB_ACTIONS") == "true"
    if not (annotations := _annotations(report, details) if is_actions else []):
        yield
        return
    token = os.urandom(16).hex()
    print(*annotations, f"::stop-commands::{token}", sep="\n")
    try:
        yield
    finally:
        print(f"::{token}::")


def _annotations(report: Report, details: Details) -> list[str]:
    groups = failure_groups(report.rows, details)
    errors = [*(_error(group, details) for group in groups), *_expansions(report, details)]
    warnings: list[str] = []
    notices: list[str] = []
    if texts := list(map(visible, report.errors)):
        errors.append(_command("error", {"title": "the suite"}, _joined(texts)))
    if texts := list(map(visible, report.all_warnings)):
        level, into = ("error", errors) if report.is_strict else ("warning", warnings)
        into.append(_command(level, {"title": counted(len(texts), "warning")}, _joined(texts)))
    if more := errors[_MOST:]:
        words = f"{counted(len(more), 'more failure')} in the log: GitHub shows only {_MOST}."
        notices.append(_command("notice", {"title": counted(len(errors), "failure")}, words))
    if texts := caveat_lines(report):
        title = {"title": "Verdicts that rest on more than the bytes"}
        notices.append(_command("notice", title, _joined([summary(report), *texts])))
    notices += [each for group in groups[:_MOST] for each in _printing_line(group.first)]
    for row in report.rows:
        for results in row.known:
            text = plain(explain_known(row, results, details))
            place = _on_the_screen(Failure(row, results))
            notices.append(_command("notice", {**place, "title": f"{row.label}: known"}, text))
    return [*errors[:_MOST], *warnings, *notices[:_MOST]]


def _error(group: FailureGroup, details: Details) -> str:
    """Annotate the likeliest cause, or else the printing line, or else the recording."""
    failure = group.first
    place = next(_in_the_source(failure), None) or _on_the_screen(failure)
    cases = failure.row.label + f" and {len(group.others):,} more" * bool(group.others)
    title = f"{cases}: {listed(failure.names)}: {failure.results[0].verdict.value}"
    return _command("error", {**place, "title": title}, plain(explain_groups([group], details)))


def _printing_line(failure: Failure) -> Iterator[str]:
    for place in list(_in_the_source(failure))[1:]:
        title = f"{failure.row.label}: this line printed the difference"
        yield _command("notice", {**place, "title": title}, headline(failure.results[0]))


def _in_the_source(failure: Failure) -> Iterator[Mapping[str, object]]:
    """Yield the places of the likeliest cause and of the printing line, if they are in files."""
    if diagnosis := failure.diagnosis:
        places = [*(cause.place for cause in diagnosis.causes[:1]), diagnosis.printed_by]
        for file, line in dict.fromkeys(filter(None, places)):
            if os.path.isfile(file):  # noqa: PTH113 - unlike is_file, it takes any name
                yield {"file": _relative(file), "line": line}


def _on_the_screen(failure: Failure) -> Mapping[str, object]:
    case, result = failure.row.case, failure.results[0]
    if not os.path.isfile(case.origin):  # noqa: PTH113
        return {"file": _relative(str(failure.row.program.bundle or case.origin))}
    screen = case.expected.screen
    last_line = screen.removesuffix(b"\n").count(b"\n") + 1
    place = {"file": _relative(case.origin), "line": last_line}
    if found := result.divergence:
        # A normalization may have excused lines that only one side has.
        shift = screen.count(b"\n") - result.expected.count(b"\n") if result.normalizations else 0
        if 0 < found.line + shift <= last_line:
            return {**place, "line": found.line + shift, "col": found.column}
    return place


def _expansions(report: Report, details: Details) -> Iterator[str]:
    for program, result in report.expansions:
        if result.verdict.is_failure:
            title = f"the expansion of {result.module}"
            message = plain(explain_expansion(program, result, details))
            yield _command(
                "error", {"file": _relative(str(program.bundle)), "title": title}, message
            )


def _joined(lines: Sequence[str]) -> str:
    more = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], *[f"... and {more:,} more"] * (more > 0)])


def _relative(file: str) -> str:
    return os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")


def _command(level: str, properties: Mapping[str, object], message: str) -> str:
    pairs = (f"{key}={visible(str(v)).translate(_IN_PROPERTY)}" for key, v in properties.items())
    return f"::{level} {','.join(pairs)}::{message.translate(_IN_MESSAGE)}"
