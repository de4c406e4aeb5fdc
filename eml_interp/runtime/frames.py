"""What compiled closures take and give, and how a host frame tells where the program is."""

from __future__ import annotations

from eml_interp.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any, Final, TypeAlias

    from eml_interp.runtime.scopes import Scope
    from eml_interp.source import Source

    Frame: TypeAlias = list[Any]
    """The variables of one call, by slot. A slot that a nested function shares holds a cell: a list
    of one value."""

    Outcome: TypeAlias = tuple[Any] | None
    """How a statement ended: `None` to go on, `BREAK`, `CONTINUE`, or `(returned value,)`."""

    Value: TypeAlias = Callable[[Frame], Any]
    Store: TypeAlias = Callable[[Frame, Any], None]
    Step: TypeAlias = Callable[[Frame], Outcome]

    Operand: TypeAlias = tuple[Value | None, int]
    """A closure, or else the slot of a local that is surely bound, which needs no call to read."""

UNBOUND: Final = object()
BREAK: Final = ("break statement",)
CONTINUE: Final = ("continue statement",)


class Site(Record):
    """Where a closure stands in the program. See `Context.placed`.

    The collector does not look inside code objects, so nothing here may lead to a run's values.
    """

    source: Source
    line: int
    scope: Scope


def site_of(host_frame: FrameType) -> Site | None:
    constants = host_frame.f_code.co_consts
    return constants[-1] if constants and type(constants[-1]) is Site else None


def is_at_raise(link: TracebackType) -> bool:
    """Whether a `raise` statement made this entry of a traceback, rather than what it called."""
    from opcode import opname

    return opname[link.tb_frame.f_code.co_code[link.tb_lasti]] == "RAISE_VARARGS"
