import re
from pathlib import Path

import click

from harness.cli import options
from harness.cli.outcome import checked_case, say
from harness.instrument.stops import Stops
from harness.report.output import shell_words
from harness.run.pool import Pool, new_builds_folder
from harness.run.runner import started
from harness.source.subject import subject_of
from harness.suite.errors import SuiteError
from harness.suite.model import Kind
from harness.suite.snapshots import discard
from harness.text import counted, visible
from harness.tools.debug import find_stops, leave_for_gdb, replay
from harness.verdict.judge import Verdict
from harness.verdict.results import Row, job_for


@click.command("debug")
@options.case
@options.suite
@click.option("--impl", "name", metavar="NAME", help="Default: the first that fails.")
@options.number("--at", help="Stop when typed line N has been read; 0 for at the start.", least=0)
def command(target: str, root: Path | None, name: str | None, at: int | None) -> None:
    """Replay a case, and stop in a debugger just before the first wrong byte.

    The debugger reads standard input, and the case's lines go on feeding the program. For a port
    that is neither EML nor Python, it prints a command for gdb. BUNDLE/CASE works too.
    """
    builds, is_left, names = new_builds_folder(), False, [name] if name else []
    try:
        with Pool(builds=builds) as pool, checked_case(pool, root, target, names) as row:
            is_left = _debug(pool, row, at)
    finally:
        if not is_left:
            discard(builds)


def _debug(pool: Pool, row: Row, at: int | None) -> bool:
    """Return whether the run's folders are left in place."""
    result = min(row.results, key=lambda r: (not r.verdict.is_failure, r.verdict is Verdict.EQUAL))
    implementation = row.program.implementation(result.implementation)
    job, name = job_for(row.program, row.case, implementation), implementation.name
    if implementation.kind is Kind.EML:
        subject_of(row.program, implementation)  # It must compile.
    plain = started(result.transcript)
    if at and at > len(plain.typed_at):
        raise SuiteError(f"--at {at}: {name} reads {counted(len(plain.typed_at), 'line')} here")
    if not (found := implementation.source and find_stops(pool, row, job, result)):
        workspace, words = leave_for_gdb(job, pool.builds, shell_words)
        left = [str(each) for each in (workspace.private, pool.builds) if each.exists()]
        print(f"{visible(name)} cannot be stopped from here. Its folder: {workspace.folder}")
        print(f"  To debug it: {shell_words(words)}")
        print(f"  To clean up: {shell_words(['rm', '-r', *left])}")
        return True
    if at is None and result.verdict is Verdict.EQUAL:
        say(f"{row.label} is equal under {name}, so no byte is wrong; --at N stops at a typed line")
        return False
    stops, place = found if at is None else (Stops(line=at), f"after {counted(at, 'typed line')}")
    say(f"{row.label} under {name} stops {place}; `help` lists the commands")
    shown: list[str] = []

    def show(text: str) -> None:
        shown.append(text)
        print("\n".join(map(visible, text.replace("\t", "    ").split("\n"))), end="", flush=True)

    replay(pool, job, plain, stops, show)
    print()
    if not re.search(r"\((Pdb|eml)\) ", "".join(shown)):
        say("it ended without stopping, as none of its lines was running there; try --at N")
    return False
