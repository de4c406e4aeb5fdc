"""Every write to one variable or field, up to the difference."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import NamedTuple

from harness.instrument.script import Script
from harness.instrument.writes import Writes
from harness.run import AWAITS_STOP
from harness.run.model import SLOWDOWN
from harness.run.pool import Pool
from harness.search.target import subject_or_none
from harness.tools.explain.sides import TracedFailure, shown_as
from harness.verdict.results import Row, job_for

NAME = re.compile(r"[^\W\d]\w*")
_SECONDS_FOR_A_HANG = 4


class Assignment(NamedTuple):
    place: str
    text: str
    """The statement's first line."""
    typed: int
    """How many lines had been typed."""
    value: str


@dataclass(frozen=True)
class WriteHistory:
    implementation: str
    name: str
    writes: Sequence[Assignment] | None = None
    """`None` if the implementation cannot be watched."""
    names: Sequence[str] = ()
    """All that its source mentions."""
    is_cut: bool = False


def write_histories(
    pool: Pool, row: Row, failures: Sequence[TracedFailure], wanted: str, is_full: bool
) -> Iterator[WriteHistory]:
    """Yield the history on each side, or of the whole run on every side if the case passes.

    A name such as `self.balance` or `state["low"]` stands for that field of any object.
    """
    sides = [s.implementation for f in failures for s in (*f.suspects[:1], f.baseline) if s]
    sides = sides or [each for each in row.program.implementations if each.engine != "cpython"]
    runs = [(f.offset, f.results[0].transcript) for f in failures if f.suspects]
    last = max((sum(t <= offset for t in run.typed_at) for offset, run in runs), default=math.inf)
    name = NAME.findall(wanted)[-1]
    for each in {each.name: each for each in sides or row.program.implementations}.values():
        if not (subject := subject_or_none(row.program, each)):
            yield WriteHistory(each.name, name)
            continue
        hangs = any(run.is_cut_off and run.implementation == each.name for _, run in runs)
        timeout = _SECONDS_FOR_A_HANG if hangs else SLOWDOWN * row.case.timeout
        job = replace(job_for(row.program, row.case, each), timeout=timeout)
        script = replace(Script.of(subject), probes=Writes(name, wanted != name, is_full))
        [run] = pool.map([methodcaller("watch", job, script)])
        writes = []
        for typed, index, python_line, value in (r for r in run.log if r != AWAITS_STOP):
            file = subject.files[index]
            line = file.line_of(python_line)
            if line and typed <= last:
                place = f"{shown_as(row.program, each, str(file.path))}:{line}"
                writes.append(Assignment(place, file.line_text(line), typed, value))
        names = sorted({word for file in subject.files for word in NAME.findall(file.text)})
        is_cut = run.transcript.is_cut_off
        yield WriteHistory(each.name, name, writes if run.log else None, names, is_cut)
