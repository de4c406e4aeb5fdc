"""Following one failing run back from its wrong output, through what each statement read.

This is a backward dynamic slice in which each event has a weight. The weight falls with distance
and past values that were right, and it gathers where wrong values start.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from harness.explain.samples import Position, Sample
from harness.explain.state import FieldPair, StateDifference, last_name, state_differences
from harness.explain.traced import TracedRun
from harness.explain.tracing.statements import Location, read_source
from harness.explain.writes import Agreement
from harness.verdict.compare import raised

Weights: TypeAlias = dict[int, float]
"""By the number of the event."""

_DECAY, _CONTROL, _GUARD, _NEGLIGIBLE = 0.9, 0.6, 0.7, 0.01
_VERIFIED, _RIGHT, _DOWNSTREAM, _OFF_THE_TRAIL = 0.3, 0.6, 0.7, 0.5
_LAST_EVENTS = 50


@dataclass(frozen=True)
class Slice:
    near: Weights
    """By distance alone."""
    guided: Weights
    """Also by which values were right and which were wrong."""
    from_state: Weights
    """The same, but starting from the first difference in the data."""
    sharing: Weights
    """The events that made the differing container one object with another."""
    difference: StateDifference | None
    """The first difference in the data on which the wrong output depends."""
    relevance: float
    """From 0 to 1: how sure that is."""


def slice_of(
    sample: Sample, at: Position, pairs: Sequence[FieldPair], agreed: Sequence[Agreement]
) -> Slice:
    run = sample.suspect
    symptoms = _symptoms(run, sample, at)
    near = _backward(run, symptoms)
    theirs = _backward(sample.baseline, _symptoms(sample.baseline, sample, at))
    difference, relevance = _first_relevant(state_differences(sample, pairs), near, theirs)
    suspects = _state_suspects(run, difference) if difference else {}
    sharing = dict.fromkeys(_sharing(sample, difference), relevance) if difference else {}
    good = verified_events(run, min(symptoms, default=0))

    wrong: list[float] = []
    inherited: list[float] = []
    for number, event in enumerate(run.events):
        read = max((wrong[n] for n in event.data if n < number), default=0)
        decided = max((wrong[n] for n in event.control if n < number), default=0)
        inherited.append(max(read, 0.7 * decided))
        own = agreed[number].wrong
        if difference and difference.suspect and difference.suspect.writer == number in suspects:
            own = max(own, difference.pair.strength)
        passed_on = 0.97 * inherited[-1] * (1 - agreed[number].right)
        wrong.append(max(own, passed_on) * (_VERIFIED if number in good else 1))

    def guide(number: int, earlier: int) -> float:
        factor = _VERIFIED if earlier in good and number not in good else 1
        factor *= 1 - _OFF_THE_TRAIL * max(inherited[number] - wrong[earlier], 0)
        return factor * (1 - _RIGHT * agreed[earlier].right) / math.pow(_DECAY, wrong[earlier])

    def guided(seeds: Weights) -> Weights:
        weights = _backward(run, seeds, guide)
        return {n: weight * (1 - _DOWNSTREAM * inherited[n]) for n, weight in weights.items()}

    from_state = guided({number: weight * relevance for number, weight in suspects.items()})
    end = max(suspects, default=len(run.events)) + 1

    def early(weights: Weights) -> Weights:
        """Discount what came after the data was wrong already."""
        return {n: weight * (1 - relevance * (n >= end)) for n, weight in weights.items()}

    return Slice(early(near), early(guided(symptoms)), from_state, sharing, difference, relevance)


def by_place(run: TracedRun, weights: Mapping[int, float]) -> dict[Location, float]:
    """Return each statement's highest weight."""
    ordered = sorted(weights, key=weights.__getitem__)
    return {run.events[number].place: weights[number] for number in ordered}


def verified_events(run: TracedRun, end: int) -> set[int]:
    """Return the events whose values went into what was printed before the event `end`."""
    found = {number for number in range(end) if run.events[number].printed}
    for number in reversed(range(end)):
        if number in found:
            found.update(run.events[number].data)
    return found


