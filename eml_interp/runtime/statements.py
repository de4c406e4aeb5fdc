"""Compiling statements to closures."""

from __future__ import annotations

from eml_interp.runtime import assignments, calls, definitions, handlers, loops, variables
from eml_interp.runtime.expressions import branch, expression, operand
from eml_interp.runtime.frames import ANYTHING, BREAK, CONTINUE, NEXT
from eml_interp.runtime.sequences import NESTING, first_outcome, joined, unless_left
from eml_interp.runtime.structure import EXITS, jumps
from eml_interp.runtime.templates import closure_of, filled
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.budgets import Steps
    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Value
    from eml_interp.runtime.sequences import Action, Jump

_NO_ARM = object()


def block(body: n.Block, context: Context, end: object, bound: n.Name | None = None) -> Value:
    """Compile a block, which returns `end` if it runs to its end.

    `bound` is a name that gets a value just before the block, such as a loop's variable.
    """
    return closure_of(_block(body, context, end, bound))


def _block(body: n.Block, context: Context, end: object, bound: n.Name | None = None) -> Operand:
    layout = context.scope.layout
    outside = len(layout.surely_bound)
    if bound:
        context.scope.note_bound(bound.id)
    compile_ = _instrumented if context.run.steps or context.run.probes is not None else _statement
    parts = [
        compile_(node, context.on(node.at.line), end if node is body[-1] else NEXT) for node in body
    ]
    layout.keep_bound(outside)
    return joined(parts, end, context)


def _instrumented(node: n.Stmt, context: Context, end: object) -> Action | Jump:
    probes = context.run.probes
    probe = None if probes is None else probes.statement(context.module.source.name, node)

    def instrument(step: Value) -> Value:
        return context.placed(filled(_count_and_probe, context.run.steps, probe, step))

    part = _statement(node, context, end)
    if isinstance(part, tuple):
        return instrument(part[0]), part[1]
    return lambda rest: (instrument(closure_of(part(rest))), -1)


def _count_and_probe(
    frame: Frame, steps: Steps | None, probe: Callable[[], None] | None, step: Value
) -> Any:
    if steps is not None:
        steps.spent += 1
        if steps.spent > steps.limit:
            steps.stop()
    if probe is not None:
        probe()
    return step(frame)


def _statement(node: n.Stmt, context: Context, end: object) -> Action | Jump:
    """Compile a statement. `end` is the block's `end` for its last statement, else `NEXT`."""
    match node:
        case n.Assign():
            return assignments.assign(node, context)
        case n.Output():
            return context.placed(_output(node, context)), None
        case n.Evaluate():
            return expression(node.value, context), None
        case n.Overlay() if context.module.assigns(node):
            return assignments.assign(node, context)
        case n.Overlay() | n.Augment():
            return context.placed(assignments.augment(node, context)), None
        case n.Return():
            return _exit(operand(node.value, context) if node.value else context.constant(None))
        case n.If() if not node.otherwise and all(type(a.body[-1]) in EXITS for a in node.arms):
            return _if(node, context, NEXT)  # The rest of the block is its `else`.
        case n.If() | n.While() | n.For():
            if not jumps((node,)):
                return _compound(node, context, ANYTHING), None
            step = _compound(node, context, end)
            return unless_left(step, context) if end is NEXT else _exit((step, -1))
        case n.Function():
            return _bind(node.name, definitions.function(node, context, block), context)
        case n.Class():
            return _bind(node.name, definitions.class_(node, context, block), context)
        case n.Break():
            return _exit(context.constant(BREAK))
        case n.Continue():
            return _exit(context.constant(CONTINUE))
        case n.Pass():
            return lambda frame: None, None
        case n.Import(module=name):
            load = context.run.modules.load
            return _bind(name, lambda frame: load(context.scope.mangle(name)), context)
        case n.Raise():
            return context.placed(handlers.raise_(node, context)), None
        case n.Try() | n.With():
            step = context.placed(handlers.guarded(node, context, block))
            return unless_left(step, context) if jumps((node,)) else (step, None)


def _exit(outcome: Operand) -> Jump:
    return lambda rest: outcome


def _compound(node: n.If | n.While | n.For, context: Context, end: object) -> Value:
    if isinstance(node, n.If):
        return closure_of(_if(node, context, end)(context.constant(end)))
    return context.placed(loops.loop(node, context, block, end))


def _bind(name: str, value: Value, context: Context) -> Action:
    store = variables.store(name, context)
    context.scope.note_bound(name)
    return context.placed(lambda frame: store(frame, value(frame))), None


def _output(node: n.Output, context: Context) -> Value:
    if node.end is None:
        return calls.of_name("print", [operand(node.value, context)], context)
    printer = variables.load("print", context)
    value, end = expression(node.value, context), expression(node.end, context)
    return lambda frame: printer(frame)(value(frame), end=end(frame))


def _if(node: n.If, context: Context, end: object) -> Jump:
    """Compile an `if`. The rest of the block runs if no arm does and there is no `else`."""
    arms = []
    for arm in node.arms:
        here = context.on(arm.at.line)
        arms.append((branch(arm.test, arm, here), _block(arm.body, here, end), here, arm.test))
    otherwise = _block(node.otherwise, context, end) if node.otherwise else None

    def chained(first: int, rest: Operand) -> Operand:
        for choose, body, here, test in reversed(arms[first : first + NESTING]):
            rest = here.placed(choose(body, rest), test), -1
        return rest

    def before(rest: Operand) -> Operand:
        *starts, last = range(0, len(arms), NESTING)
        leading = [chained(start, context.constant(_NO_ARM)) for start in starts]
        final = chained(last, otherwise or rest)
        return first_outcome(leading, final, _NO_ARM) if leading else final

    return before
