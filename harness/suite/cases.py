"""The cases in `sessions/P`."""

import math
import os
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from harness.suite.documents import Table, read_bytes
from harness.suite.model import DEFAULT_TIMEOUT, Case, SuiteError
from harness.terminal.script import End, untypeable

SUFFIXES = (".in", ".screen", ".toml")


def visible_entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise SuiteError(f"{folder}: {error.strerror}") from None
    return [
        each for each in entries if not each.name.startswith(".") and each.name != "__pycache__"
    ]


def read_cases(folder: Path) -> tuple[Case, ...]:
    """Any one of a case's files makes it a case, so that a half-made one is not passed over."""
    names = {file.stem for file in visible_entries(folder) if file.suffix.lower() in SUFFIXES}
    cases = []
    faults: list[str] = []
    for name in sorted(names):
        try:
            cases.append(_read_case(folder, name))
        except SuiteError as error:
            faults += error.args
    if faults:
        raise SuiteError(*faults)
    return tuple(cases)


def typed_lines(content: bytes, origin: str) -> tuple[bytes, ...]:
    """Only `\\n` ends a line. A last line without one is entered all the same."""
    lines = content.removesuffix(b"\n").split(b"\n") if content else []
    for number, line in enumerate(lines, start=1):
        if reason := untypeable(line):
            raise SuiteError(f"{origin}:{number}: {reason}")
    return tuple(lines)


def _read_case(folder: Path, name: str) -> Case:
    typed, screen, settings = (folder / f"{name}{suffix}" for suffix in SUFFIXES)
    for file, purpose in ((typed, "typed lines (it may be empty)"), (screen, "recorded screen")):
        if not file.exists():
            raise SuiteError(f"{file}: missing; case '{name}' needs this file for its {purpose}")
    case = Case(name, typed_lines(read_bytes(typed), str(typed)), read_bytes(screen), str(screen))
    if not os.path.lexists(settings):
        return case
    return _with_settings(case, Table.read(settings, "TOML"))


def _with_settings(case: Case, settings: Table) -> Case:
    settings.require_version()
    settings.allow_only("version", "args", "env", "exit", "timeout", "end")
    status = settings.get("exit", int, 0)
    timeout = settings.get("timeout", float, DEFAULT_TIMEOUT)
    end = settings.get("end", str, "exit")
    env = settings.table("env")

    if not 0 <= status <= 255:
        raise settings.error("exit", f"an exit status is 0 to 255, not {status}")
    if not 0 < timeout < math.inf:
        raise settings.error("timeout", f"expected a positive number of seconds, not {timeout:g}")
    if end not in get_args(End):
        raise settings.error("end", f'expected "exit", "waiting" or "eof", not {end!r}')
    if end == "waiting" and status:
        raise settings.error("exit", 'a case with end = "waiting" is stopped, and has no status')
    for name in env.fields:
        if not name or "=" in name or "\0" in name:
            raise env.error(name, "not a name that an environment variable can have")

    return replace(
        case,
        args=settings.words("args"),
        env={name: env.word(name) for name in env.fields},
        exit=status,
        timeout=timeout,
        end=cast(End, end),
    )
