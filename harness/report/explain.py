"""An explanation in words. Whatever came from a suite or a program goes through `visible`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from rich.text import Text

from harness.explain.evidence import shown_as
from harness.explain.explanation import Explanation, Trace
from harness.explain.observation import StackFrame
from harness.explain.origin import Doing, Gap
from harness.report.console import failure_lines, quoted
from harness.report.failure import Failure
from harness.report.output import harness_command, shell_words
from harness.report.privacy import Mask
from harness.report.stack import listing
from harness.report.view import caveats
from harness.suite.model import Implementation, Program
from harness.text import counted, listed, visible
from harness.verdict.blame import blame
from harness.verdict.endings import ending_of
from harness.verdict.judge import Verdict
from harness.verdict.results import Row

_WIDTH = 100
_MOST_TYPED, _LONGEST_TYPED = 120, 60
_GAPS = {
    Gap.UNOBSERVED: "No line is named: that needs EML, or one Python started without -I, -E or -S.",
    Gap.DISTURBED: "No line is named.",
    Gap.FOREIGN: "That did not pass through Python's streams, as with a child process or C code.",
    Gap.UNCERTAIN: "Which line did that cannot be told for certain, so none is named.",
}
_LINELESS = "an error there that none of its lines raised, such as a syntax error"
_UNFAITHFUL = "Its observed run gave another transcript: it varies, or it notices the observer."


def explain_report(row: Row, explanations: Iterable[Explanation], is_full: bool) -> Iterator[Text]:
    label = visible(row.label)
    if all(result.verdict is Verdict.EQUAL for result in row.results):
        names = visible(listed([result.implementation for result in row.results]))
        yield Text.assemble((f"PASS {label}", "bold green"), f": equal under {names}.")
        for result in row.results:
            yield from (Text(f"  {visible(result.implementation)}: {c}") for c in caveats(result))
        yield Text("  There is nothing to explain.")
        return
    yield (
        Text(f"FAIL {label}", "bold red") if row.failures else Text(f"KNOWN {label}", "bold yellow")
    )
    if verdict := blame(row):
        yield Text(f"  {visible(verdict.explanation)}")
    printer, shown = _Printer(row, is_full), []
    for explanation in explanations:
        shown.append(explanation)
        yield from (*printer.lines(explanation), Text())
    yield from _next_steps(row, shown)


class _Printer:
    """Words one case's explanations, and shows a stack once even if both engines have it."""

    def __init__(self, row: Row, is_full: bool) -> None:
        self._row, self._is_full = row, is_full
        self._typed_shown: int | None = None
        self._baseline_shown: Trace | None = None
        self._stacks_shown: list[tuple[object, str]] = []

    def lines(self, explanation: Explanation) -> Iterator[Text]:
        row, first, finding = self._row, explanation.results[0], explanation.finding
        names, mask = [each.implementation for each in explanation.results], Mask.of_row(row)
        yield from failure_lines(Failure.of_run(row, first, names, mask))
        yield from (Text(f"    {caveat}", "yellow") for caveat in caveats(first))
        if not explanation.suspects:
            return
        typed = sum(offset < explanation.offset for offset in first.transcript.typed_at)
        if typed != self._typed_shown:
            self._typed_shown = typed
            yield Text()
            yield from _typed(mask.input(row.case.input).lines[:typed], len(row.case.input.lines))

        what = visible(f"line {finding.line} ({finding.kind})") if finding else "it"
        for side in explanation.suspects:
            yield from self._side(side, what, "red")
        if explanation.baseline and explanation.baseline != self._baseline_shown:
            self._baseline_shown = explanation.baseline
            yield from self._side(explanation.baseline, "what is recorded", "green")
        elif not (explanation.baseline or finding):
            line = first.expected.count(b"\n", 0, explanation.offset) + 1
            place = visible(f"{row.case.origin} past its line {line}")
            yield from (Text(), Text(f"  No implementation that was run follows {place}."))

    def _side(self, side: Trace, what: str, colour: str) -> Iterator[Text]:
        origin, ending = side.origin, visible(ending_of(side.result.transcript))
        if origin.exception:
            ending = visible(f"raised {origin.exception}")
        error = f"a traceback there: it {ending}" if origin.stack else _LINELESS
        doing = {
            Doing.PRINTING: f"printed {what}",
            Doing.RAISING: f"printed {error}",
            Doing.READING: "printed nothing there: it was waiting for input, and this is the echo",
            Doing.NOTHING: f"printed nothing more: it {ending}",
        }[origin.doing]
        name = visible(side.implementation.name)
        yield from (Text(), Text.assemble("  ", (name, f"bold {colour}"), (f" {doing}", "bold")))
        yield from self._stack(side, origin.stack)
        if origin.last_printed:
            yield Text("    The last thing that it printed came from here:")
            yield from self._stack(side, origin.last_printed)
        if not origin.is_faithful:
            yield Text(f"    {_UNFAITHFUL}", "yellow")
        if origin.gap:
            yield Text(f"    {_GAPS[origin.gap]}", "yellow")
        if origin.doing in (Doing.PRINTING, Doing.READING) and not side.result.matches_recording:
            if later := origin.raised or origin.running:
                yield Text(f"    Later it {ending}", "bold")
                yield from self._stack(side, later)
            elif origin.gap:
                yield Text(f"    In the end it {ending}.")

    def _stack(self, side: Trace, calls: Sequence[StackFrame]) -> Iterator[Text]:
        lines = listing(
            calls, partial(_place, self._row.program, side.implementation), self._is_full
        )
        content = [(call[:3], dict(call.variables)) for call in calls]
        for shown, name in self._stacks_shown:
            if calls and shown == content:
                yield next(lines) + visible(f", with the calls and variables shown for {name}")
                return
        self._stacks_shown.append((content, side.implementation.name))
        yield from lines


