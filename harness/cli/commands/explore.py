import math
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.outcome import NONCONFORMING, say_if_unconfined, selected_program
from harness.report.explore import findings_report, search_report
from harness.report.output import print_lines, progress
from harness.run.pool import Pool
from harness.suite.selection import chosen
from harness.text import visible
from harness.tools.explore import proposals
from harness.tools.explore.campaign import Campaign, Limits

_DEFAULT_SECONDS = 60


@click.command("explore")
@options.target
@options.suite
@options.implementations
@options.jobs
@options.seconds
@options.duration(
    "--shrink-seconds",
    help="For shrinking, in all. Default: half of --seconds, from 5 to 60; twice that with --save.",
    allows_zero=True,
)
@click.option("--seed", type=int, metavar="N", help="Decides what is tried. The cache is not used.")
@click.option("--fresh", is_flag=True, help="Forget what earlier runs have learnt.")
@options.number("--count", help="Stop after this many new inputs.")
@options.number("--findings", help="Stop after this many different findings.", default=1)
@click.option("--eof", is_flag=True, help="Type end of file too. Default: if it is expected.")
@click.option("--save", is_flag=True, help="Keep findings, and inputs that add coverage, as cases.")
@click.option(
    "--trust",
    metavar="NAME",
    help="Whose screen a saved finding gets. Default: the one that most implementations show.",
)
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    jobs: int | None,
    seconds: float | None,
    shrink_seconds: float | None,
    seed: int | None,
    fresh: bool,
    count: int | None,
    findings: int,
    eof: bool,
    save: bool,
    trust: str | None,
) -> None:
    """Search for typed input on which the implementations disagree.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file; it needs no sessions. Without --seconds or
    --count the search takes a minute. It goes on from what earlier runs have learnt.
    """
    seconds = seconds or (None if count else _DEFAULT_SECONDS)
    if shrink_seconds is None:
        shrink_seconds = min(max((seconds or math.inf) / 2, 5), 60) * (2 if save else 1)
    limits = Limits(seconds, count, shrink_seconds, findings, eof, seed, fresh)
    say_if_unconfined()
    with (
        selected_program(root, target, to_save=save, need_cases=False) as found,
        Pool(jobs) as pool,
    ):
        campaign = Campaign(pool, found.program, found.cases, names, limits)
        chosen(campaign.program, trust, "--trust")
        with progress() as show:
            campaign.run(show)
        fates: list[str] = []
        try:
            print_lines(findings_report(campaign))
        finally:  # Nobody may be reading any more.
            if save:
                with progress() as show:
                    fates = list(proposals.save(pool, campaign, trust, show)) or ["Nothing to save"]
        print_lines([*search_report(campaign), *(Text(visible(each)) for each in fates)])
    sys.exit(NONCONFORMING if campaign.found else 0)
