"""Inputs on which the failing implementation is held against what is right."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import islice

from harness.instrument.features import Step
from harness.run.model import Ending, Transcript
from harness.run.pool import OutOfTime
from harness.search.attempt import Outcome
from harness.search.budget import Budget
from harness.search.loop import Search
from harness.search.target import BoundedInput
from harness.suite.model import Case
from harness.suite.rules import Rules
from harness.verdict.compare import divergence_between, same, truncated

RECORDING = ""
"""Stands for the name of the right side, where no implementation follows the recording."""

_VARIATIONS, _MOST_CASES, _FURTHER = 160, 24, 40
_COMPARED = 600
"""How many of the last bytes of two screens say how alike they are."""


@dataclass(frozen=True)
class Sample:
    given: BoundedInput
    runs: Mapping[str, Transcript]
    """Those of the two sides, by their names."""
    steps: Mapping[str, Sequence[Step]]
    wrong_at: float
    """How many lines had been typed when they first differed. Infinite if they never did."""

    @property
    def is_failing(self) -> bool:
        return self.wrong_at < math.inf

    def features(self, name: str) -> set[int]:
        """Return what one side showed up to the difference."""
        steps = self.steps.get(name, ())
        return set().union(*(each.features for each in steps if each.typed <= self.wrong_at))


def lines_followed(right: Transcript, run: Transcript, rules: Rules) -> float:
    """Return how many lines `run` had taken when it first differed, or else infinity."""
    if right.implementation == RECORDING:  # It does not say where each line is typed.
        right = replace(right, typed_at=run.typed_at)
    if same(right, run, rules):
        return math.inf
    found = divergence_between(right, run, rules)
    return bisect_right(run.typed_at, found.offset - 1) if found else len(run.typed_at)


@dataclass(frozen=True)
class Sampler:
    search: Search
    suspect: str
    judge: str

    def of_cases(self, cases: Sequence[Case], budget: Budget) -> list[Sample]:
        """Run the first few cases. Without an implementation to judge, their recordings do."""
        samples, cases = [], cases[:_MOST_CASES]
        with suppress(OutOfTime):
            for outcome, case in zip(self.search.sessions(cases, budget), cases, strict=False):
                if self.judge == RECORDING:
                    runs = {**outcome.runs, RECORDING: as_run(case)}
                    outcome = replace(outcome, given=BoundedInput.of(case), runs=runs)
                samples += self._samples([outcome], may_run_away=True)
        return samples

    def of_input(self, given: BoundedInput, budget: Budget) -> list[Sample]:
        return self._samples(self.search.outcomes_of([given], budget.deadline), may_run_away=True)

    def near(self, sample: Sample, budget: Budget) -> list[Sample]:
        found = self._samples(self.search.variations(sample.given, _VARIATIONS, budget))
        distinct = {each.given.lines: each for each in found}
        distinct.pop(sample.given.lines, None)
        return list(distinct.values())

    def further(self, budget: Budget) -> list[Sample]:
        """Return inputs such as `explore` makes. They tell a repair from a lucky edit."""
        found: list[Outcome] = []
        with suppress(OutOfTime), closing(self.search.outcomes(budget, grace=2)) as outcomes:
            found += islice(outcomes, _FURTHER)
        return self._samples(found)

    def nearest_passing(self, failing: Sample, samples: Iterable[Sample]) -> list[Sample]:
        """Order the passing ones by how much they do of what the failing one does."""
        features, screen = failing.features(self.suspect), self._screen(failing)

        typed = b"\n".join(failing.given.lines)[-_COMPARED:]

        def likeness(other: Sample) -> tuple[bool, float, float]:
            """The last line shows the difference, so it is best kept."""
            theirs, lines = other.features(self.suspect), other.given.lines
            shared = len(features & theirs) / len(features | theirs) if features else 0
            shown = SequenceMatcher(None, screen, self._screen(other), autojunk=False).ratio()
            edited = b"\n".join(lines)[-_COMPARED:]
            alike = SequenceMatcher(None, typed, edited, autojunk=False).quick_ratio()
            return lines[-1:] != failing.given.lines[-1:], -round(shared + shown, 1), -alike

        return sorted((each for each in samples if not each.is_failing), key=likeness)

    def _screen(self, sample: Sample) -> list[bytes]:
        run = truncated(sample.runs[self.judge], len(sample.given.lines))
        return run.output[-_COMPARED:].split()

    def _samples(self, outcomes: Iterable[Outcome], may_run_away: bool = False) -> list[Sample]:
        samples, rules = [], self.search.program.rules
        for each in outcomes:
            right, run = each.runs[self.judge], each.runs[self.suspect]
            if not right.is_cut_off and (may_run_away or not run.is_cut_off):
                wrong_at = lines_followed(right, run, rules)
                samples.append(Sample(each.given, each.runs, each.steps, wrong_at))
        return samples


def as_run(case: Case) -> Transcript:
    expected = case.expected
    ending, status = (
        (Ending.WAITING, None) if expected.is_waiting else (Ending.EXITED, expected.exit)
    )
    return Transcript(expected.screen, ending, status, files=expected.files)
