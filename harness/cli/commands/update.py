import math
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import click
from rich.text import Text

from harness.api.opening import selected
from harness.api.updating import Refusal, Renewal, update
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, open_suite, say, warn
from harness.report.console import diff_lines, difference, file_lines
from harness.report.diff import Diff, Screen
from harness.report.output import indented, print_lines, progress
from harness.report.privacy import Mask
from harness.run.pool import Pool
from harness.suite.model import Expected
from harness.suite.selection import runnable
from harness.text import counted, visible
from harness.verdict.results import Row

_ANSWERS = {"accept": "accepted", "reject": "rejected", "skip": "skipped"}
_LINES_SHOWN = 400


@click.command("update")
@options.targets
@options.suite
@click.option("--yes", "-y", is_flag=True, help="Accept every screen that is not refused.")
@options.jobs
def command(targets: Sequence[str], root: Path | None, yes: bool, jobs: int | None) -> None:
    """Review changed screens and files, and keep the new ones.

    A screen is refused if the implementations disagree on it, if one does not reproduce it, or
    if the program's checks object.
    """
    with selected(open_suite(root, to_write=True), targets, warn) as chosen, Pool(jobs) as pool:
        answers = update(pool, runnable(chosen, ()), partial(_review, yes), progress(math.inf))
    counts = ", ".join(f"{count:,} {answer}" for answer, count in answers.items())
    print(f"{counted(answers.total(), 'screen')}: {counts}")
    sys.exit(0 if answers.keys() <= {"accepted", "unchanged"} else NONCONFORMING)


def _review(yes: bool, row: Row, renewed: Renewal | Refusal) -> str:
    mask = Mask.of_row(row)
    if isinstance(renewed, Refusal):
        heading = Text(f"REFUSED {visible(row.label)}", "bold red")
        first, *rest = (Text(f"  {visible(mask.text(why))}") for why in renewed.reasons)
        runs = difference(*renewed.runs, row.program.rules, mask) if renewed.runs else ()
        print_lines([heading, first, *runs, *rest, Text()])
        return "refused"

    case, new = row.case, renewed.case
    print_lines([Text(visible(f"CHANGED {row.label} ({case.origin})"), "bold yellow")])
    print_lines(_changes(mask, case.expected, new.expected))
    if ignored := new.input.ignore[len(case.input.ignore) :]:
        print(visible(f"  these vary from run to run, and are not compared: {', '.join(ignored)}"))
    if new.expected.typed_at != case.expected.typed_at:
        print("  the places at which its unechoed keystrokes are typed")
    for name, known in renewed.pins.items():
        print(visible(f"  the [[known]] divergence of {name} is pinned to this ({known.reason}):"))
        print_lines(_changes(mask, new.expected, known.pinned or new.expected))
        if known.ending:
            print(f"  its ending: {', '.join(f'{k} {v}' for k, v in known.ending.items())}")
    fate = "accepted" if yes else _ask()
    print()
    return fate


def _changes(mask: Mask, old: Expected, new: Expected) -> Iterator[Text]:
    if old.screen != new.screen:
        before, after = (Screen("", each.screen, mask.output(each.screen)) for each in (old, new))
        yield from diff_lines(Diff(before, after), _LINES_SHOWN)
    yield from indented(file_lines(old.files, new.files, mask, _LINES_SHOWN), 2)


def _ask() -> str:
    while True:
        print("[a]ccept, [r]eject or [s]kip? ", end="", flush=True)
        if not (line := sys.stdin.buffer.readline()):
            print()
            say("there is no answer to read, so this is skipped; --yes accepts all")
            return "skipped"
        answer = line.decode(errors="replace").strip().lower()
        for word, fate in _ANSWERS.items():
            if answer and word.startswith(answer):
                return fate
