"""Closures that build lists, tuples and dicts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from eml_interp.runtime.frames import Frame, Operand, Value


def listed(items: Sequence[Operand]) -> Value:
    def build(frame: Frame) -> list[Any]:
        values = []
        for item, slot in items:
            values.append(frame[slot] if item is None else item(frame))
        return values

    return build if items else lambda frame: []


def tupled(items: Sequence[Operand]) -> Value:
    if len(items) == 2:
        (first, i), (second, j) = items
        return lambda frame: (
            frame[i] if first is None else first(frame),
            frame[j] if second is None else second(frame),
        )
    values = listed(items)
    return lambda frame: tuple(values(frame))


def keyed(entries: Sequence[tuple[Value, Value]]) -> Value:
    def build(frame: Frame) -> dict[Any, Any]:
        pairs = []
        for key, value in entries:
            pairs.append((key(frame), value(frame)))
        return dict(pairs)

    return build if entries else lambda frame: {}
