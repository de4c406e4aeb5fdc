"""The final score of each statement: that of the ranking, and what the edits to it showed.

Like the ranking's, the weights are rounded from a fit to planted faults.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from harness.explain.screening import Effect, RunOutcome
from harness.explain.tracing.statements import Location


class Weighed(NamedTuple):
    score: float
    place: Location
    effect: Effect | None
    """Of the best edit there, if that gets the case past its first difference."""


def weighed(scores: Mapping[Location, float], effects: Iterable[Effect]) -> list[Weighed]:
    """Return the statements, the likeliest first."""
    telling = defaultdict[Location, list[Effect]](list)
    for effect in effects:
        # A new statement that only spoils the output in another way says nothing of its place.
        if effect.helps or (effect.reaches and not effect.proposed.inserted):
            telling[effect.proposed.place].append(effect)
    found = []
    for place, score in scores.items():
        best = max(telling[place], key=_merit, default=None)
        gain = max(_merit(best), 0) if best else 0
        found.append(Weighed(score + gain, place, best if best and best.helps else None))
    return sorted(found, key=lambda each: -each.score)


def _merit(effect: Effect) -> float:
    """An edit points at a fault if it changes the failing runs, and leaves the passing alone."""
    counts = Counter(effect.outcomes)
    kept = counts.pop(RunOutcome.KEPT_RIGHT, 0)
    return (
        0.5
        + 3 * effect.is_complete
        + 3 * counts[RunOutcome.MENDED] / counts.total()
        + 1.2 * math.log1p(kept)
        - 0.7 * bool(counts[RunOutcome.HARMED])
        + 1.4 * math.log(effect.proposed.weight)
    )
