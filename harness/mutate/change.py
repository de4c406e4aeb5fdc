"""A small change to a source text, in terms that suit both EML and Python."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """A replacement for the characters of a text from `start` up to `end`."""

    start: int
    end: int
    replacement: str

    def applied(self, text: str) -> str:
        return f"{text[: self.start]}{self.replacement}{text[self.end :]}"


@dataclass(frozen=True)
class Change:
    line: int
    description: str
    edit: Edit
    reached_by: range
    """A run that executes none of these lines cannot tell the change from the original."""
