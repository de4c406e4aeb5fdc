"""How suspect each statement is, from the samples alone.

Each kind of evidence gives a statement a figure from 0 to 1, and its score is their weighted sum,
to be read as the logarithm of its odds. The weights are rounded from a fit to planted faults.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import TypeAlias

from harness.explain.samples import Sample
from harness.explain.slicing import Slice, by_place, slice_of, verified_events
from harness.explain.state import pair_fields
from harness.explain.tracing.statements import Location, Statement, read_source
from harness.explain.tracing.steps import Step
from harness.explain.writes import Agreement, agreements

_Figures: TypeAlias = dict[Location, float]
_Covered: TypeAlias = set[tuple[Location, object]]
"""The statements that ran, each alone and with what it did, such as the line that it went on to."""

_WEIGHTS = {
    "near": 2.5,
    "guided": 2.5,
    "from state": 1.0,
    "shares a container": 8.0,
    "failing runs": 1.0,
    "failing steps": 1.5,
    "steps that spoil the data": 2.5,
    "unshared values": 1.0,
    "in every failure": 1.5,
    "unverified": 1.5,
    "size": 1.0,
    "prints": -1.5,
}


@dataclass(frozen=True)
class Ranking:
    samples: Sequence[Sample]
    figures: dict[str, _Figures]
    first: Slice
    """Of the first sample, which is the case itself."""
    agreed: Sequence[Agreement]
    """Likewise."""

    @cached_property
    def scores(self) -> _Figures:
        """The score of each statement that a failing run executed."""
        return {
            place: sum(weight * self.figures[k].get(place, 0) for k, weight in _WEIGHTS.items())
            for place in self.figures["size"]
        }


def rank(samples: Sequence[Sample]) -> Ranking:
    pairs, agreed = pair_fields(samples), agreements(samples)
    figures = defaultdict[str, _Figures](lambda: defaultdict(float))
    runs: dict[bool, list[_Covered]] = {True: [], False: []}
    steps: dict[bool, list[_Covered]] = {True: [], False: []}
    unshared: dict[bool, list[_Covered]] = {True: [], False: []}
    verified = defaultdict[Location, set[object]](set)
    slices, failures = [], sum(bool(sample.wrong_at) for sample in samples)

    for sample, row in zip(samples, agreed, strict=True):
        run, fails = sample.suspect, bool(sample.wrong_at)
        first_wrong_step = len(run.steps)
        if sample.wrong_at:
            slices.append(found := slice_of(sample, sample.wrong_at, pairs, row))
            kinds = {
                "near": found.near,
                "guided": found.guided,
                "from state": found.from_state,
                "shares a container": found.sharing,
            }
            for kind, weights in kinds.items():
                for place, weight in by_place(run, weights).items():
                    figures[kind][place] += weight / failures
            first_wrong_step = (found.difference or sample.wrong_at).step
            steps[True].append(covered(run.steps[first_wrong_step : first_wrong_step + 1]))
        steps[False] += (covered([each]) for each in run.steps[:first_wrong_step])
        runs[fails].append(covered(run.steps))
        both = zip(run.events, row, strict=True)
        unshared[fails].append({(event.place, each.name) for event, each in both if each.wrong})
        end = run.numbers(sample.wrong_at.step).start if sample.wrong_at else len(run.events)
        for event in (run.events[number] for number in verified_events(run, end)):
            verified[event.place].add((*event.writes, event.printed))
        figures["prints"].update((event.place, 1) for event in run.events if event.printed)

    figures["failing runs"] = _ochiai(runs[True], runs[False])
    figures["failing steps"] = _ochiai(steps[True], steps[False])
    figures["unshared values"] = _ochiai(unshared[True], unshared[False])
    sure = sum(each.relevance for each in slices) / failures
    figures["steps that spoil the data"] = {
        k: v * sure for k, v in figures["failing steps"].items()
    }
    sources = {file: read_source(file) for file in {each.file for each in figures["failing runs"]}}
    for place in figures["failing runs"]:
        statement = sources[place.file].by_line[place.line]
        if all(token.kind == "string" for token in statement.tokens):
            continue  # A docstring.
        figures["in every failure"][place] = sum((place, None) in c for c in runs[True]) / failures
        figures["unverified"][place] = 1 / sqrt(1 + len(verified[place]))
        figures["size"][place] = _size(statement)
    return Ranking(samples, figures, slices[0], agreed[0])


def covered(steps: Iterable[Step]) -> _Covered:
    found: _Covered = set()
    for step in steps:
        found.update(step.arcs, ((place, None) for place, _ in step.arcs))
        found.update((event.place, None) for event in step.events)
    return found


def _ochiai(failing: Sequence[_Covered], passing: Sequence[_Covered]) -> _Figures:
    """Return how well running each statement tells the failing from the passing."""
    bad, good = (Counter(each for one in side for each in one) for side in (failing, passing))
    scores: _Figures = defaultdict(float)
    for key, count in bad.items():
        scores[key[0]] = max(scores[key[0]], count / sqrt(len(failing) * (count + good[key])))
    return dict(sorted(scores.items()))


def _size(statement: Statement) -> float:
    """Return how much there is to get wrong in a statement. In a `def`, only a default can be."""
    words = [token.text for token in statement.tokens]
    if statement.keyword in ("def", "class", "import", "from", "try", "@") and "=" not in words:
        return -1
    return min(sum(word not in "().,:=>" for word in words), 10) / 10
