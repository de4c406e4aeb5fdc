"""A diagnostic before it is tied to a file."""

from typing import NamedTuple

from eml_interp.source import Position


class Finding(NamedTuple):
    at: Position
    code: str
    message: str
    hint: str | None = None
