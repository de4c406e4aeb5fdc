import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
from rich.text import Text

from harness.cli import destinations, options
from harness.cli.opening import open_suite
from harness.cli.outcome import NONCONFORMING
from harness.rehearsing.crew import Crew, OutOfTime
from harness.report.printing import print_lines
from harness.search import limits
from harness.search.display import meter
from harness.search.fuzzing import campaign
from harness.search.fuzzing.campaign import Batch, Disagreement, Plan
from harness.search.fuzzing.trial import ENGINES, eml_commands, sides
from harness.suite.documents import suggestion
from harness.suite.folder import Suite
from harness.suite.model import SuiteError
from harness.text import counted, listed, visible
from harness.verdict.divergence import common_length

_SHRINKING_SECONDS = 120
_BYTES_SHOWN = 120


@click.command("fuzz")
@options.suite
@options.implementations
@limits.seed
@click.option(
    "--count", type=click.IntRange(min=1), default=1000, metavar="N", help="Default: 1000."
)
@limits.seconds
@click.option("-o", "--output", type=options.FILE_TO_WRITE, help="Also write the program found.")
@options.jobs
def command(
    root: Path | None,
    names: Sequence[str],
    seed: int,
    count: int,
    seconds: float | None,
    output: Path | None,
    jobs: int,
) -> None:
    """Compare implementations of EML on generated programs.

    They are interp, cpython, and each command in conformance.toml that uses {entry}.
    """
    suite = open_suite(root)
    plan = Plan(suite, _compared(suite, names), seed, bool(importlib.util.find_spec("numpy")))
    if output:
        destinations.vet(output)
    checksums: list[int] = []
    with meter() as show:
        last = None
        with Crew(jobs, seconds) as crew, suppress(OutOfTime):
            for last in campaign.batches(crew, plan, count):
                checksums += last.checksums
                show(len(checksums) / count, f"{len(checksums):,} of {count:,} programs")
                if last.found:
                    break
        if last is None:
            raise SuiteError(f"--seconds {seconds:g}: too short for the first batch of programs")
        if last.found:
            show(len(checksums) / count, "shrinking a disagreement")
        found = _shrunk(plan, last)

    tried = (
        f"{counted(len(checksums), 'program')} ({len(set(checksums)):,} distinct) from seed {seed}"
    )
    if not plan.has_matrices:
        tried += ", without matrices, as numpy is not installed"
    if not found:
        words = visible(f"{listed(plan.names)} agree on {tried}")
        print_lines([Text.assemble(("PASS ", "bold green"), words)])
        return
    print_lines([*_told(found), Text.assemble(("FAIL ", "bold red"), f"found within {tried}")])
    if output:
        destinations.deliver(output, found.text)
    sys.exit(NONCONFORMING)


def _compared(suite: Suite, names: Sequence[str]) -> tuple[str, ...]:
    present = [*ENGINES, *eml_commands(suite)]
    for name in names:
        if name not in present:
            cause = f"not an engine, nor a command that uses {{entry}}{suggestion(name, present)}"
            raise SuiteError(f"--impl {name}: {cause}")
    if len(set(names)) == 1:
        raise SuiteError(f"--impl {names[0]}: name a second implementation to compare it with")
    return tuple(name for name in present if name in names or not names)


def _shrunk(plan: Plan, batch: Batch) -> Disagreement | None:
    if not batch.found:
        return None
    with Crew(1) as crew:
        return crew.all([partial(campaign.shrink, plan, batch.found, _SHRINKING_SECONDS)])[0]


def _told(found: Disagreement) -> Iterator[Text]:
    yield Text("The implementations disagree on this program:\n", "bold")
    yield from (Text(f"    {visible(line)}") for line in found.text.splitlines())
    yield Text()
    outputs = [run.behaviour.output for run in found.runs.values()]
    alike = min(common_length(outputs[0], output) for output in outputs)
    start = max(alike - _BYTES_SHOWN // 2, 0)
    for side in sides(found.runs):
        (output, ending), complaint = found.runs[side[0]]
        shown = visible(output[start : start + _BYTES_SHOWN])
        shown = f"{'...' if start else ''}{shown}{'...' if output[start + _BYTES_SHOWN :] else ''}"
        yield Text.assemble((visible(f"  {listed(side)}: "), "bold"), f'"{shown}", {ending}')
        if complaint:
            yield Text(f"    {visible(complaint[: 2 * _BYTES_SHOWN])}", "dim")
    if not found.is_shrunk:
        yield Text("A smaller program may show it too: shrinking did not run to its end.")
    yield Text()
