"""Closures for calls.

Each small number of arguments has a closure of its own: that is faster than `*`, and lets the host
call a function of the program's without a C frame.
"""

from __future__ import annotations

from types import FunctionType

from eml_interp.runtime import cpython314, operators, variables
from eml_interp.runtime.cpython314 import restate_call
from eml_interp.runtime.displays import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Value

# These look at their caller's frame, which would be one of ours.
_INTROSPECTIVE = frozenset(
    {"type", "eval", "exec", "globals", "locals", "vars", "dir", "super"}
    | {"namedtuple", "Enum", "IntEnum", "Flag", "make_dataclass"}
)


def of_name(written: str, arguments: Sequence[Operand], context: Context) -> Value:
    callee, variable = variables.load(written, context), context.scope.resolve(written)
    if variable.kind != "global" or _is_special(written):
        return of_value(callee, arguments, written, context)
    name = variable.name
    return _call(callee, arguments, name, context.namespace, variables.builtins_for(name, context))


def of_method(of: Operand, written: str, arguments: Sequence[Operand], context: Context) -> Value:
    (owner, slot), name = of, context.scope.mangle(written)

    def call0(frame: Frame) -> Any:
        method = getattr(frame[slot] if owner is None else owner(frame), name)
        try:
            return method()
        except Exception as error:
            restate_call(error, method, ())
            raise

    def call1(frame: Frame) -> Any:
        method = getattr(frame[slot] if owner is None else owner(frame), name)
        a = frame[i] if first is None else first(frame)
        try:
            return method(a)
        except Exception as error:
            restate_call(error, method, (a,))
            raise

    def call2(frame: Frame) -> Any:
        method = getattr(frame[slot] if owner is None else owner(frame), name)
        a = frame[i] if first is None else first(frame)
        b = frame[j] if second is None else second(frame)
        try:
            return method(a, b)
        except Exception as error:
            restate_call(error, method, (a, b))
            raise

    match None if _is_special(written) else arguments:
        case []:
            return call0
        case [(first, i)]:
            return call1
        case [(first, i), (second, j)]:
            return call2
    return of_value(operators.attribute(of, name), arguments, written, context)


def of_value(callee: Value, arguments: Sequence[Operand], name: str, context: Context) -> Value:
    """`name` is the last word of the callee as written, or empty."""
    if name in _INTROSPECTIVE:
        return _introspective(callee, listed(arguments), name, context)
    if name in cpython314.HASHING_CALLS:
        return _hashing(callee, listed(arguments))
    return _call(callee, arguments, name, {}, {})


def _is_special(name: str) -> bool:
    return name in _INTROSPECTIVE or name in cpython314.HASHING_CALLS


def _call(
    callee: Value,
    arguments: Sequence[Operand],
    name: str,
    own: Mapping[str, Any],
    outer: Mapping[str, Any],
) -> Value:
    """A global function is found in the module's `own` names, or `outer` ones, without `callee`."""

    def call0(frame: Frame) -> Any:
        function = own[name] if name in own else callee(frame)
        try:
            return function()
        except Exception as error:
            restate_call(error, function, ())
            raise

    def call1(frame: Frame) -> Any:
        function = own[name] if name in own else outer[name] if name in outer else callee(frame)
        a = frame[i] if first is None else first(frame)
        try:
            return function(a)
        except Exception as error:
            restate_call(error, function, (a,))
            raise

    def call2(frame: Frame) -> Any:
        function = own[name] if name in own else outer[name] if name in outer else callee(frame)
        a = frame[i] if first is None else first(frame)
        b = frame[j] if second is None else second(frame)
        try:
            return function(a, b)
        except Exception as error:
            restate_call(error, function, (a, b))
            raise

    def call3(frame: Frame) -> Any:
        function = own[name] if name in own else callee(frame)
        a = frame[i] if first is None else first(frame)
        b = frame[j] if second is None else second(frame)
        c = frame[k] if third is None else third(frame)
        try:
            return function(a, b, c)
        except Exception as error:
            restate_call(error, function, (a, b, c))
            raise

    def call_many(frame: Frame) -> Any:
        function, values = callee(frame), every(frame)
        try:
            return function(*values)
        except Exception as error:
            restate_call(error, function, values)
            raise

    match arguments:
        case []:
            return call0
        case [(first, i)]:
            return call1
        case [(first, i), (second, j)]:
            return call2
        case [(first, i), (second, j), (third, k)]:
            return call3
    every = listed(arguments)
    return call_many


def _hashing(callee: Value, arguments: Value) -> Value:
    def call_watching(frame: Frame) -> Any:
        function = callee(frame)
        values = cpython314.watched(function, arguments(frame))
        try:
            return function(*values)
        except Exception as error:
            restate_call(error, function, values)
            raise

    return call_watching


def _apply(function: Callable[..., Any], values: list[Any]) -> Any:
    return function(*values)


def _introspective(callee: Value, arguments: Value, name: str, context: Context) -> Value:
    apply_as_module, scope = FunctionType(_apply.__code__, context.namespace), context.scope
    implied = _implied_super_arguments(context) if name == "super" else []

    def call_from_module(frame: Frame) -> Any:
        function, values = callee(frame), arguments(frame)
        if not values and (function is locals or function is vars):
            return scope.snapshot(frame)
        if not values and function is dir:
            return sorted(scope.snapshot(frame))
        if not values and function is super:
            values = [argument(frame) for argument in implied]
        if len(values) == 1 and (function is eval or function is exec):
            values += [context.namespace, scope.snapshot(frame)]
        return apply_as_module(function, values)

    return call_from_module


def _implied_super_arguments(context: Context) -> list[Value]:
    scope = context.scope
    first = next(iter(scope.variables), None)
    if scope.kind != "function" or not scope.class_name or first is None:
        return []
    return [variables.load("__class__", context), variables.load(first, context)]
