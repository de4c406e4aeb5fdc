"""Writing cases into a suite."""

import os
from pathlib import Path

import tomli_w

from harness import files
from harness.suite.cases import SUFFIXES
from harness.suite.model import Case, Expected, Input, SuiteError
from harness.suite.names import unusable
from harness.suite.typed import typed_text


def vet_new_case(root: Path, program: str, name: str) -> None:
    """Raise `SuiteError` unless a case of this name could be added."""
    if reason := unusable(name):
        raise SuiteError(f"the case name {name!r} {reason}")
    for suffix in SUFFIXES:
        if os.path.lexists(file := root / "sessions" / program / f"{name}{suffix}"):
            raise SuiteError(f"{file}: case '{name}' exists already, and is not overwritten")


def add_case(root: Path, program: str, case: Case) -> list[Path]:
    """Write a new case, overwriting nothing, and return its files."""
    vet_new_case(root, program, case.name)
    contents = case_files(root / "sessions" / program, case)
    written = {file: content for file, content in contents.items() if content is not None}
    files.write(written, replace=False)
    return list(written)


def case_files(folder: Path, case: Case) -> dict[Path, bytes | None]:
    """Return the content of each file. The screen is last, since it makes the case complete."""
    settings = settings_of(case)
    return {
        folder / f"{case.name}.in": typed_text(case.input.lines),
        folder / f"{case.name}.toml": tomli_w.dumps(settings).encode() if settings else None,
        folder / f"{case.name}.screen": case.expected.screen,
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
    }
