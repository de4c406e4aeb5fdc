"""`while` and `for` to closures."""

from __future__ import annotations

from eml_interp.runtime.expressions import condition, iterable
from eml_interp.runtime.frames import ANYTHING, BREAK, CONTINUE, NEXT
from eml_interp.runtime.structure import jumps
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from eml_interp.runtime.context import BlockCompiler, Context
    from eml_interp.runtime.frames import Frame, Value


def loop(node: n.While | n.For, context: Context, block: BlockCompiler, end: object) -> Value:
    """Gives `end`, unless its body returns."""
    if isinstance(node, n.While):
        return _while(node, context, block, end)
    return _for(node, context, block, end)


def _while(node: n.While, context: Context, block: BlockCompiler, end: object) -> Value:
    is_true = isinstance(node.test, n.Constant) and node.test.value is True
    is_endless = is_true and context.run.probes is None
    test = None if is_endless else condition(node.test, node, context)
    can_jump = jumps(node.body)
    body = block(node.body, context, NEXT if can_jump else ANYTHING)

    # CPython 3.11 tunes a loop that is already running only if it is a `while True`.
    def repeat(frame: Frame) -> Any:
        while True:
            if test is not None and not test(frame):
                return end
            if not can_jump:
                body(frame)
            elif (outcome := body(frame)) is not NEXT and outcome is not CONTINUE:
                return end if outcome is BREAK else outcome

    return repeat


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
