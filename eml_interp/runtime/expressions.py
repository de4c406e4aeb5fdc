"""Expressions to closures.

`Σ`, `[a:b]` and `<M>` look up `sum`, `range` and `np` by name, as their expansions do, so a program
that rebinds those names means the same here.
"""

from collections.abc import Iterable, Iterator
from typing import Any, assert_never

from eml_interp.analysis.ranges import folded_stop
from eml_interp.runtime import cpython314, logic, operators, variables
from eml_interp.runtime.calls import call
from eml_interp.runtime.context import Context
from eml_interp.runtime.frames import UNBOUND, Frame, Site, Value
from eml_interp.runtime.probes import Decision
from eml_interp.syntax import nodes as n


def expression(node: n.Expr, context: Context) -> Value:
    if node.at.line == context.line or isinstance(node, n.Number | n.Constant):
        return _compile(node, context)
    context = context.on(node.at.line)
    value = _compile(node, context)

    def located(frame: Frame, site: Site = context.site) -> Any:
        return value(frame)

    return located


def condition(node: n.Expr, of: Decision, context: Context) -> Value:
    test = logic.condition(node, lambda operand: expression(operand, context), context)
    return logic.probed(test, context.decision_probe(of))


def _each(nodes: Iterable[n.Expr], context: Context) -> list[Value]:
    return [expression(node, context) for node in nodes]


def _constant(value: Any) -> Value:
    return lambda frame: value


def _compile(node: n.Expr, context: Context) -> Value:
    match node:
        case n.Name():
            return variables.load(node.id, context)
        case n.Number() | n.Constant():
            return _constant(node.value)
        case n.Negative(operand=n.Number(value=number)):
            return _constant(-number)
        case n.Negative():
            operand = expression(node.operand, context)
            return lambda frame: -operand(frame)
        case n.Power():
            return operators.WITH_LITERAL["**"](expression(node.base, context), node.exponent.value)
        case n.Binary() | n.Compare():
            return _operator(node, context)
        case n.Logical():
            return logic.short_circuit(node, lambda operand: expression(operand, context))
        case n.Not():
            operand = expression(node.operand, context)
            return lambda frame: not operand(frame)
        case n.Conditional():
            test = condition(node.test, node, context)
            then, otherwise = _each((node.then, node.otherwise), context)
            return lambda frame: then(frame) if test(frame) else otherwise(frame)
        case n.Call(callee=callee):
            name = callee.id if isinstance(callee, n.Name) else getattr(callee, "name", "")
            return call(expression(callee, context), _each(node.arguments, context), name, context)
        case n.Index():
            return operators.subscript(*_each((node.owner, node.key), context))
        case n.Slice():
            absent = n.Constant(node.at, None)
            start, stop = _each((node.start or absent, node.stop or absent), context)
            owner = expression(node.owner, context)
            return operators.subscript(owner, lambda frame: slice(start(frame), stop(frame)))
        case n.Attribute():
            owner, attribute = expression(node.owner, context), context.scope.mangle(node.name)
            return lambda frame: getattr(owner(frame), attribute)
        case n.List():
            return _list(node.items, context)
        case n.Tuple():
            items = _list(node.items, context)
            return lambda frame: tuple(items(frame))
        case n.Set():
            items, build = _list(node.items, context), cpython314.set_builder(node)
            return lambda frame: build(items(frame))
        case n.Dict():
            return _dict(node, context)
        case n.Range():
            stop_node = folded_stop(node) or n.Binary(
                node.last.at, node.last, "+", n.Number(node.last.at, 1, "1")
            )
            bounds = _each((node.first, stop_node), context)
            return call(variables.load("range", context), bounds, "range", context)
        case n.Sum():
            return _sum(node, context)
        case n.Comprehension():
            return _comprehension(node, context)
        case n.Matrix() | n.Transpose():
            function = "array" if isinstance(node, n.Matrix) else "transpose"
            numpy_function = n.Attribute(node.at, n.Name(node.at, "np", "np"), function)
            return _compile(n.Call(node.at, numpy_function, (node.operand,)), context)
        case n.Await():
            from eml_interp.runtime.coroutines import suspend

            operand = expression(node.operand, context)
            return lambda frame: suspend(operand(frame))
        case _:
            assert_never(node)


