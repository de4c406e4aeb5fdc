import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.outcome import NONCONFORMING, say, say_if_unconfined, selected_program, warn
from harness.report.console import numbered
from harness.report.coverage import label, left_out
from harness.report.output import print_lines, progress
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.search.budget import Budget
from harness.source.subject import principal, subjects_of
from harness.suite.model import Program
from harness.text import counted, percentage, visible
from harness.tools.mutate.campaign import KILLED, Fate, MutationCampaign
from harness.tools.mutate.mutants import Mutant, samples_of
from harness.tools.mutate.survivors import Note, Saver


def _place(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not (file and line.isascii() and line.isdigit() and len(line) < 10):
        raise click.BadParameter(f"expected FILE:LINE, as in main.eml:42, not {text!r}")
    return file, int(line)


@click.command("mutate")
@options.target
@options.suite
@options.implementations
@options.jobs
@options.seconds
@options.number("--count", help="Try only a sample of this size.")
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
    only: tuple[tuple[str, int], ...],
    fresh: bool,
    save: bool,
    fail_under: float | None,
) -> None:
    """Change the source slightly, and show what no session notices.

    TARGET is PROGRAM, PROGRAM/CASE or a bundle file. Without --impl it changes the EML, or the
    ports if there is no EML; --save and --only take both. Some changes make no difference on any
    input, so survivors alone do not fail the command; --fail-under sets the share that must be
    killed. It goes on from what earlier runs decided, while sources and sessions are unchanged;
    --fail-under runs the killed mutants again.
    """
    say_if_unconfined()
    budget = Budget(seconds or math.inf)
    with selected_program(root, target, to_save=save) as selection, Pool(jobs) as pool:
        program = selection.program
        subjects = subjects_of(program, names, warn, with_ports=save or bool(only))
        samples = samples_of(program.suite, subjects, only, count, seed, warn)
        results, resumed = [MutationCampaign(pool, program, each) for each in samples], 0
        with progress() as show:
            for each in results:
                # A score that passes a gate must rest on kills that this command has seen.
                if fresh or only or fail_under:
                    each.forget(only_kills=not (fresh or only))
                each.add_cases(selection.cases, budget, show)
                resumed += len(each.sample.mutants) - len(each.having(None))
                each.decide(each.sample.mutants, budget, show)
        if resumed:
            say(f"{counted(resumed, 'result')} came from earlier runs; --fresh decides all anew")
        saver = Saver(pool, selection, results, seed)
        try:
            if save:
                with progress() as show:
                    saver.run(budget, show)
        finally:  # Even after Ctrl-C, say which cases are new.
            print_lines(_note_lines(program, saver.notes))
    print_lines(_report(program, results))

    faults = ["the implementations disagree"] if saver.has_found_divergence else []
    for result in results:
        _warn_of_wrong_marks(result)
        subject = result.subject
        least = fail_under if only or subject.name in principal(program, names) else None
        faults += (label(subject, len(results)) + each for each in _faults(result, least))
    if any(result.having(None) for result in results):
        say("time ran out; run the command again to go on from here")
    for fault in faults:
        say(fault)
    sys.exit(NONCONFORMING if faults else 0)


def _warn_of_wrong_marks(result: MutationCampaign) -> None:
    for mutant in result.having(*KILLED):
        if mark := result.sample.marks.get(mutant):
            cause = f"a session kills this mutant of {mutant.place}, so it is not equivalent"
            warn(str(mark.table.error("mutant", cause)))


def _faults(result: MutationCampaign, fail_under: float | None) -> Iterator[str]:
    if any(session.fails for session in result.sessions):
        yield "a session fails"
    killed, total = result.score
    has_sessions = sum(each.conforms for each in result.sessions) > len(result.unusable)
    if not (has_sessions and result.having(*KILLED, Fate.SURVIVED, Fate.EQUIVALENT)):
        yield "nothing was measured"
    elif options.falls_short(killed, total, fail_under):
        if result.having(None):
            yield f"incomplete: a score of {fail_under:g}% has not been shown"
        else:
            yield f"the score is {percentage(killed, total)}, under {fail_under:g}%"


def _report(program: Program, results: Sequence[MutationCampaign]) -> Iterator[Text]:
    for result in results:
        for mutant in result.having(Fate.SURVIVED):
            note = "" if result.cases_of(mutant) else " (no session reaches it)"
            heading = visible(f"{mutant}{note}")
            yield Text.assemble(("SURVIVED ", "bold yellow"), (heading, "bold"))
            yield from (*_diff(mutant), Text())
    for result in results:
        # A session that conforms can kill mutants even if it left no data on what it reaches.
        unused = [each for each in result.sessions if not each.conforms]
        yield from left_out(program, result.subject, unused)
        for case in result.unusable.values():
            reason = "it passed once, and then failed on an unchanged copy of the program"
            yield Text(visible(f"not counted: {program.target(case)}: {reason}"), "yellow")
        yield from _details(result)
        yield Text(label(result.subject, len(results)) + _summary(result), "bold")


def _note_lines(program: Program, notes: Sequence[Note]) -> Iterator[Text]:
    for text, found in notes:
        yield Text(visible(text))
        if found:
            mask = Mask.of(program.rules, found.given.input, found.transcripts.values())
            yield from numbered(mask.input(found.given.input).lines)
    if notes:
        yield Text()


def _diff(mutant: Mutant) -> Iterator[Text]:
    for sign, style, lines in zip("-+", ("red", "green"), mutant.lines, strict=True):
        yield from (
            Text(visible(f"{sign}{line}".expandtabs(4)), style) for line in lines.split("\n")
        )


def _details(result: MutationCampaign) -> Iterator[Text]:
    failed, runaway, timed_out = (len(result.having(fate)) for fate in KILLED)
    yield Text(
        f"killed: {failed:,} by a session's verdict, "
        f"{runaway:,} by the bound on steps or memory, {timed_out:,} by a timeout"
    )
    if invalid := len(result.having(Fate.INVALID)):
        yield Text(f"not counted: {counted(invalid, 'change')} that did not compile or did nothing")
    for mutant in result.having(Fate.EQUIVALENT):
        reason = result.sample.marks[mutant].reason
        yield Text(visible(f"not counted: {mutant}: marked as equivalent: {reason}"))
    if len(result.sample.mutants) < (population := result.sample.population):
        yield Text(f"a sample: {len(result.sample.mutants):,} of {population:,} changes were made")


def _summary(result: MutationCampaign) -> str:
    killed, total = result.score
    survivors, undecided = result.having(Fate.SURVIVED), len(result.having(None))
    score = f" ({percentage(killed, total)})" if total and not undecided else ""
    summary = f"{counted(total, 'mutant')}: {killed:,} killed{score}, {len(survivors):,} survived"
    if unreached := sum(not result.cases_of(each) for each in survivors):
        summary += f" ({unreached:,} that no session reaches)"
    if undecided:
        return f"incomplete: {summary}, {undecided:,} undecided when time ran out"
    return summary
