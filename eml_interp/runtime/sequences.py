"""Closures that run a block's statements in turn.

A call of a closure is most of what a statement costs, so they are put together with as few as can
be. What a block gives is its `end`, or the outcome of the statement that left it early.
"""

from __future__ import annotations

from eml_interp.runtime.frames import ANYTHING, NEXT
from eml_interp.runtime.templates import closure_of, filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeAlias

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Operand, Reader, Value
    from eml_interp.runtime.templates import Template

    Slot: TypeAlias = int | None

    Action: TypeAlias = tuple[Value, Slot]
    """A statement that cannot jump: a closure, and the slot that its value is stored in, if any."""

    Jump: TypeAlias = Callable[[Operand], Operand]
    """A statement that can jump. It takes the rest of its block, and returns itself and that."""

NESTING = 8
"""How many statements or arms may run one inside another, each in a frame of the host's."""


def joined(parts: Sequence[Action | Jump], end: object, context: Context) -> Operand:
    if len(parts) > NESTING:
        *leading, last = (parts[at : at + NESTING] for at in range(0, len(parts), NESTING))
        groups = [joined(group, NEXT, context) for group in leading]
        return first_outcome(groups, joined(last, end, context), NEXT)

    rest = None if end is ANYTHING and parts else context.constant(end)
    actions: list[Action] = []
    for part in reversed(parts):
        if isinstance(part, tuple):
            actions.insert(0, part)
        else:
            rest, actions = part(_in_turn(actions, rest, context)), []
    return _in_turn(actions, rest, context)


def first_outcome(leading: Sequence[Operand], last: Operand, undecided: object) -> Operand:
    """The first value of `leading` that is not `undecided`, or else that of `last`."""
    steps, final = [closure_of(each) for each in leading], closure_of(last)

    def run(frame: Frame) -> Any:
        for step in steps:
            if (outcome := step(frame)) is not undecided:
                return outcome
        return final(frame)

    return run, -1


def unless_left(step: Value, context: Context) -> Jump:
    """Make a `Jump` of a statement that returns `NEXT` when it does not jump."""
    return lambda rest: (context.placed(filled(_unless_left, step, *rest)), -1)


def _in_turn(actions: list[Action], rest: Operand | None, context: Context) -> Operand:
    """Run `actions`, then return the value of `rest`, or any value if there is no `rest`."""
    if rest is None and actions and actions[-1][1] is None:
        *actions, (last, _) = actions
        rest = last, -1
    rest = rest or context.constant(None)
    while actions:
        actions, group = actions[:-3], actions[-3:]
        values = [each for action in group for each in action]
        rest = context.placed(filled(_BY_COUNT[len(group)], *rest, *values)), -1
    return rest


def _unless_left(frame: Frame, step: Value, rest: Reader, r: int) -> Any:
    if (outcome := step(frame)) is not NEXT:
        return outcome
    return frame[r] if rest is None else rest(frame)


def _one(frame: Frame, rest: Reader, r: int, a: Value, i: Slot) -> Any:
    if i is None:
        a(frame)
    else:
        frame[i] = a(frame)
    return frame[r] if rest is None else rest(frame)


def _two(frame: Frame, rest: Reader, r: int, a: Value, i: Slot, b: Value, j: Slot) -> Any:
    if i is None:
        a(frame)
    else:
        frame[i] = a(frame)
    if j is None:
        b(frame)
    else:
        frame[j] = b(frame)
    return frame[r] if rest is None else rest(frame)


def _three(
    frame: Frame, rest: Reader, r: int, a: Value, i: Slot, b: Value, j: Slot, c: Value, k: Slot
) -> Any:
    if i is None:
        a(frame)
    else:
        frame[i] = a(frame)
    if j is None:
        b(frame)
    else:
        frame[j] = b(frame)
    if k is None:
        c(frame)
    else:
        frame[k] = c(frame)
    return frame[r] if rest is None else rest(frame)


_BY_COUNT: dict[int, Template] = {1: _one, 2: _two, 3: _three}
