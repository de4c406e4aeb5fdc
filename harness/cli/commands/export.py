import json
import math
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, default_suite, open_suite, say, warn
from harness.report.console import print_report
from harness.report.output import progress
from harness.report.view import View
from harness.run.pool import Pool
from harness.suite.bundle import unpack
from harness.suite.bundle_export import CLAIM, as_bundle, portability_warnings
from harness.suite.bundle_metadata import Fields
from harness.suite.config import Config
from harness.suite.errors import SuiteError
from harness.suite.folder import Suite
from harness.suite.model import Selection
from harness.suite.selection import runnable, with_cases
from harness.text import counted, listed
from harness.verdict.results import Report, check_programs


@click.command("export")
@options.program
@options.output("-o", "--output", help="The bundle to write.", required=True)
@click.option("--case", "cases", multiple=True, metavar="PATTERN", help="Only these; repeatable.")
@click.option("--check", is_flag=True, help="Run the cases first, and stop if one fails.")
@options.suite
@options.jobs
def command(
    target: str,
    output: Path,
    cases: Sequence[str],
    check: bool,
    root: Path | None,
    jobs: int | None,
) -> None:
    """Write a program's modules and sessions as a bundle.

    What the upstream toolchain would reject or run differently gets a warning.
    """
    suite = open_suite(root if root or check else default_suite())
    selection = with_cases(suite.selection(target.rstrip("/")), cases or [""])
    destinations.vet(output, "bundle", selection.program.name)
    bundle = as_bundle(suite, selection)
    if check:
        with destinations.console_beside(output), Pool(jobs) as pool:
            print_report(View.of(_passed(pool, selection)))
            _vouch(pool, bundle)
    destinations.deliver(output, json.dumps(bundle, indent=2, ensure_ascii=False) + "\n")
    for each in portability_warnings(selection.program):
        warn(f"{each.file}:{each.line}:{each.column}: {each.code} {each.message}; {each.hint}")
    if special := [each["name"] for each in bundle["sessions"] if "settings" in each]:
        say(f"note: only this tool reads the `settings` that are written for {listed(special)}")
    if unclaimed := sum(CLAIM not in each for each in bundle["sessions"]):
        why = "their screens need a rule" if check else "--check verifies and marks them"
        say(f'note: {counted(unclaimed, "session")} not marked "{CLAIM}": "equal"; {why}')


def _vouch(pool: Pool, bundle: Fields) -> None:
    """Mark the sessions that the bundle reproduces byte for byte, with no suite to help it."""
    with tempfile.TemporaryDirectory(prefix="eml-bundle-") as scratch:
        (file := Path(scratch, "bundle.json")).write_text(json.dumps(bundle))
        alone = unpack(file, Suite(file.parent, (), Config()), file.parent).only(["interp"])
        rows = _passed(pool, alone, "away from the suite, ").rows
    for session, row in zip(bundle["sessions"], rows, strict=True):
        if row.results[0].transcript.output == row.case.expected.screen:
            session[CLAIM] = "equal"
        else:
            session.pop(CLAIM, None)


def _passed(pool: Pool, selection: Selection, where: str = "") -> Report:
    with progress(math.inf) as show:
        report = check_programs(pool, runnable([selection], ()), show=show)
    if report.errors:
        raise SuiteError(*report.errors)
    if not report.conforms:
        print_report(View.of(report))
        say(f"{where}a case fails, so nothing is written")
        sys.exit(NONCONFORMING)
    return report
