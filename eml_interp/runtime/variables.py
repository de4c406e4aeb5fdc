"""Reading and writing names."""

import builtins
from typing import Any

from eml_interp.runtime.context import Context
from eml_interp.runtime.frames import UNBOUND, Frame, Store, Value
from eml_interp.runtime.scopes import Variable


def load(name: str, context: Context) -> Value:
    variable = context.scope.resolve(name)
    slot = variable.slot
    if variable.kind == "global":
        return _load_global(variable.name, context)
    if variable.kind == "member":
        key, outer = variable.name, _load_global(variable.name, context)
        return lambda frame: frame[slot][key] if key in frame[slot] else outer(frame)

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
    kind, key, slot, _ = context.scope.resolve(name)
    namespace = context.namespace

    def store_global(frame: Frame, value: Any) -> None:
        namespace[key] = value

    def store_local(frame: Frame, value: Any) -> None:
        frame[slot] = value

    def store_inside(frame: Frame, value: Any) -> None:
        frame[slot][place] = value

    place = key if kind == "member" else 0
    return {"global": store_global, "local": store_local}.get(kind, store_inside)


def unbind(name: str, context: Context) -> Value:
    variable, namespace = context.scope.resolve(name), context.namespace
    if variable.kind == "global":
        return lambda frame: namespace.pop(variable.name, None)
    write = store(name, context)
    return lambda frame: write(frame, UNBOUND)


def _load_global(name: str, context: Context) -> Value:
    namespace, own = context.namespace, context.run.own_builtins
    fallback = own if name in own else vars(builtins)

    def load_global(frame: Frame) -> Any:
        if name in namespace:
            return namespace[name]
        if name in fallback:
            return fallback[name]
        raise NameError(f"name '{name}' is not defined", name=name)

    return load_global


def _unbound(variable: Variable) -> NameError:
    where = f"variable '{variable.name}' where it is not associated with a value"
    if variable.is_free:
        return NameError(f"cannot access free {where} in enclosing scope", name=variable.name)
    return UnboundLocalError(f"cannot access local {where}")
