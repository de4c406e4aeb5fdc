"""The cases in `sessions/P`."""

import json
import math
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from pathlib import Path
from signal import Signals
from typing import cast, get_args

from harness.suite.documents import Table, exists, read_bytes, suggestion
from harness.suite.errors import SuiteError
from harness.suite.keystrokes import with_typed
from harness.suite.model import LARGEST_SEED, Case, End, Expected, Files, Input
from harness.suite.snapshots import overlaid, read_case_folder, without_ignored

SUFFIXES = (".in", ".toml", ".before", ".after", ".stderr", ".screen")
"""Of a case's files and folders."""

_LARGEST_SIDE = 65535


def visible_entries(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise SuiteError(f"{folder}: {error.strerror}") from None
    return [
        each for each in entries if not each.name.startswith(".") and each.name != "__pycache__"
    ]


def case_paths(folder: Path, name: str) -> dict[str, Path]:
    return {suffix: folder / f"{name}{suffix}" for suffix in SUFFIXES}


def read_cases(
    folder: Path, others: Collection[Path] = (), has_drafts: bool = False
) -> tuple[Case, ...]:
    """Read every case. Any one of its files makes a case, so a half-made one is an error.

    `others` are resolved paths that belong to no case, although they look as if they did. Nor does
    a `.before` that stands alone, if cases start from it.
    """
    suffixes = defaultdict[str, set[str]](set)
    for each in visible_entries(folder):
        if each.suffix in SUFFIXES and not (others and each.resolve() in others):
            suffixes[each.stem].add(each.suffix)
    read_folder, cases = cache(read_case_folder), []  # Cases that start from one folder share it.
    faults: dict[str, tuple[str, ...]] = {}
    for name, parts in sorted(suffixes.items()):
        is_draft = has_drafts and ".screen" not in parts and parts & {".in", ".toml"}
        try:
            cases.append((read_draft if is_draft else read_case)(folder, name, read_folder))
        except SuiteError as error:
            faults[name] = error.args
    shared = {case.source for case in cases if suffixes.get(case.source or "") == {".before"}}
    if causes := [cause for name in faults if name not in shared for cause in faults[name]]:
        raise SuiteError(*causes)
    return tuple(cases)


def successors(folder: Path, name: str) -> list[Case]:
    """Return the cases that start from the files of this one, as far as they can be read."""
    found = []
    for settings in visible_entries(folder):
        with suppress(SuiteError):
            if (
                settings.suffix == ".toml"
                and Table.read_if_present(settings).fields.get("from") == name
            ):
                found.append(read_case(folder, settings.stem))
    return found


def read_case(
    folder: Path, name: str, read_folder: Callable[[Path], Files | None] = read_case_folder
) -> Case:
    if not exists(typed := folder / f"{name}.in"):
        cause = f"case '{name}' needs this file for its typed lines (it may be empty)"
        raise SuiteError(f"{typed}: missing; {cause}")
    if not exists(screen := folder / f"{name}.screen"):
        record = shlex.join(["record", f"{folder.name}/{name}", "--input", str(typed)])
        raise SuiteError(f"{screen}: missing; `update` makes it, as does `eml-harness {record}`")
    return read_draft(folder, name, read_folder)


def read_draft(
    folder: Path, name: str, read_folder: Callable[[Path], Files | None] = read_case_folder
) -> Case:
    """Read as much of a case as there is."""
    paths = case_paths(folder, name)
    screen = read_bytes(paths[".screen"]) if exists(paths[".screen"]) else None
    settings = Table.read_if_present(paths[".toml"])
    case = Case(name, Input(), Expected(screen or b""), str(paths[".screen"]))
    case = with_settings(case, settings) if settings.fields else case
    if exists(stderr := paths[".stderr"]):
        case = with_stderr(case, read_bytes(stderr), str(stderr))
    if exists(typed := paths[".in"]):
        case = replace(case, input=with_typed(case.input, read_bytes(typed), str(typed), screen))
    before, after = (read_folder(paths[suffix]) for suffix in (".before", ".after"))

    def left_by(other: str) -> Files | None:
        parts = case_paths(folder, other)
        files = read_folder(parts[".after"])
        if files is None and not exists(parts[".screen"]) and any(map(exists, parts.values())):
            # These are shared files, or those of a case that is yet to be recorded.
            return read_folder(parts[".before"]) or {}
        return files

    return with_files(case, before, after, settings, left_by)


def with_stderr(case: Case, stderr: bytes, origin: str) -> Case:
    if not case.input.is_piped:
        raise SuiteError(f"{origin}: only a case with terminal = false has a standard error apart")
    return replace(case, expected=replace(case.expected, stderr=stderr))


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
    given = replace(case.input, files=overlaid(inherited, before))
    files = without_ignored(given.files if after is None else after, given.ignore)
    expected = replace(case.expected, files=files)
    return replace(case, input=given, expected=expected, before=before, has_after=after is not None)


def with_settings(case: Case, settings: Table, *more_keys: str) -> Case:
    """Apply the keys of a case's `.toml`, before its lines are read."""
    settings.require_version()
    settings.allow_only("version", *_settings(case), *more_keys)
    end = settings.choice("end", get_args(End))
    given = Input(
        args=settings.words("args"),
        env=settings.variables("env"),
        is_keys=settings.choice("input", ("lines", "keys")) == "keys",
        is_piped=not settings.get("terminal", bool, True),
        size=_size(settings),
        ignore=settings.words("ignore"),
        seed=_seed(settings),
        clock=_clock(settings),
    )
    expected = replace(
        case.expected,
        exit=settings.get("exit", int, 0),
        signal=_signal(settings),
        typed_at=typed_at(settings),
    )
    of_terminal = {"input": given.is_keys, "size": given.size, "end": end == "waiting"}
    for key, is_set in {**of_terminal, "typed_at": expected.typed_at}.items():
        if is_set and given.is_piped:
            raise settings.error(key, "this needs a terminal, and the case has terminal = false")
    if not 0 <= expected.exit <= 255:
        raise settings.error("exit", f"an exit status is 0 to 255, not {expected.exit}")
    if end == "waiting" and (expected.exit or expected.signal):
        key = "exit" if expected.exit else "signal"
        raise settings.error(key, 'a case with end = "waiting" is stopped, and has no status')
    if expected.exit and expected.signal:
        raise settings.error("exit", "a run that ends by a signal has no exit status")
    return replace(
        case,
        input=given,
        expected=expected,
        timeout=_seconds(settings, "timeout", case.timeout),
        settle=_seconds(settings, "settle", case.settle),
        source=settings.name("from") if "from" in settings.fields else None,
    ).ending_with(cast(End, end))


def settings_of(case: Case) -> dict[str, object]:
    """Return the keys of the case's `.toml` whose values are not the default."""
    defaults = _settings(Case("", Input(), Expected()))
    return {key: value for key, value in _settings(case).items() if value != defaults[key]}


def stated_settings(case: Case) -> list[str]:
    """Return those settings for people to read, with the arguments as they would be typed."""
    settings = {k: v for k, v in settings_of(case).items() if k not in ("args", "typed_at")}
    texts = [f"{k} = {json.dumps(v, ensure_ascii=False, default=str)}" for k, v in settings.items()]
    return [f"args: {shlex.join(case.input.args)}", *texts] if case.input.args else texts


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
        "seed": case.input.seed,
        "clock": case.input.clock,
        "typed_at": case.expected.typed_at,
        "terminal": not case.input.is_piped,
    }


