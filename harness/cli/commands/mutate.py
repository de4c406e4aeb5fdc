import sys
from pathlib import Path

import click

from harness.api.opening import selected
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say, warn
from harness.coverage.sources import sources_of
from harness.mutate.campaign import KILLED, mutate
from harness.report.mutate import mutate_report
from harness.report.printing import print_lines
from harness.report.progress import progress
from harness.run.pool import Pool
from harness.text import percentage


@click.command("mutate")
@click.argument("target")
@options.suite
@options.jobs
@options.seconds
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Try only a sample of this size."
)
@options.seed
@options.fail_under
def command(
    target: str,
    root: Path | None,
    jobs: int | None,
    seconds: float | None,
    count: int | None,
    seed: int,
    fail_under: float | None,
) -> None:
    """Make small changes to the EML, and show each that no session notices.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. Some changes make no difference on any input,
    so survivors alone do not fail the command; --fail-under sets the share that must be killed.
    """
    with selected(open_suite(root), [target], warn) as [program]:
        sources = sources_of(program)
        with progress() as show, Pool(jobs, seconds) as pool:
            campaign = mutate(pool, program, sources, seed, count, show)
    print_lines(mutate_report(program, sources, campaign))

    killed = campaign.count(*KILLED)
    if is_short := options.falls_short(killed, campaign.counted, fail_under):
        say(f"the score is {percentage(killed, campaign.counted)}, under {fail_under:g}%")
    sys.exit(NONCONFORMING if is_short or any(each.fails for each in campaign.sessions) else 0)
