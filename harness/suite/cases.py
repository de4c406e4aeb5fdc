"""The cases in `sessions/P`."""

import math
import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from harness.suite.documents import Table, read_bytes
from harness.suite.model import DEFAULT_TIMEOUT, Case, End, Expected, Input, SuiteError
from harness.suite.typed import typed_lines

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
    """Read every case. Any one of its files makes a case, so a half-made one is an error."""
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


def read_draft(folder: Path, name: str, screen: bytes = b"") -> Case:
    """Read as much of a case as its `.in` and `.toml` give. Either may be missing."""
    typed, origin, settings = (folder / f"{name}{suffix}" for suffix in SUFFIXES)
    lines = typed_lines(read_bytes(typed), str(typed), screen) if typed.exists() else ()
    case = Case(name, Input().with_lines(lines), Expected(screen), str(origin))
    return with_settings(case, Table.read(settings, "TOML")) if os.path.lexists(settings) else case


def _read_case(folder: Path, name: str) -> Case:
    typed, screen, _ = (folder / f"{name}{suffix}" for suffix in SUFFIXES)
    if not typed.exists():
        cause = f"case '{name}' needs this file for its typed lines (it may be empty)"
        raise SuiteError(f"{typed}: missing; {cause}")
    if not screen.exists():
        record = shlex.join(["record", f"{folder.name}/{name}", "--input", str(typed)])
        raise SuiteError(f"{screen}: missing; `eml-harness {record}` makes it")
    return read_draft(folder, name, read_bytes(screen))


def with_settings(case: Case, settings: Table) -> Case:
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

    variables = {name: env.word(name) for name in env.fields}
    return replace(
        case,
        input=replace(case.input, args=settings.words("args"), env=variables),
        expected=replace(case.expected, exit=status),
        timeout=timeout,
    ).ending_with(cast(End, end))
