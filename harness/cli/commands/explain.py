import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from itertools import tee
from pathlib import Path

import click

from harness.api.targets import checked_case
from harness.cli import options
from harness.cli.destinations import deliver, vet
from harness.cli.outcome import NONCONFORMING, open_suite, say_if_unconfined, warn
from harness.report.explain import explain_report, history_lines, traces_as_json
from harness.report.output import print_lines
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.tools.explain.history import NAME, write_histories
from harness.tools.explain.sides import trace_failures


def _name(text: str) -> str:
    if not NAME.search(text):
        raise click.BadParameter(f"expected the name of a variable or field, not {text!r}")
    return text


@click.command("explain")
@options.case
@options.suite
@options.implementations
@click.option(
    "--seconds",
    type=options.seconds_or_zero,
    default="15",
    metavar="S",
    help="Search for causes this long at most; 0 for not at all. Default: 15.",
)
@click.option(
    "--json",
    "json_file",
    type=options.FILE_TO_WRITE,
    metavar="FILE",
    help="Write the causes as JSON; - for standard output.",
)
@click.option("--why", type=_name, metavar="NAME", help="List the writes to a variable or field.")
@click.option("--full", "is_full", is_flag=True, help="Do not cut long values short.")
@options.jobs
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    seconds: float,
    json_file: Path | None,
    why: str | None,
    is_full: bool,
    jobs: int | None,
) -> None:
    """Rank the lines that are likely to have caused a difference.

    It first shows the line that printed the first differing byte, with call stacks, variables and
    the lines typed before it. BUNDLE/CASE works too.
    """
    if json_file:
        vet(json_file, "json")
    if seconds:
        say_if_unconfined()
    with (
        Pool(jobs) as pool,
        checked_case(pool, open_suite(root, [target]), target, names, warn) as row,
        redirect_stdout(sys.stderr if str(json_file) == "-" else sys.stdout),
    ):
        to_print, kept = tee(trace_failures(pool, row, is_full))
        mask = Mask.of_row(row)
        print_lines(map(mask.line, explain_report(row, to_print, is_full)))
        found = list(kept)
        for history in write_histories(pool, row, found, why, is_full) if why else ():
            print_lines(map(mask.line, history_lines(history, mask.input(row.case.input), is_full)))
    if json_file:
        deliver(json_file, mask.text(traces_as_json(row, found)))
    sys.exit(NONCONFORMING if row.failures else 0)
