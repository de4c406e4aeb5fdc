import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.outcome import NONCONFORMING, checked_case, say, say_if_unconfined
from harness.report.console import besides_lines, difference, numbered
from harness.report.output import harness_command, print_lines, progress
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.search.counterexample import Counterexample
from harness.suite import writer
from harness.suite.selection import chosen
from harness.text import counted, listed, visible
from harness.tools.shrink import Unshrinkable, as_case, shrink_case
from harness.verdict.compare import groups
from harness.verdict.results import Row


@click.command("shrink")
@options.case
@options.suite
@options.implementations
@click.option("--save", metavar="NAME", help="Keep the result as the case PROGRAM/NAME.")
@click.option(
    "--trust",
    metavar="NAME",
    help="The implementation whose screen is right. Default: one that agrees with the recording.",
)
@options.duration("--seconds", help="Time budget.", default=25)
@click.option("--any-difference", is_flag=True, help="Accept a difference of another kind too.")
@options.jobs
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    save: str | None,
    trust: str | None,
    seconds: float,
    any_difference: bool,
    jobs: int | None,
) -> None:
    """Find the simplest input that still shows a case's difference.

    It cuts down the typed lines, then the text within them. BUNDLE/CASE works too.
    """
    say_if_unconfined()
    with Pool(jobs) as pool, checked_case(pool, root, target, names, to_save=bool(save)) as row:
        program = row.program
        chosen(program, trust, "--trust")
        if save is not None:
            writer.require_new_case(program.suite, program.name, save)
        try:
            with progress(log_seconds=0) as show:
                shrunk = shrink_case(
                    pool, row, seconds, show, trust, bool(save), not any_difference
                )
        except Unshrinkable as reason:
            print_lines([Text(visible(f"{row.label}: {reason}"))])
            if save is not None:
                say("nothing is saved")
            sys.exit(NONCONFORMING if row.failures or reason.is_failure else 0)
        print_lines(_report(row, shrunk, seconds))
        if save is not None:
            case = as_case(row, shrunk, save)
            written = writer.save(program.suite, [writer.CaseChange(program.name, case)])
            whose = f"with the screen of {shrunk.pair[0].implementation}"
            saved = f"Saved {program.name}/{save}, {whose}: {', '.join(map(str, written))}"
            explain = harness_command("explain", program, case)
            print_lines([Text(visible(saved)), Text.assemble(("To see why: ", "dim"), explain)])
    sys.exit(NONCONFORMING if row.failures else 0)


def _report(row: Row, shrunk: Counterexample, seconds: float) -> Iterator[Text]:
    given, rules = shrunk.given.input, row.program.rules
    mask = Mask.of(rules, given, shrunk.transcripts.values())
    before = counted(shrunk.lines_before_shrinking, "typed line")
    after = f"{len(given.lines)}{besides_lines(given)}"
    yield Text(visible(f"{row.label}: shrunk from {before} to {after}"), "bold")
    yield from numbered(mask.input(given).lines)
    if shrunk.is_minimal:
        yield Text("No edit that was tried makes it simpler.")
    else:
        advice = f"The time ran out after {seconds:g} s, so it may not be minimal; see --seconds."
        yield Text(advice, "yellow")
    sides = "; ".join(map(listed, groups(shrunk.transcripts.values(), rules)))
    yield from (Text(), Text(visible(f"On this input, these disagree: {sides}.")))
    yield from difference(*shrunk.pair, rules, mask)
