"""Typed lines, and what two runs made of them, in words."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.debug.shrinking import Run
from harness.report.explanation import labelled_diff
from harness.terminal.script import Ending, Transcript
from harness.text import visible
from harness.verdict.divergence import first_divergence
from harness.verdict.endings import signal_name
from harness.verdict.redaction import reconcile


def quoted(line: bytes) -> str:
    return '"' + visible(line.replace(b"\\", b"\\\\").replace(b'"', b'\\"')) + '"'


def numbered(lines: Sequence[bytes]) -> Iterator[Text]:
    for number, line in enumerate(lines, start=1):
        yield Text.assemble((f"  {number:>4}  ", "dim"), (quoted(line), "bold blue"))


def ending_of(run: Transcript) -> str:
    match run.ending:
        case Ending.EXITED:
            return f"exited with status {run.status}"
        case Ending.CRASHED:
            return f"was killed by {signal_name(run.status)}"
        case Ending.WAITING:
            return "was waiting for input"
        case Ending.TIMED_OUT:
            return "timed out"
        case Ending.FLOODED:
            return "printed without end"
        case Ending.NOT_RUN:
            return f"could not be run: {visible(run.reason)}"


def difference(sound: Run, suspect: Run, redactions: Sequence[re.Pattern[str]]) -> Iterator[Text]:
    old, new = sound.transcript, suspect.transcript
    expected, used = reconcile(old.output, new.output, redactions)
    if divergence := first_divergence(expected, new.output):
        labels = (sound.name, visible(suspect.name))
        yield from labelled_diff(labels, expected, new.output, divergence)
    if ending_of(old) != ending_of(new):
        yield Text(visible(f"    {sound.name} {ending_of(old)}; {suspect.name} {ending_of(new)}."))
        if new.status and new.last_words:
            yield Text(f"    its last output: {quoted(new.last_words)}")
    yield from (Text(visible(f"    redacted: text that matches {each}")) for each in used)
