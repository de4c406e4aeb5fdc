"""`conformance.toml`, and the files that pin each known divergence to one output and ending."""

import re
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from harness.suite.cases import typed_at
from harness.suite.documents import Table, exists, read_bytes, suggestion
from harness.suite.model import Case, KnownDivergence, matching
from harness.suite.rules import IGNORABLE, Ignored, Normalization, Rules
from harness.suite.snapshots import read_case_folder

BUILT_IN = ("interp", "cpython", "reference", "published")


@dataclass(frozen=True)
class Command:
    name: str
    words: tuple[str, ...]
    """For the programs that are not in `by_program`; empty if there are only those."""
    programs: tuple[str, ...] | None
    """`None` for all."""
    table: Table
    by_program: Mapping[str, tuple[str, ...]]
    build: tuple[str, ...]
    env: Mapping[str, str]
    declined: int | None
    """The exit status by which it tells `fuzz` that it does not support a program."""

    @property
    def runs_eml(self) -> bool:
        """Whether it is an implementation of the language, and not a port of some program."""
        return "{entry}" in "".join(self.words)

    def implements(self, program: str) -> bool:
        return self.programs is None or program in self.programs


@dataclass(frozen=True)
class Known:
    number: int
    program: str
    case: str
    implementation: str
    reason: str
    applies: bool
    """Whether this Python is one of those that it is about."""
    screen: Path | None
    table: Table

    def is_about(self, program: str) -> bool:
        return bool(matching(self.program, [program]))


@dataclass(frozen=True)
class Pattern:
    """An entry of `[[redact]]` or of `[[normalize]]`."""

    program: str | None
    implementation: str | None
    rules: Rules
    table: Table

    @property
    def kind(self) -> str:
        return "redact" if self.rules.redactions else "normalize"

    @property
    def fields(self) -> dict[str, object]:
        """The entry as it is written, but for its program."""
        return {key: value for key, value in self.table.fields.items() if key != "program"}


