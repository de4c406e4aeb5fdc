"""What `explain` prints. Whatever came from a suite or a program goes through `visible`."""

import linecache
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from rich.text import Text

from harness.instrument.events import Gap, StackFrame
from harness.report.console import failure_lines, quoted
from harness.report.failure import Failure
from harness.report.output import harness_command, shell_words
from harness.report.privacy import Mask
from harness.report.view import caveats
from harness.suite.documents import suggestion
from harness.suite.model import Implementation, Input
from harness.text import counted, listed, visible
from harness.tools.explain.history import WriteHistory
from harness.tools.explain.sides import TracedFailure, TracedRun, shown_as
from harness.tools.explain.trace import Doing
from harness.verdict.blame import blame
from harness.verdict.endings import ending_of
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Row

_WIDTH = 100
_MOST_WRITES = 60
_MOST_TYPED, _LONGEST_TYPED = 120, 60
_GAPS = {
    Gap.UNOBSERVED: "No line is named: that needs EML, or a Python started without -I, -E or -S.",
    Gap.DISTURBED: "No line is named.",
    Gap.FOREIGN: "That did not pass through Python's streams, as with a child process or C code.",
    Gap.UNCERTAIN: "Which line did that cannot be told for certain, so none is named.",
}
_LINELESS = "an error there that none of its lines raised, such as a syntax error"
_UNFAITHFUL = "Its observed run gave another transcript: it varies, or it notices the observer."
_MOST_CALLS, _LONGEST_STATEMENT = 8, 6
_MOST_VARIABLES, _MOST_OUTER_VARIABLES = 24, 8
_SOURCE_WIDTH, _OUTER_WIDTH = 200, 92
_CONSTANT = re.compile(r"[A-Z_][A-Z_0-9]+")


def heading(row: Row) -> Iterator[Text]:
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


def difference_in(row: Row, results: Sequence[Result]) -> Iterator[Text]:
    names = [each.implementation for each in results]
    yield from failure_lines(Failure.of_run(row, results[0], names, Mask.of_row(row)))
    yield from (Text(f"    {caveat}", "yellow") for caveat in caveats(results[0]))


def history_lines(history: WriteHistory, typed: Input, is_full: bool) -> Iterator[Text]:
    name, side = visible(history.name), visible(history.implementation)
    if history.writes is None:
        yield Text(f"  Writes are listed only for EML and Python, so not for {side}.")
        return
    if not history.writes:
        hint = "" if history.name in history.names else suggestion(history.name, history.names)
        verb = "was not seen to write" if history.is_cut else "had not written"
        yield Text(f"  {side} {verb} to {name}{visible(hint) or '.'}")
    else:
        yield Text(f"  {side} wrote to {name} {counted(len(history.writes), 'time')}:", "bold")
    shown = history.writes if is_full else history.writes[-_MOST_WRITES:]
    if earlier := len(history.writes) - len(shown):
        yield Text(f"    ... {counted(earlier, 'earlier write')}, which --full lists", "dim")
    for write in shown:
        when = after_typing(typed, write.typed)
        yield Text.assemble("    ", (visible(write.place), "cyan"), f", {when}")
        yield Text(f"      | {visible(write.text.expandtabs(4))}", "dim")
        yield Text(f"        {name} = {visible(write.value)}")
    if history.is_cut:
        yield Text("    The run is too long to be traced further.", "yellow")


def after_typing(typed: Input, count: int) -> str:
    """Return words such as `after typed line 3, "w"`."""
    if not count:
        return "before anything was typed"
    line = b"".join(typed.lines[count - 1 : count])
    return f"after typed line {count}, {_short(line)}"


class TracePrinter:
    """Words one case's traces, and shows a stack once even if both engines have it."""

    def __init__(self, row: Row, is_full: bool) -> None:
        self._row, self._is_full = row, is_full
        self._typed_shown: int | None = None
        self._baseline_shown: TracedRun | None = None
        self._stacks_shown: list[tuple[object, str]] = []

    def lines(self, failure: TracedFailure) -> Iterator[Text]:
        row, first, finding = self._row, failure.results[0], failure.finding
        mask = Mask.of_row(row)
        if not failure.suspects:
            return
        typed = sum(offset < failure.offset for offset in first.transcript.typed_at)
        if typed != self._typed_shown and not row.case.input.is_piped:
            self._typed_shown = typed
            yield Text()
            yield from _typed(mask.input(row.case.input).lines[:typed], len(row.case.input.lines))

        what = visible(f"line {finding.line} ({finding.kind})") if finding else "it"
        for side in failure.suspects:
            yield from self._side(side, what, "red")
        if failure.baseline and failure.baseline != self._baseline_shown:
            self._baseline_shown = failure.baseline
            yield from self._side(failure.baseline, "what is recorded", "green")
        elif not (failure.baseline or finding):
            line = first.expected.count(b"\n", 0, failure.offset) + 1
            place = visible(f"{row.case.origin} past its line {line}")
            yield from (Text(), Text(f"  No implementation that was run follows {place}."))

    def _side(self, side: TracedRun, what: str, colour: str) -> Iterator[Text]:
        trace, ending = side.trace, visible(ending_of(side.result.transcript))
        if trace.exception:
            ending = visible(f"raised {trace.exception}")
        error = f"a traceback there: it {ending}" if trace.stack else _LINELESS
        doing = {
            Doing.PRINTING: f"printed {what}",
            Doing.RAISING: f"printed {error}",
            Doing.READING: "printed nothing there: it was waiting for input, and this is the echo",
            Doing.NOTHING: f"printed nothing more: it {ending}",
        }[trace.doing]
        name = visible(side.implementation.name)
        yield from (Text(), Text.assemble("  ", (name, f"bold {colour}"), (f" {doing}", "bold")))
        yield from self._stack(side, trace.stack)
        if trace.last_printed:
            yield Text("    The last thing that it printed came from here:")
            yield from self._stack(side, trace.last_printed)
        if not trace.is_faithful:
            yield Text(f"    {_UNFAITHFUL}", "yellow")
        if trace.gap:
            yield Text(f"    {_GAPS[trace.gap]}", "yellow")
        if trace.doing in (Doing.PRINTING, Doing.READING) and not side.result.matches_recording:
            if trace.later:
                yield Text(f"    Later it {ending}", "bold")
                yield from self._stack(side, trace.later)
            elif trace.gap:
                yield Text(f"    In the end it {ending}.")

    def _stack(self, side: TracedRun, calls: Sequence[StackFrame]) -> Iterator[Text]:
        file_name = partial(shown_as, self._row.program, side.implementation)
        lines = _stack_lines(calls, file_name, self._is_full)
        content = [(call[:3], dict(call.variables)) for call in calls]
        for shown, name in self._stacks_shown:
            if calls and shown == content:
                yield next(lines) + visible(f", with the calls and variables shown for {name}")
                return
        self._stacks_shown.append((content, side.implementation.name))
        yield from lines


