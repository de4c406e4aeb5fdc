"""Closures made from templates: functions of `frame`, and of further parameters that are fixed.

The fixed values become defaults, which the host reads faster than captured variables. A template
may mention `NAME`, as an attribute or a global, and get one of the program's names in its place.
The host then remembers where it found that name, where `getattr` or a dict would search each time.
"""

from __future__ import annotations

from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from eml_interp.runtime.frames import Operand, Value

    Template: TypeAlias = Callable[..., Any]

NAME: Any = ...


def filled(template: Template, *values: object) -> Value:
    return FunctionType(template.__code__, template.__globals__, None, values)


def on_attribute(name: str, template: Template, *values: object) -> Value:
    """Fill a template whose only attribute or global is `.NAME`, with `name` in its place."""
    return on_global(name, template.__globals__, template, *values)


def on_global(name: str, namespace: dict[str, Any], template: Template, *values: object) -> Value:
    """Fill a template whose only global or attribute is `NAME`, with `name` in its place."""
    assert template.__code__.co_names == ("NAME",)
    return FunctionType(template.__code__.replace(co_names=(name,)), namespace, None, values)


def closure_of(operand: Operand) -> Value:
    value, slot = operand
    return value or filled(lambda frame, slot: frame[slot], slot)
