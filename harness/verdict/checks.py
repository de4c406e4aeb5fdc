"""The `sessions/P/checks.py` hook: `check(transcript, recording)` yields `Finding`s.

It runs in a process of its own, so that it cannot end, hang or change the harness, or the suite.
"""

import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path
from tempfile import gettempdir
from types import ModuleType

from harness.run.confinement import landlock_version, limit_writing
from harness.run.processes import kill_child
from harness.run.shims.python import confinement
from harness.run.workspace import writable_places
from harness.suite.commands import has_bytecode
from harness.suite.errors import SuiteError
from harness.suite.model import Isolation


@dataclass(frozen=True)
class Field:
    """One row of a finding's table. `None` stands for a value that is missing."""

    name: str
    recorded: str | None
    got: str | None
    computed: str | None = None
    """What the check worked out by itself, if it did."""


@dataclass(frozen=True)
class Finding:
    """One thing that a check examined. Without `problems`, it counts as verified."""

    kind: str
    """A plural noun: the report says "3 tallies verified"."""
    line: int
    """Where the thing starts in the transcript, from 1."""
    problems: Sequence[str] = ()
    fields: Sequence[Field] = ()
    """Only for display: the verdict goes by `problems`."""


class CheckError(Exception):
    """The hook itself failed, so the transcript is not verified."""


def run_checks(
    file: Path, transcript: bytes, recording: bytes, seconds: float
) -> tuple[Finding, ...]:
    """Raises `SuiteError` if the file cannot be loaded, and `CheckError` if its function fails."""
    places = writable_places(Isolation(file.parents[2].resolve()), Path(gettempdir()), {})
    ours, theirs = Pipe(duplex=False)
    with ours, warnings.catch_warnings(action="ignore"):  # A progress bar is a thread.
        with theirs:
            if (child := os.fork()) == 0:
                try:
                    os.setsid()
                    limit_writing(places)
                    if not landlock_version():
                        confinement.start(dict(places))
                    signal.alarm(min(int(seconds) + 2, 2**30))  # In case the harness is killed.
                    theirs.send(_answer(file, transcript, recording))
                finally:
                    os._exit(0)
        try:
            if not ours.poll(min(seconds, 2**20)):
                raise CheckError(f"{file}: no answer within the case's timeout of {seconds:g} s")
            answer: tuple[Finding, ...] | Exception = ours.recv()
        except EOFError:
            raise CheckError(f"{file}: its process ended before it had finished") from None
        finally:
            kill_child(child)
            with suppress(ChildProcessError):
                os.waitpid(child, 0)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _answer(file: Path, transcript: bytes, recording: bytes) -> tuple[Finding, ...] | Exception:
    sys.stdout = sys.stderr  # What it prints must not land in a report.
    sys.dont_write_bytecode = True
    if has_bytecode(file.parent):
        sys.pycache_prefix = os.devnull
    sys.path.insert(0, str(file.parent.absolute()))
    for name in {each.stem for each in file.parent.glob("*.py")} & sys.modules.keys():
        del sys.modules[name]  # A module beside it comes first, as it would for a script.
    sys.modules["checks"] = module = ModuleType("checks")
    module.__file__ = str(file)
    try:
        exec(compile(file.read_bytes(), str(file), "exec", optimize=0), vars(module))
    except BaseException as error:
        return SuiteError(_describe(error, file))
    if not callable(check := vars(module).get("check")):
        return SuiteError(f"{file}: expected a function check(transcript, recording)")
    try:
        return tuple(map(_vetted, check(transcript, recording)))
    except BaseException as error:
        return CheckError(_describe(error, file))


def _vetted(finding: object) -> Finding:
    if not isinstance(finding, Finding):
        raise TypeError(f"check() must yield harness.Finding, not {finding!r:.60}")
    problems = [finding.problems] if isinstance(finding.problems, str) else finding.problems
    fields = tuple(map(_vetted_field, finding.fields))
    return Finding(str(finding.kind), int(finding.line), tuple(map(str, problems)), fields)


def _vetted_field(field: object) -> Field:
    if not isinstance(field, Field):
        raise TypeError(f"a finding's fields must be harness.Field, not {field!r:.60}")
    values = (field.recorded, field.got, field.computed)
    return Field(str(field.name), *(None if each is None else str(each) for each in values))


def _describe(error: BaseException, file: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename == str(file):
        return f"{file}:{error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(file)]
    return f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