def next_steps(row: Row, failures: Sequence[TracedFailure]) -> Iterator[Text]:
    program, case = row.program, row.case
    names = [result.implementation for each in failures for result in each.results]
    options = [word for name in names for word in ("--impl", name)]
    yield _step("To reproduce", harness_command("check", program, case, *options))
    for each in failures:
        for side in each.suspects:
            if command := _bare_command(row, side.implementation):
                yield _step(f"To run {side.implementation.name} alone, without echo", command)
    yield _step("To debug", harness_command("debug", program, case, *options[:2]))
    if case.input.lines and any(each.baseline for each in failures):
        yield _step("To shrink the input", harness_command("shrink", program, case))


def _step(purpose: str, command: str) -> Text:
    return Text.assemble((visible(f"  {purpose}: "), "dim"), command)


def _bare_command(row: Row, implementation: Implementation) -> str | None:
    """Return the shell command that runs the case, where the typed lines are all that it takes."""
    given = row.case.input
    is_set_up = given.is_keys or given.files or given.clock or given.seed is not None
    if row.program.bundle or implementation.build or is_set_up:
        return None
    words, source = implementation.command, implementation.source
    env = {**implementation.env, **row.case.input.env}
    if implementation.engine:
        words, env = (
            ("eml-interp", "run", "--engine", implementation.engine, str(source)),
            {**row.case.input.env},
        )
    elif source and implementation.is_plain:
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
        word = _short(line)
        if len(row) + len(word) >= _WIDTH and row.strip():
            yield Text(row, "blue")
            row = "   "
        row += f" {word}"
    yield Text(row, "blue")


def _short(line: bytes) -> str:
    return quoted(line[:_LONGEST_TYPED]) + ("..." if len(line) > _LONGEST_TYPED else "")


def _stack_lines(
    calls: Sequence[StackFrame], file_name: Callable[[str], str], is_full: bool
) -> Iterator[Text]:
    """List the innermost call first. Repeated calls from one line, as in a recursion, show once."""
    runs = [list(run) for _, run in groupby(reversed(calls), key=lambda call: call[:3])]
    for depth, (call, *repeats) in enumerate(runs[:_MOST_CALLS]):
        more = f", and {counted(len(repeats), 'more call')} from that line" if repeats else ""
        yield Text.assemble(
            "    called from " if depth else "    at ",
            (visible(f"{file_name(call.file)}:{call.line}"), "cyan" if depth else "bold cyan"),
            visible(f", in {call.function}{more}"),
        )
        yield from (Text(f"      | {line}", "" if depth else "bold") for line in _statement(call))
        yield from _variables(call, is_outer=depth > 0, is_full=is_full)
    if unshown := sum(map(len, runs[_MOST_CALLS:])):
        yield Text(f"    ... and {counted(unshown, 'outer call')}", "dim")


def _variables(call: StackFrame, *, is_outer: bool, is_full: bool) -> Iterator[Text]:
    """List the variables, without constants or the earliest of too many unless they are used."""
    most = _MOST_OUTER_VARIABLES if is_outer else _MOST_VARIABLES
    width = _OUTER_WIDTH if is_outer else _SOURCE_WIDTH
    words = set(re.findall(r"\w+", "\n".join(_statement(call))))
    variables = [
        each for each in call.variables if each[0] in words or not _CONSTANT.fullmatch(each[0])
    ]
    kept = sorted(variables, key=lambda variable: variable[0] in words)[-most:]
    for name, value in filter(kept.__contains__, variables):
        shown = visible(f"{name} = {value}") if is_full else _cut(f"{name} = {value}", width)
        yield Text(f"        {shown}", "dim" if is_outer else "")
    if unshown := len(variables) - len(kept):
        yield Text(f"        ... and {counted(unshown, 'more variable')}", "dim")


def _statement(call: StackFrame) -> list[str]:
    """Return the call's line, with the next few if it ends in the middle of brackets."""
    lines = linecache.getlines(call.file)[max(call.line - 1, 0) :][:_LONGEST_STATEMENT]
    for count in range(1, len(lines) + 1):
        text = "".join(lines[:count])
        if sum(map(text.count, "([{")) <= sum(map(text.count, ")]}")):
            break
    else:
        text = "".join(lines[:1])
    shown = textwrap.dedent(text.expandtabs(4)).rstrip().split("\n") if text else []
    return [_cut(line, _SOURCE_WIDTH) for line in shown]


def _cut(text: str, width: int) -> str:
    return visible(text if len(text) <= width else f"{text[: width - 3]}...")
