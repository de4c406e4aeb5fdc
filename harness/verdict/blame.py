"""Who is the odd one out, when the runs of one case do not all conform."""

from collections.abc import Sequence
from typing import NamedTuple

from harness.run.model import Ending
from harness.suite.model import Rules
from harness.text import listed
from harness.verdict.compare import groups
from harness.verdict.judge import Result
from harness.verdict.recording_damage import recording_damage
from harness.verdict.results import Row


class Blame(NamedTuple):
    odd_ones: tuple[str, ...]
    """Implementations, or `recording`; none if the evidence singles out nobody."""
    explanation: str


def blame(row: Row) -> Blame | None:
    results = row.results
    matching = [result.implementation for result in results if result.matches_recording]
    differing = [result for result in results if not result.matches_recording]
    names = [result.implementation for result in differing]

    if not differing:
        if any(finding.problems for result in results for finding in result.findings):
            return Blame(
                (), "The recording and every implementation agree, and the check finds them wrong."
            )
        return None
    if matching:
        heading = "Odd one out" if len(names) == 1 else "Odd ones out"
        return Blame(
            tuple(names),
            f"{heading}: {listed(names)}. The recording agrees with {listed(matching)}.",
        )
    odd_ones, explanation = _with_none_matching(differing, row.program.rules)
    cause = next(
        filter(None, (recording_damage(r.expected, r.transcript.output) for r in differing)), None
    )
    return Blame(odd_ones, f"{explanation} {cause}" if cause else explanation)


def _with_none_matching(results: Sequence[Result], rules: Rules) -> Blame:
    names = [result.implementation for result in results]
    if any(each.transcript.ending not in (Ending.EXITED, Ending.WAITING) for each in results):
        return Blame((), "No implementation matches the recording.")
    if len(names) == 1:
        return Blame((), f"Only {names[0]} ran, so either it or the recording may be wrong.")
    if len(groups((result.transcript for result in results), rules)) == 1:
        return Blame(
            ("recording",), f"Odd one out: the recording. {listed(names)} agree with each other."
        )
    return Blame((), "No implementation matches the recording, and they differ among themselves.")
