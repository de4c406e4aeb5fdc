import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click

from harness import checking
from harness.cli import destinations, options
from harness.cli.opening import open_suite, selected
from harness.cli.outcome import NONCONFORMING
from harness.report.as_json import as_json
from harness.report.console import print_report, progress
from harness.suite.selection import runnable
from harness.terminal.script import Pacing


@click.command("check")
@options.targets
@options.suite
@options.implementations
@options.jobs
@click.option("--json", "json_file", type=options.FILE_TO_WRITE, help="Also write the results.")
@click.option(
    "--pacing",
    type=click.Choice(get_args(Pacing)),
    default="auto",
    help="Type when the process is seen to wait (auto), or where the recording has the line.",
)
def command(
    targets: Sequence[str],
    root: Path | None,
    names: Sequence[str],
    jobs: int,
    json_file: Path | None,
    pacing: Pacing,
) -> None:
    """Compare every implementation with every recording.

    A TARGET is PROGRAM, PROGRAM/CASE or a bundle file. With none, the whole suite is checked.
    """
    with selected(open_suite(root), targets) as chosen:
        programs = runnable(chosen, names)
        if json_file:
            destinations.vet(json_file)
        with progress(checking.run_count(programs)) as advance:
            report = checking.check(programs, jobs, pacing, advance)
        try:
            if json_file:
                destinations.deliver(json_file, as_json(report))
        finally:
            print_report(report)
    sys.exit(0 if report.conforms else NONCONFORMING)
