import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click
from rich.text import Text

from harness.checking import Row, check_on
from harness.cli import options
from harness.cli.opening import open_suite, selected_case
from harness.cli.outcome import NONCONFORMING, say
from harness.debug.contrast import difference, numbered
from harness.debug.reducer import Reduction
from harness.debug.trial import Shrunk, Unshrinkable, choose_sides, recorded_by, shrink_case
from harness.report.explanation import failures
from harness.report.invocation import harness_command
from harness.report.printing import console, print_lines
from harness.suite.model import SuiteError
from harness.suite.saving import add_case, vet_new_case
from harness.suite.selection import runnable
from harness.terminal.pool import Pool
from harness.text import counted, listed, visible


@click.command("shrink")
@click.argument("target", metavar="PROGRAM/CASE")
@options.suite
@options.implementations
@click.option("--save", metavar="NAME", help="Keep the result as the case PROGRAM/NAME.")
@click.option(
    "--trust",
    metavar="NAME",
    help="The implementation whose screen is right. Default: one that agrees with the recording.",
)
@click.option(
    "--seconds", type=options.seconds, default="25", metavar="S", help="Time budget. Default: 25."
)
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
    jobs: int,
) -> None:
    """Find the simplest input on which the implementations still disagree in the same way.

    It cuts down the typed lines, then the text within them. BUNDLE/CASE works too.
    """
    suite = open_suite(root, to_write=save is not None)
    with selected_case(suite, target) as (program, _), Pool(jobs) as pool:
        [program] = runnable([program], names)
        if save is not None:
            if program.name not in suite.names:
                raise SuiteError(f"--save: the suite has no {program.name}; `import` the bundle")
            vet_new_case(suite.root, program.name, save)
        present = [each.name for each in program.implementations]
        if trust is not None and trust not in present:
            raise SuiteError(f"--trust {trust}: the implementations are {listed(present)}")

        [row] = check_on(pool, [program]).rows
        try:
            sides = choose_sides(pool, row, trust)
            if save is not None and not sides.is_trusted:
                raise SuiteError(
                    "--save: the recording does not say which implementation is right; "
                    "name one with --trust"
                )
            with _progress(seconds) as on_progress:
                deadline = time.monotonic() + seconds
                shrunk = shrink_case(pool, row, sides, deadline, not any_difference, on_progress)
        except Unshrinkable as reason:
            print_lines([Text(visible(f"{row.label}: {reason}"))])
            if save is not None:
                say("nothing is saved")
            sys.exit(NONCONFORMING if failures(row) or reason.is_failure else 0)
        print_lines(_outcome(row, shrunk, seconds))
        if save is not None:
            case = replace(recorded_by(row, shrunk), name=save)
            written = add_case(suite.root, program.name, case)
            whose = f"with the screen of {shrunk.runs[0].name}"
            saved = f"Saved {program.name}/{save}, {whose}: {', '.join(map(str, written))}"
            explain = harness_command("explain", program, case)
            print_lines([Text(visible(saved)), Text.assemble(("To see why: ", "dim"), explain)])
    sys.exit(NONCONFORMING if failures(row) else 0)


@contextmanager
def _progress(seconds: float) -> Iterator[Callable[[Reduction], None]]:
    """On stderr: a line that changes at a terminal, and elsewhere one for each drop in length."""
    errors, started = console(stderr=True), time.monotonic()

    def words(so_far: Reduction) -> str:
        size = (
            f"{counted(len(so_far.lines), 'line')}, {counted(sum(map(len, so_far.lines)), 'byte')}"
        )
        spent = f"{time.monotonic() - started:.0f} of {seconds:g} s"
        return f"shrinking: {size}; {counted(so_far.tried, 'input')} tried in {spent}"

    if errors.file.isatty():
        with errors.status("shrinking") as status:
            yield lambda so_far: status.update(words(so_far))
        return
    lengths = set()

    def note(so_far: Reduction) -> None:
        if len(so_far.lines) not in lengths:
            lengths.add(len(so_far.lines))
            say(words(so_far))

    yield note


def _outcome(row: Row, shrunk: Shrunk, seconds: float) -> Iterator[Text]:
    case, (sound, suspect) = shrunk.case, shrunk.runs
    before = counted(len(row.case.lines), "typed line")
    ending = ", then end of file" if case.end == "eof" else ""
    yield Text(visible(f"{row.label}: shrunk from {before} to {len(case.lines)}{ending}"), "bold")
    yield from numbered(case.lines)
    if shrunk.is_minimal:
        yield Text("No edit that was tried makes it simpler.")
    else:
        advice = f"The time ran out after {seconds:g} s, so it may not be minimal; see --seconds."
        yield Text(advice, "yellow")

    camps = "; ".join(map(listed, shrunk.camps))
    yield Text()
    yield Text(visible(f"On this input, these disagree: {camps}."))
    yield from difference(sound, suspect, row.program.redactions)
