"""A call stack as lines of text, with its source and variables."""

import linecache
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from rich.text import Text

from harness.instrument.events import StackFrame
from harness.text import counted, visible

_MOST_CALLS, _LONGEST_STATEMENT = 8, 6
_MOST_VARIABLES, _MOST_OUTER_VARIABLES = 24, 8
_WIDTH, _OUTER_WIDTH = 200, 92
_CONSTANT = re.compile(r"[A-Z_][A-Z_0-9]+")


def listing(
    calls: Sequence[StackFrame], place_of: Callable[[StackFrame], str], is_full: bool
) -> Iterator[Text]:
    """List the innermost call first. Repeated calls from one line, as in a recursion, show once."""
    runs = [list(run) for _, run in groupby(reversed(calls), key=lambda call: call[:3])]
    for depth, (call, *repeats) in enumerate(runs[:_MOST_CALLS]):
        more = f", and {counted(len(repeats), 'more call')} from that line" if repeats else ""
        yield Text.assemble(
            "    called from " if depth else "    at ",
            (visible(place_of(call)), "cyan" if depth else "bold cyan"),
            visible(f", in {call.function}{more}"),
        )
        yield from (Text(f"      | {line}", "" if depth else "bold") for line in _statement(call))
        yield from _variables(call, is_outer=depth > 0, is_full=is_full)
    if unshown := sum(map(len, runs[_MOST_CALLS:])):
        yield Text(f"    ... and {counted(unshown, 'outer call')}", "dim")


def _variables(call: StackFrame, *, is_outer: bool, is_full: bool) -> Iterator[Text]:
    """List the variables, without constants or the earliest of too many unless they are used."""
    most, width = (_MOST_OUTER_VARIABLES, _OUTER_WIDTH) if is_outer else (_MOST_VARIABLES, _WIDTH)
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
    return [_cut(line, _WIDTH) for line in shown]


def _cut(text: str, width: int) -> str:
    return visible(text if len(text) <= width else f"{text[: width - 3]}...")
