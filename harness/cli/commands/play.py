import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from harness.cli import options
from harness.cli.outcome import default_suite, selected_program
from harness.run.pool import Pool
from harness.run.runner import built
from harness.run.workspace import StartError
from harness.suite.commands import engines
from harness.suite.errors import SuiteError
from harness.suite.model import Program
from harness.suite.selection import chosen
from harness.text import decoded


@click.command("play")
@options.program
@click.argument("args", nargs=-1, metavar="[-- ARG...]")
@options.suite
@click.option("--impl", "name", metavar="NAME", help="The one to run. Default: the first.")
def command(target: str, args: tuple[str, ...], root: Path | None, name: str | None) -> None:
    """Run a program, a bundle or an .eml file at your own terminal.

    Nothing is saved or compared. The exit status is the program's.
    """
    with _opened(target, root) as program, Pool() as pool:
        try:
            implementation = built(chosen(program, name), pool.builds)
        except StartError as error:
            raise SuiteError(str(error), *decoded(error.build_output).splitlines()) from None
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **implementation.env}
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the program.
        status = subprocess.run([*implementation.command, *args], env=env).returncode
    sys.exit(status if status >= 0 else 128 - status)


@contextmanager
def _opened(target: str, root: Path | None) -> Iterator[Program]:
    """Yield the target's program. An .eml file needs no suite, and has only the two engines."""
    if (file := Path(target)).suffix.lower() == ".eml":
        yield Program(target, file.parent, tuple(engines(file)))
        return
    with selected_program(root or default_suite(), target, need_cases=False) as selection:
        yield selection.program
