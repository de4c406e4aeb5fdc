"""The report on the console. Whatever came from a suite or a program goes through `visible`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from harness.checking import Report, Row
from harness.report.diff import diff
from harness.suite.model import Program
from harness.text import counted, listed, visible
from harness.verdict.blame import behaviour, blame
from harness.verdict.divergence import Divergence
from harness.verdict.expansion import ExpansionResult
from harness.verdict.judge import Result, Verdict

_PROBLEMS_SHOWN = 12
_LAST_WORDS = 300


@contextmanager
def progress(total: int) -> Iterator[Callable[[Result], None]]:
    """A bar on stderr, if that is a terminal."""
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}"),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.file.isatty()
    ) as bar:
        task, failures = bar.add_task("", total=total), 0

        def advance(result: Result) -> None:
            nonlocal failures
            failures += result.verdict.is_failure
            bar.update(task, advance=1, description=f"[red]{failures} failed" if failures else "")

        yield advance


def print_report(report: Report) -> None:
    lines = list(_matrix(report.rows))
    for row in report.rows:
        lines += _details(row)
    for program, expansion in report.expansions:
        lines += _expansion(program, expansion)
    _print([*lines, Text(), *_summary(report)])


def print_programs(programs: Sequence[Program]) -> None:
    lines = []
    for program in programs:
        names = ", ".join(each.name for each in program.implementations)
        checks = "; with checks.py" if program.checks else ""
        lines.append(Text.assemble((visible(program.name), "bold"), visible(f" ({names}{checks})")))
        for case in program.cases:
            typed = f"  {counted(len(case.lines), 'typed line')}"
            lines.append(Text.assemble(visible(f"  {program.name}/{case.name}"), (typed, "dim")))
    _print(lines)


def _print(lines: Sequence[Text]) -> None:
    Console(soft_wrap=True).print(Text("\n").join(lines))


def _verdict(verdict: Verdict) -> Text:
    colour = "bold red" if verdict.is_failure else "yellow" if verdict is Verdict.KNOWN else "green"
    return Text(verdict.value, colour)


def _label(row: Row) -> str:
    return visible(f"{row.program.name}/{row.case.name}")


def _matrix(rows: Sequence[Row]) -> Iterator[Text]:
    """One table for the suite, and one for each bundle."""
    for bundle, grouped in groupby(rows, key=lambda row: row.program.bundle):
        group = list(grouped)
        names = list({result.implementation: None for row in group for result in row.results})
        corner = bundle.name if bundle else "case"
        table = [[Text(visible(heading), "bold") for heading in (corner, *names)]]
        for row in group:
            verdicts = {result.implementation: _verdict(result.verdict) for result in row.results}
            table.append([Text(_label(row)), *(verdicts.get(name, Text("-")) for name in names)])
        widths = [
            max(cell_len(cell.plain) for cell in column) for column in zip(*table, strict=True)
        ]
        for *cells, last in table:
            gaps = (
                " " * (width + 2 - cell.cell_len)
                for cell, width in zip(cells, widths, strict=False)
            )
            yield Text().join([*map(Text.assemble, cells, gaps), last])


def _details(row: Row) -> Iterator[Text]:
    """Each distinct failure once, however many implementations share it."""
    alike = defaultdict(list)
    for result in row.results:
        if result.verdict.is_failure:
            alike[result.verdict, behaviour(result)].append(result)
    if not alike:
        return
    yield Text()
    yield Text(f"FAIL {_label(row)}", "bold red")
    if verdict := blame(row.results):
        yield Text(f"  {visible(verdict.explanation)}")
    for results in alike.values():
        first, names = results[0], visible(listed([each.implementation for each in results]))
        yield Text.assemble("  ", (f"{names}: ", "bold"), _verdict(first.verdict))
        if first.divergence:
            yield Text(f"    {_place(first.divergence)}, {_preceding(first.divergence)}")
            labels = (f"recording ({row.case.origin})", names)
            yield from _diff(labels, first.expected, first.transcript.output, first.divergence)
        yield from _problems(first.problems)
        if first.divergence and first.transcript.status not in (None, row.case.exit):
            # The diff may have stopped short of the end of a traceback, which is what says why.
            last_words = first.transcript.output.rstrip().rpartition(b"\n")[2][:_LAST_WORDS]
            yield Text(f'    its last output: "{visible(last_words)}"')


def _expansion(program: Program, result: ExpansionResult) -> Iterator[Text]:
    if result.verdict.is_failure:
        yield Text()
        yield Text(visible(f"FAIL {program.name}: the expansion of {result.module}"), "bold red")
        yield from _problems(result.problems)
        if result.divergence:
            yield Text(f"    {_place(result.divergence)}")
            labels = ("published Python", "our expansion")
            yield from _diff(labels, result.published, result.ours, result.divergence)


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


def _diff(
    labels: tuple[str, str], old: bytes, new: bytes, divergence: Divergence
) -> Iterator[Text]:
    yield Text(f"    --- {visible(labels[0])}", "red")
    yield Text(f"    +++ {labels[1]}", "green")
    yield from (Text.assemble("    ", line) for line in diff(old, new, divergence.line))
    if b"\r\n" in old and old.replace(b"\r\n", b"\n") == new.replace(b"\r\n", b"\n"):
        yield Text("    Only line ends differ. If git converted them, set -text in .gitattributes.")


def _summary(report: Report) -> Iterator[Text]:
    for row in report.rows:
        for result in row.results:
            if result.verdict is Verdict.KNOWN:
                note = f"under {result.implementation}: {result.known_reason}"
                yield Text(f"known: {_label(row)} {visible(note)}", "yellow")
    if unseen := sum(result.transcript.pacing == "recording" for result in report.results):
        yield Text(
            f"{counted(unseen, 'run')} paced by the recording, not by watching the process",
            "yellow",
        )

    verdicts = Counter(result.verdict for result in report.results)
    counts = ", ".join(f"{verdicts[each]} {each.value}" for each in Verdict if verdicts[each])
    parts = [f"{counted(verdicts.total(), 'run')}: {counts}"]
    parts += [f"{count} {visible(kind)} verified" for kind, count in report.verified.items()]
    if report.expansions:
        equal = sum(result.verdict is Verdict.EQUAL for _, result in report.expansions)
        parts.append(f"{equal} of {len(report.expansions)} expansions match the published Python")
    heading = ("PASS ", "bold green") if report.conforms else ("FAIL ", "bold red")
    yield Text.assemble(heading, "; ".join(parts))
