"""Reading and writing names."""

from __future__ import annotations

import builtins

from eml_interp.runtime.frames import UNBOUND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Store, Value
    from eml_interp.runtime.scopes import Variable


def load(name: str, context: Context) -> Value:
    variable = context.scope.resolve(name)
    slot = variable.slot
    if variable.kind == "global":
        return _load_global(variable.name, context)
    if variable.kind == "member":
        key, outer = variable.name, _load_global(variable.name, context)
        return lambda frame: frame[slot][key] if key in frame[slot] else outer(frame)
    if slot in context.scope.layout.surely_bound:
        return lambda frame: frame[slot]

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


def builtins_for(name: str, context: Context) -> Mapping[str, Any]:
    """Where a global name is looked for if the module has not bound it."""
    own = context.run.own_builtins
    return own if name in own else vars(builtins)


def _load_global(name: str, context: Context) -> Value:
    namespace, fallback = context.namespace, builtins_for(name, context)

    def load_builtin(frame: Frame) -> Any:
        if name in namespace:
            return namespace[name]
        if name in fallback:
            return fallback[name]
        raise NameError(f"name '{name}' is not defined", name=name)

    def load_global(frame: Frame) -> Any:
        try:
            return namespace[name]
        except KeyError:
            pass  # So that the NameError does not have it as its context.
        return load_builtin(frame)

    return load_builtin if name in fallback else load_global


def _unbound(variable: Variable) -> NameError:
    where = f"variable '{variable.name}' where it is not associated with a value"
    if variable.is_free:
        return NameError(f"cannot access free {where} in enclosing scope", name=variable.name)
    return UnboundLocalError(f"cannot access local {where}")
