"""Compiling `while` and `for` to closures."""

from __future__ import annotations

from eml_interp.runtime.expressions import condition, iterable
from eml_interp.runtime.frames import ANYTHING, BREAK, CONTINUE, NEXT
from eml_interp.runtime.structure import jumps
from eml_interp.runtime.templates import filled
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from eml_interp.runtime.context import BlockCompiler, Context
    from eml_interp.runtime.frames import Frame, Value


def loop(node: n.While | n.For, context: Context, block: BlockCompiler, end: object) -> Value:
    """Compile a loop, which returns `end` unless its body returns."""
    if isinstance(node, n.While):
        return _while(node, context, block, end)
    return _for(node, context, block, end)


def _while(node: n.While, context: Context, block: BlockCompiler, end: object) -> Value:
    is_true = isinstance(node.test, n.Constant) and node.test.value is True
    if is_true and context.run.probes is None:
        return filled(_forever, block(node.body, context, NEXT), end)
    test = condition(node.test, node, context)
    if jumps(node.body):
        return filled(_repeat_until_left, test, block(node.body, context, NEXT), end)
    return filled(_repeat, test, block(node.body, context, ANYTHING), end)


def _forever(frame: Frame, body: Value, end: object) -> Any:
    while True:
        if (outcome := body(frame)) is not NEXT and outcome is not CONTINUE:
            return end if outcome is BREAK else outcome


# CPython 3.11 tunes a loop that is already running only if it is a `while True`.
def _repeat(frame: Frame, test: Value, body: Value, end: object) -> Any:
    while True:
        if not test(frame):
            return end
        body(frame)


def _repeat_until_left(frame: Frame, test: Value, body: Value, end: object) -> Any:
    while True:
        if not test(frame):
            return end
        if (outcome := body(frame)) is not NEXT and outcome is not CONTINUE:
            return end if outcome is BREAK else outcome


def _for(node: n.For, context: Context, block: BlockCompiler, end: object) -> Value:
    over, variable = iterable(node.over, context), context.scope.resolve(node.variable.id)
    if (probe := context.decision_probe(node)) is not None:
        over = _probed_items(over, probe)
    can_jump, namespace = jumps(node.body), context.namespace
    body = block(node.body, context, NEXT if can_jump else ANYTHING, node.variable)
    kind, name, slot = variable.kind, variable.name, variable.slot

    def iterate(frame: Frame) -> Any:
        home: Any
        place: Any
        if kind == "global":
            home, place = namespace, name
        else:
            home, place = (frame, slot) if kind == "local" else (frame[slot], 0)
        for home[place] in over(frame):
            if not can_jump:
                body(frame)
            elif (outcome := body(frame)) is not NEXT and outcome is not CONTINUE:
                return end if outcome is BREAK else outcome
        return end

    return iterate


def _probed_items(over: Value, probe: Callable[[bool], None]) -> Value:
    def items(values: Iterator[Any]) -> Iterator[Any]:
        for value in values:
            probe(True)
            yield value
        probe(False)

    return lambda frame: items(iter(over(frame)))
