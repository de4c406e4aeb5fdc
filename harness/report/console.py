"""Failures, diffs and the whole report as lines of text, for the console and for other formats."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from rich.cells import cell_len
from rich.text import Text

from harness.report.diff import WHOLE, Diff, DiffRow, Line
from harness.report.failure import Failure, FileDiff, lookalikes
from harness.report.output import indented, print_lines, table
from harness.report.privacy import Mask
from harness.report.view import View, excused, implementations, tags
from harness.run.model import Transcript
from harness.suite.model import Input
from harness.suite.rules import Rules
from harness.text import common_length, listed, visible
from harness.verdict.causes import Cause
from harness.verdict.compare import other_differences, rules_between
from harness.verdict.endings import ending_of
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row

ROWS_SHOWN = 7  # Later differences mostly follow from the first few.

_CONTEXT, _LINE_WIDTH, _PROSE_WIDTH, _HEX_ROW = 2, 120, 100, 16
_STYLES = {"-": "red", "+": "green", " ": "dim"}
_AS_TEXT = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_FURTHER = "  ... and further differences"


def print_report(view: View, part: View | None = None) -> None:
    """Print a report. `part` narrows the table and the failures, but not the totals."""
    part = part or view
    lines = list(_matrix(part.report.rows))
    for failure in part.known:
        lines += [Text(), *case_lines([failure])]
    for _, failures in groupby([*part.failures, *view.expansions.values()], lambda f: f.key[0]):
        lines += [Text(), *case_lines(list(failures))]
    lines += [Text(), Text(view.excuses, "yellow")] if view.excuses else [Text()]
    heading = ("PASS ", "bold green") if view.report.conforms else ("FAIL ", "bold red")
    print_lines([*lines, Text.assemble(heading, view.summary)])


def case_lines(failures: Sequence[Failure]) -> Iterator[Text]:
    """Yield some failures of one case, under its heading."""
    first = failures[0]
    if first.verdict is Verdict.KNOWN:
        yield Text(visible(f"KNOWN {first.label}: {first.known_reason}"), "bold yellow")
        yield from failure_lines(first)
        return
    yield Text(f"FAIL {visible(first.label)}", "bold red")
    if first.blame:
        yield Text(f"  {visible(first.blame)}")
    for failure in failures:
        yield from failure_lines(failure)
    if command := max(each.command for each in failures):
        yield Text.assemble(("  To see why: ", "dim"), command)


def failure_lines(failure: Failure) -> Iterator[Text]:
    if names := failure.names and visible(listed(failure.names)):
        yield Text.assemble("  ", (f"{names}: ", "bold"), _verdict(failure.verdict))
    yield from indented(difference_lines(failure), 4)
    if (found := failure.diagnosis) and found.printed_by:
        yield Text.assemble("    printed by ", (visible(str(found.printed_by)), "cyan"))
    for cause in found.causes[:1] if found else ():
        yield Text.assemble("    likeliest cause: ", (visible(str(cause.place)), "bold cyan"))
        yield from cause_lines(cause, 6)
    for note in failure.notes:
        yield from wrapped(note, 4)
    if failure.others:
        yield Text(f"    {visible(failure.other_cases)}", "bold")


def difference_lines(failure: Failure) -> Iterator[Text]:
    """Yield the diff of the screen, the other problems, and a diff of each file that differs."""
    if failure.place:
        yield Text(failure.place)
    if failure.same_as:
        yield Text(visible("the same differences as in {} under {}".format(*failure.same_as)))
        return
    if failure.diff:
        yield from _labelled(failure.diff, failure.limit(ROWS_SHOWN))
    yield from map(Text, failure.problems)
    yield from _files(failure.files_shown, failure.limit(ROWS_SHOWN))


def difference(old: Transcript, new: Transcript, rules: Rules, mask: Mask) -> Iterator[Text]:
    """Yield how two runs differ."""
    own = rules_between(old, new, rules)
    expected, redactions, normalizations = own.reconcile(old.output, new.output)
    if expected != new.output:
        diff = Diff(mask.screen(old.implementation, old), mask.screen(new.implementation, new), own)
        yield from indented(_labelled(diff, ROWS_SHOWN), 4)
    if ending_of(old) != ending_of(new):
        endings = "; ".join(f"{run.implementation} {ending_of(run)}" for run in (old, new))
        yield Text(visible(f"    {endings}."))
        if new.status and new.last_words:
            yield Text(f"    its last output: {quoted(mask.run(new).last_words)}")
    others = (FileDiff.of(each, mask) for each in other_differences(old, new, rules))
    yield from indented(_files(others, ROWS_SHOWN), 4)
    if used := normalizations + redactions:
        yield Text(f"    excused: {excused(used)}")


def diff_lines(diff: Diff, most: int = ROWS_SHOWN) -> Iterator[Text]:
    """Yield about `most` rows, of which a pair of changed lines is one. Context is the new text."""
    if diff.is_binary:
        yield from _hex_lines(diff.old.shown, diff.new.shown, most)
        return
    width, has_started = WHOLE if most == WHOLE else _LINE_WIDTH, False
    rows = (row for row in diff.rows(most, _CONTEXT) if row.kind != "folded")
    for (kind, old, new, _), following in pairwise(chain(rows, [DiffRow("cut")])):
        if kind == "cut":
            yield Text(_FURTHER, "dim")
        elif kind == "left-out" and has_started and following.kind != "cut":
            yield Text("  ...", "dim")
        elif kind == "changed" and old:
            yield from _line("-", old, width)
        if new:
            yield from _line("+" if kind == "changed" else " ", new, width)
        has_started = True


def cause_lines(cause: Cause, indent: int) -> Iterator[Text]:
    """Yield the line of source, the evidence against it, and a change that mends it, if any."""
    margin = " " * indent
    yield Text(f"{margin}| {visible(cause.text.expandtabs(4))}", "bold")
    yield from wrapped(cause.evidence, indent)
    if cause.patch:
        yield Text(f"{margin}A candidate, which was not applied:")
        for line in patch_lines(cause.patch):
            yield Text(f"{margin}  {line}", _STYLES.get(line[:1], "dim"))


def patch_lines(patch: str) -> list[str]:
    return [visible(line.removesuffix("\r").expandtabs(4)) for line in patch.split("\n")[:-1]]


def wrapped(sentences: str, indent: int) -> Iterator[Text]:
    lines = textwrap.wrap(
        visible(sentences), _PROSE_WIDTH - indent, break_long_words=False, break_on_hyphens=False
    )
    return indented(map(Text, lines), indent)


def quoted(line: bytes) -> str:
    return '"' + visible(line.replace(b"\\", b"\\\\").replace(b'"', b'\\"')) + '"'


def besides_lines(given: Input) -> str:
    """Return words such as ", with seed 7", to follow a count of the input's lines."""
    ending = ", then end of file" if given.has_eof else ""
    return ending if given.seed is None else f"{ending}, with seed {given.seed}"


