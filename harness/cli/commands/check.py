import importlib
import math
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NoReturn, get_args

import click

from harness.api.check import CheckPlan, CheckRequest
from harness.api.watch import await_change, fingerprints, triggers, watched_places
from harness.cli import destinations, options
from harness.cli.outcome import NONCONFORMING, WRONG_CALL, say, say_if_unconfined, suite_root, warn
from harness.report.console import print_report
from harness.report.github import annotating
from harness.report.output import progress, shell_words
from harness.report.view import View
from harness.run.model import Pacing
from harness.run.pool import Pool
from harness.suite.errors import SuiteError
from harness.suite.selection import Shard
from harness.text import counted, listed, visible
from harness.verdict.judge import Result
from harness.verdict.results import Report, RunKey

_EXPLAIN_SECONDS = 60


@dataclass(frozen=True)
class _Reporting:
    """The options that say what is reported, and where."""

    files: Mapping[str, Path]
    """By the name of each format."""
    is_full_diff: bool
    explain_seconds: float | None


def _shard(text: str) -> Shard:
    numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise click.BadParameter(f"expected I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(int(numbers[1]), int(numbers[2]))


@click.command("check")
@options.targets
@options.suite
@options.implementations
@options.jobs
@click.option("--shard", type=_shard, metavar="I/N", help="Only part I of N of the cases.")
@click.option("--strict", is_flag=True, help="Fail if there is a warning.")
@click.option("-x", "--fail-fast", is_flag=True, help="Stop at the first case that fails.")
@click.option("--explain", is_flag=True, help="Name each failure's printing line and likely cause.")
@options.duration("--seconds", help=f"The time for all of --explain. Default: {_EXPLAIN_SECONDS}.")
@click.option("--full-diff", is_flag=True, help="Show every difference, however many there are.")
@options.output("--json", help="Also write the results as JSON.")
@options.output("--junit", help="Also write them as JUnit XML.")
@options.output("--html", help="Also write them as one web page.")
@options.output("--markdown", help="Also write a summary in Markdown.")
@click.option("--watch", is_flag=True, help="Stay, and rerun what each saved file affects.")
@click.option(
    "--pacing",
    type=click.Choice(get_args(Pacing)),
    default="auto",
    help="Type when the process is seen to wait (auto), or where the recording has the line.",
)
def command(
    targets: Sequence[str],
    root: Path | None,
    names: Sequence[str],
    jobs: int | None,
    shard: Shard | None,
    strict: bool,
    fail_fast: bool,
    explain: bool,
    seconds: float | None,
    full_diff: bool,
    watch: bool,
    pacing: Pacing,
    **formats: Path | None,
) -> None:
    """Compare every implementation with every recording.

    A TARGET is PROGRAM, PROGRAM/CASE, BUNDLE, BUNDLE/CASE or a folder of bundles. PROGRAM and CASE
    may be patterns. With no target, all is checked.
    """
    if seconds and not explain:
        raise click.UsageError("--seconds is the time for --explain, which was not given")
    files = {name: file for name, file in formats.items() if file}
    places = {destinations.is_standard_output(file) or file.resolve() for file in files.values()}
    if len(places) < len(files):
        raise SuiteError(f"{listed([f'--{name}' for name in files])} need a file each")
    for name, file in files.items():
        destinations.vet(file, name)
    root = suite_root(root, targets)
    request = CheckRequest(root, targets, names, jobs, shard, pacing, strict, fail_fast)
    reporting = _Reporting(files, full_diff, (seconds or _EXPLAIN_SECONDS) if explain else None)
    if watch:
        _watch(request, reporting)
    with request.plan() as plan:
        report = _check(request, reporting, plan, {})
    sys.exit(WRONG_CALL if report.errors else 0 if report.conforms else NONCONFORMING)


def _check(
    request: CheckRequest,
    reporting: _Reporting,
    plan: CheckPlan,
    earlier: Mapping[RunKey, Result],
) -> Report:
    for warning in plan.warnings:
        warn(warning)
    diagnoses = None
    with Pool(request.jobs) as pool, progress(log_seconds=math.inf) as show:
        report = request.run(pool, plan, show, earlier)
        new_rows = [row for row in report.rows if row.by_run.keys() - earlier.keys()]
        if reporting.explain_seconds:
            from harness.api.diagnosis import diagnose_all  # It is slow to import.

            if any(row.failures for row in new_rows):
                say_if_unconfined()
            diagnoses = diagnose_all(pool, new_rows, reporting.explain_seconds, show)
    for warning in report.run_warnings:
        warn(warning)
    for error in report.errors:
        say(error)
    words = shell_words(["eml-harness", *sys.argv[1:]])
    view_of = partial(View.of, command=words, is_whole=reporting.is_full_diff, diagnoses=diagnoses)
    view = view_of(report)
    try:
        for name, file in reporting.files.items():
            # Each writer has libraries of its own, which a plain check need not wait for.
            module = importlib.import_module(f"harness.report.{name}")
            destinations.deliver(file, module.render(view))
    finally:
        with destinations.console_beside(*reporting.files.values()), annotating(view):
            print_report(view, view_of(replace(report, rows=tuple(new_rows))) if earlier else view)
    return report


def _watch(request: CheckRequest, reporting: _Reporting) -> NoReturn:
    """Check again after each save. Only Ctrl-C ends it: a suite is often broken mid-edit."""
    files = reporting.files.values()
    tell = partial(click.echo, err=any(map(destinations.is_standard_output, files)))
    results: dict[RunKey, Result] = {}
    before: dict[RunKey, object] = {}
    places = watched_places(request.root, [])
    with suppress(SuiteError), request.plan() as plan:
        places = watched_places(request.root, plan.selections)
    while True:
        stamps = triggers(request.root, places, files)
        try:
            with request.plan() as plan:
                places = watched_places(request.root, plan.selections)
                now = fingerprints(request.root, plan.selections, files)
                earlier = {run: results[run] for run in now if before.get(run) == now[run]}
                if len(earlier) == len(now):  # Something was saved, and nothing is known to use it.
                    earlier = {}
                if before:
                    tell(f"\nRerunning {counted(len(now) - len(earlier), 'run')}.")
                report = _check(request, reporting, plan, earlier)
        except SuiteError as error:
            for fault in error.args:
                say(fault)
        else:
            for row in report.rows:  # Those of a program that is broken for now are kept.
                results |= row.by_run
                before |= {run: now[run] for run in row.by_run}
            if earlier and (labels := [row.label for row in report.rows if row.failures]):
                tell(visible(f"Failing: {', '.join(labels)}"))
        tell("Watching for saved files. Ctrl-C stops.")
        await_change(partial(triggers, request.root, places, files), stamps)
