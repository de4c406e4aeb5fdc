"""What the options of `check` add to its reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.report.diff import WHOLE
from harness.run.model import Ending
from harness.verdict.judge import Result
from harness.verdict.results import Row, RunKey, run_key

if TYPE_CHECKING:  # A check without --explain should not wait for that import.
    from harness.explain.diagnosis import Diagnosis


@dataclass(frozen=True)
class Details:
    command: str = ""
    """The command line that made the report."""
    is_full_diff: bool = False
    """Whether diffs and lists of problems are shown whole, however long they are."""
    diagnoses: "Mapping[RunKey, Diagnosis] | None" = None
    """Under --explain, what was found for each failing run that there was time for."""

    def limit(self, usual: int) -> int:
        """Return how many lines or items to show."""
        return WHOLE if self.is_full_diff else usual

    def diagnosis(self, row: Row, result: Result) -> "Diagnosis | None":
        return (self.diagnoses or {}).get(run_key(row.program, row.case, result.implementation))

    def is_unexplained(self, row: Row, result: Result) -> bool:
        """Say whether --explain ran out of time before it came to this failing run."""
        is_due = self.diagnoses is not None and result.transcript.ending is not Ending.NOT_RUN
        return is_due and not self.diagnosis(row, result)


NO_DETAILS = Details()
