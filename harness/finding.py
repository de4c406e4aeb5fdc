"""What a suite's `checks.py` reports."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    """One row of a finding's table. `None` stands for a value that is missing."""

    name: str
    recorded: str | None
    got: str | None
    computed: str | None = None
    """What the check worked out by itself, if it did."""


@dataclass(frozen=True)
class Finding:
    """One thing that a check examined. Without `problems`, it counts as verified."""

    kind: str
    """A plural noun: the report says "3 tallies verified"."""
    line: int
    """Where the thing starts in the transcript, from 1."""
    problems: Sequence[str] = ()
    fields: Sequence[Field] = ()
    """Only for display: the verdict goes by `problems`."""
