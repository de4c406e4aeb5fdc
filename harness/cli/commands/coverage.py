import sys
from pathlib import Path

import click

from harness.api.opening import selected
from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, open_suite, say, warn
from harness.coverage.lcov import as_lcov
from harness.coverage.measuring import measure
from harness.coverage.sources import sources_of
from harness.report.coverage import coverage_report
from harness.report.printing import print_lines
from harness.report.progress import progress
from harness.run.pool import Pool
from harness.text import percentage


@click.command("coverage")
@click.argument("target")
@options.suite
@options.jobs
@options.seconds
@options.fail_under
@click.option("--lcov", "lcov_file", type=options.FILE_TO_WRITE, help="Also write an LCOV file.")
def command(
    target: str,
    root: Path | None,
    jobs: int | None,
    seconds: float | None,
    fail_under: float | None,
    lcov_file: Path | None,
) -> None:
    """Show which statements and branches of the EML the sessions run.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. --fail-under applies to the statements and
    to the branches, each by themselves.
    """
    with selected(open_suite(root), [target], warn) as [program]:
        sources = sources_of(program)
        if lcov_file:
            destinations.vet(lcov_file)
        with progress() as show, Pool(jobs, seconds) as pool:
            coverage = measure(pool, program, sources, show)
    try:
        if lcov_file:
            destinations.deliver(lcov_file, as_lcov(coverage))
    finally:
        if str(lcov_file) != "-":
            print_lines(coverage_report(program, coverage))

    fails = any(session.fails for session in coverage.sessions)
    for noun, counts in (("statement", coverage.statements), ("branch", coverage.branches)):
        if options.falls_short(hit := sum(map(bool, counts)), len(counts), fail_under):
            say(f"{noun} coverage is {percentage(hit, len(counts))}, under {fail_under:g}%")
            fails = True
    sys.exit(NONCONFORMING if fails else 0)
