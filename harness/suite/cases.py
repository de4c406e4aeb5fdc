"""The cases in `sessions/P`."""

import math
import os
import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from signal import Signals
from typing import cast, get_args

from harness.suite.documents import Table, read_bytes, suggestion
from harness.suite.errors import SuiteError
from harness.suite.journal import SUFFIXES, case_paths, pending_cases
from harness.suite.model import Case, End, Expected, Files, Input
from harness.suite.names import unusable
from harness.suite.snapshots import read_case_folder, without_ignored
from harness.suite.typed import with_typed

_LARGEST_SIDE = 65535


def visible_entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise SuiteError(f"{folder}: {error.strerror}") from None
    return [
        each for each in entries if not each.name.startswith(".") and each.name != "__pycache__"
    ]


def read_cases(folder: Path, others: Collection[Path] = ()) -> tuple[Case, ...]:
    """Read every case. Any one of its files makes a case, so a half-made one is an error.

    `others` are resolved paths that belong to no case, although they look as if they did.
    """
    parts = (each for each in visible_entries(folder) if each.suffix.lower() in SUFFIXES)
    names = {each.stem for each in parts if not (others and each.resolve() in others)}
    cases = []
    faults: list[str] = []
    for name in sorted(names | pending_cases(folder)):
        try:
            cases.append(read_case(folder, name))
        except SuiteError as error:
            faults += error.args
    if faults:
        raise SuiteError(*faults)
    return tuple(cases)


def read_case(folder: Path, name: str) -> Case:
    paths = case_paths(folder, name)
    typed, screen = paths[".in"], paths[".screen"]
    if not typed.exists():
        cause = f"case '{name}' needs this file for its typed lines (it may be empty)"
        raise SuiteError(f"{typed}: missing; {cause}")
    if not screen.exists():
        record = shlex.join(["record", f"{folder.name}/{name}", "--input", str(typed)])
        raise SuiteError(f"{screen}: missing; `eml-harness {record}` makes it")
    return read_draft(folder, name, read_bytes(screen))


def read_draft(folder: Path, name: str, screen: bytes = b"") -> Case:
    """Read as much of a case as there is, apart from its screen."""
    paths = case_paths(folder, name)
    typed, toml = paths[".in"], paths[".toml"]
    settings = Table.read(toml, "TOML") if os.path.lexists(toml) else Table(toml, "", {})
    case = Case(name, Input(), Expected(screen), str(folder / f"{name}.screen"))
    case = with_settings(case, settings)
    if typed.exists():
        case = replace(case, input=with_typed(case.input, read_bytes(typed), str(typed), screen))
    before, after = (read_case_folder(paths[suffix]) for suffix in (".before", ".after"))
    return with_files(
        case, before, after, settings, lambda n: read_case_folder(case_paths(folder, n)[".after"])
    )


def with_files(
    case: Case,
    before: Files | None,
    after: Files | None,
    settings: Table,
    after_of: Callable[[str], Files | None],
) -> Case:
    """Add the case's folders. `after_of` gives the expected files of another case, by its name."""
    inherited = after_of(case.source) if case.source else {}
    if inherited is None:
        raise settings.error("from", f"there is no {case.source}.after to start from")
    given = replace(
        case.input,
        files=without_ignored({**inherited, **(before or {})}, ()),
        compares_files=after is not None,
    )
    files = None if after is None else without_ignored(after, given.ignore)
    return replace(case, input=given, expected=replace(case.expected, files=files), before=before)


def with_settings(case: Case, settings: Table, *more_keys: str) -> Case:
    """Apply the keys of a case's `.toml`, before its lines are read."""
    settings.require_version()
    keys = ("args", "env", "exit", "timeout", "end", "from", "ignore", "size", "input", "signal")
    settings.allow_only("version", *keys, "settle", *more_keys)
    end = settings.choice("end", get_args(End))
    given = Input(
        args=settings.words("args"),
        env=settings.variables("env"),
        is_keys=settings.choice("input", ("lines", "keys")) == "keys",
        size=_size(settings),
        ignore=settings.words("ignore"),
    )
    expected = replace(case.expected, exit=settings.get("exit", int, 0), signal=_signal(settings))
    if not 0 <= expected.exit <= 255:
        raise settings.error("exit", f"an exit status is 0 to 255, not {expected.exit}")
    if end == "waiting" and (expected.exit or expected.signal):
        key = "exit" if expected.exit else "signal"
        raise settings.error(key, 'a case with end = "waiting" is stopped, and has no status')
    if expected.exit and expected.signal:
        raise settings.error("exit", "a run that ends by a signal has no exit status")
    source = settings.get("from", str) if "from" in settings.fields else None
    if source is not None and (reason := unusable(source)):
        raise settings.error("from", f"{source!r:.120} {reason}")
    return replace(
        case,
        input=given,
        expected=expected,
        timeout=_seconds(settings, "timeout", case.timeout),
        settle=_seconds(settings, "settle", case.settle),
        source=source,
    ).ending_with(cast(End, end))


def is_size(sides: Sequence[object]) -> bool:
    return len(sides) == 2 and all(type(n) is int and 0 < n <= _LARGEST_SIDE for n in sides)


def _seconds(settings: Table, key: str, default: float) -> float:
    if not 0 < (seconds := settings.get(key, float, default)) < math.inf:
        raise settings.error(key, f"expected a positive number of seconds, not {seconds:g}")
    return seconds


def _size(settings: Table) -> tuple[int, int] | None:
    if "size" not in settings.fields:
        return None
    if not is_size(sides := settings.get("size", list)):
        raise settings.error(
            "size", f"expected rows and columns, as in [24, 80], not {sides!r:.60}"
        )
    return sides[0], sides[1]


def _signal(settings: Table) -> int | None:
    if "signal" not in settings.fields:
        return None
    if (name := settings.get("signal", str)) not in Signals.__members__:
        raise settings.error(
            "signal", f"no signal {name!r:.60}{suggestion(name, Signals.__members__)}"
        )
    return Signals[name].value
