"""What an analysis reports: a diagnostic that does not have its file and line of text yet."""

from typing import NamedTuple

from eml_interp.syntax.source import Position


class Issue(NamedTuple):
    at: Position
    code: str
    message: str
    hint: str | None = None
