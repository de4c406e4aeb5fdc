"""The likely causes of a failure, as `explain` finds them and every report shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.run.model import Transcript
from harness.suite.model import Input
from harness.verdict.judge import Result

MOST_CAUSES = 5


class SourceLine(NamedTuple):
    file: str
    """As the user would name it. A bundle's module is `BUNDLE: NAME`."""
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Cause:
    implementation: str
    file: str
    line: int
    text: str
    """The source on that line."""
    evidence: str
    patch: str | None = None
    """A unified diff with which the implementation passes the case."""

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.file, self.line)


class Comparison(NamedTuple):
    input: Input
    sound: Transcript
    """The run of an implementation that follows the recording."""
    suspect: Transcript


@dataclass(frozen=True)
class Diagnosis:
    results: Sequence[Result]
    """The runs that failed alike."""
    printed_by: SourceLine | None
    """The statement that printed the first wrong byte."""
    causes: tuple[Cause, ...] = ()
    """The likeliest first."""
    notes: tuple[str, ...] = ()
    """Whole sentences: what was tried, how thin the evidence is, and the like."""
    smallest: Comparison | None = None
    """The smallest input that was found to show the difference."""
    passing: Comparison | None = None
    """The input nearest to that on which the two agree."""
