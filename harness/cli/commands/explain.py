import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.api.opening import checked_case
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, warn
from harness.explain.explanation import explanations
from harness.report.explain import explain_report
from harness.report.printing import print_lines
from harness.run.pool import Pool


@click.command("explain")
@click.argument("target", metavar="PROGRAM/CASE")
@options.suite
@options.implementations
@options.jobs
def command(target: str, root: Path | None, names: Sequence[str], jobs: int | None) -> None:
    """Show the source line behind the first differing byte, on both sides.

    With its call stack, its variables and the lines typed before it. BUNDLE/CASE works too.
    """
    with Pool(jobs) as pool, checked_case(pool, open_suite(root), target, names, warn) as row:
        print_lines(explain_report(row, explanations(pool, row)))
    sys.exit(NONCONFORMING if row.failures else 0)