def typed_at(settings: Table) -> tuple[int, ...] | None:
    offsets = settings.get("typed_at", list, [])
    if not all(type(each) is int and each >= 0 for each in offsets):
        raise settings.error("typed_at", "expected places in the screen, as `update` writes them")
    return tuple(offsets) or None


def is_size(sides: Sequence[object]) -> bool:
    return len(sides) == 2 and all(type(n) is int and 0 < n <= _LARGEST_SIDE for n in sides)


def instant(text: str) -> datetime:
    """Read a value of `clock`. Without an offset it is in UTC. Raises `ValueError`."""
    with suppress(ValueError):
        found = datetime.fromisoformat(text)
        found = found if found.tzinfo else found.replace(tzinfo=UTC)
        if found.timestamp() >= 0 and found.year < 2200:  # Node counts microseconds in a float.
            return found
    wanted = "a time from 1970 to 2199, such as 2026-01-01T09:00:00Z"
    raise ValueError(f"expected {wanted}, not {text!r:.60}")


def _clock(settings: Table) -> datetime | None:
    """TOML has a type for it, and JSON has it as text."""
    try:
        return instant(str(settings.fields["clock"])) if "clock" in settings.fields else None
    except ValueError as error:
        raise settings.error("clock", str(error)) from None


def _seed(settings: Table) -> int | None:
    if (seed := settings.optional("seed", int)) and not 0 <= seed <= LARGEST_SEED:
        raise settings.error("seed", f"a seed is 0 to {LARGEST_SEED}, not {seed}")
    return seed


def _seconds(settings: Table, key: str, default: float) -> float:
    if not 0 < (seconds := settings.get(key, float, default)) < math.inf:
        raise settings.error(key, f"expected a positive number of seconds, not {seconds:g}")
    return seconds


def _size(settings: Table) -> tuple[int, int] | None:
    if (sides := settings.optional("size", list)) is None:
        return None
    if not is_size(sides):
        cause = f"expected rows and columns, as in [24, 80], not {sides!r:.60}"
        raise settings.error("size", cause)
    return sides[0], sides[1]


def _signal(settings: Table) -> int | None:
    if (name := settings.optional("signal", str)) is None:
        return None
    if name not in (names := Signals.__members__):
        raise settings.error("signal", f"no signal {name!r:.60}{suggestion(name, names)}")
    return Signals[name].value
