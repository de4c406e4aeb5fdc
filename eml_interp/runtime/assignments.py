"""Assignments to closures."""

from __future__ import annotations

from eml_interp.runtime import cpython314, operators, variables
from eml_interp.runtime.expressions import NOT_LITERAL, expression, literal, operand
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Step


def assign(node: n.Assign | n.Overlay, context: Context) -> Step:
    tracer = context.run.tracer
    if tracer is None:
        return _assign(node.value, operand(node.value, context), node.target, context)
    value, held = expression(node.value, context), context.scope.layout.allocate()
    store = _assign(None, (None, held), node.target, context)
    label, declares = _label(node.target), node in context.module.declaring

    def assign_traced(frame: Frame) -> None:
        frame[held] = result = value(frame)
        try:
            store(frame)
        finally:
            frame[held] = None
        tracer.emit("eml:assign", name=label, value=tracer.show(result), declares=declares)

    return assign_traced


def _assign(source: n.Expr | None, result: Operand, target: n.Target, context: Context) -> Step:
    if isinstance(target, n.Index):
        return _assign_item(result, target, context)
    if isinstance(target, n.Attribute):
        return _assign_attribute(result, target, context)
    value, i = result
    variable, namespace = context.scope.resolve(target.id), context.namespace
    name, slot = variable.name, variable.slot
    context.scope.note_bound(target.id)

    def assign_literal(frame: Frame) -> None:
        frame[slot] = fixed

    def assign_local(frame: Frame) -> None:
        frame[slot] = frame[i] if value is None else value(frame)

    def assign_global(frame: Frame) -> None:
        namespace[name] = frame[i] if value is None else value(frame)

    def assign_shared(frame: Frame) -> None:
        store(frame, frame[i] if value is None else value(frame))

    if variable.kind == "local":
        fixed = literal(source) if source else NOT_LITERAL
        return assign_local if fixed is NOT_LITERAL else assign_literal
    if variable.kind == "global":
        return assign_global
    store = variables.store(target.id, context)
    return assign_shared


def _assign_item(result: Operand, target: n.Index, context: Context) -> Step:
    (value, i), (container, j) = result, operand(target.owner, context)
    index, k = operand(target.key, context)

    def assign_item(frame: Frame) -> None:
        item = frame[i] if value is None else value(frame)
        owner = frame[j] if container is None else container(frame)
        key = frame[k] if index is None else index(frame)
        try:
            owner[key] = item
        except TypeError as error:
            cpython314.restate_store(error, owner, key)
            raise

    return assign_item


def _assign_attribute(result: Operand, target: n.Attribute, context: Context) -> Step:
    (value, i), (container, j) = result, operand(target.owner, context)
    name = context.scope.mangle(target.name)

    def assign_attribute(frame: Frame) -> None:
        item = frame[i] if value is None else value(frame)
        owner = frame[j] if container is None else container(frame)
        try:
            setattr(owner, name, item)
        except AttributeError as error:
            cpython314.restate_store(error, owner, name)
            raise

    return assign_attribute


def augment(node: n.Augment | n.Overlay, context: Context) -> Step:
    if isinstance(node.target, n.Index):
        return _augment_item(node, node.target, context)
    if isinstance(node.target, n.Attribute):
        return _augment_attribute(node, node.target, context)
    (value, i), combine = operand(node.value, context), _combiner(node, context)
    written, namespace = node.target.id, context.namespace
    variable, fixed = context.scope.resolve(written), literal(node.value)
    name, slot = variable.name, variable.slot

    def add_literal(frame: Frame) -> None:
        frame[slot] += fixed

    def add_to_local(frame: Frame) -> None:
        frame[slot] += frame[i] if value is None else value(frame)

    def augment_local(frame: Frame) -> None:
        frame[slot] = combine(frame[slot], frame[i] if value is None else value(frame))

    def augment_global(frame: Frame) -> None:
        old = namespace[name] if name in namespace else load(frame)
        namespace[name] = combine(old, frame[i] if value is None else value(frame))

    def augment_name(frame: Frame) -> None:
        store(frame, combine(load(frame), frame[i] if value is None else value(frame)))

    if slot in context.scope.layout.surely_bound:
        if combine is not operators.IN_PLACE["+"]:
            return augment_local
        return add_to_local if fixed is NOT_LITERAL else add_literal
    load, store = variables.load(written, context), variables.store(written, context)
    return augment_global if variable.kind == "global" else augment_name


def _augment_item(node: n.Augment | n.Overlay, target: n.Index, context: Context) -> Step:
    (container, i), (index, j) = operand(target.owner, context), operand(target.key, context)
    value, combine = expression(node.value, context), _combiner(node, context)

    def augment_item(frame: Frame) -> None:
        owner = frame[i] if container is None else container(frame)
        key = frame[j] if index is None else index(frame)
        try:
            old = owner[key]
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise
        owner[key] = combine(old, value(frame))

    return augment_item


def _augment_attribute(node: n.Augment | n.Overlay, target: n.Attribute, context: Context) -> Step:
    (container, i), name = operand(target.owner, context), context.scope.mangle(target.name)
    value, combine = expression(node.value, context), _combiner(node, context)

    def augment_attribute(frame: Frame) -> None:
        owner = frame[i] if container is None else container(frame)
        new = combine(getattr(owner, name), value(frame))
        try:
            setattr(owner, name, new)
        except AttributeError as error:
            cpython314.restate_store(error, owner, name)
            raise

    return augment_attribute


def _combiner(node: n.Augment | n.Overlay, context: Context) -> Callable[[Any, Any], Any]:
    apply, tracer = operators.IN_PLACE[node.operator], context.run.tracer

    def subtract(old: Any, other: Any) -> Any:
        try:
            return apply(old, other)
        except TypeError as error:
            cpython314.restate_set_operation(error, old, apply, other)
            raise

    may_be_of_sets = node.operator == "-" and not isinstance(node.value, n.Number)
    combine = subtract if may_be_of_sets else apply
    if tracer is None:
        return combine
    label = _label(node.target)

    def combine_traced(old: Any, other: Any) -> Any:
        new = combine(old, other)
        tracer.emit("eml:augment", name=label, op=node.operator, value=tracer.show(new))
        return new

    return combine_traced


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
