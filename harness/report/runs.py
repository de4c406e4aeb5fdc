"""Typed lines, and what two runs made of them, in words."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.report.failures import labelled_diff
from harness.report.file_diff import file_diff
from harness.report.privacy import Mask
from harness.run.model import Transcript
from harness.suite.rules import Rules
from harness.text import visible
from harness.verdict.compare import screens
from harness.verdict.divergence import first_divergence
from harness.verdict.endings import ending_of
from harness.verdict.file_differences import file_differences


def quoted(line: bytes) -> str:
    return '"' + visible(line.replace(b"\\", b"\\\\").replace(b'"', b'\\"')) + '"'


def numbered(lines: Sequence[bytes]) -> Iterator[Text]:
    for number, line in enumerate(lines, start=1):
        yield Text.assemble((f"  {number:>4}  ", "dim"), (quoted(line), "bold blue"))


def difference(old: Transcript, new: Transcript, rules: Rules, mask: Mask) -> Iterator[Text]:
    expected, output = screens(old, new, rules)
    outputs = mask.screen(expected), mask.screen(output)
    if divergence := first_divergence(*outputs):
        labels = (old.implementation, visible(new.implementation))
        yield from labelled_diff(labels, *outputs, divergence)
    if ending_of(old) != ending_of(new):
        endings = "; ".join(f"{run.implementation} {ending_of(run)}" for run in (old, new))
        yield Text(visible(f"    {endings}."))
        if new.status and new.last_words:
            yield Text(f"    its last output: {quoted(mask.run(new).last_words)}")
    for each in file_differences(mask.files(old.files), mask.files(new.files)):
        yield Text(visible(f"    {new.implementation}'s {each}"))
        yield from file_diff(each)
    used = rules.of(old.implementation, new.implementation).reconcile(old.output, new.output)
    yield from (Text(visible(f"    redacted: text that matches {p}")) for p in used.redactions)
    yield from (
        Text(visible(f"    normalized: text that matches {p}")) for p in used.normalizations
    )
