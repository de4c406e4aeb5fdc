"""Assignments to closures."""

from collections.abc import Callable
from typing import Any

from eml_interp.runtime import cpython314, operators, variables
from eml_interp.runtime.context import Context
from eml_interp.runtime.expressions import expression
from eml_interp.runtime.frames import Frame, Site, Step, Store, Value
from eml_interp.syntax import nodes as n


def assign(node: n.Assign | n.Overlay, context: Context) -> Step:
    value, target, tracer = expression(node.value, context), node.target, context.run.tracer
    if tracer is None and isinstance(target, n.Name):
        kind, name, slot, _ = context.scope.resolve(target.id)
        namespace = context.namespace

        def assign_local(frame: Frame, site: Site = context.site) -> None:
            frame[slot] = value(frame)

        def assign_global(frame: Frame, site: Site = context.site) -> None:
            namespace[name] = value(frame)

        if kind in ("local", "global"):
            return assign_local if kind == "local" else assign_global

    store = _store(target, context)

    def assign_anywhere(frame: Frame, site: Site = context.site) -> None:
        store(frame, value(frame))

    if tracer is None:
        return assign_anywhere
    label, declares = _label(target), node in context.module.declaring

    def assign_traced(frame: Frame, site: Site = context.site) -> None:
        store(frame, result := value(frame))
        tracer.emit("eml:assign", name=label, value=tracer.show(result), declares=declares)

    return assign_traced


def augment(node: n.Augment | n.Overlay, context: Context) -> Step:
    value, combine, target = expression(node.value, context), _combiner(node, context), node.target
    if isinstance(target, n.Name):
        load, store = variables.load(target.id, context), variables.store(target.id, context)

        def augment_name(frame: Frame, site: Site = context.site) -> None:
            store(frame, combine(load(frame), value(frame)))

        return augment_name

    container, place, read, write = _place(target, context)

    def augment_part(frame: Frame, site: Site = context.site) -> None:
        owner, key = container(frame), place(frame)
        write(owner, key, combine(read(owner, key), value(frame)))

    return augment_part


def _combiner(node: n.Augment | n.Overlay, context: Context) -> Callable[[Any, Any], Any]:
    apply, tracer = operators.IN_PLACE[node.operator], context.run.tracer

    def subtract(old: Any, operand: Any) -> Any:
        try:
            return apply(old, operand)
        except TypeError as error:
            cpython314.restate_set_operation(error, old, "-", operand)
            raise

    combine = subtract if node.operator == "-" else apply
    if tracer is None:
        return combine
    label = _label(node.target)

    def combine_traced(old: Any, operand: Any) -> Any:
        new = combine(old, operand)
        tracer.emit("eml:augment", name=label, op=node.operator, value=tracer.show(new))
        return new

    return combine_traced


def _store(target: n.Target, context: Context) -> Store:
    if isinstance(target, n.Name):
        return variables.store(target.id, context)
    container, place, _, write = _place(target, context)
    return lambda frame, value: write(container(frame), place(frame), value)


def _place(
    target: n.Index | n.Attribute, context: Context
) -> tuple[Value, Value, Callable[[Any, Any], Any], Callable[[Any, Any, Any], None]]:
    """The owner, the key into it, and how to read and write there."""
    owner = expression(target.owner, context)
    if isinstance(target, n.Index):
        return owner, expression(target.key, context), operators.get_item, operators.set_item
    name = context.scope.mangle(target.name)
    return owner, lambda frame: name, getattr, operators.set_attribute


def _label(target: n.Expr) -> str:
    match target:
        case n.Name(written=text) | n.Number(text=text):
            return text
        case n.Constant():
            return repr(target.value)
        case n.Attribute():
            return f"{_label(target.owner)}.{target.name}"
        case n.Index():
            return f"{_label(target.owner)}[{_label(target.key)}]"
    return "..."
