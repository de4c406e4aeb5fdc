"""Closures for calls."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

from eml_interp.runtime import cpython314, variables
from eml_interp.runtime.context import Context
from eml_interp.runtime.frames import Frame, Value

# These look at their caller's frame, which would be one of ours.
_INTROSPECTIVE = frozenset(
    {"type", "eval", "exec", "globals", "locals", "vars", "dir", "super"}
    | {"namedtuple", "Enum", "IntEnum", "Flag", "make_dataclass"}
)


def call(callee: Value, arguments: Sequence[Value], name: str, context: Context) -> Value:
    """`name` is the last word of the callee as written, or empty."""
    if name in _INTROSPECTIVE:
        return _introspective(callee, arguments, name, context)
    if name in cpython314.HASHING_CALLS:
        return _hashing(callee, arguments)
    restate = cpython314.restate_call

    # Spelling out few arguments is faster than `*`, and lets the host inline the call.
    def call0(frame: Frame) -> Any:
        function = callee(frame)
        try:
            return function()
        except Exception as error:
            restate(error, function, ())
            raise

    def call1(frame: Frame) -> Any:
        function, only = callee(frame), first(frame)
        try:
            return function(only)
        except Exception as error:
            restate(error, function, (only,))
            raise

    def call2(frame: Frame) -> Any:
        function, one, two = callee(frame), first(frame), second(frame)
        try:
            return function(one, two)
        except Exception as error:
            restate(error, function, (one, two))
            raise

    def call_many(frame: Frame) -> Any:
        function, values = callee(frame), [argument(frame) for argument in arguments]
        try:
            return function(*values)
        except Exception as error:
            restate(error, function, values)
            raise

    match arguments:
        case []:
            return call0
        case [first]:
            return call1
        case [first, second]:
            return call2
    return call_many


def _hashing(callee: Value, arguments: Sequence[Value]) -> Value:
    def call_watching(frame: Frame) -> Any:
        function = callee(frame)
        values = cpython314.watched(function, [argument(frame) for argument in arguments])
        try:
            return function(*values)
        except Exception as error:
            cpython314.restate_call(error, function, values)
            raise

    return call_watching


def _apply(function: Callable[..., Any], values: list[Any]) -> Any:
    return function(*values)


def _introspective(callee: Value, arguments: Sequence[Value], name: str, context: Context) -> Value:
    apply_as_module = FunctionType(_apply.__code__, context.namespace)
    implied = _implied_super_arguments(context) if name == "super" else []

    def call_from_module(frame: Frame) -> Any:
        function, values = callee(frame), [argument(frame) for argument in arguments]
        if not values and (function is locals or function is vars):
            return context.snapshot(frame)
        if not values and function is dir:
            return sorted(context.snapshot(frame))
        if not values and function is super:
            values = [argument(frame) for argument in implied]
        if len(values) == 1 and (function is eval or function is exec):
            values += [context.namespace, context.snapshot(frame)]
        return apply_as_module(function, values)

    return call_from_module


def _implied_super_arguments(context: Context) -> list[Value]:
    scope = context.scope
    first = next(iter(scope.variables), None)
    if scope.kind != "function" or not scope.class_name or first is None:
        return []
    return [variables.load("__class__", context), variables.load(first, context)]
