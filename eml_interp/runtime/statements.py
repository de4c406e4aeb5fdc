"""Statements to closures."""

from collections.abc import Callable, Iterator
from typing import Any, assert_never

from eml_interp.runtime import assignments, cpython314, definitions, variables
from eml_interp.runtime.context import Context
from eml_interp.runtime.expressions import condition, expression, iterable
from eml_interp.runtime.frames import BREAK, CONTINUE, Frame, Outcome, Site, Step, Value
from eml_interp.syntax import nodes as n


def block(body: n.Block, context: Context) -> Step:
    steps = [_counted(node, context.on(node.at.line)) for node in body]
    if len(steps) == 1:
        return steps[0]

    def run(frame: Frame) -> Outcome:
        for step in steps:
            if outcome := step(frame):
                return outcome
        return None

    return run


def _counted(node: n.Stmt, context: Context) -> Step:
    step, budget = _probed(node, context), context.run.steps
    if budget is None:
        return step

    def counted(frame: Frame, site: Site = context.site) -> Outcome:
        budget.spend()
        return step(frame)

    return counted


def _probed(node: n.Stmt, context: Context) -> Step:
    if context.run.probes is None:
        return _statement(node, context)
    probe = context.run.probes.statement(context.module.source.name, node)
    step = _statement(node, context)

    def probed(frame: Frame, site: Site = context.site) -> Outcome:
        probe()
        return step(frame)

    return probed


def _statement(node: n.Stmt, context: Context) -> Step:
    match node:
        case n.Evaluate():
            return _effect(expression(node.value, context), context)
        case n.Assign():
            return assignments.assign(node, context)
        case n.Overlay() if context.module.assigns(node):
            return assignments.assign(node, context)
        case n.Overlay() | n.Augment():
            return assignments.augment(node, context)
        case n.Output():
            return _effect(_output(node, context), context)
        case n.Return():
            return _return(node, context)
        case n.Raise():
            return _raise(node, context)
        case n.Import(module=name):
            load = context.run.modules.load
            return _bind(name, lambda frame: load(context.scope.mangle(name)), context)
        case n.Break():
            return lambda frame: BREAK
        case n.Continue():
            return lambda frame: CONTINUE
        case n.Pass():
            return lambda frame: None
        case n.If():
            step = block(node.otherwise, context) if node.otherwise else None
            for arm in reversed(node.arms):
                step = _branch(arm, step, context.on(arm.at.line))
            assert step is not None
            return step
        case n.While():
            return _while(node, context)
        case n.For():
            return _for(node, context)
        case n.Try():
            return _try(node, context)
        case n.With():
            return _with(node, context)
        case n.Function():
            return _bind(node.name, definitions.function(node, context, block), context)
        case n.Class():
            return _bind(node.name, definitions.class_(node, context, block), context)
        case _:
            assert_never(node)


def _effect(value: Value, context: Context) -> Step:
    def evaluate(frame: Frame, site: Site = context.site) -> None:
        value(frame)

    return evaluate


def _bind(name: str, value: Value, context: Context) -> Step:
    store = variables.store(name, context)
    return _effect(lambda frame: store(frame, value(frame)), context)


def _output(node: n.Output, context: Context) -> Value:
    printer, value = variables.load("print", context), expression(node.value, context)
    if node.end is None:
        return lambda frame: printer(frame)(value(frame))
    end = expression(node.end, context)
    return lambda frame: printer(frame)(value(frame), end=end(frame))


def _return(node: n.Return, context: Context) -> Step:
    value = expression(node.value or n.Constant(node.at, None), context)

    def return_(frame: Frame, site: Site = context.site) -> Outcome:
        return (value(frame),)

    return return_


def _raise(node: n.Raise, context: Context) -> Step:
    def raise_again(frame: Frame, site: Site = context.site) -> None:
        raise

    if node.value is None:
        return raise_again
    value = expression(node.value, context)

    def raise_value(frame: Frame, site: Site = context.site) -> None:
        raise value(frame)

    return raise_value


def _branch(arm: n.Arm, otherwise: Step | None, context: Context) -> Step:
    test, body = condition(arm.test, arm, context), block(arm.body, context)

    def branch(frame: Frame, site: Site = context.site) -> Outcome:
        if test(frame):
            return body(frame)
        return otherwise(frame) if otherwise else None

    return branch


def _while(node: n.While, context: Context) -> Step:
    test, body = condition(node.test, node, context), block(node.body, context)

    def loop(frame: Frame, site: Site = context.site) -> Outcome:
        while test(frame):
            if (outcome := body(frame)) and outcome is not CONTINUE:
                return None if outcome is BREAK else outcome
        return None

    return loop


def _for(node: n.For, context: Context) -> Step:
    over, store = iterable(node.over, context), variables.store(node.variable.id, context)
    body = block(node.body, context)
    if (probe := context.decision_probe(node)) is not None:
        over = _probed_items(over, probe)

    def loop(frame: Frame, site: Site = context.site) -> Outcome:
        for item in over(frame):
            store(frame, item)
            if (outcome := body(frame)) and outcome is not CONTINUE:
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


def _try(node: n.Try, context: Context) -> Step:
    body = block(node.body, context)
    handlers = [_handler(handler, context) for handler in node.handlers]

    def attempt(frame: Frame) -> Outcome:
        try:
            return body(frame)
        except BaseException as error:
            cpython314.restate(error)
            for matches, handle in handlers:
                if matches(frame, error):
                    return handle(frame, error)
            raise

    guarded = attempt if handlers else body
    if not node.cleanup:
        return guarded
    cleanup = block(node.cleanup, context)

    def finish(frame: Frame) -> Outcome:
        try:
            outcome = guarded(frame)
        except BaseException as error:
            cpython314.restate(error)
            if leaving := cleanup(frame):
                return leaving
            raise
        return cleanup(frame) or outcome

    return finish


def _handler(
    node: n.Handler, context: Context
) -> tuple[Callable[[Frame, BaseException], bool], Callable[[Frame, BaseException], Outcome]]:
    context = context.on(node.at.line)
    kind = expression(node.kind, context) if node.kind else lambda frame: BaseException
    body, probe = block(node.body, context), context.decision_probe(node)

    def matches(frame: Frame, error: BaseException, site: Site = context.site) -> bool:
        wanted = kind(frame)
        kinds: tuple[Any, ...] = wanted if isinstance(wanted, tuple) else (wanted,)
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in kinds):
            raise TypeError(
                "catching classes that do not inherit from BaseException is not allowed"
            )
        is_match = isinstance(error, kinds)
        if probe is not None:
            probe(is_match)
        return is_match

    if node.variable is None:
        return matches, lambda frame, error: body(frame)
    store = variables.store(node.variable.id, context)
    unbind = variables.unbind(node.variable.id, context)

    def handle(frame: Frame, error: BaseException) -> Outcome:
        store(frame, error)
        try:
            return body(frame)
        finally:
            unbind(frame)

    return matches, handle


def _with(node: n.With, context: Context) -> Step:
    manager, body = expression(node.manager, context), block(node.body, context)
    store = variables.store(node.variable.id, context) if node.variable else None

    def manage(frame: Frame, site: Site = context.site) -> Outcome:
        with cpython314.context_manager(manager(frame)) as value:
            try:
                if store:
                    store(frame, value)
                return body(frame)
            except BaseException as error:
                cpython314.restate(error)
                raise
        return None

    return manage
