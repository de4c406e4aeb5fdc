"""Which of a program's writes a byte on the screen came from, or that this cannot be told."""

from collections.abc import Sequence
from enum import Enum, auto

from harness.explain.observer.streams import Part
from harness.run.echoes import echoes
from harness.run.model import Transcript


class Untraced(Enum):
    FOREIGN = auto()
    """It did not pass through Python's streams."""
    UNCERTAIN = auto()


def without_echo(transcript: Transcript, lines: Sequence[bytes], offset: int) -> tuple[bytes, int]:
    """Return what the program itself printed, and where `offset` is in that."""
    pieces, start, shift = [], 0, 0
    for echo in echoes(transcript, lines):
        pieces.append(transcript.output[start : echo.start])
        start = echo.stop
        shift += len(range(echo.start, min(echo.stop, offset)))
    return b"".join([*pieces, transcript.output[start:]]), offset - shift


def position_of(
    transcript: Transcript, lines: Sequence[bytes], offset: int, output: Sequence[Sequence[Part]]
) -> int | Untraced:
    """Return the position, among the program's writes, of the printed byte at `offset`.

    A child process may have printed in between, even the very same text. So the pieces are fitted
    to the screen twice, as early as they go and as late, and only what holds for both is believed.
    """
    screen, offset = without_echo(transcript, lines, offset)
    pieces = [b"".join(content for _, content in parts) for parts in output]
    if transcript.is_cut_off and (whole := b"".join(pieces)).startswith(screen):
        screen = whole  # A run that is stopped may have written more than was read.
    earliest, start = [], 0
    for piece in pieces:
        if (start := screen.find(piece, start)) < 0:
            return Untraced.UNCERTAIN
        earliest.append(start)
        start += len(piece)

    latest, verdict = len(screen), Untraced.FOREIGN
    for parts, piece, early in reversed(list(zip(output, pieces, earliest, strict=True))):
        latest = screen.rfind(piece, 0, latest)
        if early <= offset < latest + len(piece):
            if early == latest:
                return _position_in(parts, offset - early)
            verdict = Untraced.UNCERTAIN
    return verdict


def _position_in(parts: Sequence[Part], offset: int) -> int | Untraced:
    for position, content in parts:
        if offset < len(content) and position is not None:
            return position + offset
        if (offset := offset - len(content)) < 0:
            break
    return Untraced.UNCERTAIN
