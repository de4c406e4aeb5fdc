"""What the tracer logs. A step is all that a program does between one read and the next."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from harness.explain.tracing.statements import Location

Value: TypeAlias = str
"""The `repr` of a number, a string or the like, or of a short list of those."""


@dataclass(slots=True)
class TraceEvent:
    """One statement's work, up to its end or to a call. Its number is its index in the run."""

    place: Location
    control: tuple[int, ...] = ()
    """The events that decided that this one happens, or on which object."""
    data: set[int] = field(default_factory=set)
    """The events that wrote what this one read."""
    guards: tuple[int, ...] = ()
    """The branches that decided whether something that this one read was changed."""
    writes: list[tuple[str, Value]] = field(default_factory=list)
    """Each name and value. An item of a container is named as in `scores[]`."""
    watched: tuple[str, ...] = ()
    """Descriptions of the values that it gave to the name that the tracer was told to watch."""
    printed: str = ""
    saves: bool = False
    """Whether it opened a file for writing, or used such a file."""
    raises: bool = False
    """Whether an exception started here."""


class Leaf(NamedTuple):
    """A value without parts, somewhere in the program's data."""

    path: str
    value: Value
    writer: int | None
    holder: int
    """The id of the object that holds it, or 0 for a variable."""


class Step(NamedTuple):
    events: list[TraceEvent]
    arcs: set[tuple[Location, int]]
    """Each statement that ran, with the line that came next in its call, or 0."""
    state: dict[str, list[Leaf]]
    """The data that was reachable at the end, by field: `Account.balance` lists every balance."""
    aliases: dict[int, list[int]]
    """For the id of a container that is stored in several places, the events that stored it."""
    is_cut: bool = False
    """Whether tracing stopped here because the run was too long."""
