import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.api.targets import checked_case
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say, say_if_unconfined, warn
from harness.report.output import harness_command, print_lines, progress
from harness.report.shrink import shrink_report
from harness.run.pool import Pool
from harness.suite import writer
from harness.suite.selection import chosen
from harness.text import visible
from harness.tools.shrink import Unshrinkable, as_case, shrink_case


@click.command("shrink")
@options.case
@options.suite
@options.implementations
@click.option("--save", metavar="NAME", help="Keep the result as the case PROGRAM/NAME.")
@click.option(
    "--trust",
    metavar="NAME",
    help="The implementation whose screen is right. Default: one that agrees with the recording.",
)
@click.option(
    "--seconds",
    type=options.positive_seconds,
    default="25",
    metavar="S",
    help="Time budget. Default: 25.",
)
@click.option("--any-difference", is_flag=True, help="Accept a difference of another kind too.")
@options.jobs
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    save: str | None,
    trust: str | None,
    seconds: float,
    any_difference: bool,
    jobs: int | None,
) -> None:
    """Find the simplest input that still shows a case's difference.

    It cuts down the typed lines, then the text within them. BUNDLE/CASE works too.
    """
    suite = open_suite(root, [target], to_write=save is not None)
    say_if_unconfined()
    with Pool(jobs) as pool, checked_case(pool, suite, target, names, warn) as row:
        program = row.program
        chosen(program, trust, "--trust")
        if save is not None:
            suite.require_program(program.name)
            writer.require_new_case(suite.root, program.name, save)
        try:
            with progress(log_seconds=0) as show:
                shrunk = shrink_case(
                    pool, row, seconds, show, trust, bool(save), not any_difference
                )
        except Unshrinkable as reason:
            print_lines([Text(visible(f"{row.label}: {reason}"))])
            if save is not None:
                say("nothing is saved")
            sys.exit(NONCONFORMING if row.failures or reason.is_failure else 0)
        print_lines(shrink_report(row, shrunk, seconds))
        if save is not None:
            case = as_case(row, shrunk, save)
            written = writer.save(suite.root, [writer.CaseChange(program.name, case)])
            whose = f"with the screen of {shrunk.pair[0].implementation}"
            saved = f"Saved {program.name}/{save}, {whose}: {', '.join(map(str, written))}"
            explain = harness_command("explain", program, case)
            print_lines([Text(visible(saved)), Text.assemble(("To see why: ", "dim"), explain)])
    sys.exit(NONCONFORMING if row.failures else 0)
