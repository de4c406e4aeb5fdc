import importlib.util
import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, open_suite, say_if_unconfined
from harness.report.output import print_lines, progress
from harness.run.model import Ending
from harness.run.pool import Pool
from harness.search.budget import Budget
from harness.suite.errors import SuiteError
from harness.text import common_length, counted, listed, visible
from harness.tools.fuzz.campaign import (
    FailingProgram,
    FuzzOptions,
    FuzzResult,
    compared_names,
    fuzz,
)
from harness.tools.fuzz.engines import behaviour_groups
from harness.tools.fuzz.reduction import part_names

_BYTES_SHOWN = 120


@click.command("fuzz")
@options.suite
@options.implementations
@options.seed
@options.number("--count", help="How many programs to try.", default=1000)
@options.seconds
@click.option("--portable", is_flag=True, help="Only programs that upstream's parser accepts.")
@options.number("--findings", help="Go on until N different constructs fail.", default=1)
@options.output("-o", "--output", help="Also write the first finding.")
@options.jobs
def command(
    root: Path | None,
    names: Sequence[str],
    seed: int,
    count: int,
    seconds: float | None,
    portable: bool,
    findings: int,
    output: Path | None,
    jobs: int | None,
) -> None:
    """Compare implementations of EML on generated programs.

    They are interp, cpython, and each command in conformance.toml that uses {entry}.
    """
    suite = open_suite(root)
    has_numpy = bool(importlib.util.find_spec("numpy"))
    chosen = FuzzOptions(suite, compared_names(suite, names), seed, has_numpy, portable)
    if output:
        destinations.vet(output, "program")
    say_if_unconfined()
    with progress() as show, Pool(jobs) as pool:
        result = fuzz(pool, chosen, count, findings, Budget(seconds or math.inf), show)
    if not result.tried:
        raise SuiteError(f"--seconds {seconds:g}: too short for the first program")
    with destinations.console_beside(output):
        print_lines(_report(chosen, result))
    if result.findings and output:
        destinations.deliver(output, result.findings[0].text, is_noted=True)
    if result.is_interrupted:
        raise KeyboardInterrupt
    sys.exit(NONCONFORMING if result.findings or result.never_compared(chosen.names) else 0)


def _report(options: FuzzOptions, result: FuzzResult) -> Iterator[Text]:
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
        words += ", apart from those declined" if result.declined else ""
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
        shown = ("..." if start else "") + visible(run.output[start : start + _BYTES_SHOWN])
        shown += "..." if len(run.output) > start + _BYTES_SHOWN else ""
        ending = f"exit status {run.status}" if run.ending is Ending.EXITED else run.ending.value
        yield Text.assemble((visible(f"  {listed(group)}: "), "bold"), f'"{shown}", {ending}')
        if error_line:
            yield Text(f"    {visible(error_line[: 2 * _BYTES_SHOWN])}", "dim")
    if found.duplicates:
        yield Text(f"  They also disagree on {found.duplicates:,} more with this construct.")
    if not found.is_shrunk:
        yield Text("A smaller program may show it too: shrinking did not run to its end.")
    yield Text()
