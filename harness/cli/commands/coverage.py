import sys
from pathlib import Path

import click

from harness.cli import destinations, options
from harness.cli.opening import open_suite, selected
from harness.cli.outcome import NONCONFORMING, say
from harness.rehearsing.crew import Crew
from harness.report.printing import print_lines
from harness.search import limits
from harness.search.coverage.lcov import as_lcov
from harness.search.coverage.measuring import measure
from harness.search.coverage.report import report
from harness.search.display import meter, percentage
from harness.search.sources import sources_of


@click.command("coverage")
@click.argument("target")
@options.suite
@options.jobs
@limits.seconds
@limits.fail_under
@click.option("--lcov", "lcov_file", type=options.FILE_TO_WRITE, help="Also write an LCOV file.")
def command(
    target: str,
    root: Path | None,
    jobs: int,
    seconds: float | None,
    fail_under: float | None,
    lcov_file: Path | None,
) -> None:
    """Show which statements and branches of the EML the sessions run.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. --fail-under applies to the statements and
    to the branches, each by themselves.
    """
    with selected(open_suite(root), [target]) as [program]:
        sources = sources_of(program)
        if lcov_file:
            destinations.vet(lcov_file)
        with meter() as show, Crew(jobs, seconds) as crew:
            coverage = measure(crew, program, sources, show)
    try:
        if lcov_file:
            destinations.deliver(lcov_file, as_lcov(coverage))
    finally:
        if str(lcov_file) != "-":
            print_lines(report(program, coverage))

    fails = any(session.fails for session in coverage.sessions)
    for noun, counts in (("statement", coverage.statements), ("branch", coverage.branches)):
        if limits.falls_short(hit := sum(map(bool, counts)), len(counts), fail_under):
            say(f"{noun} coverage is {percentage(hit, len(counts))}, under {fail_under:g}%")
            fails = True
    sys.exit(NONCONFORMING if fails else 0)