@dataclass(frozen=True)
class Config:
    commands: tuple[Command, ...] = ()
    known: tuple[Known, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    has_fresh_home: bool = True
    pass_env: tuple[str, ...] = ()

    def lacking(self, patterns: Iterable[Pattern]) -> list[Pattern]:
        """Return those that do not hold here already."""
        own = [(each.program, each.fields) for each in self.patterns]
        return [
            p for p in patterns if (None, p.fields) not in own and (p.program, p.fields) not in own
        ]

    def rules(self, program: str) -> Rules:
        own = [each.rules for each in self.patterns if each.program in (None, program)]
        return Rules(
            tuple(each for rules in own for each in rules.redactions),
            tuple(each for rules in own for each in rules.normalizations),
            tuple(each for rules in own for each in rules.ignored),
        )


def read_config(file: Path) -> Config:
    document = Table.read_if_present(file)
    document.require_version()
    tables = ("implementations", "known", "redact", "normalize", "equivalent")
    document.allow_only("version", "home", "pass_env", *tables)
    implementations = document.table("implementations")
    return Config(
        tuple(_command(implementations, name) for name in implementations.fields),
        tuple(_known(*each) for each in enumerate(document.tables("known"))),
        read_patterns(document),
        document.choice("home", ("fresh", "inherit")) == "fresh",
        document.words("pass_env"),
    )


def read_patterns(document: Table) -> tuple[Pattern, ...]:
    redactions = map(_redaction, document.tables("redact"))
    return (*redactions, *map(_normalization, document.tables("normalize")))


def _command(implementations: Table, name: str) -> Command:
    if name in (*BUILT_IN, "recording"):
        raise implementations.error(name, "this name is taken by the harness; choose another")
    table = implementations.table(name)
    table.allow_only("command", "commands", "programs", "build", "env", "declined")
    listed = table.table("commands")
    by_program = {program: _words(listed, program) for program in listed.fields}
    has_command = "command" in table.fields or "commands" not in table.fields
    programs = table.words("programs") if "programs" in table.fields else None
    if programs is not None and not has_command:
        raise table.error("programs", "it goes with command; commands names its own programs")
    if programs is not None or not has_command:
        programs = (*(programs or ()), *by_program)
    words = _words(table, "command") if has_command else ()
    build = _words(table, "build") if "build" in table.fields else ()
    env = table.variables("env")
    if not build and any("{build}" in word for word in chain(words, *by_program.values())):
        raise table.error("build", "missing, although a command uses {build}")
    declined = table.optional("declined", int)
    if declined is not None and not 1 <= declined <= 255:
        raise table.error("declined", f"expected an exit status from 1 to 255, not {declined}")
    return Command(name, words, programs, table, by_program, build, env, declined)


def _words(table: Table, key: str) -> tuple[str, ...]:
    if not (words := table.words(key)) or not words[0]:
        raise table.error(key, 'expected a program and its arguments, as in ["node", "x.js"]')
    return words


def _known(number: int, table: Table) -> Known:
    table.allow_only("case", "implementation", "python", "reason", "screen")
    program, _, case = table.get("case", str).partition("/")
    if not (program and case):
        raise table.error("case", 'expected "PROGRAM/CASE"')
    if not (reason := table.get("reason", str).strip()):
        raise table.error("reason", "say why the divergence is expected")
    applies = "python" not in table.fields or _is_this_python(table)
    screen = table.file.parent / table.word("screen") if "screen" in table.fields else None
    if screen and "{case}" in str(screen) and screen.is_relative_to(table.file.parent / "sessions"):
        raise table.error("screen", "these files would count as cases; keep them outside sessions/")
    implementation = table.get("implementation", str)
    return Known(number, program, case, implementation, reason, applies, screen, table)


def _is_this_python(table: Table) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet  # It is slow to import.

    try:
        versions = SpecifierSet(table.get("python", str))
    except InvalidSpecifier:
        raise table.error("python", 'expected a range of versions, such as "<3.12"') from None
    return versions.contains(".".join(map(str, sys.version_info[:3])))


def _redaction(table: Table) -> Pattern:
    table.allow_only("program", "pattern")
    if (regex := _regex(table)).fullmatch(""):
        raise table.error("pattern", "it matches the empty string; write + for *, for instance")
    return Pattern(table.optional("program", str), None, Rules((regex,)), table)


def _normalization(table: Table) -> Pattern:
    table.allow_only("program", "implementation", "pattern", "replace", "ignore")
    program, name = table.optional("program", str), table.optional("implementation", str)
    if "ignore" in table.fields:
        ignored = tuple(Ignored(kind, name) for kind in _kinds(table))
        return Pattern(program, name, Rules(ignored=ignored), table)
    regex, replacement = _regex(table), table.get("replace", str)
    try:
        regex.sub(replacement, "")
    except (re.error, IndexError) as error:
        raise table.error("replace", f"not a replacement for this pattern: {error}") from None
    return Pattern(program, name, Rules((), (Normalization(regex, replacement, name),)), table)


def _kinds(table: Table) -> tuple[str, ...]:
    if table.fields.keys() & {"pattern", "replace"}:
        raise table.error("ignore", "it stands in place of pattern and replace; write two tables")
    for kind in (kinds := table.words("ignore")) or ("",):
        if kind not in IGNORABLE:
            raise table.error("ignore", f"no kind of text '{kind}'{suggestion(kind, IGNORABLE)}")
    return kinds


def _regex(table: Table) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(table.get("pattern", str))
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise table.error("pattern", f"not a regular expression: {error}") from None


def pin_paths(screen: Path) -> tuple[Path, ...]:
    """Return the output, and the ending, files and standard error where those differ too."""
    return tuple(Path(f"{screen}{suffix}") for suffix in ("", ".toml", ".after", ".stderr"))


def pin_of(screen: Path, program: str, case: str) -> Path:
    """Fill in the placeholders of an entry's `screen`."""
    return Path(str(screen).replace("{program}", program).replace("{case}", case))


def read_known(
    entries: Iterable[Known], program: str, cases: Sequence[Case]
) -> dict[tuple[str, str], KnownDivergence]:
    """Return a program's known divergences. An entry that names a case overrules a pattern."""
    by_name, found = {case.name: case for case in cases}, dict[tuple[str, str], KnownDivergence]()
    for entry in (each for each in entries if each.is_about(program)):
        if not (names := matching(entry.case, by_name)) and entry.program == program:
            cause = f"{program} has no case '{entry.case}'{suggestion(entry.case, by_name)}"
            raise entry.table.error("case", cause)
        for name in names if entry.applies else ():
            known, key = _divergence(entry, program, by_name[name]), (name, entry.implementation)
            if not (known.is_pattern and key in found):
                found[key] = known
    return found


def _divergence(entry: Known, program: str, case: Case) -> KnownDivergence:
    is_pattern = (entry.program, entry.case) != (program, case.name)
    screen = entry.screen and pin_of(entry.screen, program, case.name)
    known = KnownDivergence(entry.reason, entry.number, screen, is_pattern=is_pattern)
    if not screen or (screen != entry.screen and not exists(screen)):
        return known
    _, toml, after, stderr = pin_paths(screen)
    settings, files = Table.read_if_present(toml), read_case_folder(after)
    settings.allow_only("typed_at", "ending")
    pinned = replace(case.expected, screen=read_bytes(screen), typed_at=typed_at(settings))
    pinned = replace(pinned, stderr=read_bytes(stderr) if exists(stderr) else b"")
    pinned = pinned if files is None else replace(pinned, files=files)
    return replace(known, pinned=pinned, ending=settings.table("ending").fields or None)
