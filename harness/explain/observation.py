"""A run with the observer inside it, and what its log says."""

import marshal
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import harness
from harness.explain.observer.streams import Part
from harness.explain.observer.watcher import ObserverOptions
from harness.run.model import Job, Transcript
from harness.run.pool import Pool


class StackFrame(NamedTuple):
    file: str
    line: int
    function: str
    variables: list[tuple[str, str]]


@dataclass
class Read:
    lines_before: int
    stack: list[StackFrame] | None
    lines_taken: int | None = None
    """How many lines the read took, or `None` if it never returned."""


class Write(NamedTuple):
    positions: range
    stack: list[StackFrame]
    exception: str | None = None
    """The exception, if the write is part of a traceback that Python printed."""


class Event(NamedTuple):
    stack: list[StackFrame]
    detail: Any


@dataclass
class Observation:
    transcript: Transcript
    output: list[list[Part]] = field(default_factory=list)
    """What went to the terminal by way of Python, in that order; each list in one piece."""
    writes: list[Write] = field(default_factory=list)
    reads: list[Read] = field(default_factory=list)
    last: dict[str, Event] = field(default_factory=dict)
    """The last event of each of the kinds `raise`, `exit` and `running`."""

    def writer(self, position: int) -> Write | None:
        """Return the write that covers a position, if the observer was told to log it."""
        return next((write for write in self.writes if position in write.positions), None)


def observe(pool: Pool, job: Job, options: ObserverOptions) -> Observation | None:
    """Do a job observed. Return `None` if the observer got into no Python, or into several."""
    with tempfile.TemporaryDirectory(prefix="eml-explain-") as folder:
        log = Path(folder, "log")
        log.touch()
        root = str(Path(harness.__file__).parent.parent)
        arguments = (root, str(log), tuple(options))
        hook = (str(Path(__file__).with_name("observer") / "startup.py"), arguments)
        [transcript] = pool.run([replace(job, hooks=(hook,), writable=(Path(folder),))])
        records = list(_records(log))
    return _parsed(transcript, records) if records.count(("start",)) == 1 else None


def _records(log: Path) -> Iterator[tuple[Any, ...]]:
    with log.open("rb") as stream:
        while True:
            try:
                yield marshal.load(stream)
            except (EOFError, ValueError):  # The end, or a record cut short with the process.
                return


def _parsed(transcript: Transcript, records: list[tuple[Any, ...]]) -> Observation:
    seen, lines = Observation(transcript), 0
    for record in records:
        match record:
            case "output", parts:
                seen.output.append(parts)
            case "write", position, size, stack:
                seen.writes.append(Write(range(position, position + size), _calls(stack)))
            case "traceback", position, size:
                seen.writes.append(Write(range(position, position + size), *seen.last["raise"]))
            case "read", stack:
                seen.reads.append(Read(lines, stack and _calls(stack)))
            case "took", count:
                seen.reads[-1].lines_taken = count
                lines += count
            case kind, stack, detail:
                seen.last[kind] = Event(_calls(stack), detail)
    return seen


def _calls(stack: list[Any]) -> list[StackFrame]:
    return [StackFrame(*call) for call in stack]
