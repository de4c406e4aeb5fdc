"""Writing cases into a suite."""

import os
from pathlib import Path
from signal import Signals

import tomli_w

from harness.suite.errors import SuiteError
from harness.suite.journal import case_paths, change_case
from harness.suite.model import Case, Expected, Files, Input
from harness.suite.names import unusable
from harness.suite.typed import typed_text


def vet_new_case(root: Path, program: str, name: str) -> None:
    """Raise `SuiteError` unless a case of this name could be added."""
    if reason := unusable(name):
        raise SuiteError(f"the case name {name!r} {reason}")
    for path in case_paths(root / "sessions" / program, name).values():
        if os.path.lexists(path):
            raise SuiteError(f"{path}: case '{name}' exists already, and is not overwritten")


def add_case(root: Path, program: str, case: Case) -> list[Path]:
    """Write a new case, overwriting nothing, and return its files."""
    vet_new_case(root, program, case.name)
    parts = {suffix: part for suffix, part in case_parts(case).items() if part is not None}
    return change_case(root / "sessions" / program, case.name, parts)


def case_parts(case: Case) -> dict[str, bytes | Files | None]:
    """Return the content of each of the case's files and folders, by its suffix."""
    settings = settings_of(case)
    return {
        ".in": typed_text(case.input),
        ".toml": tomli_w.dumps(settings).encode() if settings else None,
        ".before": case.before if case.source else case.input.files or None,
        ".after": case.expected.files,
        ".screen": case.expected.screen,
    }


def settings_of(case: Case) -> dict[str, object]:
    """Return the keys of the case's `.toml` whose values are not the default."""
    defaults = _settings(Case("", Input(), Expected()))
    return {key: value for key, value in _settings(case).items() if value != defaults[key]}


def _settings(case: Case) -> dict[str, object]:
    return {
        "args": case.input.args,
        "env": case.input.env,
        "exit": case.expected.exit,
        "timeout": case.timeout,
        "end": case.end,
        "from": case.source,
        "ignore": case.input.ignore,
        "size": case.input.size,
        "input": "keys" if case.input.is_keys else "lines",
        "signal": case.expected.signal and Signals(case.expected.signal).name,
        "settle": case.settle,
    }