def numbered(lines: Iterable[bytes]) -> Iterator[Text]:
    for number, line in enumerate(lines, start=1):
        yield Text.assemble((f"  {number:>4}  ", "dim"), (quoted(line), "bold blue"))


def _labelled(diff: Diff, most: int) -> Iterator[Text]:
    yield Text(f"--- {visible(diff.old.label)}", "red")
    yield Text(f"+++ {visible(diff.new.label)}", "green")
    yield from diff_lines(diff, most)
    if characters := lookalikes(diff):
        yield Text(characters)


def _files(files: Iterable[FileDiff], most: int) -> Iterator[Text]:
    for each in files:
        yield Text(visible(each.problem), "bold")
        yield from diff_lines(each.diff, most)


def _line(sign: str, line: Line, width: int) -> Iterator[Text]:
    """Yield a line, its marks, and a note if it has no newline."""
    view = line.view(width)
    text = Text(f"{sign} {line.number:>4} | {'...' if view.start else ''}", _STYLES[sign])
    carets = " " * len(text)
    for shown, styles in line.pieces(width, with_padding=sign != " "):
        text.append(shown, "reverse" if "differs" in styles else "")
        carets += ("^" if "differs" in styles else " ") * cell_len(shown)
    yield text + "..." if len(line.text.removesuffix("\n")) > view.stop else text
    if "^" in carets:
        yield Text(carets.rstrip(), f"bold {_STYLES[sign]}")
    if not line.text.endswith("\n"):
        yield Text("       \\ no newline at the end", "dim")


def _hex_lines(old: bytes, new: bytes, most: int) -> Iterator[Text]:
    first = common_length(old, new) // _HEX_ROW * _HEX_ROW
    rows = (slice(at, at + _HEX_ROW) for at in range(first, max(len(old), len(new)), _HEX_ROW))
    differing = (row for row in rows if old[row] != new[row])
    for row in islice(differing, most):
        for sign, content in (("-", old[row]), ("+", new[row])):
            digits = content.hex(" ") or "(no more bytes)"
            line = (
                f"{row.start:08x} | {digits:{3 * _HEX_ROW}} {content.translate(_AS_TEXT).decode()}"
            )
            yield Text(f"{sign} {line}".rstrip(), _STYLES[sign])
    if next(differing, None):
        yield Text(_FURTHER, "dim")


def _matrix(rows: Sequence[Row]) -> Iterator[Text]:
    """Yield one table. If its cases come from several places, a bundle's are named by its file."""
    sources = {row.program.bundle for row in rows}
    only = next(iter(sources)) if len(sources) == 1 else None
    names = implementations(rows)
    headings = only.name if only else "case", *names
    cells_by_row = [[Text(visible(each), "bold") for each in headings]]
    for row in rows:
        cells = {result.implementation: _cell(result) for result in row.results}
        label = Text(visible(row.label if only else row.program.target(row.case)))
        cells_by_row.append([label, *(cells.get(name, Text("-")) for name in names)])
    yield from table(cells_by_row if rows else ())


def _cell(result: Result) -> Text:
    verdict, words = _verdict(result.verdict), ", ".join(tags(result))
    return Text.assemble(verdict, (f" ({words})", "yellow")) if words else verdict


def _verdict(verdict: Verdict) -> Text:
    colour = "bold red" if verdict.is_failure else "yellow" if verdict is Verdict.KNOWN else "green"
    return Text(verdict.value, colour)
