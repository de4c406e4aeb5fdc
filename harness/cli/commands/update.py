import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from rich.text import Text

from harness import checking, files
from harness.checking import Row
from harness.cli import options
from harness.cli.opening import open_suite, selected
from harness.cli.outcome import NONCONFORMING, say
from harness.recording import require_sound_source
from harness.report.console import progress
from harness.report.diff import diff
from harness.report.explanation import failures
from harness.report.printing import print_lines
from harness.suite.model import Case, SuiteError
from harness.suite.selection import runnable
from harness.terminal.pool import Pool
from harness.text import counted, visible
from harness.updating import Refusal, proposal
from harness.verdict.divergence import first_divergence

_ANSWERS = {"accept": "accepted", "reject": "rejected", "skip": "skipped"}
_LINES_SHOWN = 400


@click.command("update")
@options.targets
@options.suite
@click.option("--yes", "-y", is_flag=True, help="Accept every screen that is not refused.")
@options.jobs
def command(targets: Sequence[str], root: Path | None, yes: bool, jobs: int) -> None:
    """Review the screens that have changed, and keep the new ones.

    A screen is refused if the implementations disagree on it, or the program's checks object.
    """
    with selected(open_suite(root, to_write=True), targets) as chosen:
        programs = runnable(chosen, ())
    for program in programs:
        if program.bundle:
            raise SuiteError(f"{program.bundle}: a bundle is not updated; `import` it first")
    with progress(checking.run_count(programs)) as advance:
        report = checking.check(programs, jobs, on_result=advance)
    failing = list(filter(failures, report.rows))
    for row in failing:
        require_sound_source(row.program)

    with Pool(jobs) as pool:
        fates = Counter(_review(row, proposal(row, pool), yes) for row in failing)
    fates["unchanged"] = len(report.rows) - len(failing)
    counts = ", ".join(f"{count:,} {fate}" for fate, count in fates.items() if count)
    print(f"{counted(len(report.rows), 'screen')}: {counts}")
    sys.exit(0 if fates["accepted"] == len(failing) else NONCONFORMING)


def _review(row: Row, renewed: Case | Refusal, yes: bool) -> str:
    if isinstance(renewed, Refusal):
        heading = Text(f"REFUSED {visible(row.label)}", "bold red")
        print_lines([heading, *(Text(f"  {visible(why)}") for why in renewed.reasons), Text()])
        return "refused"

    file, old, new = Path(row.case.origin), row.case.screen, renewed.screen
    divergence = first_divergence(old, new)
    assert divergence
    heading = Text(visible(f"CHANGED {row.label} ({file})"), "bold yellow")
    print_lines([heading, *diff(old, new, divergence.line, _LINES_SHOWN)])
    fate = "accepted" if yes else _ask()
    if fate == "accepted":
        if file.read_bytes() != old:
            raise SuiteError(f"{file}: it was changed meanwhile, and is not overwritten")
        files.write({file: new})
    print()
    return fate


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
