import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from harness import checking, recording
from harness.cli import options
from harness.cli.opening import suite_root
from harness.cli.outcome import NONCONFORMING, say
from harness.playing import as_recorded, play
from harness.report.console import print_report
from harness.suite.cases import read_draft
from harness.suite.documents import LARGEST_FILE
from harness.suite.folder import Suite
from harness.suite.model import Case, Implementation, Program, SuiteError
from harness.suite.names import unusable
from harness.suite.selection import chosen
from harness.suite.typed import typed_lines
from harness.terminal.pool import Pool
from harness.terminal.script import End, Transcript
from harness.text import counted, listed, visible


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
@click.option("--timeout", type=options.seconds, metavar="S", help="For each run. Default: 30.")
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
    jobs: int,
) -> None:
    """Play a program, save that as a new case, and check it.

    With --input, or with lines piped in, there is nothing to play. ARGs go to the program.
    """
    program, folder, case = _destination(root, target)
    implementation = chosen(program, name)
    recording.require_sound_source(program)
    case = replace(case, args=args or case.args, env={**case.env, **env}, end=end or case.end)
    case = replace(case, timeout=timeout or case.timeout)
    for word in (*args, *env, *env.values()):
        if word != word.encode(errors="replace").decode():
            raise SuiteError(f"{word}: not UTF-8, so CASE.toml could not hold it")

    if source is None and sys.stdin.isatty():
        case, transcript = _live(folder, case, implementation)
    else:
        case = replace(case, lines=_lines(source or sys.stdin.buffer))
        with Pool(1) as pool:
            [transcript] = play(pool, case, [implementation]).values()

    recorded = _recorded(case, implementation, transcript)
    saved = [str(file) for file in recording.complete_case(folder, recorded)]
    print(f"Saved {visible(listed(saved))}\n")
    if os.fsencode(program.suite.absolute()) + b"/" in recorded.screen:
        say("warning: the screen holds the suite's path, so it will not match from another folder")
    report = checking.check([replace(program, cases=(recorded,))], jobs)
    print_report(report)
    sys.exit(0 if report.conforms else NONCONFORMING)


def _destination(root: Path | None, target: str) -> tuple[Program, Path, Case]:
    name, _, case = target.partition("/")
    if not case:
        raise SuiteError(f"{target}: expected PROGRAM/CASE, with a name for the new case")
    for part in (name, case):
        if reason := unusable(part):
            raise SuiteError(f"{target}: {part!r} {reason}")
    program = Suite.open(suite_root(root, to_write=True), name).program_to_record(name)
    folder = program.suite / "sessions" / name
    if os.path.lexists(screen := folder / f"{case}.screen"):
        raise SuiteError(f"{screen}: exists, and is not overwritten; `update` renews a screen")
    return program, folder, read_draft(folder, case)


def _lines(source: BinaryIO) -> tuple[bytes, ...]:
    if len(content := source.read(LARGEST_FILE + 1)) > LARGEST_FILE:
        raise SuiteError(f"{source.name}: larger than the limit of {LARGEST_FILE >> 20} MiB")
    return typed_lines(content, source.name)


def _live(folder: Path, case: Case, implementation: Implementation) -> tuple[Case, Transcript]:
    if os.path.lexists(typed := folder / f"{case.name}.in"):
        raise SuiteError(f"{typed}: exists, and is not overwritten; give it as --input to use it")
    say(f"recording {implementation.name}. Ctrl-D ends the input; Ctrl-C saves nothing.")
    is_end_open = case.end == "exit"
    try:
        case, transcript = recording.play_live(
            replace(case, end="eof") if is_end_open else case, implementation
        )
    finally:
        print()
    if is_end_open and (earlier := recording.before_unhandled_end_of_file(case, transcript)):
        say("the program does not handle end of file, so the case stops where it was waiting")
        return case, earlier
    return case, transcript


def _recorded(case: Case, implementation: Implementation, transcript: Transcript) -> Case:
    try:
        recorded = as_recorded(case, transcript)
    except SuiteError as error:
        say(f"{implementation.name}: {'; '.join(error.args)}; nothing is saved")
        sys.exit(NONCONFORMING)
    if unread := len(case.lines) - len(recorded.lines):
        say(f"warning: the program exited before the last {counted(unread, 'line')}, left out")
    return recorded
