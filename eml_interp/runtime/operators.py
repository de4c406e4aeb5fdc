"""Closures for binary operators, subscripts and attributes."""

from __future__ import annotations

import operator

from eml_interp.runtime import cpython314

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.frames import Frame, Operand, Value

_GENERAL: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}

IN_PLACE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.iadd,
    "-": operator.isub,
    "*": operator.imul,
    "/": operator.itruediv,
    "%": operator.imod,
}

# Most operators in a hot loop have a literal on their right; these save two or three calls each.
_WITH_LITERAL: dict[str, Callable[[Value, Any], Value]] = {
    "+": lambda left, right: lambda frame: left(frame) + right,
    "-": lambda left, right: lambda frame: left(frame) - right,
    "*": lambda left, right: lambda frame: left(frame) * right,
    "/": lambda left, right: lambda frame: left(frame) / right,
    "%": lambda left, right: lambda frame: left(frame) % right,
    "**": lambda left, right: lambda frame: left(frame) ** right,
    "<": lambda left, right: lambda frame: left(frame) < right,
    ">": lambda left, right: lambda frame: left(frame) > right,
    "<=": lambda left, right: lambda frame: left(frame) <= right,
    ">=": lambda left, right: lambda frame: left(frame) >= right,
    "==": lambda left, right: lambda frame: left(frame) == right,
    "!=": lambda left, right: lambda frame: left(frame) != right,
}
_LOCAL_WITH_LITERAL: dict[str, Callable[[int, Any], Value]] = {
    "+": lambda slot, right: lambda frame: frame[slot] + right,
    "-": lambda slot, right: lambda frame: frame[slot] - right,
    "*": lambda slot, right: lambda frame: frame[slot] * right,
    "/": lambda slot, right: lambda frame: frame[slot] / right,
    "%": lambda slot, right: lambda frame: frame[slot] % right,
    "**": lambda slot, right: lambda frame: frame[slot] ** right,
    "<": lambda slot, right: lambda frame: frame[slot] < right,
    ">": lambda slot, right: lambda frame: frame[slot] > right,
    "<=": lambda slot, right: lambda frame: frame[slot] <= right,
    ">=": lambda slot, right: lambda frame: frame[slot] >= right,
    "==": lambda slot, right: lambda frame: frame[slot] == right,
    "!=": lambda slot, right: lambda frame: frame[slot] != right,
}


def with_literal(symbol: str, left: Operand, right: Any) -> Value:
    value, slot = left
    if value is None:
        return _LOCAL_WITH_LITERAL[symbol](slot, right)
    return _WITH_LITERAL[symbol](value, right)


def binary(symbol: str, left: Operand, right: Operand) -> Value:
    (first, i), (second, j) = left, right
    if symbol == "+":
        return lambda frame: (
            (frame[i] if first is None else first(frame))
            + (frame[j] if second is None else second(frame))
        )

    def contains(frame: Frame) -> bool:
        key = frame[i] if first is None else first(frame)
        owner = frame[j] if second is None else second(frame)
        try:
            return key in owner
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise

    if symbol == "in":
        return contains
    apply = _GENERAL[symbol]

    def operate(frame: Frame) -> Any:
        one = frame[i] if first is None else first(frame)
        other = frame[j] if second is None else second(frame)
        try:
            return apply(one, other)
        except TypeError as error:
            cpython314.restate_set_operation(error, one, apply, other)
            raise

    return operate


def probed(symbol: str, left: Value, right: Value, probe: Callable[[Any, Any], None]) -> Value:
    compare = binary(symbol, (None, 0), (None, 1))

    def report_and_compare(frame: Frame) -> Any:
        operands = [left(frame), right(frame)]
        probe(*operands)
        return compare(operands)

    return report_and_compare


def attribute(of: Operand, name: str) -> Value:
    owner, slot = of
    if owner is None:
        return lambda frame: getattr(frame[slot], name)
    return lambda frame: getattr(owner(frame), name)


def subscript(of: Operand, by: Operand) -> Value:
    (container, i), (index, j) = of, by

    def get(frame: Frame) -> Any:
        owner = frame[i] if container is None else container(frame)
        key = frame[j] if index is None else index(frame)
        try:
            return owner[key]
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise

    return get


def fixed_subscript(of: Operand, key: Any) -> Value:
    container, slot = of

    def get(frame: Frame) -> Any:
        owner = frame[slot] if container is None else container(frame)
        try:
            return owner[key]
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise

    return get
