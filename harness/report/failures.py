"""Why something failed, in the lines that every report but the web page gives."""

import unicodedata
from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.report.cause_text import UNEXPLAINED, cause_lines, wrapped
from harness.report.details import NO_DETAILS, Details
from harness.report.diff import LINES_SHOWN, diff
from harness.report.file_diff import file_diff
from harness.report.grouping import Failure, FailureGroup
from harness.report.invocation import harness_command
from harness.run.model import Ending
from harness.suite.model import Program
from harness.text import counted, decoded, listed, visible
from harness.verdict.blame import blame
from harness.verdict.divergence import Divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row

_PROBLEMS_SHOWN, _BUILD_LINES_SHOWN, _FILES_SHOWN, _CASES_NAMED = 12, 60, 5, 12


def verdict_text(verdict: Verdict) -> Text:
    colour = "bold red" if verdict.is_failure else "yellow" if verdict is Verdict.KNOWN else "green"
    return Text(verdict.value, colour)


def explain_groups(groups: Sequence[FailureGroup], details: Details = NO_DETAILS) -> Iterator[Text]:
    """Explain groups of failures whose first failures are all in one case."""
    row = groups[0].first.row
    yield Text(f"FAIL {visible(row.label)}", "bold red")
    if verdict := blame(row):
        yield Text(f"  {visible(verdict.explanation)}")
    for group in groups:
        yield from explain_failure(row, group.first.results, details)
        yield from _diagnosis(group.first, details)
        if group.others:
            yield Text(f"    {other_cases(group, details)}", "bold")
    if any(group.first.results[0].transcript.ending is not Ending.NOT_RUN for group in groups):
        command = harness_command("explain", row.program, row.case)
        yield Text.assemble(("  To see why: ", "dim"), command)


def explain_run(row: Row, result: Result, details: Details = NO_DETAILS) -> Iterator[Text]:
    """Explain the one failure of a case that `result` has a part in."""
    results = next(each for each in row.failures if result in each)
    failure = Failure(row, results, details.diagnosis(row, result))
    return explain_groups([FailureGroup(failure, [])], details)


def explain_known(row: Row, results: Sequence[Result], details: Details) -> Iterator[Text]:
    """Show what a `[[known]]` entry excused."""
    yield Text(visible(f"KNOWN {row.label}: {results[0].known_reason}"), "bold yellow")
    yield from explain_failure(row, results, details)


def explain_expansion(
    program: Program, result: ExpansionResult, details: Details
) -> Iterator[Text]:
    yield Text(visible(f"FAIL {program.name}: the expansion of {result.module}"), "bold red")
    yield from _problems(result.problems, details.limit(_PROBLEMS_SHOWN))
    if result.divergence:
        yield Text(f"    {_place(result.divergence)}")
        labels = ("published Python", "our expansion")
        yield from labelled_diff(labels, result.published, result.ours, result.divergence, details)


def headline(result: Result | ExpansionResult) -> str:
    """Return a failure in one line."""
    return _place(result.divergence) if result.divergence else visible(result.problems[0])


def other_cases(group: FailureGroup, details: Details) -> str:
    most = details.limit(_CASES_NAMED)
    names = [each.row.case.name for each in group.others[:most]]
    names += [f"{len(group.others) - most:,} more"] * (len(group.others) > most)
    cases = counted(len(group.others), "more case")
    return visible(f"{cases} with the same {group.likeness}: {listed(names)}")


def recording_label(row: Row, result: Result) -> str:
    """Name `result.expected`, which is not quite the recording if a rule excused something."""
    is_exact = result.expected == row.case.expected.screen
    return f"recording ({row.case.origin}){'' if is_exact else ', with excused text as printed'}"


def explain_failure(
    row: Row, results: Sequence[Result], details: Details = NO_DETAILS
) -> Iterator[Text]:
    names = visible(listed([each.implementation for each in results]))
    yield Text.assemble("  ", (f"{names}: ", "bold"), verdict_text(results[0].verdict))
    yield from differences(row, results, details)


