"""Why something failed. The console, JUnit, annotations and pytest all give these same lines."""

import unicodedata
from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.report.diff import diff
from harness.report.invocation import harness_command
from harness.suite.model import Program
from harness.text import decoded, listed, visible
from harness.verdict.blame import blame
from harness.verdict.divergence import Divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row

_PROBLEMS_SHOWN = 12


def verdict_text(verdict: Verdict) -> Text:
    colour = "bold red" if verdict.is_failure else "yellow" if verdict is Verdict.KNOWN else "green"
    return Text(verdict.value, colour)


def explain_row(row: Row, only: Result | None = None) -> Iterator[Text]:
    """All of a failing case's failures, or the one that `only` has a part in."""
    yield Text(f"FAIL {visible(row.label)}", "bold red")
    if verdict := blame(row):
        yield Text(f"  {visible(verdict.explanation)}")
    for results in row.failures:
        if only is None or only in results:
            yield from explain_failure(row, results)
    yield Text.assemble(
        ("  To see why: ", "dim"), harness_command("explain", row.program, row.case)
    )


def explain_expansion(program: Program, result: ExpansionResult) -> Iterator[Text]:
    yield Text(visible(f"FAIL {program.name}: the expansion of {result.module}"), "bold red")
    yield from _problems(result.problems)
    if result.divergence:
        yield Text(f"    {_place(result.divergence)}")
        labels = ("published Python", "our expansion")
        yield from labelled_diff(labels, result.published, result.ours, result.divergence)


def headline(result: Result | ExpansionResult) -> str:
    """A failure in one line."""
    return _place(result.divergence) if result.divergence else visible(result.problems[0])


def differing_characters(old: bytes, new: bytes, divergence: Divergence) -> str | None:
    """Name the first characters that differ, unless both are ASCII: the others can look alike."""
    start = old.rfind(b"\n", 0, divergence.offset) + 1
    pair = [
        decoded(text[start : divergence.offset + 4])[divergence.column - 1 :][:1]
        for text in (old, new)
    ]
    if not all(each and each.isprintable() for each in pair) or "".join(pair).isascii():
        return None
    expected, got = (f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in pair)
    return f"expected {expected}, got {got}"


def explain_failure(row: Row, results: Sequence[Result]) -> Iterator[Text]:
    first, names = results[0], visible(listed([each.implementation for each in results]))
    yield Text.assemble("  ", (f"{names}: ", "bold"), verdict_text(first.verdict))
    if first.divergence:
        yield Text(f"    {_place(first.divergence)}, {_preceding(first.divergence)}")
        labels = (f"recording ({row.case.origin})", names)
        yield from labelled_diff(labels, first.expected, first.transcript.output, first.divergence)
    yield from _problems(first.problems)
    if first.divergence and first.transcript.status not in (None, row.case.expected.exit):
        # The diff may have stopped short of the end of a traceback.
        yield Text(f'    its last output: "{visible(first.transcript.last_words)}"')


def _problems(problems: Sequence[str]) -> Iterator[Text]:
    yield from (Text(f"    {visible(problem)}") for problem in problems[:_PROBLEMS_SHOWN])
    if len(problems) > _PROBLEMS_SHOWN:
        yield Text(f"    ... and {len(problems) - _PROBLEMS_SHOWN} more", "dim")


def _place(divergence: Divergence) -> str:
    place = f"line {divergence.line}, column {divergence.column}"
    return f"first difference at byte {divergence.offset} ({place})"


def _preceding(divergence: Divergence) -> str:
    if divergence.typed_line is None:
        return "before any line was typed"
    return f'after typed line {divergence.typed_number}, "{visible(divergence.typed_line)}"'


def labelled_diff(
    labels: tuple[str, str], old: bytes, new: bytes, divergence: Divergence
) -> Iterator[Text]:
    yield Text(f"    --- {visible(labels[0])}", "red")
    yield Text(f"    +++ {labels[1]}", "green")
    yield from (Text.assemble("    ", line) for line in diff(old, new, divergence.line))
    if characters := differing_characters(old, new, divergence):
        yield Text(f"    {characters}")
