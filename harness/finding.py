"""What a suite's `checks.py` reports."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One thing that a check examined. Without `problems`, it counts as verified."""

    kind: str
    """A plural noun: the report says "3 tallies verified"."""
    line: int
    """Where the thing starts in the transcript, from 1."""
    problems: Sequence[str] = ()
