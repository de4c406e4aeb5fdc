"""Compiling assignments to closures."""

from __future__ import annotations

from _operator import iadd, imod, imul, itruediv  # `operator` adds only import time.

from eml_interp.runtime import variables
from eml_interp.runtime.expressions import expression, operand, slice_key
from eml_interp.runtime.templates import NAME, closure_of, filled, on_attribute, on_global
from eml_interp.syntax import nodes as n

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Reader, Value
    from eml_interp.runtime.scopes import Variable
    from eml_interp.runtime.sequences import Action

    Combine: TypeAlias = Callable[[Any, Any], Any]


def _subtract(minuend: Any, subtrahend: Any) -> Any:
    """Subtract in place, with the operands in variables that `cpython314.messages` can read."""
    minuend -= subtrahend
    return minuend


_IN_PLACE: dict[str, Combine] = {
    "+": iadd,
    "-": _subtract,
    "*": imul,
    "/": itruediv,
    "%": imod,
}


def assign(node: n.Assign | n.Overlay, context: Context) -> Action:
    target, tracer = node.target, context.run.tracer
    if tracer is None:
        variable = context.scope.resolve(target.id) if isinstance(target, n.Name) else None
        if variable is None or variable.kind != "local":
            store = _assign(operand(node.value, context), target, context)
            return context.placed(store, target), None
        if (addend := _addend(node.value, variable, context)) is not None:
            growing = filled(_assign_sum, *operand(addend, context), variable.slot)
            return context.placed(growing, node.value), None
        value = expression(node.value, context)
        context.scope.note_bound(variable.name)
        return value, variable.slot

    value, held = expression(node.value, context), context.scope.layout.allocate()
    store = _assign((None, held), target, context)
    label, declares = _label(target), node in context.module.declaring

    def assign_traced(frame: Frame) -> None:
        frame[held] = result = value(frame)
        try:
            store(frame)
        finally:
            frame[held] = None
        tracer.emit("eml:assign", name=label, value=tracer.show(result), declares=declares)

    return context.placed(assign_traced), None


def _addend(value: n.Expr, target: Variable, context: Context) -> n.Expr | None:
    """Return the `e` of `x + e => x`, if it could be a string."""
    match value:
        case n.Binary(operator="+", left=n.Name(id=target.name), right=addend) if (
            type(addend) is not n.Number
            and target.slot in context.scope.layout.surely_bound
            and value.at.line == context.line
        ):
            return addend
    return None


def _assign(value: Operand, target: n.Target, context: Context) -> Value:
    if isinstance(target, n.Name):
        variable = context.scope.resolve(target.id)
        if variable.kind == "global":
            return on_global(variable.name, context.namespace, _assign_global, *value)
        store, result = variables.store(target.id, context), closure_of(value)
        return lambda frame: store(frame, result(frame))
    owner = operand(target.owner, context)
    if isinstance(target, n.Attribute):
        return on_attribute(context.scope.mangle(target.name), _assign_attribute, *value, *owner)
    return filled(_assign_item, *value, *owner, *operand(target.key, context))


def _assign_sum(frame: Frame, a: Reader, i: int, slot: int) -> None:
    """Run `x + e => x`, extending a string in place as `_add_to_local` does."""
    change, total = frame[i] if a is None else a(frame), frame[slot]
    if type(total) is str and type(change) is str:
        frame[slot] = None
    total = total + change
    frame[slot] = total


def _assign_global(frame: Frame, a: Reader, i: int) -> None:
    global NAME
    NAME = frame[i] if a is None else a(frame)


def _assign_attribute(frame: Frame, a: Reader, i: int, b: Reader, j: int) -> None:
    item = frame[i] if a is None else a(frame)
    owner = frame[j] if b is None else b(frame)
    owner.NAME = item


def _assign_item(frame: Frame, a: Reader, i: int, b: Reader, j: int, c: Reader, k: int) -> None:
    item = frame[i] if a is None else a(frame)
    owner = frame[j] if b is None else b(frame)
    key = frame[k] if c is None else c(frame)
    owner[key] = item


def augment(node: n.Augment | n.Overlay, context: Context) -> Value:
    target = node.target
    if isinstance(target, n.Name):
        return _augment_name(node, target.id, context)
    values = (
        _combiner(node, context),
        *operand(node.value, context),
        *operand(target.owner, context),
    )
    if isinstance(target, n.Attribute):
        return on_attribute(context.scope.mangle(target.name), _augment_attribute, *values)
    if isinstance(target, n.Slice):
        return filled(_augment_item, *values, *slice_key(target, context))
    return filled(_augment_item, *values, *operand(target.key, context))


def _augment_name(node: n.Augment | n.Overlay, written: str, context: Context) -> Value:
    variable, combine = context.scope.resolve(written), _combiner(node, context)
    is_bound = variable.slot in context.scope.layout.surely_bound
    if is_bound and combine is iadd and isinstance(node.value, n.Number):
        return filled(_count, node.value.value, variable.slot)
    value = operand(node.value, context)
    if is_bound and combine is iadd:
        return filled(_add_to_local, *value, variable.slot)
    if is_bound:
        return filled(_augment_local, combine, *value, variable.slot)
    if variables.is_plain(variable, context):
        return on_global(variable.name, context.namespace, _augment_global, combine, *value)
    load, store = variables.load(written, context), variables.store(written, context)
    change = closure_of(value)
    return lambda frame: store(frame, combine(load(frame), change(frame)))


def _count(frame: Frame, number: float, slot: int) -> None:
    frame[slot] += number


def _add_to_local(frame: Frame, a: Reader, i: int, slot: int) -> None:
    """Run `x += e`, releasing a string first so that the host can extend it in place."""
    change, total = frame[i] if a is None else a(frame), frame[slot]
    if type(total) is str and type(change) is str:
        frame[slot] = None
    total += change
    frame[slot] = total


def _augment_local(frame: Frame, combine: Combine, a: Reader, i: int, slot: int) -> None:
    frame[slot] = combine(frame[slot], frame[i] if a is None else a(frame))


def _augment_global(frame: Frame, combine: Combine, a: Reader, i: int) -> None:
    global NAME
    NAME = combine(NAME, frame[i] if a is None else a(frame))


def _augment_attribute(
    frame: Frame, combine: Combine, a: Reader, i: int, b: Reader, j: int
) -> None:
    owner = frame[j] if b is None else b(frame)
    item = combine(owner.NAME, frame[i] if a is None else a(frame))
    owner.NAME = item


def _augment_item(
    frame: Frame, combine: Combine, a: Reader, i: int, b: Reader, j: int, c: Reader, k: int
) -> None:
    owner = frame[j] if b is None else b(frame)
    key = frame[k] if c is None else c(frame)
    owner[key] = combine(owner[key], frame[i] if a is None else a(frame))


def _combiner(node: n.Augment | n.Overlay, context: Context) -> Combine:
    combine, tracer = _IN_PLACE[node.operator], context.run.tracer
    if tracer is None:
        return combine
    label = _label(node.target)

    def combine_traced(old: Any, change: Any) -> Any:
        new = combine(old, change)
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
        case n.Slice():
            bounds = [_label(bound) if bound else "" for bound in (target.start, target.stop)]
            return f"{_label(target.owner)}[{':'.join(bounds)}]"
    return "..."
