import os
import re
import sys
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from harness.api.drafts import Draft, RecordOptions, open_draft
from harness.api.record import Recording, RefusedError, record_live, record_text
from harness.cli import options
from harness.cli.outcome import NONCONFORMING, say, suite_root, warn
from harness.report.console import print_report
from harness.report.view import View
from harness.run.determinism import DEFAULT_SEED
from harness.run.pty.keyboard import Keyboard
from harness.suite.cases import instant, is_size
from harness.suite.errors import SuiteError
from harness.suite.model import LARGEST_SCREEN, LARGEST_SEED
from harness.text import listed, visible


def _environment(_context: object, _option: object, pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if pair.find("=") < 1:
            raise click.BadParameter(f"expected NAME=VALUE, not {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _size(text: str) -> tuple[int, ...]:
    match = re.fullmatch(r"([0-9]{1,9})x([0-9]{1,9})", text)
    if not match or not is_size(size := tuple(map(int, match.groups()))):
        raise click.BadParameter(f"expected ROWSxCOLUMNS, such as 24x80, not {text!r}")
    return size


def _clock(text: str) -> datetime | str:
    try:
        return text if text == "real" else instant(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("record")
@options.case
@click.argument("args", nargs=-1, metavar="[-- ARG...]")
@options.suite
@click.option("--input", "source", type=click.File("rb"), metavar="FILE", help="The lines to type.")
@click.option(
    "--impl", "implementation", metavar="NAME", help="The one to record. Default: the first."
)
@click.option(
    "--env",
    multiple=True,
    callback=_environment,
    metavar="NAME=VALUE",
    help="Set a variable for the case's runs; repeatable.",
)
@click.option(
    "--end",
    type=click.Choice(["waiting", "eof"]),
    help="When the input runs out: stop there (default), or type end of file (default live).",
)
@options.duration("--timeout", help="For each run. Default: 30.")
@options.duration(
    "--settle", help="Silence after which a program with timers counts as waiting. Default: 3."
)
@click.option(
    "--seed",
    type=click.IntRange(0, LARGEST_SEED),
    metavar="N",
    help=f"Chooses the random numbers. Default: {DEFAULT_SEED}, if the program draws any.",
)
@click.option(
    "--clock",
    type=_clock,
    metavar="TIME",
    help="When time starts, or `real`. Default: a fixed time, if the program reads it or sleeps.",
)
@click.option("--keys", "is_keys", is_flag=True, help="Record single keys, and not lines.")
@click.option(
    "--pipe", "is_piped", is_flag=True, help="No terminal: exact input, and standard error apart."
)
@click.option("--size", type=_size, metavar="ROWSxCOLUMNS", help="The terminal's size.")
@click.option(
    "--files",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="What the working folder holds at the start.",
)
@click.option("--ignore", multiple=True, metavar="PATTERN", help="Files that are not compared.")
@click.option(
    "--from", "start", metavar="CASE[:N]", help="Begin with this case's settings and first N lines."
)
@click.option("--force", is_flag=True, help="Replace the case if it exists.")
@options.jobs
def command(
    target: str, root: Path | None, source: BinaryIO | None, jobs: int | None, **chosen: Any
) -> None:
    """Use a program, save that as a new case, and check it.

    With --input, or with lines piped in, you type nothing. ARGs go to the program. The case is
    saved only if the same implementation reproduces it.
    """
    draft = open_draft(suite_root(root, to_write=True), target, RecordOptions(**chosen))
    try:
        is_live = source is None and sys.stdin.isatty()
        if is_live and not draft.case.input.is_piped:
            recording = _live(draft, jobs)
        else:
            if is_live:
                say("type the program's whole input, and end it with Ctrl-D.")
            source = source or sys.stdin.buffer
            if len(content := source.read(LARGEST_SCREEN + 1)) > LARGEST_SCREEN:
                raise SuiteError(
                    f"{source.name}: larger than the limit of {LARGEST_SCREEN >> 20} MiB"
                )
            recording = record_text(draft, content, source.name, jobs)
    except RefusedError as error:
        for reason in (*error.args, "nothing is saved"):
            say(reason)
        sys.exit(NONCONFORMING)
    files = [str(file) for file in recording.files]
    print(f"Saved {visible(listed(files))}\n" if files else "The case is as it was.\n")
    for warning in recording.report.all_warnings:
        warn(warning)
    for fault in recording.report.errors:
        say(fault)
    print_report(View.of(recording.report))
    sys.exit(0 if recording.report.conforms else NONCONFORMING)


def _live(draft: Draft, jobs: int | None) -> Recording:
    if not draft.force and os.path.lexists(typed := draft.folder / f"{draft.case.name}.in"):
        raise SuiteError(f"{typed}: exists, and is not overwritten; give it as --input to use it")
    how = "Ctrl-D ends the input; Ctrl-C saves nothing."
    if draft.case.input.is_keys:
        how = "Every key goes to the program, Ctrl-C too; Ctrl-] ends the input."
    say(f"recording {draft.implementation.name}. {how}")
    try:
        return record_live(
            draft, partial(Keyboard, sys.stdin.fileno(), sys.stdout.buffer), _confirm, jobs
        )
    finally:
        print()


def _confirm(question: str) -> bool:
    print(f"\neml-harness: {visible(question)}? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
