"""A rehearsal: a run in a fork of a warm process, on an imitation of the terminal.

It is tens of times cheaper than a run on the terminal, and is evidence only as far as its caller
has seen it give the terminal's transcripts.
"""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import eml_interp
from harness.suite.model import Case, Implementation
from harness.terminal.keyboard import Typist
from harness.terminal.script import LARGEST_SCREEN, Ending, Transcript

Engine = Literal["interp", "cpython", "python"]

MOST_MEMORY = 2 * 2**30
"""For any run of a search. A changed program, or a large number typed, may ask for all there is."""

_READ_AT_START = ("PYTHON", "LC_", "LANG", "TZ", "LD_")


class NoteTaker(Typist, Protocol):
    def notes(self) -> object:
        """What it has to tell, when the run is over."""


@dataclass(frozen=True)
class Part:
    """All that decides what a program does before it first reads."""

    engine: Engine
    source: Path
    args: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    max_steps: int | None = None
    probes: Callable[[eml_interp.Program], eml_interp.Probes] | None = None


@dataclass(frozen=True)
class Take:
    keystrokes: tuple[bytes, ...]
    timeout: float
    cpu_seconds: float = 0
    """0 for no limit. Unlike `timeout`, it does not depend on how busy the machine is."""
    output_limit: int = LARGEST_SCREEN
    expected: bytes | None = None
    """Given, the run is stopped at the first output that is not this, and counts as flooded."""
    is_last: bool = False
    """No other take of this part will follow."""
    typist: Callable[[eml_interp.Probes | None], NoteTaker] | None = None
    """Types in place of `keystrokes`. Made in the program's process, from the part's probes."""


@dataclass(frozen=True)
class Rehearsed:
    transcript: Transcript
    steps: int | None = None
    """Counted only under `max_steps`, and only if the program ended."""
    exhausted: bool = False
    """It ran out of steps, or of memory."""
    notes: object = None


STUCK = Rehearsed(Transcript(b"", Ending.TIMED_OUT))
"""It timed out, and could not even say how far it had got."""


def call_time() -> None:
    """From inside a rehearsal: ends it as if its `cpu_seconds` were spent."""
    signal.raise_signal(signal.SIGPROF)


def _engine_of(implementation: Implementation) -> Engine | None:
    if implementation.source is None:
        return None
    if implementation.source.suffix == ".py":
        return "python"
    return "cpython" if implementation.name.endswith("cpython") else "interp"


def part_for(case: Case, implementation: Implementation) -> Part | None:
    """`None` for a configured command, and for a case whose environment a fork cannot be given."""
    engine, source = _engine_of(implementation), implementation.source
    if not (engine and source) or any(name.startswith(_READ_AT_START) for name in case.env):
        return None
    return Part(engine, source.absolute(), case.args, tuple(case.env.items()))
