import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.checking import Row, check_on
from harness.cli import options
from harness.cli.opening import open_suite, selected_case
from harness.cli.outcome import NONCONFORMING
from harness.debug.explaining import explain
from harness.debug.telling import Teller, next_steps
from harness.report.explanation import caveats, failures
from harness.report.printing import print_lines
from harness.suite.selection import runnable
from harness.terminal.pool import Pool
from harness.text import listed, visible
from harness.verdict.blame import blame
from harness.verdict.judge import Verdict


@click.command("explain")
@click.argument("target", metavar="PROGRAM/CASE")
@options.suite
@options.implementations
@options.jobs
def command(target: str, root: Path | None, names: Sequence[str], jobs: int) -> None:
    """Show the source line behind the first differing byte, on both sides.

    With its call stack, its variables and the lines typed before it. BUNDLE/CASE works too.
    """
    with selected_case(open_suite(root), target) as (program, _), Pool(jobs) as pool:
        [row] = check_on(pool, runnable([program], names)).rows
        print_lines(_report(pool, row))
    sys.exit(NONCONFORMING if failures(row) else 0)


def _report(pool: Pool, row: Row) -> Iterator[Text]:
    known = [[result] for result in row.results if result.verdict is Verdict.KNOWN]
    failed, label = failures(row), visible(row.label)
    if not (failed or known):
        names = visible(listed([result.implementation for result in row.results]))
        yield Text.assemble((f"PASS {label}", "bold green"), f": equal under {names}.")
        for result in row.results:
            yield from (Text(f"  {visible(result.implementation)}: {c}") for c in caveats(result))
        yield Text("  There is nothing to explain.")
        return

    yield Text(f"FAIL {label}", "bold red") if failed else Text(f"KNOWN {label}", "bold yellow")
    if verdict := blame(row.results):
        yield Text(f"  {visible(verdict.explanation)}")
    teller, explanations = Teller(row), []
    for results in (*failed, *known):
        explanations.append(explain(pool, row, results))
        yield from teller.tell(explanations[-1])
        yield Text()
    yield from next_steps(row, explanations)
