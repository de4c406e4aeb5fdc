"""Closures for binary operators, subscripts and attributes.

An operand is a reader, `a` or `b`, or else a slot, `i` or `j`. A call is most of what a closure
costs, so the usual shapes of operands have templates that read them without one.
"""

# ruff: noqa: F841 - `cpython314.messages` reads the variables that seem unused.

from __future__ import annotations

from eml_interp.runtime.templates import NAME, filled, on_attribute, on_global

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from eml_interp.runtime.frames import Frame, Operand, Reader, Value
    from eml_interp.runtime.templates import Template

_GENERAL: dict[str, Template] = {
    "+": lambda frame, a, i, b, j: (
        (frame[i] if a is None else a(frame)) + (frame[j] if b is None else b(frame))
    ),
    "-": lambda frame, a, i, b, j: (
        (minuend := frame[i] if a is None else a(frame))
        - (subtrahend := frame[j] if b is None else b(frame))
    ),
    "*": lambda frame, a, i, b, j: (
        (frame[i] if a is None else a(frame)) * (frame[j] if b is None else b(frame))
    ),
    "/": lambda frame, a, i, b, j: (
        (frame[i] if a is None else a(frame)) / (frame[j] if b is None else b(frame))
    ),
    "%": lambda frame, a, i, b, j: (
        (frame[i] if a is None else a(frame)) % (frame[j] if b is None else b(frame))
    ),
    "<": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        < (other := frame[j] if b is None else b(frame))
    ),
    ">": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        > (other := frame[j] if b is None else b(frame))
    ),
    "<=": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        <= (other := frame[j] if b is None else b(frame))
    ),
    ">=": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        >= (other := frame[j] if b is None else b(frame))
    ),
    "==": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        == (other := frame[j] if b is None else b(frame))
    ),
    "!=": lambda frame, a, i, b, j: (
        (one := frame[i] if a is None else a(frame))
        != (other := frame[j] if b is None else b(frame))
    ),
    "in": lambda frame, a, i, b, j: (
        (key := frame[i] if a is None else a(frame))
        in (owner := frame[j] if b is None else b(frame))
    ),
}
_WITH_GLOBAL: dict[str, Template] = {
    "+": lambda frame, a, i: (frame[i] if a is None else a(frame)) + NAME,
    "-": lambda frame, a, i: (
        (minuend := frame[i] if a is None else a(frame)) - (subtrahend := NAME)
    ),
    "*": lambda frame, a, i: (frame[i] if a is None else a(frame)) * NAME,
    "/": lambda frame, a, i: (frame[i] if a is None else a(frame)) / NAME,
    "%": lambda frame, a, i: (frame[i] if a is None else a(frame)) % NAME,
    "<": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) < (other := NAME),
    ">": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) > (other := NAME),
    "<=": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) <= (other := NAME),
    ">=": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) >= (other := NAME),
    "==": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) == (other := NAME),
    "!=": lambda frame, a, i: (one := frame[i] if a is None else a(frame)) != (other := NAME),
    "in": lambda frame, a, i: (key := frame[i] if a is None else a(frame)) in (owner := NAME),
}
_WITH_LITERAL: dict[str, Template] = {
    "+": lambda frame, a, literal: a(frame) + literal,
    "-": lambda frame, a, subtrahend: (minuend := a(frame)) - subtrahend,
    "*": lambda frame, a, literal: a(frame) * literal,
    "/": lambda frame, a, literal: a(frame) / literal,
    "%": lambda frame, a, literal: a(frame) % literal,
    "**": lambda frame, a, literal: a(frame) ** literal,
    "<": lambda frame, a, literal: a(frame) < literal,
    ">": lambda frame, a, literal: a(frame) > literal,
    "<=": lambda frame, a, literal: a(frame) <= literal,
    ">=": lambda frame, a, literal: a(frame) >= literal,
    "==": lambda frame, a, literal: a(frame) == literal,
    "!=": lambda frame, a, literal: a(frame) != literal,
}
_SLOT_WITH_LITERAL: dict[str, Template] = {
    "+": lambda frame, i, literal: frame[i] + literal,
    "-": lambda frame, i, subtrahend: (minuend := frame[i]) - subtrahend,
    "*": lambda frame, i, literal: frame[i] * literal,
    "/": lambda frame, i, literal: frame[i] / literal,
    "%": lambda frame, i, literal: frame[i] % literal,
    "**": lambda frame, i, literal: frame[i] ** literal,
    "<": lambda frame, i, literal: frame[i] < literal,
    ">": lambda frame, i, literal: frame[i] > literal,
    "<=": lambda frame, i, literal: frame[i] <= literal,
    ">=": lambda frame, i, literal: frame[i] >= literal,
    "==": lambda frame, i, literal: frame[i] == literal,
    "!=": lambda frame, i, literal: frame[i] != literal,
}


def binary(symbol: str, left: Operand, right: Operand) -> Value:
    return filled(_GENERAL[symbol], *left, *right)


def with_global(symbol: str, left: Operand, name: str, namespace: dict[str, Any]) -> Value:
    return on_global(name, namespace, _WITH_GLOBAL[symbol], *left)


def with_literal(symbol: str, left: Operand, literal: Any) -> Value:
    reader, slot = left
    if reader is None:
        return filled(_SLOT_WITH_LITERAL[symbol], slot, literal)
    return filled(_WITH_LITERAL[symbol], reader, literal)


def probed(symbol: str, left: Value, right: Value, probe: Callable[[Any, Any], None]) -> Value:
    compare = binary(symbol, (None, 0), (None, 1))

    def report_and_compare(frame: Frame) -> Any:
        operands = [left(frame), right(frame)]
        probe(*operands)
        return compare(operands)

    return report_and_compare


def attribute(owner: Operand, name: str) -> Value:
    reader, slot = owner
    if reader is None:
        return on_attribute(name, lambda frame, i: frame[i].NAME, slot)
    return on_attribute(name, lambda frame, a: a(frame).NAME, reader)


def subscript(owner: Operand, key: Operand) -> Value:
    return filled(_get, *owner, *key)


def fixed_subscript(owner: Operand, key: Any) -> Value:
    return filled(_get_fixed, *owner, key)


def _get(frame: Frame, a: Reader, i: int, b: Reader, j: int) -> Any:
    owner = frame[i] if a is None else a(frame)
    key = frame[j] if b is None else b(frame)
    return owner[key]


def _get_fixed(frame: Frame, a: Reader, i: int, key: Any) -> Any:
    owner = frame[i] if a is None else a(frame)
    return owner[key]
