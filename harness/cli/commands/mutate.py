import sys
from collections.abc import Iterator
from pathlib import Path

import click

from harness.api.targets import selected
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say, say_if_unconfined, warn
from harness.coverage.subjects import principal, subjects_of
from harness.mutate.campaign import MutationResult, mutate
from harness.mutate.execution import KILLED
from harness.mutate.saving import Saver
from harness.mutate.selection import Place, select
from harness.report.coverage import label
from harness.report.mutate import mutate_report, saving_report
from harness.report.output import print_lines, progress
from harness.run.pool import Pool
from harness.text import counted, percentage


def _place(text: str) -> Place:
    file, _, line = text.rpartition(":")
    if not (file and line.isascii() and line.isdigit() and len(line) < 10):
        raise click.BadParameter(f"expected FILE:LINE, as in main.eml:42, not {text!r}")
    return Place(file, int(line))


@click.command("mutate")
@options.target
@options.suite
@options.implementations
@options.jobs
@options.seconds
@click.option(
    "--count", type=click.IntRange(min=1), metavar="N", help="Try only a sample of this size."
)
@options.seed
@click.option(
    "--only",
    type=_place,
    multiple=True,
    metavar="FILE:LINE",
    help="Try just the mutants of this line, afresh; repeatable.",
)
@click.option("--fresh", is_flag=True, help="Do not go on from what earlier runs decided.")
@click.option(
    "--save", is_flag=True, help="Search for an input that kills each survivor; keep it as a case."
)
@options.fail_under
def command(
    target: str,
    root: Path | None,
    names: tuple[str, ...],
    jobs: int | None,
    seconds: float | None,
    count: int | None,
    seed: int,
    only: tuple[Place, ...],
    fresh: bool,
    save: bool,
    fail_under: float | None,
) -> None:
    """Change the source slightly, and show what no session notices.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. Without --impl it changes the EML, or the
    ports if there is no EML; --save and --only take both. Some changes make no difference on any
    input, so survivors alone do not fail the command; --fail-under sets the share that must be
    killed. It goes on from what earlier runs decided, while sources and sessions are unchanged.
    """
    suite = open_suite(root, [target], to_write=save)
    say_if_unconfined()
    with selected(suite, [target], warn) as [program], Pool(jobs, seconds) as pool:
        if save:
            suite.require_program(program.name)
        subjects = subjects_of(program, names, warn, with_ports=save or bool(only))
        selections = select(
            program, subjects, warn, only=only, count=count, seed=seed, is_fresh=fresh
        )
        with progress() as show:
            results = [mutate(pool, program, each, show) for each in selections]
        if resumed := sum(result.resumed for result in results):
            say(f"{counted(resumed, 'result')} came from earlier runs; --fresh decides all anew")
        saver = Saver(pool, program, seed)
        try:
            if save:
                with progress() as show:
                    results = saver.run(results, show)
        finally:  # Even after Ctrl-C, say which cases are new.
            print_lines(saving_report(saver.notes))
    print_lines(mutate_report(program, results))

    faults = ["the implementations disagree"] if saver.has_found_divergence else []
    for result in results:
        _warn_of_wrong_marks(result)
        subject = result.coverage.subject
        least = fail_under if only or subject.name in principal(program, names) else None
        faults += (label(subject, len(results)) + each for each in _faults(result, least))
    if any(result.having(None) for result in results):
        say("time ran out; run the command again to go on from here")
    for fault in faults:
        say(fault)
    sys.exit(NONCONFORMING if faults else 0)


def _warn_of_wrong_marks(result: MutationResult) -> None:
    for mutant in result.having(*KILLED):
        if mark := result.selection.marks.get(mutant):
            cause = f"a session kills this mutant of {mutant.place}, so it is not equivalent"
            warn(str(mark.table.error("mutant", cause)))


def _faults(result: MutationResult, fail_under: float | None) -> Iterator[str]:
    if any(session.fails for session in result.coverage.sessions):
        yield "a session fails"
    killed, total = result.score
    if not result.has_measured:
        yield "nothing was measured"
    elif options.falls_short(killed, total, fail_under):
        if result.having(None):
            yield f"incomplete: a score of {fail_under:g}% has not been shown"
        else:
            yield f"the score is {percentage(killed, total)}, under {fail_under:g}%"
