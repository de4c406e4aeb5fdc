"""What the options of `check` add to its reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Details:
    command: str = ""
    """The command line that made the report."""
    is_full_diff: bool = False
    """Whether diffs and lists of problems are shown whole, however long they are."""


NO_DETAILS = Details()
