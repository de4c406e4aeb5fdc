import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click

from harness.api.recording import RefusedError, open_draft
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, say, suite_root, warn
from harness.report.console import print_report
from harness.run.pty.keyboard import Keyboard
from harness.suite.documents import LARGEST_FILE
from harness.suite.model import End, SuiteError
from harness.suite.typed import typed_lines
from harness.text import listed, visible


def _environment(_context: object, _option: object, pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if pair.find("=") < 1:
            raise click.BadParameter(f"expected NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command("record")
@click.argument("target", metavar="PROGRAM/CASE")
@click.argument("args", nargs=-1, metavar="[-- ARG...]")
@options.suite
@click.option("--input", "source", type=click.File("rb"), metavar="FILE", help="The lines to type.")
@click.option("--impl", "name", metavar="NAME", help="The one to record. Default: the first.")
@click.option("--env", multiple=True, callback=_environment, metavar="NAME=VALUE", help="For runs.")
@click.option(
    "--end",
    type=click.Choice(["waiting", "eof"]),
    help="When the input runs out: stop there (default), or type end of file (default live).",
)
@click.option(
    "--timeout", type=options.positive_seconds, metavar="S", help="For each run. Default: 30."
)
@options.jobs
def command(
    target: str,
    args: tuple[str, ...],
    root: Path | None,
    source: BinaryIO | None,
    name: str | None,
    env: dict[str, str],
    end: End | None,
    timeout: float | None,
    jobs: int | None,
) -> None:
    """Play a program, save that as a new case, and check it.

    With --input, or with lines piped in, there is nothing to play. ARGs go to the program.
    """
    draft = open_draft(suite_root(root, to_write=True), target, name, args, env, end, timeout)
    try:
        if source is None and sys.stdin.isatty():
            recorded = draft.implementation.name
            say(f"recording {recorded}. Ctrl-D ends the input; Ctrl-C saves nothing.")
            try:
                recording = draft.record_live(partial(Keyboard, 0, sys.stdout.buffer), jobs)
            finally:
                print()
        else:
            recording = draft.record(_lines(source or sys.stdin.buffer), jobs)
    except RefusedError as error:
        say(f"{error}; nothing is saved")
        sys.exit(NONCONFORMING)
    print(f"Saved {visible(listed([str(file) for file in recording.files]))}\n")
    for warning in recording.report.warnings:
        warn(warning)
    print_report(recording.report)
    sys.exit(0 if recording.report.conforms else NONCONFORMING)


def _lines(source: BinaryIO) -> tuple[bytes, ...]:
    if len(content := source.read(LARGEST_FILE + 1)) > LARGEST_FILE:
        raise SuiteError(f"{source.name}: larger than the limit of {LARGEST_FILE >> 20} MiB")
    return typed_lines(content, source.name)
