"""Where the two sides' data comes to differ, as it is seen at each prompt.

Two ports name and shape their data differently. So a field of one is paired with the field of the
other with which it has shared the most values, at the same prompts of the same runs.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from harness.explain.samples import Sample
from harness.explain.tracing.steps import Leaf, Value
from harness.verdict.compare import raised

_State: TypeAlias = dict[str, list[Leaf]]
_Values: TypeAlias = dict[str, tuple[Value, ...]]
_WEAKEST = 0.25


class FieldPair(NamedTuple):
    suspect: str
    baseline: str
    is_ordered: bool
    """Whether both keep their values in one order."""
    has_changed: bool
    """Whether they have shared more than one value."""
    strength: float
    """From 0 to 1: how sure it is that the two mean the same."""


class StateDifference(NamedTuple):
    step: int
    pair: FieldPair
    suspect: Leaf | None
    """`None` if this side only lacks the other's value."""
    baseline: Leaf | None


def last_name(field: str) -> str:
    """Return the variable, attribute or key that a field ends with, as in `Bank.history[][2]`."""
    return str(re.findall(r"[^\W\d]\w*", field.replace("[key]", ""))[-1])


def pair_fields(samples: Sequence[Sample]) -> list[FieldPair]:
    """Pair each field with one of the other side's at most, taking the strongest pairs first."""
    runs = [[(_all_values(a), _all_values(b)) for a, b in _prompts(sample)] for sample in samples]
    fails = [bool(sample.wrong_at) for sample in samples]
    met: dict[tuple[str, str], None] = {}
    for ours, theirs in chain(*runs):
        holders = defaultdict(list)
        for field, values in theirs.items():
            holders[tuple(sorted(values))].append(field)
        for field, values in ours.items():
            met.update(((field, other), None) for other in holders[tuple(sorted(values))] if values)

    pairs, taken = [], dict[tuple[int, str], float]()
    for pair in sorted(
        (_pair(*each, runs, fails) for each in met), key=lambda each: -each.strength
    ):
        sides = [(0, pair.suspect), (1, pair.baseline)]
        # Two fields that have always been equal cannot be told apart, so both get the partner.
        if pair.strength > _WEAKEST and all(taken.get(s, 0) <= pair.strength for s in sides):
            pairs.append(pair)
            taken.update(dict.fromkeys(sides, pair.strength))
    return pairs


def _pair(
    field: str, other: str, runs: Sequence[Sequence[tuple[_Values, _Values]]], fails: Sequence[bool]
) -> FieldPair:
    history, equal, unequal = set(), 0, 0.0
    for run, is_failing in zip(runs, fails, strict=True):
        streak = 0
        for ours, theirs in run:
            if field not in ours or other not in theirs:
                continue
            if sorted(ours[field]) == sorted(theirs[other]):
                history.add((ours[field], theirs[other]))
                equal, unequal, streak = equal + 1, unequal + streak, 0
            else:
                streak += 1
        # In a failing run, a difference that never ends is what the fault looks like.
        unequal += streak / 3 if is_failing else streak
    names = {last_name(each).strip("_").lower() for each in (field, other)}
    changes = len({ours for ours, _ in history}) - 1 + (len(names) == 1)
    strength = (changes + 0.1) / (changes + 1) * equal / (equal + unequal)
    is_ordered = any(a == b and len(set(a)) > 1 for a, b in history)
    return FieldPair(field, other, is_ordered, len(history) > 1, strength)


def _all_values(state: _State) -> _Values:
    return {field: _values(leaves) for field, leaves in state.items()}


def state_differences(sample: Sample, pairs: Sequence[FieldPair]) -> list[StateDifference]:
    """Return, in order, the differences in a failing sample that last until the output differs."""
    found: dict[FieldPair, StateDifference | None] = {}
    prompts = list(_prompts(sample))
    for step, (ours, theirs) in enumerate(prompts):
        for pair in pairs:
            leaves = None
            if pair.suspect in ours and pair.baseline in theirs:
                leaves = _unequal(ours[pair.suspect], theirs[pair.baseline], pair.is_ordered)
            if leaves and pair not in found:
                # A field that one side had before the other was never the same on both.
                before = prompts[step - 1] if step else ({}, {})
                is_together = (pair.suspect in before[0]) == (pair.baseline in before[1])
                # A variable may only be out of date, which a later prompt would show.
                is_unsure = step == len(prompts) - 1 and any(e and not e.holder for e in leaves)
                is_real = is_together and not is_unsure and (pair.has_changed or all(leaves))
                found[pair] = StateDifference(step, pair, *leaves) if is_real else None
            elif not leaves and step < len(prompts) - 1:
                found.pop(pair, None)
    return [each for each in found.values() if each]


def _unequal(
    ours: Sequence[Leaf], theirs: Sequence[Leaf], is_ordered: bool
) -> tuple[Leaf | None, Leaf | None] | None:
    """Return the values in which two fields differ, or `None` if they are equal."""
    if _values(ours) == _values(theirs):
        return None
    extra, missing = _surplus(ours, theirs), _surplus(theirs, ours)
    if extra or missing:
        return _latest(extra), _latest(missing)
    moved = ((a, b) for a, b in zip(ours, theirs, strict=True) if a.value != b.value)
    return next(moved) if is_ordered else None


def _prompts(sample: Sample) -> Iterator[tuple[_State, _State]]:
    runs = (sample.suspect, sample.baseline)
    # A run that crashes or hangs leaves its last step half done.
    broken = (run for run in runs if run.transcript.is_cut_off or raised(run.transcript))
    end = min((len(run.transcript.typed_at) for run in broken), default=None)
    for ours, theirs in zip(sample.suspect.steps[:end], sample.baseline.steps, strict=False):
        yield _filled(ours.state), _filled(theirs.state)


def _filled(state: _State) -> _State:
    """Leave out a container's zeros, since one port counts from 0 where another has no entry."""
    return {
        field: [each for each in leaves if each.value != "0"] if field.endswith("[]") else leaves
        for field, leaves in state.items()
    }


def _values(leaves: Iterable[Leaf]) -> tuple[Value, ...]:
    return tuple(leaf.value for leaf in leaves)


def _latest(leaves: Iterable[Leaf]) -> Leaf | None:
    return max(leaves, key=lambda leaf: leaf.writer or 0, default=None)


def _surplus(leaves: Sequence[Leaf], others: Sequence[Leaf]) -> list[Leaf]:
    """Return the leaves whose values the others lack. Of equal ones, those are the latest."""
    left, found = Counter(_values(others)), []
    for leaf in sorted(leaves, key=lambda leaf: leaf.writer or 0):
        left[leaf.value] -= 1
        if left[leaf.value] < 0:
            found.append(leaf)
    return found
