"""Closures that evaluate one of two operands, `yes` or `no`, as a test decides.

A comparison keeps its operands in variables for `cpython314.messages`. It deletes them before it
goes on, because `yes` and `no` can be whole blocks, during which they must not be kept alive.
"""

from __future__ import annotations

from eml_interp.runtime.templates import filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    from eml_interp.runtime.frames import Frame, Operand, Reader, Value
    from eml_interp.runtime.templates import Template

    Branch: TypeAlias = Callable[[Operand, Operand], Value]
    """A compiled test, which takes the operands `yes` and `no` and returns the whole branch."""

_SLOT_WITH_NUMBER: dict[str, Template] = {
    "<": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] < number
        else (frame[n] if no is None else no(frame))
    ),
    ">": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] > number
        else (frame[n] if no is None else no(frame))
    ),
    "<=": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] <= number
        else (frame[n] if no is None else no(frame))
    ),
    ">=": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] >= number
        else (frame[n] if no is None else no(frame))
    ),
    "==": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] == number
        else (frame[n] if no is None else no(frame))
    ),
    "!=": lambda frame, i, number, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if frame[i] != number
        else (frame[n] if no is None else no(frame))
    ),
}


def on_comparison(symbol: str, left: Operand, right: Operand) -> Branch:
    return lambda yes, no: filled(_COMPARING[symbol], *left, *right, *yes, *no)


def on_number(symbol: str, slot: int, number: float) -> Branch:
    return lambda yes, no: filled(_SLOT_WITH_NUMBER[symbol], slot, number, *yes, *no)


def on_truth(test: Operand) -> Branch:
    return lambda yes, no: filled(_branch_on_truth, *test, *yes, *no)


def _branch_on_truth(
    frame: Frame, a: Reader, i: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    if frame[i] if a is None else a(frame):
        return frame[y] if yes is None else yes(frame)
    return frame[n] if no is None else no(frame)


def _less(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one < other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _greater(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one > other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _at_most(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one <= other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _at_least(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one >= other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _equal(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one == other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _unequal(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    one = frame[i] if a is None else a(frame)
    other = frame[j] if b is None else b(frame)
    if one != other:
        del one, other
        return frame[y] if yes is None else yes(frame)
    del one, other
    return frame[n] if no is None else no(frame)


def _within(
    frame: Frame, a: Reader, i: int, b: Reader, j: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    key = frame[i] if a is None else a(frame)
    owner = frame[j] if b is None else b(frame)
    if key in owner:
        del key, owner
        return frame[y] if yes is None else yes(frame)
    del key, owner
    return frame[n] if no is None else no(frame)


_COMPARING: dict[str, Template] = {
    "<": _less,
    ">": _greater,
    "<=": _at_most,
    ">=": _at_least,
    "==": _equal,
    "!=": _unequal,
    "in": _within,
}
