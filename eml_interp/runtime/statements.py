"""Statements to closures."""

from __future__ import annotations

from eml_interp.runtime import assignments, definitions, handlers, variables
from eml_interp.runtime.expressions import condition, expression, iterable, operand
from eml_interp.runtime.frames import BREAK, CONTINUE
from eml_interp.runtime.sequences import in_turn, then_value
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Outcome, Step, Value


def block(body: n.Block, context: Context, bound: n.Name | None = None) -> Step:
    """`bound` is a name that is given a value just before the block starts."""
    layout = context.scope.layout
    outside = len(layout.surely_bound)
    if bound:
        context.scope.note_bound(bound.id)
    steps = [_watched(node, context.on(node.at.line)) for node in body]
    layout.keep_bound(outside)
    return in_turn(steps, context) if steps else lambda frame: None


def result(body: n.Block, context: Context) -> Value:
    """What a function with this body returns. A last `return` needs no closure and no outcome."""
    layout, is_watched = context.scope.layout, context.run.steps or context.run.probes is not None
    outside, steps = len(layout.surely_bound), []
    last: Value | None = None
    for node in body:
        here = context.on(node.at.line)
        if node is body[-1] and isinstance(node, n.Return) and not is_watched:
            last = expression(node.value, here) if node.value else None
        elif node is body[-1] and isinstance(node, n.If) and not is_watched:
            last = _if(node, here, result)
        else:
            steps.append(_watched(node, here))
    layout.keep_bound(outside)
    return then_value(steps, last, context)


def _watched(node: n.Stmt, context: Context) -> Step:
    budget, probes = context.run.steps, context.run.probes
    probe = None if probes is None else probes.statement(context.module.source.name, node)
    step = (
        _if(node, context, block) if type(node) is n.If else context.placed(_plain(node, context))
    )
    if budget is None and probe is None:
        return step

    def watched(frame: Frame) -> Outcome:
        if budget is not None:
            budget.spend()
        if probe is not None:
            probe()
        return step(frame)

    return context.placed(watched)


def _plain(node: n.Stmt, context: Context) -> Step:
    match node:
        case n.Assign():
            return assignments.assign(node, context)
        case n.Output():
            return _output(node, context)
        case n.Evaluate():
            return _effect(expression(node.value, context))
        case n.Overlay() if context.module.assigns(node):
            return assignments.assign(node, context)
        case n.Overlay() | n.Augment():
            return assignments.augment(node, context)
        case n.Return():
            value, slot = operand(node.value or n.Constant(node.at, None), context)
            return lambda frame: (frame[slot] if value is None else value(frame),)
        case n.Function():
            return _bind(node.name, definitions.function(node, context, result), context)
        case n.Class():
            return _bind(node.name, definitions.class_(node, context, block), context)
        case n.While():
            return _while(node, context)
        case n.For():
            return _for(node, context)
        case n.Break():
            return lambda frame: BREAK
        case n.Continue():
            return lambda frame: CONTINUE
        case n.Pass():
            return lambda frame: None
        case n.Import(module=name):
            load = context.run.modules.load
            return _bind(name, lambda frame: load(context.scope.mangle(name)), context)
        case n.Raise():
            return handlers.raise_(node, context)
        case n.Try():
            return handlers.try_(node, context, block)
        case n.With():
            return handlers.with_(node, context, block)
        case n.If():
            raise AssertionError("each arm has a place of its own")


def _effect(value: Value) -> Step:
    def evaluate(frame: Frame) -> None:
        value(frame)

    return evaluate


def _bind(name: str, value: Value, context: Context) -> Step:
    store = variables.store(name, context)
    context.scope.note_bound(name)
    return lambda frame: store(frame, value(frame))


def _output(node: n.Output, context: Context) -> Step:
    printer, value = variables.load("print", context), expression(node.value, context)
    end = expression(node.end, context) if node.end else None

    def output(frame: Frame) -> None:
        if end is None:
            printer(frame)(value(frame))
        else:
            printer(frame)(value(frame), end=end(frame))

    return output


def _if(node: n.If, context: Context, compile_: Callable[[n.Block, Context], Value]) -> Value:
    step = compile_(node.otherwise, context) if node.otherwise else None
    for arm in reversed(node.arms):
        here = context.on(arm.at.line)
        step = here.placed(_branch(arm, compile_(arm.body, here), step, here))
    assert step is not None
    return step


def _branch(arm: n.Arm, body: Value, otherwise: Value | None, context: Context) -> Value:
    if isinstance(arm.test, n.Name) and context.run.probes is None:
        value, slot = operand(arm.test, context)
        if value is None and otherwise is None:
            return lambda frame: body(frame) if frame[slot] else None
    test = condition(arm.test, arm, context)
    if otherwise is None:
        return lambda frame: body(frame) if test(frame) else None
    return lambda frame: body(frame) if test(frame) else otherwise(frame)


def _while(node: n.While, context: Context) -> Step:
    is_endless = isinstance(node.test, n.Constant) and node.test.value is True
    test = (
        None if is_endless and context.run.probes is None else condition(node.test, node, context)
    )
    body = block(node.body, context)

    # CPython 3.11 tunes a loop that is already running only if it is a `while True`.
    def loop(frame: Frame) -> Outcome:
        while True:
            if test is not None and not test(frame):
                return None
            if (outcome := body(frame)) is not None and outcome is not CONTINUE:
                return None if outcome is BREAK else outcome

    return loop


def _for(node: n.For, context: Context) -> Step:
    over, variable = iterable(node.over, context), context.scope.resolve(node.variable.id)
    if (probe := context.decision_probe(node)) is not None:
        over = _probed_items(over, probe)
    body, namespace = block(node.body, context, node.variable), context.namespace
    kind, name, slot = variable.kind, variable.name, variable.slot

    def loop(frame: Frame) -> Outcome:
        home: Any
        key: Any
        if kind == "global":
            home, key = namespace, name
        else:
            home, key = (frame, slot) if kind == "local" else (frame[slot], 0)
        for home[key] in over(frame):
            if (outcome := body(frame)) is not None and outcome is not CONTINUE:
                return None if outcome is BREAK else outcome
        return None

    return loop


def _probed_items(over: Value, probe: Callable[[bool], None]) -> Value:
    def items(values: Iterator[Any]) -> Iterator[Any]:
        for value in values:
            probe(True)
            yield value
        probe(False)

    return lambda frame: items(iter(over(frame)))
