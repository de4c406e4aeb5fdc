"""Writing cases into a suite."""

import os
from pathlib import Path

import tomli_w

from harness import files
from harness.suite.cases import SUFFIXES
from harness.suite.model import Case, SuiteError
from harness.suite.names import unusable
from harness.suite.typed import typed_text

_SETTINGS = ("args", "env", "exit", "timeout", "end")


def vet_new_case(root: Path, program: str, name: str) -> None:
    """Before any work is done for it. `add_case` makes sure again."""
    if reason := unusable(name):
        raise SuiteError(f"the case name {name!r} {reason}")
    for suffix in SUFFIXES:
        if os.path.lexists(file := root / "sessions" / program / f"{name}{suffix}"):
            raise SuiteError(f"{file}: case '{name}' exists already, and is not overwritten")


def add_case(root: Path, program: str, case: Case) -> list[Path]:
    """Gives the files that it wrote. It overwrites none."""
    vet_new_case(root, program, case.name)
    contents = case_files(root / "sessions" / program, case)
    written = {file: content for file, content in contents.items() if content is not None}
    files.write(written, replace=False)
    return list(written)


def case_files(folder: Path, case: Case) -> dict[Path, bytes | None]:
    """The screen comes last: until it is there, the others are an error and not a case."""
    settings = settings_of(case)
    return {
        folder / f"{case.name}.in": typed_text(case.lines),
        folder / f"{case.name}.toml": tomli_w.dumps(settings).encode() if settings else None,
        folder / f"{case.name}.screen": case.screen,
    }


def settings_of(case: Case) -> dict[str, object]:
    """Those that are not the default."""
    plain = Case(case.name, (), b"", "")
    return {
        key: getattr(case, key) for key in _SETTINGS if getattr(case, key) != getattr(plain, key)
    }
