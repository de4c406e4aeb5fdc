"""The frames that compiled closures take, and the outcomes that they return."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Final, TypeAlias

    Frame: TypeAlias = list[Any]
    """The variables of one call, by slot. A slot that a nested function shares holds a cell: a list
    of one value."""

    Value: TypeAlias = Callable[[Frame], Any]
    Store: TypeAlias = Callable[[Frame, Any], None]

    Reader: TypeAlias = Value | None
    Operand: TypeAlias = tuple[Reader, int]
    """A closure, or `None` and a slot that is sure to hold a value and is read without a call."""

UNBOUND: Final = object()

# The outcome of a statement or a block is one of these, or else the value that it returns.
NEXT: Final = object()
BREAK: Final = object()
CONTINUE: Final = object()

ANYTHING: Final = object()
"""The `end` that is given to a block which cannot jump, when its outcome is not used."""
