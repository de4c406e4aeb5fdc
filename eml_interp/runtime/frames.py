"""What compiled closures take and give."""

from collections.abc import Callable
from types import FrameType
from typing import Any, Final, NamedTuple, TypeAlias

from eml_interp.source import Source

Frame: TypeAlias = list[Any]
"""The variables of one call, by slot. A slot that a nested function shares holds a cell: a list of
one value."""

UNBOUND: Final = object()

Outcome: TypeAlias = tuple[Any] | None
"""How a statement ended: `None` to go on, `BREAK`, `CONTINUE`, or a returned value in a tuple."""

BREAK: Final = ("break statement",)
CONTINUE: Final = ("continue statement",)

Value: TypeAlias = Callable[[Frame], Any]
Store: TypeAlias = Callable[[Frame, Any], None]
Step: TypeAlias = Callable[[Frame], Outcome]


class Site(NamedTuple):
    """Where a closure stands in the program.

    Closures declare theirs as a default argument named `site`, which they never read. Tracebacks
    and traces find it among the host frame's locals, so a run keeps no record of where it is.
    """

    source: Source
    line: int
    scope: str
    variables: Callable[[Frame], dict[str, Any]]


def site_of(host_frame: FrameType) -> Site | None:
    if "site" in host_frame.f_code.co_varnames:
        site = host_frame.f_locals.get("site")
        if isinstance(site, Site):
            return site
    return None
