from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.text import Text

from harness.cli import options
from harness.cli.outcome import default_suite, open_suite, selected
from harness.report.output import print_lines
from harness.suite.cases import stated_settings
from harness.suite.errors import SuiteError
from harness.suite.model import Selection
from harness.text import counted, visible


@click.command("list")
@options.targets
@options.suite
def command(targets: Sequence[str], root: Path | None) -> None:
    """Show the programs, implementations and cases. Runs nothing."""
    with selected(open_suite(root or default_suite()), targets) as selections:
        if not selections:
            raise SuiteError("nothing is selected: the suite has no programs")
        print_lines(line for each in selections for line in _lines(each))


def _lines(selection: Selection) -> Iterator[Text]:
    program = selection.program
    names = ", ".join(each.name for each in program.implementations)
    checks = "; with checks.py" if program.checks else ""
    yield Text.assemble((visible(program.name), "bold"), visible(f" ({names}{checks})"))
    for case in selection.cases:
        facts = [counted(len(case.input.lines), "typed line"), *stated_settings(case)]
        label = visible(f"  {program.name}/{case.name}")
        yield Text.assemble(label, (visible(f"  {'; '.join(facts)}"), "dim"))
