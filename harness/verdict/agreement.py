"""Runs compared with each other, not with a recording."""

import re
from collections.abc import Mapping, Sequence

from harness.terminal.script import Transcript
from harness.verdict.redaction import reconcile


def agree(first: Transcript, second: Transcript, redactions: Sequence[re.Pattern[str]]) -> bool:
    """Whether they read as many lines, printed the same bytes and ended alike."""
    endings = [(each.ending, each.status, len(each.typed_at)) for each in (first, second)]
    expected, _ = reconcile(first.output, second.output, redactions)
    return endings[0] == endings[1] and expected == second.output


def camps(
    transcripts: Mapping[str, Transcript], redactions: Sequence[re.Pattern[str]]
) -> list[list[str]]:
    """The names, grouped by agreement and in their order. One camp means that all agree."""
    found: list[list[str]] = []
    for name, transcript in transcripts.items():
        for camp in found:
            if agree(transcripts[camp[0]], transcript, redactions):
                camp.append(name)
                break
        else:
            found.append([name])
    return found
