"""The result of `fuzz` on the console."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from harness.fuzz.campaign import FailingProgram, FuzzOptions
from harness.fuzz.engines import behaviour_groups
from harness.run.model import Ending
from harness.text import counted, listed, visible
from harness.verdict.divergence import common_length

_BYTES_SHOWN = 120


def fuzz_report(
    options: FuzzOptions, checksums: Sequence[int], found: FailingProgram | None
) -> Iterator[Text]:
    tried = f"{counted(len(checksums), 'program')} ({len(set(checksums)):,} distinct)"
    tried += f" from seed {options.seed}"
    if not options.has_matrices:
        tried += ", without matrices, as numpy is not installed"
    if found:
        yield from _disagreement(found)
        yield Text.assemble(("FAIL ", "bold red"), f"found within {tried}")
    else:
        words = visible(f"{listed(options.names)} agree on {tried}")
        yield Text.assemble(("PASS ", "bold green"), words)


def _disagreement(found: FailingProgram) -> Iterator[Text]:
    yield Text("The implementations disagree on this program:\n", "bold")
    yield from (Text(f"    {visible(line)}") for line in found.text.splitlines())
    yield Text()
    outputs = [run.transcript.output for run in found.runs.values()]
    alike = min(common_length(outputs[0], output) for output in outputs)
    start = max(alike - _BYTES_SHOWN // 2, 0)
    for group in behaviour_groups(found.runs):
        run, error_line = found.runs[group[0]]
        shown = "..." * bool(start) + visible(run.output[start : start + _BYTES_SHOWN])
        shown += "..." * (len(run.output) > start + _BYTES_SHOWN)
        ending = f"exit status {run.status}" if run.ending is Ending.EXITED else run.ending.value
        yield Text.assemble((visible(f"  {listed(group)}: "), "bold"), f'"{shown}", {ending}')
        if error_line:
            yield Text(f"    {visible(error_line[: 2 * _BYTES_SHOWN])}", "dim")
    if not found.is_shrunk:
        yield Text("A smaller program may show it too: shrinking did not run to its end.")
    yield Text()
