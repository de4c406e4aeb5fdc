import importlib.util
import math
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, open_suite, say_if_unconfined
from harness.report.fuzz import fuzz_report
from harness.report.output import print_lines, progress
from harness.run.pool import Pool
from harness.search.budget import Budget
from harness.suite.errors import SuiteError
from harness.tools.fuzz.campaign import FuzzOptions, compared_names, fuzz


@click.command("fuzz")
@options.suite
@options.implementations
@options.seed
@click.option(
    "--count",
    type=click.IntRange(min=1),
    default=1000,
    metavar="N",
    help="How many programs to try. Default: 1000.",
)
@options.seconds
@click.option("--portable", is_flag=True, help="Only programs that upstream's parser accepts.")
@click.option(
    "--findings",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Go on until N different constructs fail. Default: 1.",
)
@click.option("-o", "--output", type=options.FILE_TO_WRITE, help="Also write the first finding.")
@options.jobs
def command(
    root: Path | None,
    names: Sequence[str],
    seed: int,
    count: int,
    seconds: float | None,
    portable: bool,
    findings: int,
    output: Path | None,
    jobs: int | None,
) -> None:
    """Compare implementations of EML on generated programs.

    They are interp, cpython, and each command in conformance.toml that uses {entry}.
    """
    suite = open_suite(root)
    has_numpy = bool(importlib.util.find_spec("numpy"))
    chosen = FuzzOptions(suite, compared_names(suite, names), seed, has_numpy, portable)
    if output:
        destinations.vet(output, "program")
    say_if_unconfined()
    with progress() as show, Pool(jobs) as pool:
        result = fuzz(pool, chosen, count, findings, Budget(seconds or math.inf), show)
    if not result.tried:
        raise SuiteError(f"--seconds {seconds:g}: too short for the first program")
    with destinations.console_beside([output] if output else []):
        print_lines(fuzz_report(chosen, result))
    if result.findings and output:
        destinations.deliver(output, result.findings[0].text, is_noted=True)
    if result.is_interrupted:
        raise KeyboardInterrupt
    sys.exit(NONCONFORMING if result.findings or result.never_compared(chosen.names) else 0)
