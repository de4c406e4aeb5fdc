"""What compiled closures take and give, and how a host frame tells where the program is."""

from __future__ import annotations

from eml_interp.runtime.templates import filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any, Final, TypeAlias

    from eml_interp.runtime.scopes import Scope
    from eml_interp.source import Source

    Frame: TypeAlias = list[Any]
    """The variables of one call, by slot. A slot that a nested function shares holds a cell: a list
    of one value."""

    Value: TypeAlias = Callable[[Frame], Any]
    Store: TypeAlias = Callable[[Frame, Any], None]

    Reader: TypeAlias = Value | None
    Operand: TypeAlias = tuple[Reader, int]
    """A closure, or else a slot that is sure to hold a value, which needs no call to read."""

UNBOUND: Final = object()

# The outcome of a statement or a block is one of these, or else the value that it returns.
NEXT: Final = object()
BREAK: Final = object()
CONTINUE: Final = object()

ANYTHING: Final = object()
"""Asked of a block that cannot jump, when its outcome will not be looked at."""


def closure_of(operand: Operand) -> Value:
    value, slot = operand
    return value or filled(lambda frame, slot: frame[slot], slot)


class Site:
    """Where a closure stands in the program. See `Context.placed`.

    The collector does not look inside code objects, so nothing here may lead to a run's values.
    """

    __slots__ = ("line", "scope", "source")

    def __init__(self, source: Source, line: int, scope: Scope) -> None:
        self.source = source
        self.line = line
        self.scope = scope


def site_of(host_frame: FrameType) -> Site | None:
    constants = host_frame.f_code.co_consts
    return constants[-1] if constants and type(constants[-1]) is Site else None
