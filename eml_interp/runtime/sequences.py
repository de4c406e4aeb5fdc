"""Closures that run statements in turn. A statement that goes on gives `None`, so that is `or`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from eml_interp.runtime.context import Context
    from eml_interp.runtime.frames import Frame, Outcome, Step, Value


def in_turn(steps: Sequence[Step], context: Context) -> Step:
    match steps:
        case [only]:
            return only
        case [a, b]:
            return context.placed(lambda frame: a(frame) or b(frame))
        case [a, b, c]:
            return context.placed(lambda frame: a(frame) or b(frame) or c(frame))
        case [a, b, c, d]:
            return context.placed(lambda frame: a(frame) or b(frame) or c(frame) or d(frame))

    if len(steps) > 12:

        def run(frame: Frame) -> Outcome:
            for step in steps:
                if outcome := step(frame):
                    return outcome
            return None

        return run
    a, b, c, d = steps[:4]
    rest = in_turn(steps[4:], context)
    return context.placed(lambda frame: a(frame) or b(frame) or c(frame) or d(frame) or rest(frame))


def then_value(steps: Sequence[Step], last: Value | None, context: Context) -> Value:
    """What one of `steps` returns, or else the value of `last`, if there is one."""
    if not steps:
        return last or (lambda frame: None)
    if len(steps) == 1:
        [a] = steps
        if last is None:
            return context.placed(lambda frame: (o := a(frame)) and o[0])
        return context.placed(lambda frame: o[0] if (o := a(frame)) else last(frame))
    a, b = steps[0], in_turn(steps[1:], context)
    if last is None:
        return context.placed(lambda frame: (o := a(frame) or b(frame)) and o[0])
    return context.placed(lambda frame: o[0] if (o := a(frame) or b(frame)) else last(frame))
