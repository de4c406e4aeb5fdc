"""Every write to one variable or field, up to the difference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from harness.explain.evidence import SourceLine, source_line
from harness.explain.explanation import Explanation
from harness.explain.state import last_name
from harness.explain.traced import Target, trace
from harness.run.model import SLOWDOWN, BoundedInput
from harness.run.pool import Pool
from harness.verdict.results import Row


class Assignment(NamedTuple):
    place: SourceLine
    text: str
    """The statement's first line."""
    step: int
    """How many lines had been typed."""
    value: str


@dataclass(frozen=True)
class WriteHistory:
    implementation: str
    name: str
    writes: Sequence[Assignment] | None
    """`None` if the implementation cannot be traced."""
    names: Sequence[str] = ()
    """All that it wrote to."""
    is_cut: bool = False


def write_histories(
    pool: Pool, row: Row, explanations: Sequence[Explanation], wanted: str, is_full: bool
) -> list[WriteHistory]:
    """Return the history on each side, or of the whole run on every side if the case passes.

    A name such as `self.balance` or `state["low"]` stands for that field of any object.
    """
    sides = [each for one in explanations for each in (*one.suspects[:1], one.baseline) if each]
    names = [each.implementation.name for each in sides]
    targets = [Target.of(row.program, name) for name in dict.fromkeys(names or _voices(row))]
    offsets = [(one.offset, one.results[0].transcript) for one in explanations if one.suspects]
    last = max((sum(t <= offset for t in run.typed_at) for offset, run in offsets), default=None)
    case, name = row.case, last_name(wanted)
    watched = name if wanted == name else f".{name}"
    given = BoundedInput(case.input, SLOWDOWN * case.timeout, len(case.expected.screen))
    if any(run.is_cut_off for _, run in offsets):
        given = given.within(1)
    runs = pool.map(
        partial(trace, each, given, watched=watched, is_full=is_full) for each in targets
    )

    histories = []
    for target, run in zip(targets, runs, strict=True):
        steps = run.steps if last is None else run.steps[: last + 1]
        writes = [
            Assignment(*source_line(row.program, target, event.place), index, value)
            for index, step in enumerate(steps)
            for event in step.events
            for value in event.watched[-1:]
        ]
        written = {last_name(each) for event in run.events for each, _ in event.writes}
        is_cut = any(step.is_cut for step in steps)
        histories.append(
            WriteHistory(target.name, name, writes if steps else None, sorted(written), is_cut)
        )
    return histories


def _voices(row: Row) -> list[str]:
    """Return the implementations' names, with only one for the EML."""
    names: dict[object, str] = {}
    for each in row.program.implementations:
        names.setdefault(each.eml_entry or each.name, each.name)
    return list(names.values())
