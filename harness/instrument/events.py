"""The observer's log, read back: which write or read each byte of the screen belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from harness.run.model import Transcript, Watched

if TYPE_CHECKING:
    from harness.instrument.streams import Part


class Gap(Enum):
    """Why no line can be named."""

    UNOBSERVED = auto()
    DISTURBED = auto()
    FOREIGN = auto()
    """The byte did not pass through Python's streams."""
    UNCERTAIN = auto()


class StackFrame(NamedTuple):
    file: str
    line: int
    function: str
    variables: list[tuple[str, str]]


class Event(NamedTuple):
    stack: Sequence[StackFrame] = ()
    detail: Any = None


@dataclass
class Events:
    run: Transcript
    lines: Sequence[bytes]
    output: list[list["Part"]] = field(default_factory=list)
    """What went to the terminal by way of Python, in that order; each list in one piece."""
    writes: dict[range, Event] = field(default_factory=dict)
    """By their positions. The detail of a write that is part of a traceback is the exception."""
    reads: list[Event] = field(default_factory=list)
    """The detail is how many lines the read took, or `None` if it never returned."""
    last: dict[str, Event] = field(default_factory=dict)
    """The last event of each of the kinds `raise`, `exit` and `running`."""

    @classmethod
    def of(cls, watched: Watched, lines: Sequence[bytes]) -> Self:
        seen = cls(watched.transcript, lines)
        for record in watched.log:
            match record:
                case "output", parts:
                    seen.output.append(parts)
                case "write", position, size, stack:
                    seen.writes[range(position, position + size)] = _event(stack)
                case "traceback", position, size:
                    seen.writes[range(position, position + size)] = seen.last["raise"]
                case "read", stack:
                    seen.reads.append(_event(stack or ()))
                case "took", count:
                    seen.reads[-1] = seen.reads[-1]._replace(detail=count)
                case kind, stack, detail:
                    seen.last[kind] = _event(stack, detail)
        return seen

    def writer(self, position: int | Gap) -> Event | None:
        """Return the write that covers a position, if the observer was told to log it."""
        return next((write for span, write in self.writes.items() if position in span), None)

    def position(self, offset: int) -> int | Gap:
        """Return the position, among the writes, of the byte at `offset`, or else of the last.

        A child process may have printed in between, even the very same text. So the pieces are
        fitted to the screen as early as they go and as late, and only what holds for both counts.
        """
        pieces = [b"".join(content for _, content in parts) for parts in self.output]
        if offset >= len(self.run.output):
            return _position_in(self.output[-1], len(pieces[-1]) - 1) if pieces else Gap.UNCERTAIN
        screen, offset = without_echo(self.run, self.lines, offset)
        if self.run.is_cut_off and (whole := b"".join(pieces)).startswith(screen):
            screen = whole  # A run that is stopped may have written more than was read.
        earliest, start = [], 0
        for piece in pieces:
            if (start := screen.find(piece, start)) < 0:
                return Gap.UNCERTAIN
            earliest.append(start)
            start += len(piece)

        latest, gap = len(screen), Gap.FOREIGN
        for parts, piece, early in reversed(list(zip(self.output, pieces, earliest, strict=True))):
            latest = screen.rfind(piece, 0, latest)
            if early <= offset < latest + len(piece):
                if early == latest:
                    return _position_in(parts, offset - early)
                gap = Gap.UNCERTAIN
        return gap


def without_echo(run: Transcript, lines: Sequence[bytes], offset: int) -> tuple[bytes, int]:
    """Return what the program itself printed, and where `offset` is in that."""
    pieces, start, shift = [], 0, 0
    for echo in run.echoes(lines):
        pieces.append(run.output[start : echo.start])
        start = echo.stop
        shift += len(range(echo.start, min(echo.stop, offset)))
    return b"".join([*pieces, run.output[start:]]), offset - shift


def _position_in(parts: Sequence["Part"], offset: int) -> int | Gap:
    for position, content in parts:
        if offset < len(content):
            return Gap.UNCERTAIN if position is None else position + offset
        offset -= len(content)
    return Gap.UNCERTAIN


def _event(stack: Sequence[Any], detail: Any = None) -> Event:
    return Event([StackFrame(*call) for call in stack], detail)