def _next_steps(row: Row, explanations: Sequence[Explanation]) -> Iterator[Text]:
    program, case = row.program, row.case
    names = [result.implementation for each in explanations for result in each.results]
    options = [word for name in names for word in ("--impl", name)]
    yield _step("To reproduce", harness_command("check", program, case, *options))
    for each in explanations:
        for side in each.suspects:
            if command := _bare_command(row, side.implementation):
                yield _step(f"To run {side.implementation.name} alone, without echo", command)
    if case.input.lines and any(each.baseline for each in explanations):
        yield _step("To shrink the input", harness_command("shrink", program, case))


def _step(purpose: str, command: str) -> Text:
    return Text.assemble((visible(f"  {purpose}: "), "dim"), command)


def _bare_command(row: Row, implementation: Implementation) -> str | None:
    """Return the shell command that runs the case, where the typed lines are all that it takes."""
    if row.program.bundle or implementation.build or row.case.input.is_keys or row.case.input.files:
        return None
    words, source = implementation.command, implementation.source
    env = {**implementation.env, **row.case.input.env}
    if implementation.eml_entry:
        words, env = (
            ("eml-interp", "run", "--engine", implementation.name, str(source)),
            {**row.case.input.env},
        )
    elif source:
        words = (words[0], str(source))
    setting = ["env", *(f"{name}={value}" for name, value in env.items())] if env else []
    typed = str(Path(row.case.origin).with_suffix(".in"))
    return f"{shell_words([*setting, *words, *row.case.input.args])} < {shell_words([typed])}"


def _typed(lines: Sequence[bytes], total: int) -> Iterator[Text]:
    if not lines:
        yield Text("  Nothing had been typed.")
        return
    latest = f", of which the last {_MOST_TYPED}" if len(lines) > _MOST_TYPED else ""
    yield Text(f"  Typed before it, {len(lines):,} of {counted(total, 'line')}{latest}:", "bold")
    row = "   "
    for line in lines[-_MOST_TYPED:]:
        word = quoted(line[:_LONGEST_TYPED]) + ("..." if len(line) > _LONGEST_TYPED else "")
        if len(row) + len(word) >= _WIDTH and row.strip():
            yield Text(row, "blue")
            row = "   "
        row += f" {word}"
    yield Text(row, "blue")


def _place(program: Program, implementation: Implementation, call: StackFrame) -> str:
    """Return `FILE:LINE`, with the suite's or the bundle's path as the user gave it."""
    return str(shown_as(program, implementation, call.file, call.line))
