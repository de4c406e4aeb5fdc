import math
import sys
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.api.targets import selected
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say_if_unconfined, warn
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
@click.option(
    "--shrink-seconds",
    type=options.seconds_or_zero,
    metavar="S",
    help="For shrinking, in all. Default: half of --seconds, from 5 to 60; twice that with --save.",
)
@click.option("--seed", type=int, metavar="N", help="Decides what is tried. The cache is not used.")
@click.option("--fresh", is_flag=True, help="Forget what earlier runs have learnt.")
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Stop after this many new inputs."
)
@click.option(
    "--findings",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Stop after this many different findings. Default: 1.",
)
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
    suite = open_suite(root, [target], to_write=save)
    say_if_unconfined()
    with selected(suite, [target], warn, need_cases=False) as [selection], Pool(jobs) as pool:
        program = selection.program
        campaign = Campaign(pool, program, selection.cases, names, limits)
        chosen(campaign.program, trust, "--trust")
        if save:
            suite.require_program(program.name)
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
