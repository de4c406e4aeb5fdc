"""What the driver is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, TypeAlias

End: TypeAlias = Literal["exit", "waiting", "eof"]
Pacing: TypeAlias = Literal["auto", "recording"]

END_OF_FILE = b"\x04"
LONGEST_LINE = 4095
"""A terminal echoes a longer line whole, and silently cuts it for the program."""
LARGEST_SCREEN = 128 * 2**20
EXCESS_OUTPUT = 2**20
"""Output that passes the recording by more than this counts as endless."""

_LAST_WORDS = 300


def untypeable(line: bytes) -> str | None:
    """Why a terminal would not hand `line` to a program as it is."""
    if len(line) > LONGEST_LINE:
        return f"the line has {len(line)} bytes, and a terminal takes at most {LONGEST_LINE}"
    if END_OF_FILE in line:
        return 'Ctrl-D cannot be part of a line; to type end of file, set end = "eof"'
    return None


@dataclass(frozen=True)
class Script:
    command: tuple[str, ...]
    lines: tuple[bytes, ...]
    recording: bytes | None
    """Bounds the output, and guides the typing where the system cannot say when to type."""
    timeout: float
    end: End = "exit"
    env: Mapping[str, str] = field(default_factory=dict)
    pacing: Pacing = "auto"
    output_limit: int = LARGEST_SCREEN
    """Past this many bytes the output counts as endless."""

    @property
    def keystrokes(self) -> tuple[bytes, ...]:
        lines = tuple(line + b"\n" for line in self.lines)
        return (*lines, END_OF_FILE) if self.end == "eof" else lines


class Ending(Enum):
    EXITED = "exited"
    WAITING = "waiting"
    """It asks for input, and there is none left."""
    CRASHED = "crashed"
    TIMED_OUT = "timed-out"
    FLOODED = "endless-output"
    NOT_RUN = "not-run"


@dataclass(frozen=True)
class Transcript:
    output: bytes
    ending: Ending
    status: int | None = None
    """The exit status, or for a crash the signal."""
    typed_at: tuple[int, ...] = ()
    """For each line that the program took, how much output there was when it was typed."""
    pacing: Pacing = "auto"
    """`recording` if the driver ever had to act without seeing what the program was doing."""
    seconds: float = 0.0
    reason: str = ""
    """Why it was not run."""

    @property
    def last_words(self) -> bytes:
        """The start of its last line, which after a traceback says why."""
        return self.output.rstrip().rpartition(b"\n")[2][:_LAST_WORDS]
