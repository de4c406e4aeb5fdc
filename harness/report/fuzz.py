"""The result of `fuzz` on the console."""

from collections.abc import Iterator

from rich.text import Text

from harness.run.model import Ending
from harness.text import common_length, counted, listed, visible
from harness.tools.fuzz.campaign import FailingProgram, FuzzOptions, FuzzResult
from harness.tools.fuzz.engines import behaviour_groups
from harness.tools.fuzz.reduction import part_names

_BYTES_SHOWN = 120


def fuzz_report(options: FuzzOptions, result: FuzzResult) -> Iterator[Text]:
    kind = "portable program" if options.is_portable else "program"
    tried = f"{counted(result.tried, kind)} ({len(result.distinct):,} distinct)"
    tried += f" from seed {options.seed}"
    if not options.has_matrices:
        tried += ", without matrices, as numpy is not installed"
    for finding in result.findings:
        yield from _disagreement(finding)
    for name, count in result.declined.items():
        yield Text(visible(f"{name} declined {count:,} of {counted(result.tried, 'program')}."))
    if result.findings:
        words = f"{counted(len(result.findings), 'finding')} within {tried}"
        yield Text.assemble(("FAIL ", "bold red"), words)
    elif names := result.never_compared(options.names):
        words = visible(f"nothing was compared with {listed(names)} in {tried}")
        yield Text.assemble(("FAIL ", "bold red"), words)
    else:
        words = visible(f"{listed(options.names)} agree on {tried}")
        words += ", apart from those declined" * bool(result.declined)
        yield Text.assemble(("PASS ", "bold green"), words)


def _disagreement(found: FailingProgram) -> Iterator[Text]:
    parts = part_names(found.construct) if found.is_shrunk else []
    uses = visible(f", which uses {listed(parts)}") if parts else ""
    yield Text(f"The implementations disagree on this program{uses}:\n", "bold")
    yield from (Text(f"    {visible(line)}") for line in found.text.splitlines())
    yield Text()
    outputs = [run.transcript.output for run in found.runs.values() if not run.is_declined]
    alike = min(common_length(outputs[0], output) for output in outputs)
    start = max(alike - _BYTES_SHOWN // 2, 0)
    for group in behaviour_groups(found.runs):
        run, error_line, _ = found.runs[group[0]]
        shown = "..." * bool(start) + visible(run.output[start : start + _BYTES_SHOWN])
        shown += "..." * (len(run.output) > start + _BYTES_SHOWN)
        ending = f"exit status {run.status}" if run.ending is Ending.EXITED else run.ending.value
        yield Text.assemble((visible(f"  {listed(group)}: "), "bold"), f'"{shown}", {ending}')
        if error_line:
            yield Text(f"    {visible(error_line[: 2 * _BYTES_SHOWN])}", "dim")
    if found.duplicates:
        yield Text(f"  They also disagree on {found.duplicates:,} more with this construct.")
    if not found.is_shrunk:
        yield Text("A smaller program may show it too: shrinking did not run to its end.")
    yield Text()
