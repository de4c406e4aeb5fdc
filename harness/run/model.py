"""What a runner is asked to do, and what it gives back."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from types import CodeType
from typing import Literal, Protocol, Self, TypeAlias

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
_SEARCH_SETTLE = 0.2  # What a search finds is confirmed with the full time.


class Typist(Protocol):
    """Decides on each line when the program asks for it."""

    is_finished: bool

    def keys(self) -> bytes:
        """Return the next keystrokes, or `b""` when there are none."""

    def show(self, output: bytes) -> None: ...

    def log(self) -> object:
        """Return what it has learnt, once the run is over."""


class PortCompiler(Protocol):
    """Compiles the files in a Python port's folder, in place of Python's own compiler."""

    def compile(self, source: bytes, file: str) -> CodeType: ...


@dataclass(frozen=True)
class ForkOptions:
    cpu_seconds: float = 0
    """A limit that, unlike the timeout, does not depend on how busy the machine is; 0 for none."""
    max_steps: int | None = None
    probes: "Callable[[eml_interp.Program], eml_interp.Probes] | None" = None
    compiler: "Callable[[], PortCompiler] | None" = None
    """Like `probes`, for a Python port."""
    stops_at_divergence: bool = False
    """Whether to end the run, as flooded, at the first output that the job does not expect."""
    is_last: bool = False
    """Whether no other job for this source will follow, so that no server need stay."""
    is_persistent: bool = False
    """Whether one process runs a Python script for job after job, and reads it anew each time.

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
    fork: ForkOptions | None = None
    """Given, the fork server may do the job. Otherwise it gets a fresh process on a terminal."""
    typist: Callable[[object], Typist] | None = None
    """Makes what goes on typing after the input's keystrokes, from the probes or the compiler."""
    stop_signal: int | None = None
    """Sent to a program left waiting on the terminal, which may then exit before it is killed."""
    settle: float = DEFAULT_SETTLE
    rules: Rules = field(default_factory=Rules)
    """How the output may differ from the expected screen, and still be on course."""
    writable: tuple[Path, ...] = ()
    hooks: tuple[tuple[str, tuple[object, ...]], ...] = ()

    @property
    def most_output(self) -> int:
        recorded = len(self.expected.screen) if self.expected else LARGEST_SCREEN
        return min(self.output_limit, recorded + EXCESS_OUTPUT)


@dataclass(frozen=True)
class BoundedInput:
    """An input that a search made, with the limits that stand in for a recording."""

    input: Input
    timeout: float
    usual_output: int = 0
    """Output that passes this by `EXCESS_OUTPUT` counts as endless."""
    settle: float = DEFAULT_SETTLE

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(case.input, case.timeout, len(case.expected.screen), case.settle)

    @property
    def lines(self) -> tuple[bytes, ...]:
        return self.input.lines

    def with_lines(self, lines: Iterable[bytes], *, eof: bool | None = None) -> Self:
        return replace(self, input=self.input.with_lines(lines, eof=eof))

    def within(self, usual_seconds: float) -> Self:
        """Shorten the timeout, so that inputs on which a program hangs do not use up a search."""
        cpu_seconds = math.ceil(max(1, SLOWDOWN * usual_seconds))
        return replace(self, timeout=min(self.timeout, SLOWDOWN * cpu_seconds))

    def job(self, implementation: Implementation, *, may_fork: bool = False) -> Job:
        return Job(
            implementation.confined(),
            self.input,
            self.timeout,
            output_limit=self.usual_output + EXCESS_OUTPUT,
            memory_limit=SEARCH_MEMORY,
            fork=ForkOptions(cpu_seconds=self.timeout / SLOWDOWN) if may_fork else None,
            settle=min(self.settle, _SEARCH_SETTLE) if may_fork else self.settle,
        )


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
    is_forked: bool = False
    """Whether the fork server made it, and not a fresh process on a terminal."""
    steps: int | None = None
    """Counted only under `max_steps`, and only if the program ended."""
    log: object = None
    """What the job's typist learnt."""
    files: Files | None = None
    """What the run left in its folder."""
    unechoed: frozenset[int] = frozenset()
    """The keystrokes, from 0, that were typed with the echo off and that it did not show itself."""
    left_processes: bool = False
    """Whether processes that outlived the program had to be killed."""
    discarded_line: int | None = None
    """The first typed line, from 1, that the program took only in part, or threw away."""
    terminal_faults: tuple[str, ...] = ()
    """How the program left the terminal when it ended, such as "with echo off"."""
    build_output: bytes = b""
    """What the build printed, if that is why it was not run."""

    @property
    def is_cut_off(self) -> bool:
        return self.ending in (Ending.TIMED_OUT, Ending.FLOODED, Ending.EXHAUSTED)

    @property
    def last_words(self) -> bytes:
        """The start of its last line, which after a traceback says why."""
        return self.output.rstrip().rpartition(b"\n")[2][:_LAST_WORDS]


class Cancelled(Exception):
    """The harness no longer wants the run."""
