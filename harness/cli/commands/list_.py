from collections.abc import Sequence
from pathlib import Path

import click

from harness.api.opening import selected
from harness.cli import options
from harness.cli.outcome import default_suite, open_suite, warn
from harness.report.console import print_programs
from harness.suite.errors import SuiteError


@click.command("list")
@options.targets
@options.suite
def command(targets: Sequence[str], root: Path | None) -> None:
    """Show the programs, implementations and cases. Runs nothing."""
    with selected(open_suite(root or default_suite()), targets, warn) as programs:
        if not programs:
            raise SuiteError("nothing is selected: the suite has no programs")
        print_programs(programs)
