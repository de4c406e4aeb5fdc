"""Closures that evaluate one of two operands, `yes` or `no`, as a test decides."""

# ruff: noqa: F841 - `cpython314.messages` reads the variables that seem unused.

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

_COMPARING: dict[str, Template] = {
    "<": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        < (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
    ">": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        > (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
    "<=": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        <= (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
    ">=": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        >= (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
    "==": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        == (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
    "!=": lambda frame, a, i, b, j, yes, y, no, n: (
        (frame[y] if yes is None else yes(frame))
        if (one := frame[i] if a is None else a(frame))
        != (other := frame[j] if b is None else b(frame))
        else (frame[n] if no is None else no(frame))
    ),
}


def on_comparison(symbol: str, left: Operand, right: Operand) -> Branch:
    return lambda yes, no: filled(_COMPARING[symbol], *left, *right, *yes, *no)


def on_truth(test: Operand) -> Branch:
    return lambda yes, no: filled(_branch_on_truth, *test, *yes, *no)


def _branch_on_truth(
    frame: Frame, a: Reader, i: int, yes: Reader, y: int, no: Reader, n: int
) -> Any:
    if frame[i] if a is None else a(frame):
        return frame[y] if yes is None else yes(frame)
    return frame[n] if no is None else no(frame)
