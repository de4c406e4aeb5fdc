"""Which of the values that the suspect wrote, between two prompts, the other side had too.

This sees what a snapshot misses: arguments, results and local variables. A write is held against
the name on the other side that has shared most of its values, or else against all that side's data.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from harness.explain.samples import Sample
from harness.explain.traced import TracedRun
from harness.explain.tracing.statements import Location
from harness.explain.tracing.steps import Value
from harness.text import decoded

_Site: TypeAlias = tuple[Location, str]
_Held: TypeAlias = list[list[tuple[str, Value, set[str]]]]
"""For each event, each write's name and value, and the names that the other side had it under."""

_ANYWHERE = ""
_CONSTANTS = ("True", "False", "None")
_COMMON = {"0", "1", "-1", "''", "[]"}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class Agreement(NamedTuple):
    """How an event's values compare with the other side's. Both figures are from 0 to 1."""

    right: float = 0
    wrong: float = 0
    name: str = ""
    value: Value = ""
    """With `name`, the write that looks most wrong."""
    is_foreign: bool = False
    """Whether the other side did not have that value at all in this step."""


def agreements(samples: Sequence[Sample]) -> list[list[Agreement]]:
    """Return, for each sample, an agreement for each of the suspect's events."""
    held = [_held(sample) for sample in samples]
    partners = _partners(samples, held)
    found = []
    for sample, events in zip(samples, held, strict=True):
        found.append(row := list[Agreement]())
        for event, writes in zip(sample.suspect.events, events, strict=True):
            best = Agreement()
            for name, value, holders in writes:
                strength, partner = partners[event.place, name]
                if partner not in holders and strength > best.wrong:
                    best = Agreement(0, strength, name, value, not holders)
                elif partner in holders and not best.wrong and value not in _COMMON:
                    best = Agreement(max(best.right, strength))
            row.append(best)
    return found


def _held(sample: Sample) -> _Held:
    found: _Held = []
    for index, step in enumerate(sample.suspect.steps):
        if index >= len(sample.baseline.steps) or sample.baseline.steps[index].is_cut:
            found += [[] for _ in step.events]
            continue
        names, text = _known(sample.baseline, index)
        for event in step.events:
            found.append(writes := [])
            for name, value in event.writes:
                is_shown = value[:1] in "'\"" and value[1:-1].replace("\\n", "\n") in text
                holders = {_ANYWHERE, *names[value]} if value in names else set()
                if value not in _CONSTANTS:
                    writes.append((name, value, holders | {_ANYWHERE} if is_shown else holders))
    return found


def _known(run: TracedRun, step: int) -> tuple[dict[Value, set[str]], str]:
    """Return each value that a run had in a step, with the names it was given, and the output."""
    text = decoded(run.transcript.output[run.shown(step)])
    names: dict[Value, set[str]] = {number: set() for number in _NUMBER.findall(text)}
    for each in run.steps[max(step - 1, 0) : step + 1]:
        names.update((leaf.value, set()) for leaves in each.state.values() for leaf in leaves)
    for event in run.steps[step].events:
        for name, value in event.writes:
            names.setdefault(value, set()).add(
                f"{name} {event.place.line}" if name == "return" else name
            )
    return names, text


def _partners(samples: Sequence[Sample], held: Sequence[_Held]) -> dict[_Site, tuple[float, str]]:
    """Return, for each write in the source, how far it follows which name on the other side."""
    written = defaultdict[_Site, set[Value]](set)
    shared = defaultdict[_Site, dict[str, set[Value]]](lambda: {_ANYWHERE: set()})
    their_names = {name for s in samples for e in s.baseline.events for name, _ in e.writes}
    for sample, events in zip(samples, held, strict=True):
        # What is unshared in the step that goes wrong may be the fault, so it does not count.
        end = sample.suspect.numbers(sample.wrong_at.step).start if sample.wrong_at else len(events)
        for number, writes in enumerate(events):
            for name, value, holders in writes:
                site = sample.suspect.events[number].place, name
                for other in (*holders, *their_names & {name} - {"return"}, _ANYWHERE):
                    values = shared[site].setdefault(other, set())
                    values.update([value] if other in holders else [])
                if number < end or holders:
                    written[site].add(value)

    def strength(site: _Site, other: str) -> float:
        values = shared[site][other]
        agreed = len(values - _COMMON) + 0.3 * len(values & _COMMON)
        agreed += 1 if other == site[1] else 0.3 if other == _ANYWHERE else 0
        share = agreed / (agreed + len(written[site] - values) + 0.7)
        return 0.7 * share if other == _ANYWHERE else share

    return {site: max((strength(site, o), o) for o in others) for site, others in shared.items()}
