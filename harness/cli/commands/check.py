import importlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, get_args

import click

from harness import checking, watching
from harness.checking import Report, RunKey
from harness.cli import destinations, options
from harness.cli.opening import open_suite, selected, suite_root
from harness.cli.outcome import NONCONFORMING, say
from harness.report.console import print_report, progress
from harness.report.explanation import failures
from harness.report.github import annotating
from harness.suite.model import Program, SuiteError
from harness.suite.selection import Shard, runnable
from harness.terminal.script import Pacing
from harness.text import counted, listed, visible
from harness.verdict.judge import Result


def _shard(_context: object, _option: object, text: str | None) -> Shard | None:
    if text is None:
        return None
    numbers = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not numbers or not 1 <= int(numbers[1]) <= int(numbers[2]):
        raise click.BadParameter(f"expected I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(int(numbers[1]), int(numbers[2]))


@click.command("check")
@options.targets
@options.suite
@options.implementations
@options.jobs
@click.option("--shard", callback=_shard, metavar="I/N", help="Only part I of N of the cases.")
@click.option("--json", type=options.FILE_TO_WRITE, help="Also write the results as JSON.")
@click.option("--junit", type=options.FILE_TO_WRITE, help="Also write them as JUnit XML.")
@click.option("--html", type=options.FILE_TO_WRITE, help="Also write them as one web page.")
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
    jobs: int,
    shard: Shard | None,
    watch: bool,
    pacing: Pacing,
    **formats: Path | None,
) -> None:
    """Compare every implementation with every recording.

    A TARGET is PROGRAM, PROGRAM/CASE, BUNDLE or BUNDLE/CASE. With none, all is checked.
    """
    files = {name: file for name, file in formats.items() if file}
    if len({file.resolve() for file in files.values()}) < len(files):
        raise SuiteError(f"{listed([f'--{name}' for name in files])} need a file each")
    for file in files.values():
        destinations.vet(file)
    call = _Call(suite_root(root), targets, names, shard, jobs, pacing, files)
    if watch:
        _watch(call)
    with call.programs() as programs:
        report = call.check(programs, {})
    sys.exit(0 if report.conforms else NONCONFORMING)


@dataclass(frozen=True)
class _Call:
    root: Path
    targets: Sequence[str]
    names: Sequence[str]
    shard: Shard | None
    jobs: int
    pacing: Pacing
    files: Mapping[str, Path]

    @contextmanager
    def programs(self) -> Iterator[list[Program]]:
        with selected(open_suite(self.root), self.targets) as chosen:
            programs = runnable(chosen, self.names)
            yield self.shard.of(programs) if self.shard else programs

    def check(self, programs: Sequence[Program], standing: Mapping[RunKey, Result]) -> Report:
        with progress(checking.run_count(programs) - len(standing)) as advance:
            report = checking.check(programs, self.jobs, self.pacing, advance, standing)
        try:
            for name, file in self.files.items():
                # Each writer has libraries of its own, which a plain check need not wait for.
                module = importlib.import_module(f"harness.report.as_{name}")
                destinations.deliver(file, getattr(module, f"as_{name}")(report))
        finally:
            rerun = [row for row in report.rows if row.by_run.keys() - standing.keys()]
            with annotating(report):
                print_report(report, rerun)
        return report


def _watch(call: _Call) -> NoReturn:
    """Only Ctrl-C ends it: a suite is often broken halfway through an edit."""
    results: dict[RunKey, Result] = {}
    before: dict[RunKey, object] = {}
    places = watching.watched_places(call.root, [])
    with suppress(SuiteError), call.programs() as programs:
        places = watching.watched_places(call.root, programs)
    while True:
        stamps = watching.stamps(places)
        try:
            with call.programs() as programs:
                places = watching.watched_places(call.root, programs)
                now = watching.fingerprints(programs)
                standing = {run: results[run] for run in now if before.get(run) == now[run]}
                if before:
                    print(f"\nRerunning {counted(len(now) - len(standing), 'run')}.", flush=True)
                report = call.check(programs, standing)
        except SuiteError as error:
            for fault in error.args:
                say(fault)
        else:
            results = {run: result for row in report.rows for run, result in row.by_run.items()}
            before = now
            if standing and (labels := [row.label for row in report.rows if failures(row)]):
                print(visible(f"Failing: {', '.join(labels)}"))
        print("Watching for saved files. Ctrl-C stops.", flush=True)
        watching.await_change(places, stamps)
