"""Failures with one cause, grouped so that a report shows only the shortest case in full."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from harness.report.details import Details
from harness.run.model import Ending
from harness.verdict.judge import Result
from harness.verdict.results import Row

if TYPE_CHECKING:
    from harness.explain.diagnosis import Diagnosis

_Likeness: TypeAlias = Literal["cause", "printing line", "first difference", "wrong file", "error"]


@dataclass(frozen=True)
class Failure:
    """One way in which a case fails."""

    row: Row
    results: Sequence[Result]
    diagnosis: "Diagnosis | None" = None
    likeness: _Likeness = "cause"
    """What it shares with an earlier failure of its group."""

    @property
    def names(self) -> list[str]:
        return [result.implementation for result in self.results]


@dataclass(frozen=True)
class FailureGroup:
    first: Failure
    others: list[Failure]

    @property
    def failures(self) -> list[Failure]:
        return [self.first, *self.others]

    @property
    def likeness(self) -> str:
        """Return what its failures share, as in `cause or printing line`."""
        return " or ".join({each.likeness: None for each in self.others})


def shortest_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (len(row.case.input.lines), len(row.case.expected.screen)))


def failure_groups(rows: Sequence[Row], details: Details) -> list[FailureGroup]:
    """Without --explain, keep the suite's order, and group only the runs that could not start."""
    is_explained = details.diagnoses is not None
    groups: list[FailureGroup] = []
    by_sign: dict[object, FailureGroup] = {}
    for row in shortest_first(rows) if is_explained else rows:
        for results in row.failures:
            diagnosis = details.diagnosis(row, results[0])
            names = tuple(result.implementation for result in results)
            signs = list(_signs(results[0], diagnosis, is_explained))
            keys = [(row.program.bundle, row.program.name, names, sign) for sign in signs]
            # Only its best sign counts: two causes can make one line print the wrong text.
            if keys and (group := by_sign.get(keys[0])):
                group.others.append(Failure(row, results, diagnosis, signs[0][0]))
            else:
                groups.append(group := FailureGroup(Failure(row, results, diagnosis), []))
            for key in keys:
                by_sign.setdefault(key, group)
    return groups


def _signs(
    result: Result, diagnosis: "Diagnosis | None", is_explained: bool
) -> Iterator[tuple[_Likeness, object]]:
    """Yield what another failure may share with this one, the most telling first."""
    if result.transcript.ending is Ending.NOT_RUN:
        yield "error", result.problems
    if diagnosis and diagnosis.causes:
        yield "cause", diagnosis.causes[0].place
    if diagnosis and diagnosis.printed_by:
        yield "printing line", diagnosis.printed_by
    if is_explained and (found := result.divergence):
        start = result.expected.rfind(b"\n", 0, found.offset) + 1
        texts = (result.expected, result.transcript.output)
        yield "first difference", tuple(text[start:].partition(b"\n")[0] for text in texts)
    elif is_explained and result.file_differences:
        yield "wrong file", result.file_differences[0].name
    elif is_explained:
        yield "error", result.problems
