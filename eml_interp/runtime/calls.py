"""Closures for calls.

Each small number of arguments has a template of its own: that is faster than `*`, and lets the host
call a function of the program's without a C frame.

No variable here holds the arguments of a Python function, which must be released when its frame
is. Those of a built-in function are kept in `x`, `y` and `z` for `cpython314.messages`.
"""

from __future__ import annotations

from itertools import chain
from types import FunctionType, MethodType

from eml_interp.runtime import functions, operators, variables
from eml_interp.runtime.cpython314 import HASHING_CALLS, may_be_reworded
from eml_interp.runtime.displays import listed
from eml_interp.runtime.templates import NAME, closure_of, filled, on_attribute, on_global

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Reader, Value

# These look at their caller's frame, which would be one of ours.
_INTROSPECTIVE = frozenset(
    {"type", "eval", "exec", "globals", "locals", "vars", "dir", "super"}
    | {"namedtuple", "Enum", "IntEnum", "Flag", "make_dataclass"}
)
_INSPECTED = _INTROSPECTIVE | HASHING_CALLS
_PYTHON_CALLABLES = {FunctionType, MethodType}


def of_name(written: str, arguments: Sequence[Operand], context: Context) -> Value:
    variable, count = context.scope.resolve(written), len(arguments)
    if (
        _is_special(written, context)
        or count >= len(_OF_GLOBAL)
        or not variables.is_plain(variable, context)
    ):
        return of_value(variables.operand(written, context), arguments, written, context)
    return on_global(variable.name, context.namespace, _OF_GLOBAL[count], *chain(*arguments))


def of_method(of: Operand, written: str, arguments: Sequence[Operand], context: Context) -> Value:
    name = context.scope.mangle(written)
    # Operands that are all in slots need not be kept, as an error's rewording finds them there.
    are_slots = all(reader is None for reader, _ in (of, *arguments))
    is_special = written in _INSPECTED if are_slots else _is_special(written, context)
    if is_special or len(arguments) >= len(_OF_METHOD):
        return of_value((operators.attribute(of, name), -1), arguments, written, context)
    return on_attribute(name, _OF_METHOD[len(arguments)], *chain(of, *arguments))


def of_value(callee: Operand, arguments: Sequence[Operand], name: str, context: Context) -> Value:
    """Compile a call of any callee. `name` is the callee's last word as written, or empty."""
    if name in _INTROSPECTIVE:
        return _introspective(closure_of(callee), listed(arguments), name, context)
    if name in HASHING_CALLS and arguments:
        return filled(_hashing, closure_of(callee), listed(arguments))
    if len(arguments) >= len(_OF_VALUE):
        return filled(_spreading, closure_of(callee), listed(arguments))
    return filled(_OF_VALUE[len(arguments)], *chain(callee, *arguments))


def _is_special(name: str, context: Context) -> bool:
    """Return whether a call by this name needs the checks of `of_value`."""
    return name in _INTROSPECTIVE or may_be_reworded(name, context.assigned)


def _global0(frame: Frame) -> Any:
    return NAME()


def _global1(frame: Frame, a: Reader, i: int) -> Any:
    return NAME(frame[i] if a is None else a(frame))


def _global2(frame: Frame, a: Reader, i: int, b: Reader, j: int) -> Any:
    return NAME(frame[i] if a is None else a(frame), frame[j] if b is None else b(frame))


def _global3(frame: Frame, a: Reader, i: int, b: Reader, j: int, c: Reader, k: int) -> Any:
    return NAME(
        frame[i] if a is None else a(frame),
        frame[j] if b is None else b(frame),
        frame[k] if c is None else c(frame),
    )


def _method0(frame: Frame, of: Reader, o: int) -> Any:
    return (frame[o] if of is None else of(frame)).NAME()


def _method1(frame: Frame, of: Reader, o: int, a: Reader, i: int) -> Any:
    return (frame[o] if of is None else of(frame)).NAME(frame[i] if a is None else a(frame))


def _method2(frame: Frame, of: Reader, o: int, a: Reader, i: int, b: Reader, j: int) -> Any:
    return (frame[o] if of is None else of(frame)).NAME(
        frame[i] if a is None else a(frame), frame[j] if b is None else b(frame)
    )


def _method3(
    frame: Frame, of: Reader, o: int, a: Reader, i: int, b: Reader, j: int, c: Reader, k: int
) -> Any:
    return (frame[o] if of is None else of(frame)).NAME(
        frame[i] if a is None else a(frame),
        frame[j] if b is None else b(frame),
        frame[k] if c is None else c(frame),
    )


def _value0(frame: Frame, of: Reader, o: int) -> Any:
    function = frame[o] if of is None else of(frame)
    return function()


def _value1(frame: Frame, of: Reader, o: int, a: Reader, i: int) -> Any:
    function = frame[o] if of is None else of(frame)
    if type(function) in _PYTHON_CALLABLES:
        return function(frame[i] if a is None else a(frame))
    x = frame[i] if a is None else a(frame)
    return function(x)


def _value2(frame: Frame, of: Reader, o: int, a: Reader, i: int, b: Reader, j: int) -> Any:
    function = frame[o] if of is None else of(frame)
    if type(function) in _PYTHON_CALLABLES:
        return function(frame[i] if a is None else a(frame), frame[j] if b is None else b(frame))
    x = frame[i] if a is None else a(frame)
    y = frame[j] if b is None else b(frame)
    return function(x, y)


def _value3(
    frame: Frame, of: Reader, o: int, a: Reader, i: int, b: Reader, j: int, c: Reader, k: int
) -> Any:
    function = frame[o] if of is None else of(frame)
    if type(function) in _PYTHON_CALLABLES:
        return function(
            frame[i] if a is None else a(frame),
            frame[j] if b is None else b(frame),
            frame[k] if c is None else c(frame),
        )
    x = frame[i] if a is None else a(frame)
    y = frame[j] if b is None else b(frame)
    z = frame[k] if c is None else c(frame)
    return function(x, y, z)


_OF_GLOBAL = (_global0, _global1, _global2, _global3)
_OF_METHOD = (_method0, _method1, _method2, _method3)
_OF_VALUE = (_value0, _value1, _value2, _value3)


def _spreading(frame: Frame, callee: Value, arguments: Value) -> Any:
    function, values = callee(frame), arguments(frame)
    if type(function) in _PYTHON_CALLABLES:
        return functions.call_releasing(function, values)
    return function(*values)


def _hashing(frame: Frame, callee: Value, arguments: Value) -> Any:
    function, values = callee(frame), arguments(frame)
    for value in values:
        if hasattr(type(value), "__next__"):
            from eml_interp.runtime.cpython314.hashing import with_last_items

            values = with_last_items(function, values)
            break
    return function(*values)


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