def differences(row: Row, results: Sequence[Result], details: Details) -> Iterator[Text]:
    """Yield the diff of the screen, the other problems, and a diff of each file that differs."""
    first, names = results[0], visible(listed([each.implementation for each in results]))
    if found := first.divergence:
        yield Text(f"    {_place(found)}, {_preceding(found, row)}")
        labels = (recording_label(row, first), names)
        yield from labelled_diff(labels, first.expected, first.transcript.output, found, details)
    files = first.file_differences[: details.limit(_FILES_SHOWN)]
    most = _BUILD_LINES_SHOWN if first.transcript.build_output else _PROBLEMS_SHOWN
    of_files = set(map(str, files))
    yield from _problems([p for p in first.problems if p not in of_files], details.limit(most))
    for each in files:
        yield Text(f"    {visible(str(each))}", "bold")
        yield from file_diff(each, details.limit(LINES_SHOWN))
    if found and ended_badly(row, first):
        # The diff may have stopped short of the end of a traceback.
        yield Text(f'    its last output: "{visible(first.transcript.last_words)}"')


def ended_badly(row: Row, result: Result) -> bool:
    """Say whether the run ended with a status or a signal that the case does not expect."""
    expected, transcript = row.case.expected, result.transcript
    status = expected.signal if transcript.ending is Ending.CRASHED else expected.exit
    return transcript.status not in (None, status)


def labelled_diff(
    labels: tuple[str, str],
    old: bytes,
    new: bytes,
    divergence: Divergence,
    details: Details = NO_DETAILS,
) -> Iterator[Text]:
    yield Text(f"    --- {visible(labels[0])}", "red")
    yield Text(f"    +++ {labels[1]}", "green")
    lines = diff(old, new, divergence.line, details.limit(LINES_SHOWN))
    yield from (Text.assemble("    ", line) for line in lines)
    if characters := differing_characters(old, new, divergence):
        yield Text(f"    {characters}")


def differing_characters(old: bytes, new: bytes, divergence: Divergence) -> str | None:
    """Name the first characters that differ, unless both are ASCII: others can look alike."""
    line = slice(old.rfind(b"\n", 0, divergence.offset) + 1, divergence.offset + 4)
    pair = [decoded(text[line])[divergence.column - 1 :][:1] for text in (old, new)]
    if not all(each and each.isprintable() for each in pair) or "".join(pair).isascii():
        return None
    expected, got = (f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in pair)
    return f"expected {expected}, got {got}"


def _diagnosis(failure: Failure, details: Details) -> Iterator[Text]:
    """Yield the printing line and the likeliest cause. `explain` gives the other causes."""
    if not (diagnosis := failure.diagnosis):
        if details.is_unexplained(failure.row, failure.results[0]):
            yield Text(f"    {UNEXPLAINED}", "dim")
        return
    if diagnosis.printed_by:
        yield Text.assemble("    printed by ", (visible(str(diagnosis.printed_by)), "cyan"))
    for cause in diagnosis.causes[:1]:
        yield Text.assemble("    likeliest cause: ", (visible(str(cause.place)), "bold cyan"))
        yield from cause_lines(cause, 6)
    for note in diagnosis.notes:
        yield from wrapped(note, 4)


def _problems(problems: Sequence[str], most: int) -> Iterator[Text]:
    yield from (Text(f"    {visible(problem)}") for problem in problems[:most])
    if len(problems) > most:
        yield Text(f"    ... and {len(problems) - most} more", "dim")


def _place(divergence: Divergence) -> str:
    place = f"line {divergence.line}, column {divergence.column}"
    return f"first difference at byte {divergence.offset} ({place})"


def _preceding(divergence: Divergence, row: Row) -> str:
    is_keys = row.case.input.is_keys
    if divergence.typed_line is None:
        return f"before any {'key' if is_keys else 'line'} was typed"
    what = "keystroke" if is_keys else "typed line"
    return f'after {what} {divergence.typed_number}, "{visible(divergence.typed_line)}"'
