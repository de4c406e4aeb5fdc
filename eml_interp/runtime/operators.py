"""Closures for binary operators, subscripts and stores."""

import operator
from collections.abc import Callable
from typing import Any

from eml_interp.runtime import cpython314
from eml_interp.runtime.frames import Frame, Value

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

# Most operators in a hot loop have a literal on their right; these save two calls each.
WITH_LITERAL: dict[str, Callable[[Value, Any], Value]] = {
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

IN_PLACE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.iadd,
    "-": operator.isub,
    "*": operator.imul,
    "/": operator.itruediv,
    "%": operator.imod,
}


def binary(symbol: str, left: Value, right: Value) -> Value:
    apply = _GENERAL[symbol]

    def operate(frame: Frame) -> Any:
        first, second = left(frame), right(frame)
        try:
            return apply(first, second)
        except TypeError as error:
            cpython314.restate_set_operation(error, first, symbol, second)
            raise

    return operate


def probed(symbol: str, left: Value, right: Value, probe: Callable[[Any, Any], None]) -> Value:
    first, second = operator.itemgetter(0), operator.itemgetter(1)
    compare = membership(first, second) if symbol == "in" else binary(symbol, first, second)

    def report_and_compare(frame: Frame) -> Any:
        operands = [left(frame), right(frame)]
        probe(*operands)
        return compare(operands)

    return report_and_compare


def membership(item: Value, container: Value) -> Value:
    def contains(frame: Frame) -> bool:
        key, owner = item(frame), container(frame)
        try:
            return key in owner
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise

    return contains


def subscript(container: Value, index: Value) -> Value:
    def get(frame: Frame) -> Any:
        owner, key = container(frame), index(frame)
        try:
            return owner[key]
        except TypeError as error:
            cpython314.restate_lookup(error, owner, key)
            raise

    return get


def get_item(owner: Any, key: Any) -> Any:
    try:
        return owner[key]
    except TypeError as error:
        cpython314.restate_lookup(error, owner, key)
        raise


def set_item(owner: Any, key: Any, value: Any) -> None:
    try:
        owner[key] = value
    except TypeError as error:
        cpython314.restate_store(error, owner, key)
        raise


def set_attribute(owner: Any, name: str, value: Any) -> None:
    try:
        setattr(owner, name, value)
    except AttributeError as error:
        cpython314.restate_store(error, owner, name)
        raise
