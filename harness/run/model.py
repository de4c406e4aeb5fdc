"""What a runner is asked to do, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import eml_interp
from harness.suite.model import (
    DEFAULT_SETTLE,
    LARGEST_SCREEN,
    Case,
    Expected,
    Files,
    Implementation,
    Input,
)
from harness.suite.rules import Rules

Pacing: TypeAlias = Literal["auto", "recording"]

EXCESS_OUTPUT = 2**20
"""Output that passes the recording by more than this counts as endless."""
SEARCH_MEMORY = 2 * 2**30
"""The limit for a search's runs. A mutant, or a large typed number, may ask for all there is."""
SLOWDOWN = 4
"""How many times longer than usual a run may take before it counts as hanging."""

_LAST_WORDS = 300


class Typist(Protocol):
    """Decides on each line when the program asks for it."""

    is_finished: bool

    def keys(self) -> bytes:
        """Return the next keystrokes, or `b""` when there are none."""

    def show(self, output: bytes) -> None: ...

    def log(self) -> object:
        """Return what it has learnt, once the run is over."""


class Instrument(Protocol):
    """What is sent into a run's Python process to watch it."""

    def start(self, log: Callable[[object], None], entry: str, args: tuple[str, ...]) -> None:
        """Get ready, before the program starts. `log` takes whatever `marshal` can hold."""


class ForkableInstrument(Instrument, Protocol):
    """One that the fork server can use too, as it runs the program itself."""

    def run(self, entry: Path, args: Sequence[str]) -> "eml_interp.Ending": ...

    def end_step(self, typed: int) -> list[object]:
        """Return the records of all that has happened since the last call, after `typed` lines."""


@dataclass(frozen=True)
class ForkOptions:
    cpu_seconds: float = 0
    """A limit that, unlike the timeout, does not depend on how busy the machine is; 0 for none."""
    max_steps: int | None = None
    stops_at_divergence: bool = False
    """Whether to end the run, as flooded, at the first output that the job does not expect."""
    is_last: bool = False
    """Whether no other job for this source will follow, so that no server need stay."""
    is_persistent: bool = False
    """Whether one process runs an instrument for job after job, with no fork.

    That is several times quicker, but less faithful: the runs share the standard library's state.
    """


@dataclass(frozen=True)
class Job:
    implementation: Implementation
    input: Input
    timeout: float
    expected: Expected | None = None
    """Bounds the output, and guides the typing where the system cannot say when to type."""
    pacing: Pacing = "auto"
    output_limit: int = LARGEST_SCREEN
    memory_limit: int | None = None
    typist: Callable[[], Typist] | None = None
    """Makes what goes on typing after the input's keystrokes."""
    settle: float = DEFAULT_SETTLE
    rules: Rules = field(default_factory=Rules)
    """How the output may differ from the expected screen, and still be on course."""

    @classmethod
    def of(cls, implementation: Implementation, case: Case) -> Self:
        """Return a job that the case's recording neither paces nor bounds."""
        return cls(implementation, case.input, case.timeout, settle=case.settle)

    @cached_property
    def most_output(self) -> int:
        recorded = len(self.expected.screen) if self.expected else LARGEST_SCREEN
        return min(self.output_limit, recorded + EXCESS_OUTPUT)

    @property
    def most_stderr(self) -> int:
        recorded = len(self.expected.stderr) if self.expected else LARGEST_SCREEN
        return min(self.output_limit, recorded + EXCESS_OUTPUT)


class Ending(Enum):
    EXITED = "exited"
    WAITING = "waiting"
    """It asks for input, and there is none left."""
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    FLOODED = "endless-output"
    EXHAUSTED = "exhausted"
    """It passed a search's limit on memory or steps."""
    NOT_RUN = "not-run"


class Usage(NamedTuple):
    """The seed and the clock that a run was given, and what it made of them."""

    seed: int | None
    clock: datetime | None
    drawn: int
    drawn_at: tuple[int, ...]
    """How many numbers it had drawn when each keystroke was typed. A fork does not say."""
    is_clock_used: bool
    """Whether the program itself read the time or slept. A compiled one is not seen to."""
    is_covered: bool
    """Whether any of its processes had a runtime for which there is a shim."""


@dataclass(frozen=True)
class Transcript:
    output: bytes
    ending: Ending
    status: int | None = None
    """The exit status, or for a crash the signal."""
    typed_at: tuple[int, ...] = ()
    """For each line that the program took, how much output there was when it was typed."""
    pacing: Pacing | Literal["timer"] = "auto"
    """`timer` if silence ever decided when to type or to stop. Otherwise `recording` if the
    driver ever had to act without seeing what the program was doing."""
    seconds: float = 0.0
    reason: str = ""
    """Why it was not run."""
    implementation: str = ""
    files: Files | None = None
    """What the run left in its folder."""
    unechoed: frozenset[int] = frozenset()
    """The keystrokes, from 0, that were typed with the echo off and that it did not show itself."""
    password_keys: frozenset[int] = frozenset()
    """Keys seldom have an echo. These were typed while it read a whole line without one."""
    left_processes: bool = False
    """Whether processes that outlived the program had to be killed."""
    discarded_line: int | None = None
    """The first typed line, from 1, that the program took only in part, or threw away."""
    has_unseen_flush: bool = False
    """Whether it flushed its input, on a system that does not show whether a line was there."""
    terminal_faults: tuple[str, ...] = ()
    """How the program left the terminal when it ended, such as "with echo off"."""
    build_output: bytes = b""
    """What the build printed, if that is why it was not run."""
    is_piped: bool = False
    """If so, `output` is standard output alone, and every line counts as typed before it."""
    stderr: bytes = b""
    is_pipe_unread: bool = False
    """Whether it took not one byte from its standard input."""
    usage: Usage | None = None
    """Only if its input has a seed or a clock."""

    @property
    def is_cut_off(self) -> bool:
        return self.ending in (Ending.TIMED_OUT, Ending.FLOODED, Ending.EXHAUSTED)

    @property
    def messages(self) -> bytes:
        """The stream on which a traceback would be."""
        return self.stderr if self.is_piped else self.output

    @property
    def last_words(self) -> bytes:
        """The start of its last line, which after a traceback says why."""
        return (self.stderr or self.output).rstrip().rpartition(b"\n")[2][:_LAST_WORDS]

    def echoes(self, lines: Sequence[bytes]) -> list[range]:
        """Return where the terminal showed each typed line, with its newline, if it did."""
        return [
            range(offset, offset + len(line) + 1)
            for index, (offset, line) in enumerate(zip(self.typed_at, lines, strict=False))
            if not (self.is_piped or index in self.unechoed)
            and self.output.startswith(line + b"\n", offset)
        ]


class Watched(NamedTuple):
    """A run that a tool has asked for, with what else was learnt from it."""

    transcript: Transcript
    log: Sequence[Any] = ()
    """The instrument's records."""
    typed: Any = None
    """What the job's typist learnt."""
    is_forked: bool = False
    """Whether the fork server made it, and not a fresh process on a terminal."""
    steps: int | None = None
    """Counted only under `max_steps`, and only if the program ended."""


class Cancelled(Exception):
    """The harness no longer wants the run."""