def iterable(node: n.Expr, context: Context) -> Value:
    """What a loop runs over. CPython loops over a set display without making the usual set."""
    if isinstance(node, n.Set):
        items = _list(node.items, context)
        return lambda frame: cpython314.set_of(items(frame))
    return expression(node, context)


def _operator(node: n.Binary | n.Compare, context: Context) -> Value:
    left = expression(node.left, context)
    symbol = "==" if node.operator == "=" else node.operator
    if isinstance(node, n.Compare) and context.run.probes is not None:
        probe = context.run.probes.comparison(context.module.source.name, node)
        return operators.probed(symbol, left, expression(node.right, context), probe)
    if symbol == "in":
        return operators.membership(left, expression(node.right, context))
    if isinstance(node.right, n.Number | n.Constant):
        return operators.WITH_LITERAL[symbol](left, node.right.value)
    return operators.binary(symbol, left, expression(node.right, context))


def _list(nodes: Iterable[n.Expr], context: Context) -> Value:
    items = _each(nodes, context)
    return lambda frame: [item(frame) for item in items]


def _dict(node: n.Dict, context: Context) -> Value:
    entries = [
        (expression(key, context), expression(value, context)) for key, value in node.entries
    ]

    def display(frame: Frame) -> dict[Any, Any]:
        pairs = [(key(frame), value(frame)) for key, value in entries]
        try:
            return dict(pairs)
        except TypeError as error:
            cpython314.restate_call(error, dict, (pairs,))
            raise

    return display


def _counted(value: Value, context: Context) -> Value:
    steps = context.run.steps
    if steps is None:
        return value

    def counted(frame: Frame) -> Any:
        steps.spend()
        return value(frame)

    return counted


def _comprehension(node: n.Comprehension, context: Context) -> Value:
    over = iterable(node.over, context)
    inner = context.within(context.scope.loop(node))
    slot = inner.scope.resolve(node.variable.id).slot
    test = condition(node.condition, node, inner) if node.condition else _constant(True)
    keep = _counted(test, inner)
    item = expression(node.item, inner)

    def comprehend(frame: Frame) -> list[Any]:
        items, values = [], over(frame)
        for frame[slot] in values:
            if keep(frame):
                items.append(item(frame))
        frame[slot] = UNBOUND
        return items

    return comprehend


def _sum(node: n.Sum, context: Context) -> Value:
    adder, over = variables.load("sum", context), expression(node.over, context)
    inner = context.within(context.scope.loop(node))
    slot = inner.scope.resolve(node.variable.id).slot
    term = _counted(expression(node.term, inner), inner)
    depth, tracer = context.run.depth, context.run.tracer
    if tracer:
        counter = context.scope.layout.allocate()
        term = _tallied(term, counter)
    awaits = any(isinstance(part, n.Await) for part in n.walk(node.term))

    def terms(frame: Frame, values: Iterator[Any]) -> Iterator[Any]:
        for frame[slot] in values:
            depth.enter()  # The expansion's generator is a frame.
            try:
                value = term(frame)
            finally:
                depth.room += 1
            yield value

    def total(frame: Frame) -> Any:
        add, values = adder(frame), iter(over(frame))
        if awaits:
            raise TypeError("'async_generator' object is not iterable")
        return add(terms(frame, values))

    if tracer is None:
        return total

    def traced_total(frame: Frame) -> Any:
        frame[counter] = 0
        result = total(frame)
        fields = {"iterator": node.variable.written, "count": frame[counter]}
        tracer.emit("eml:sum", **fields, result=tracer.show(result))
        return result

    return traced_total


def _tallied(value: Value, counter: int) -> Value:
    def tallied(frame: Frame) -> Any:
        frame[counter] += 1
        return value(frame)

    return tallied
