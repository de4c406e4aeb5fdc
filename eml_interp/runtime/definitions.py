"""Compiling `def` and `class` to closures that make Python's own functions and classes."""

from __future__ import annotations

from eml_interp.analysis.decorators import is_cached, temperature, temporal_arguments
from eml_interp.runtime import functions
from eml_interp.runtime.cpython314 import rules
from eml_interp.runtime.expressions import expression
from eml_interp.runtime.frames import ANYTHING, UNBOUND
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from eml_interp.runtime.context import BlockCompiler, Context
    from eml_interp.runtime.frames import Frame, Value


def function(node: n.Function, context: Context, block: BlockCompiler) -> Value:
    scope, depth, tracer = (
        context.scope.function(context.variables[node]),
        context.run.depth,
        context.run.tracer,
    )
    body = block(node.body, context.within(scope), None)
    parameters = [scope.mangle(parameter.id) for parameter in node.parameters]
    slots = [scope.variables[name].slot for name in parameters]
    layout, qualified_name = scope.layout, context.scope.prefix + node.name
    function_temperature, doc = temperature(node), rules.docstring(node.body)
    decorator = _decorator(node, context)
    if tracer:
        body = tracer.traced_body(body, node.name, function_temperature, slots, layout.cells)
    if node.is_async:
        from eml_interp.runtime.coroutines import asynchronous

        body = asynchronous(body, node.name, qualified_name, depth)
    if layout.cells:
        body = _with_cells(body, layout.cells)
    make = functions.maker(body, qualified_name, dict(zip(parameters, slots, strict=True)), depth)

    def define(frame: Frame) -> functions.Function:
        decorate = decorator(frame)
        blank = layout.blank.copy()
        for outer, own in layout.captures.items():
            blank[own] = frame[outer]
        made = make(blank)
        made.__name__, made.__qualname__, made.__doc__ = node.name, qualified_name, doc
        made.__module__, made.__annotations__ = context.namespace.get("__name__", ""), {}
        if tracer:
            fields = {"fn": node.name, "params": parameters, "async": node.is_async}
            tracer.emit("eml:def", **fields, temperature=function_temperature)
        return decorate(made) if decorate else made

    return define


def _with_cells(body: Value, cells: list[int]) -> Value:
    def start(frame: Frame) -> Any:
        for slot in cells:
            frame[slot] = [frame[slot]]
        return body(frame)

    return start


def _decorator(node: n.Function, context: Context) -> Value:
    """Compile an expression that evaluates to the function's decorator, or to `None`."""
    tracer = context.run.tracer
    if is_cached(node):
        from eml_interp.runtime.cpython314.caching import cache

        return lambda frame: tracer.traced_cache if tracer else cache
    arguments = temporal_arguments(node)
    if arguments is None:
        return lambda frame: None
    from eml_interp.runtime.temporal import Temporal

    positional = [expression(each.value, context) for each in arguments if not each.keyword]
    named = {each.keyword: expression(each.value, context) for each in arguments if each.keyword}
    return lambda frame: Temporal(tracer).temporal_loop(
        *[value(frame) for value in positional],
        **{keyword: value(frame) for keyword, value in named.items()},
    )


def class_(node: n.Class, context: Context, block: BlockCompiler) -> Value:
    scope, tracer = context.scope.class_(node), context.run.tracer
    body = block(node.body, context.within(scope), ANYTHING)
    namespace_slot, cell_slot = scope.resolve("__module__").slot, scope.resolve("__class__").slot
    methods = [member.name for member in node.body if isinstance(member, n.Function)]

    def define(frame: Frame) -> type:
        frame[cell_slot] = cell = [UNBOUND]
        frame[namespace_slot] = namespace = {
            "__module__": context.namespace.get("__name__"),
            "__qualname__": context.scope.prefix + node.name,
        }
        context.run.depth.run(body, frame)
        cell[0] = made = type(node.name, (), namespace)
        frame[namespace_slot] = None
        if tracer:
            tracer.emit("eml:classdef", name=node.name, methods=methods)
        return made

    return define