def _symptoms(run: TracedRun, sample: Sample, at: Position) -> Weights:
    """Return the events at which a run shows the difference."""
    numbers, start = run.numbers(at.step), run.shown(at.step).start
    typed = b"".join(sample.given.input.keystrokes[max(at.step - 1, 0) : at.step])
    start += len(typed) * run.transcript.output.startswith(typed, start)
    silent: Weights = {}  # The events since the last output, any of which may have left some out.
    for number in numbers:
        event = run.events[number]
        end = start + len(event.printed.encode(errors="replace"))
        if event.printed and end > at.offset:
            return {**(silent if start >= at.offset else {}), number: 1}
        silent, start = {} if event.printed else {**silent, number: _CONTROL}, end
        if len(silent) > _LAST_EVENTS:
            del silent[next(iter(silent))]
    raising = [number for number in numbers if run.events[number].raises]
    if raising and raised(run.transcript):
        return {raising[-1]: 1}
    if run.is_cut:
        return dict.fromkeys(range(len(run.events))[-_LAST_EVENTS:], _CONTROL)
    if sample.suspect.transcript.output == sample.baseline.transcript.output:
        saving = [number for number, event in enumerate(run.events) if event.saves]
        silent |= dict.fromkeys(saving[-_LAST_EVENTS:], 1)
    return {**silent, **dict.fromkeys(numbers[-1:], 1)}


def _backward(
    run: TracedRun, seeds: Weights, guide: Callable[[int, int], float] = lambda number, earlier: 1
) -> Weights:
    weights, events = dict(seeds), run.events
    for number in reversed(range(max(seeds, default=0) + 1)):
        if (weight := weights.get(number, 0)) < _NEGLIGIBLE:
            continue
        event = events[number]
        for factor, links in ((1, event.data), (_CONTROL, event.control), (_GUARD, event.guards)):
            for earlier in (each for each in links if each < number):
                decay = 0.99 if events[earlier].place == event.place else _DECAY
                passed = weight * min(factor * decay * guide(number, earlier), 1)
                weights[earlier] = max(weights.get(earlier, 0), passed)
    return weights


def _first_relevant(
    differences: Iterable[StateDifference], ours: Weights, theirs: Weights
) -> tuple[StateDifference | None, float]:
    """Return the first that the output depends on, unless a later one matters much more."""
    found, best = None, 0.27
    for each in differences:
        sides = ((each.suspect, ours), (each.baseline, theirs))
        weight = max(w.get(leaf.writer or -1, 0) for leaf, w in sides if leaf)
        if (relevance := weight**0.25 * each.pair.strength) > 1.3 * best:
            found, best = each, relevance
    return found, best if found else 0


def _state_suspects(run: TracedRun, difference: StateDifference) -> Weights:
    """Return the events that wrote the differing value, or that may have failed to write it."""
    numbers, leaf = run.numbers(difference.step), difference.suspect
    if leaf and leaf.writer is not None and leaf.writer in numbers:
        return {leaf.writer: 1}
    name, found = last_name(difference.pair.suspect), {}
    files = {run.events[number].place.file for number in numbers}
    mentioning = {place for file in files for place in _mentioning(file, name)}
    for number in numbers:
        event = run.events[number]
        if event.place in mentioning and not event.printed:
            found[number] = 1.0
        elif event.writes:
            found[number] = 0.4
    return found


def _sharing(sample: Sample, difference: StateDifference) -> Iterator[int]:
    """Yield the event that stored the container in a second place, if the other side shares less.

    If the container is a parameter's default, also yield the definition that made it.
    """
    ours, theirs = (run.steps[difference.step] for run in (sample.suspect, sample.baseline))
    leaves = [difference.suspect] if difference.suspect else ours.state[difference.pair.suspect]
    events = sample.suspect.events
    for holder in {leaf.holder for leaf in leaves} & ours.aliases.keys():
        if len(ours.aliases) > len(theirs.aliases):
            yield (latest := ours.aliases[holder][-1])
            for number in events[latest].data:
                file, line = events[number].place
                if read_source(file).by_line[line].keyword == "def":
                    yield number


def _mentioning(file: str, name: str) -> set[Location]:
    """Return the statements that have a name in them, and the branches that lead to those."""
    found = set()
    for statement in read_source(file).statements:
        if any(token.text.strip("'\"") == name for token in statement.tokens):
            found.add(Location(file, statement.line))
            if statement.header and statement.header.is_branch:
                found.add(Location(file, statement.header.line))
    return found
