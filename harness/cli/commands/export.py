from pathlib import Path

import click

from harness.cli import completion, destinations, options
from harness.cli.outcome import default_suite, open_suite, say, warn
from harness.suite.cases import settings_of
from harness.suite.exporting import as_bundle, portability_warnings
from harness.text import listed


@click.command("export")
@click.argument("name", metavar="PROGRAM", shell_complete=completion.programs)
@click.option(
    "-o", "--output", type=options.FILE_TO_WRITE, required=True, help="The bundle to write."
)
@options.suite
def command(name: str, output: Path, root: Path | None) -> None:
    """Write a program's modules and sessions as a bundle.

    What the upstream toolchain would reject or run differently gets a warning.
    """
    program = open_suite(root or default_suite()).program(name.rstrip("/"))
    destinations.vet(output, "bundle", program.name)
    destinations.deliver(output, as_bundle(program))
    for each in portability_warnings(program):
        warn(f"{each.file}:{each.line}:{each.column}: {each.code} {each.message}; {each.hint}")
    if special := [
        case.name for case in program.cases if settings_of(case) or case.before or case.has_after
    ]:
        say(f"note: only this tool reads the `settings` that are written for {listed(special)}")
