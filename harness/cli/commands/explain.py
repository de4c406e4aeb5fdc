import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.destinations import console_beside, deliver, vet
from harness.cli.outcome import NONCONFORMING, checked_case, say_if_unconfined
from harness.report.causes import causes_as_json, diagnosis_lines, passing_lines, smallest_lines
from harness.report.explain import TracePrinter, difference_in, heading, history_lines, next_steps
from harness.report.output import print_lines, progress
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.search.budget import Budget
from harness.tools.explain.causes import CauseSearch
from harness.tools.explain.history import NAME, write_histories
from harness.tools.explain.sides import TracedFailure, printed_by, trace_failure
from harness.verdict.causes import Diagnosis


def _name(text: str) -> str:
    if not NAME.search(text):
        raise click.BadParameter(f"expected the name of a variable or field, not {text!r}")
    return text


@click.command("explain")
@options.case
@options.suite
@options.implementations
@options.duration(
    "--seconds",
    help="Search for causes this long at most; 0 for not at all.",
    default=30,
    allows_zero=True,
)
@options.output("--json", "json_file", help="Write the causes as JSON; - for standard output.")
@click.option("--why", type=_name, metavar="NAME", help="List the writes to a variable or field.")
@click.option("--full", "is_full", is_flag=True, help="Do not cut long values short.")
@options.jobs
def command(
    target: str,
    root: Path | None,
    names: Sequence[str],
    seconds: float,
    json_file: Path | None,
    why: str | None,
    is_full: bool,
    jobs: int | None,
) -> None:
    """Show the smallest input that gives a difference, and rank the lines that may cause it.

    It also shows the nearest input that does not, and the line that printed the first differing
    byte, with call stacks and variables. BUNDLE/CASE works too.
    """
    budget = Budget(seconds)
    if json_file:
        vet(json_file, "json")
    if seconds:
        say_if_unconfined()
    with (
        Pool(jobs) as pool,
        checked_case(pool, root, target, names) as row,
        console_beside(json_file),
    ):
        mask, rules = Mask.of_row(row), row.program.rules
        printer, failures = TracePrinter(row, is_full), (*row.failures, *row.known)
        traces: list[TracedFailure] = []
        diagnoses: list[Diagnosis] = []

        def say(lines: Iterable[Text]) -> None:
            print_lines(map(mask.line, lines))

        say(heading(row))
        for index, results in enumerate(failures):
            say(difference_in(row, results))
            share = Budget(max(budget.left / (len(failures) - index), min(seconds, 1e-3)))
            search = CauseSearch(pool, row, results, share)
            with progress() as show:
                search.shrink(show)
            say(smallest_lines(search.found.smallest, rules) if search.found.smallest else ())
            with progress() as show:
                search.vary(show)
            say(passing_lines(search.found.passing, rules) if search.found.passing else ())
            traces.append(trace_failure(pool, row, results, is_full))
            say(printer.lines(traces[-1]))
            with progress() as show:
                search.rank(show)
            diagnoses.append(replace(search.found, printed_by=printed_by(row.program, traces[-1])))
            say([*diagnosis_lines(diagnoses[-1]), Text()])
        for history in write_histories(pool, row, traces, why, is_full) if why else ():
            say([*history_lines(history, mask.input(row.case.input), is_full), Text()])
        say(next_steps(row, traces) if traces else ())
    if json_file:
        deliver(json_file, causes_as_json(diagnoses, rules, mask))
    sys.exit(NONCONFORMING if row.failures else 0)
