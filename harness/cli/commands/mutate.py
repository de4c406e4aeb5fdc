import sys
from pathlib import Path

import click

from harness.cli import options
from harness.cli.opening import open_suite, selected
from harness.cli.outcome import NONCONFORMING, say
from harness.rehearsing.crew import Crew
from harness.report.printing import print_lines
from harness.search import limits
from harness.search.display import meter, percentage
from harness.search.mutation.campaign import KILLED, mutate
from harness.search.mutation.report import report
from harness.search.sources import sources_of


@click.command("mutate")
@click.argument("target")
@options.suite
@options.jobs
@limits.seconds
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Try only a sample of this size."
)
@limits.seed
@limits.fail_under
def command(
    target: str,
    root: Path | None,
    jobs: int,
    seconds: float | None,
    count: int | None,
    seed: int,
    fail_under: float | None,
) -> None:
    """Make small changes to the EML, and show each that no session notices.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. Some changes make no difference on any input,
    so survivors alone do not fail the command; --fail-under sets the share that must be killed.
    """
    with selected(open_suite(root), [target]) as [program]:
        sources = sources_of(program)
        with meter() as show, Crew(jobs, seconds) as crew:
            campaign = mutate(crew, program, sources, seed, count, show)
    print_lines(report(program, sources, campaign))

    killed = campaign.count(*KILLED)
    if is_short := limits.falls_short(killed, campaign.counted, fail_under):
        say(f"the score is {percentage(killed, campaign.counted)}, under {fail_under:g}%")
    sys.exit(NONCONFORMING if is_short or any(each.fails for each in campaign.sessions) else 0)
