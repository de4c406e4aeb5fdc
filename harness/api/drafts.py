"""A case that is about to be recorded: where its settings come from, and how it is saved."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

import eml_interp
from harness.suite.cases import case_paths, read_case, read_draft, settings_of, successors
from harness.suite.documents import Table, read_bytes
from harness.suite.errors import SuiteError, compiling
from harness.suite.folder import Suite
from harness.suite.model import Case, End, Expected, Files, Implementation, Input, Program, unusable
from harness.suite.selection import chosen
from harness.suite.snapshots import overlaid, require_plain, snapshot
from harness.suite.writer import CaseChange, case_changes, save
from harness.text import counted

_HIDDEN = ".*"
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")


@dataclass(frozen=True)
class RecordOptions:
    """The options of `eml-harness record`. Each that is given overrides the draft's setting."""

    implementation: str | None = None
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    end: End | None = None
    timeout: float | None = None
    settle: float | None = None
    is_keys: bool = False
    is_piped: bool = False
    size: tuple[int, int] | None = None
    files: Path | None = None
    ignore: tuple[str, ...] = ()
    seed: int | None = None
    clock: datetime | Literal["real"] | None = None
    start: str | None = None
    """`CASE` or `CASE:N`: the case whose settings, and first N lines, the new one begins with."""
    force: bool = False


@dataclass(frozen=True)
class Draft:
    program: Program
    implementation: Implementation
    case: Case
    """With only the lines that are replayed first."""
    end: End
    folder: Path
    force: bool
    notes: tuple[str, ...] = ()
    has_real_clock: bool = False
    """Whether it is to get no `clock`, whatever the program does."""

    def save(self, case: Case) -> list[Path]:
        """Write the case. Without `force`, its parts that exist must say the same, and stay."""
        root, name = self.program.suite, self.program.name
        if self.force:
            return save(root, [CaseChange(name, case, is_forced=True)])
        change = CaseChange(name, case, draft := read_draft(self.folder, case.name))
        old, new = settings_of(draft), settings_of(case)
        for path, content in case_changes(root, change).items():
            if path.suffix == ".toml":  # It may gain keys.
                stated = Table.read_if_present(path).fields.keys() - {"typed_at"}
                if any(old.get(key) != new.get(key) for key in stated):
                    raise SuiteError(f"{path}: exists, but the run needs {new or 'the defaults'}")
            elif os.path.lexists(path) and (path.is_dir() or read_bytes(path) != content):
                other = "read other lines" if path.suffix == ".in" else "differs from it"
                raise SuiteError(f"{path}: exists, but the run {other}; nothing is saved")
        return save(root, [change])


def open_draft(root: Path, target: str, options: RecordOptions) -> Draft:
    """Raises `SuiteError` if the case has a screen already, unless it is to be replaced."""
    name, _, case_name = target.partition("/")
    if not case_name:
        raise SuiteError(f"{target}: expected PROGRAM/CASE, with a name for the new case")
    for part in (name, case_name):
        if reason := unusable(part):
            raise SuiteError(f"{target}: {part!r} {reason}")
    for word in (*options.args, *options.env, *options.env.values(), *options.ignore):
        if word != word.encode(errors="replace").decode():
            raise SuiteError(f"{word}: not UTF-8, so CASE.toml could not hold it")
    program = Suite.open(root).program_to_record(name)
    folder = root / "sessions" / name
    if os.path.lexists(screen := case_paths(folder, case_name)[".screen"]) and not options.force:
        advice = "`update` renews a screen, and --force replaces the case"
        raise SuiteError(f"{screen}: exists, and is not overwritten; {advice}")
    require_sound_source(program)

    case = Case(case_name, Input(), Expected(), str(folder / f"{case_name}.screen"))
    if options.start:
        case = replace(_beginning(folder, options.start), name=case.name, origin=case.origin)
    elif not options.force:
        case = read_draft(folder, case_name)
    end = options.end or case.end
    if not options.start:
        case = replace(case, input=replace(case.input, keystrokes=()))
    implementation = chosen(program, options.implementation)
    case, notes = _overridden(case, options), list[str]()
    if options.files:
        files = _starting_files(options.files, notes)
        given = replace(case.input, files=overlaid(case.input.files, files))
        case = replace(case, input=given, before={**(case.before or {}), **files})
    keeps_after = not options.force or bool(successors(folder, case_name))
    case = replace(case, has_after=keeps_after and os.path.lexists(folder / f"{case_name}.after"))
    is_real = options.clock == "real"
    return Draft(program, implementation, case, end, folder, options.force, tuple(notes), is_real)


def _starting_files(folder: Path, notes: list[str]) -> Files:
    """A suite is shared, so hidden files, which often hold secrets, and private keys stay out."""
    files = require_plain(snapshot(folder.resolve(), [_HIDDEN]), f"{folder}/")
    keys = [name for name, content in files.items() if _PRIVATE_KEY.search(os.fsencode(content))]
    folders = {up for name in files for up in Path(name, "_").parents} | {Path()}
    hidden = [up / each.name for up in folders for each in (folder / up).glob(_HIDDEN)]
    if names := sorted({*keys, *(str(each) for each in hidden if each.name != ".gitkeep")}):
        remedy = "to start with one, copy it into CASE.before/ and record from there"
        notes.append(f"hidden files and private keys are left out: {', '.join(names)}; {remedy}")
    return {name: content for name, content in files.items() if name not in keys}


def require_sound_source(program: Program) -> None:
    """Refuse EML that does not compile: both engines print that alike, and it is no recording."""
    if program.entry:
        with compiling():
            eml_interp.load(program.entry)


def _beginning(folder: Path, start: str) -> Case:
    match = re.fullmatch(r"(?s)(.*?)(?::([0-9]{1,9}))?", start.removeprefix(f"{folder.name}/"))
    assert match
    if unusable(name := match[1]) or not case_paths(folder, name)[".screen"].exists():
        raise SuiteError(f"--from {start}: {folder.name} has no case '{name}'")
    case = read_case(folder, name)
    count, lines = int(match[2]) if match[2] else None, case.input.lines
    if (count or 0) > len(lines):
        raise SuiteError(f"--from {start}: the case has only {counted(len(lines), 'line')}")
    given = replace(case.input, keystrokes=case.input.keystrokes[: len(lines[:count])])
    return replace(case, input=given, expected=Expected())


def _overridden(case: Case, options: RecordOptions) -> Case:
    given = case.input
    if options.is_keys and not given.is_keys:
        given = replace(given, is_keys=True).with_lines(line + b"\r" for line in given.lines)
    given = replace(
        given,
        is_piped=options.is_piped or given.is_piped,
        args=options.args or given.args,
        env={**given.env, **options.env},
        size=options.size or given.size,
        ignore=(*given.ignore, *options.ignore),
        seed=given.seed if options.seed is None else options.seed,
        clock=None if options.clock == "real" else options.clock or given.clock,
    )
    if given.is_piped and (given.is_keys or given.size or options.end == "waiting"):
        raise SuiteError("a piped case has no terminal: it takes no keys, size or --end waiting")
    timeout, settle = options.timeout or case.timeout, options.settle or case.settle
    return replace(case, input=given, timeout=timeout, settle=settle)
