"""What is measured, in terms that suit both EML and Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.suite.model import Case, Implementation
from harness.verdict.judge import Verdict


@dataclass(frozen=True)
class Item:
    """A statement, or one outcome of a decision."""

    line: int
    last_line: int
    """For a statement, where its block ends."""
    key: tuple[int, ...]
    """Where the raw data has it: the counters of EML, or the line or the jump of Python."""
    missed: str = "never ran"
    """What to say of it if it never happens."""
    decision: int | None = None
    """For a branch, a number that it shares with the other outcomes of its decision."""

    @property
    def is_branch(self) -> bool:
        return self.decision is not None


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: Path
    name: str
    """The path by which reports name it. A bundle's path stands in for its modules' folder."""
    text: str
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Subject:
    """An implementation whose source can be measured and changed: the EML, or a Python port."""

    implementation: Implementation
    entry: Path
    files: tuple[SourceFile, ...]
    is_in_bundle: bool

    @property
    def name(self) -> str:
        return self.implementation.name

    @property
    def is_eml(self) -> bool:
        return self.implementation.eml_entry is not None


@dataclass(frozen=True)
class Session:
    """One case, run on one subject while it was measured."""

    case: Case
    verdict: Verdict | None = None
    """`None` if time ran out first."""
    counts: Sequence[Sequence[int]] | None = None
    """For each file, how often each item ran; for a port, whether it did. `None` without data."""
    seconds: float = 0.0

    @property
    def conforms(self) -> bool:
        return self.verdict is Verdict.EQUAL

    @property
    def is_counted(self) -> bool:
        """Whether it adds to the coverage. A run that prints the wrong thing proves nothing."""
        return self.conforms and self.counts is not None

    @property
    def fails(self) -> bool:
        return self.verdict is not None and self.verdict.is_failure


@dataclass(frozen=True)
class Coverage:
    subject: Subject
    sessions: tuple[Session, ...]

    def counts(self, file: SourceFile) -> list[tuple[Item, int]]:
        """Return each item of the file, with how often the counted sessions ran it."""
        index = self.subject.files.index(file)
        rows = [each.counts[index] for each in self.sessions if each.is_counted and each.counts]
        return [(item, sum(counts)) for item, *counts in zip(file.items, *rows, strict=True)]

    def share(self, *, of_branches: bool, file: SourceFile | None = None) -> tuple[int, int]:
        """Return how many statements, or branches, ran, and how many there are."""
        counts = [
            count
            for each in ([file] if file else self.subject.files)
            for item, count in self.counts(each)
            if item.is_branch == of_branches
        ]
        return sum(map(bool, counts)), len(counts)
