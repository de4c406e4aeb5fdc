import math
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, say, selected_program, warn
from harness.instrument.coverage import Coverage, measure
from harness.report.coverage import as_lcov, coverage_report, label, unpacked
from harness.report.output import print_lines, progress
from harness.run.pool import Pool
from harness.search.budget import Budget
from harness.source.subject import principal, subjects_of
from harness.text import percentage


@click.command("coverage")
@options.target
@options.suite
@options.implementations
@options.jobs
@options.seconds
@options.fail_under
@options.output("--lcov", "lcov_file", help="Also write an LCOV file.")
def command(
    target: str,
    root: Path | None,
    names: tuple[str, ...],
    jobs: int | None,
    seconds: float | None,
    fail_under: float | None,
    lcov_file: Path | None,
) -> None:
    """Show which statements and branches the sessions run.

    It measures the EML and the Python ports.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. --fail-under applies to the statements and
    to the branches, each by themselves, of every --impl. Without --impl it applies to the EML, or
    to the ports if there is no EML.
    """
    with selected_program(root, target) as selection:
        program = selection.program
        subjects = subjects_of(program, names, warn, with_ports=True)
        if lcov_file:
            destinations.vet(lcov_file, "lcov")
        deadline = Budget(seconds or math.inf).deadline
        with progress() as show, Pool(jobs) as pool:
            measured = [
                measure(pool, program, s, selection.cases, deadline, show) for s in subjects
            ]
    is_printed = lcov_file and destinations.is_standard_output(lcov_file)
    try:
        if lcov_file:
            copies = unpacked(measured, None if is_printed else lcov_file)
            destinations.deliver(lcov_file, as_lcov(measured, copies))
    finally:
        if not is_printed:
            print_lines(coverage_report(program, measured))

    gated = [each for each in measured if each.subject.name in principal(program, names)]
    faults = [
        label(coverage.subject, len(gated)) + fault
        for coverage in gated
        for fault in _faults(coverage, fail_under)
    ]
    for fault in faults:
        say(fault)
    sys.exit(NONCONFORMING if faults else 0)


def _faults(coverage: Coverage, fail_under: float | None) -> Iterator[str]:
    if any(session.fails for session in coverage.sessions):
        yield "a session fails"
    if not any(session.is_counted for session in coverage.sessions):
        yield "nothing was measured"
        return
    for noun in ("statement", "branch"):
        hit, total = coverage.share(of_branches=noun == "branch")
        if options.falls_short(hit, total, fail_under):
            yield f"{noun} coverage is {percentage(hit, total)}, under {fail_under:g}%"
