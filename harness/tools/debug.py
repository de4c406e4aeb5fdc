"""Replaying a case up to the place where it goes wrong, and handing it to a debugger."""

import codecs
import math
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from operator import methodcaller
from pathlib import Path

from harness.instrument.events import Events
from harness.instrument.stops import Stops
from harness.run.model import SLOWDOWN, Ending, Job, Transcript
from harness.run.pool import Pool
from harness.run.runner import built, started
from harness.run.workspace import Workspace
from harness.suite.model import Expected
from harness.text import counted
from harness.verdict.differences import STDERR
from harness.verdict.judge import Result, Verdict, judge
from harness.verdict.results import Row

_SECONDS_FOR_A_HANG = 4


def find_stops(pool: Pool, row: Row, job: Job, plain: Result) -> tuple[Stops, str] | None:
    """Return where to stop, also in words, or `None` if no debugger gets into the process."""
    hangs = plain.verdict is Verdict.TIMEOUT
    job = replace(job, timeout=_SECONDS_FOR_A_HANG if hangs else SLOWDOWN * job.timeout)
    is_in_stderr = not plain.divergence and any(d.name == STDERR for d in plain.file_differences)
    [watched] = pool.map([methodcaller("watch", job, Stops(logs_stderr=is_in_stderr))])
    if not watched.log:
        return None
    run = watched.transcript
    result = judge(row.program, row.case, run)
    divergence, files = result.divergence, {each.name: each for each in result.file_differences}
    if is_in_stderr:
        run = replace(run, output=run.stderr)
        divergence = files[STDERR].divergence if STDERR in files else None
    offset = divergence.offset if divergence else _place_of_finding(result, run.output)
    words = "just before the first wrong byte"
    if offset >= len(run.output):
        words = "at its last output, as " + (
            "more should follow that" if divergence else "all that it prints is right"
        )
    seen = Events.of(watched._replace(transcript=run), job.input.lines)
    stops = Stops(files=tuple(files), at_exit=True)
    for each in (offset, offset - 1):
        if 0 <= each < len(run.output) and not any(each in e for e in run.echoes(seen.lines)):
            position = seen.position(each)
            for index, span in enumerate(seen.writes):
                if position in span:
                    where = " (on standard error)" if is_in_stderr else ""
                    return stops._replace(write=index), words + where
    typed = 0 if run.is_piped else sum(each < offset for each in run.typed_at)
    words = f"after {counted(typed, 'typed line')}, the last thing before the difference"
    return stops._replace(line=typed), words


def _place_of_finding(result: Result, output: bytes) -> int:
    """Return where the first thing starts that a check objects to, or else the output's end."""
    if line := next((each.line for each in result.findings if each.problems), None):
        return len(output) - len(output.split(b"\n", line - 1)[-1])
    return len(output)


def replay(
    pool: Pool, job: Job, plain: Transcript, stops: Stops, show: Callable[[str], None]
) -> Transcript:
    """Run a job whose debugger reads our standard input. `show` gets its output and the job's."""
    given, is_waiting = job.input, plain.ending is Ending.WAITING
    # Paced by its own earlier run, it is sent no key while it is stopped before an output.
    expected = Expected(plain.output, is_waiting=is_waiting, typed_at=plain.typed_at)
    job = replace(job, timeout=math.inf, expected=replace(expected, stderr=plain.stderr))
    shown = (b"\n" if i in plain.unechoed else line + b"\n" for i, line in enumerate(given.lines))
    with tempfile.TemporaryDirectory(prefix="eml-debug-") as folder:
        stops = stops._replace(
            pipes=(commands := f"{folder}/commands", answers := f"{folder}/answers"),
            echoes=() if given.is_keys or given.is_piped else tuple(shown),
            piped=given.keystrokes if given.is_piped else (),
            echoes_commands=not os.isatty(0),
            is_keys=given.is_keys,
            is_interpreted=job.implementation.engine == "interp",
        )
        os.mkfifo(commands)
        os.mkfifo(answers)
        threading.Thread(target=_send_commands, args=[commands], daemon=True).start()
        printer = threading.Thread(target=_show_answers, args=[answers, show], daemon=True)
        printer.start()
        with Path(answers).open("wb"):  # The printer ends when this and the run's are closed.
            [watched] = pool.map([methodcaller("watch", job, stops)])
        printer.join()
    return started(watched.transcript)


def _send_commands(pipe: str) -> None:
    with suppress(OSError), Path(pipe).open("wb", 0) as commands:
        while chunk := os.read(0, 4096):
            commands.write(chunk)


def _show_answers(pipe: str, show: Callable[[str], None]) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    with suppress(OSError), Path(pipe).open("rb", 0) as answers:
        while chunk := answers.read(65536):
            show(decoder.decode(chunk))


def leave_for_gdb(
    job: Job, builds: Path, quoted: Callable[..., str]
) -> tuple[Workspace, list[str]]:
    """Set up a run that is never closed, and return gdb's command. `quoted` spells shell words."""
    workspace = Workspace(replace(job, implementation=built(job.implementation, builds)))
    typed, script = workspace.private / "input", workspace.private / "gdb"
    typed.write_bytes(b"".join(job.input.keystrokes[: -1 if job.input.has_eof else None]))
    variables = quoted(f"{name}={value}" for name, value in workspace.env.items())
    script.write_text(
        f"set cwd {workspace.folder}\n"
        f"set exec-wrapper env -i {variables}\n"
        f"set args {quoted(workspace.command[1:])} < {quoted([str(typed)])}\n"
    )
    return workspace, ["gdb", "-x", str(script), workspace.executable()]
