"""Which bytes of a screen are the terminal's echo of typed lines."""

from collections.abc import Sequence

from harness.run.model import Transcript


def echoes(transcript: Transcript, lines: Sequence[bytes]) -> list[range]:
    """Each includes its newline. A line that was typed with the echo turned off has none."""
    return [
        range(offset, offset + len(line) + 1)
        for index, (offset, line) in enumerate(zip(transcript.typed_at, lines, strict=False))
        if not (transcript.is_piped or index in transcript.unechoed)
        and transcript.output.startswith(line + b"\n", offset)
    ]
