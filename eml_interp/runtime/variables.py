"""Reading and writing names."""

from __future__ import annotations

from eml_interp.runtime.frames import UNBOUND
from eml_interp.runtime.templates import NAME, closure_of, on_global

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Store, Value
    from eml_interp.runtime.scopes import Variable


def operand(name: str, context: Context) -> Operand:
    slot = context.scope.resolve(name).slot
    return (None, slot) if slot in context.scope.layout.surely_bound else (load(name, context), -1)


def load(name: str, context: Context) -> Value:
    variable = context.scope.resolve(name)
    slot = variable.slot
    if variable.kind == "global":
        return _load_global(variable.name, context)
    if variable.kind == "member":
        key, outer = variable.name, _load_global(variable.name, context)
        return lambda frame: frame[slot][key] if key in frame[slot] else outer(frame)
    if slot in context.scope.layout.surely_bound:
        return closure_of((None, slot))

    def load_local(frame: Frame) -> Any:
        value = frame[slot]
        if value is UNBOUND:
            raise _unbound(variable)
        return value

    def load_cell(frame: Frame) -> Any:
        value = frame[slot][0]
        if value is UNBOUND:
            raise _unbound(variable)
        return value

    return load_local if variable.kind == "local" else load_cell


def store(name: str, context: Context) -> Store:
    variable, namespace = context.scope.resolve(name), context.namespace
    key, slot = variable.name, variable.slot

    def store_global(frame: Frame, value: Any) -> None:
        namespace[key] = value

    def store_local(frame: Frame, value: Any) -> None:
        frame[slot] = value

    def store_inside(frame: Frame, value: Any) -> None:
        frame[slot][place] = value

    place = key if variable.kind == "member" else 0
    return {"global": store_global, "local": store_local}.get(variable.kind, store_inside)


def unbind(name: str, context: Context) -> Value:
    variable, namespace = context.scope.resolve(name), context.namespace
    if variable.kind == "global":
        return lambda frame: namespace.pop(variable.name, None)
    write = store(name, context)
    return lambda frame: write(frame, UNBOUND)


def is_plain(variable: Variable, context: Context) -> bool:
    """Return whether the variable is a global that does not name a built-in which we replace."""
    return variable.kind == "global" and variable.name not in context.run.own_builtins


def _load_global(name: str, context: Context) -> Value:
    namespace, own = context.namespace, context.run.own_builtins
    if name in own:
        replacement = own[name]
        return lambda frame: namespace.get(name, replacement)
    return on_global(name, namespace, lambda frame: NAME)


def _unbound(variable: Variable) -> NameError:
    where = f"variable '{variable.name}' where it is not associated with a value"
    if variable.is_free:
        return NameError(f"cannot access free {where} in enclosing scope", name=variable.name)
    return UnboundLocalError(f"cannot access local {where}")
