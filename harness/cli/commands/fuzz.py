import importlib.util
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, open_suite
from harness.fuzz.campaign import FuzzOptions, compared_names, fuzz
from harness.report.fuzz import fuzz_report
from harness.report.printing import print_lines
from harness.report.progress import progress
from harness.run.pool import Pool
from harness.suite.model import SuiteError


@click.command("fuzz")
@options.suite
@options.implementations
@options.seed
@click.option(
    "--count", type=click.IntRange(min=1), default=1000, metavar="N", help="Default: 1000."
)
@options.seconds
@click.option("-o", "--output", type=options.FILE_TO_WRITE, help="Also write the program found.")
@options.jobs
def command(
    root: Path | None,
    names: Sequence[str],
    seed: int,
    count: int,
    seconds: float | None,
    output: Path | None,
    jobs: int | None,
) -> None:
    """Compare implementations of EML on generated programs.

    They are interp, cpython, and each command in conformance.toml that uses {entry}.
    """
    suite = open_suite(root)
    has_numpy = bool(importlib.util.find_spec("numpy"))
    chosen = FuzzOptions(suite, compared_names(suite, names), seed, has_numpy)
    if output:
        destinations.vet(output)
    with progress() as show, Pool(jobs, seconds) as pool:
        checksums, found = fuzz(pool, chosen, count, show)
    if not checksums:
        raise SuiteError(f"--seconds {seconds:g}: too short for the first batch of programs")
    with destinations.console_beside([output] if output else []):
        print_lines(fuzz_report(chosen, checksums, found))
    if found and output:
        destinations.deliver(output, found.text)
    sys.exit(NONCONFORMING if found else 0)
