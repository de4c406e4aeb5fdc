"""`conformance.toml`."""

import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.suite.documents import Table, suggestion
from harness.suite.model import matching
from harness.suite.rules import IGNORABLE, Ignored, Normalization, Rules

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
    try:
        versions = SpecifierSet(table.get("python", str, ""))
    except InvalidSpecifier:
        raise table.error("python", 'expected a range of versions, such as "<3.12"') from None
    applies = versions.contains(".".join(map(str, sys.version_info[:3])))
    screen = table.file.parent / table.word("screen") if "screen" in table.fields else None
    if screen and "{case}" in str(screen) and screen.is_relative_to(table.file.parent / "sessions"):
        raise table.error("screen", "these files would count as cases; keep them outside sessions/")
    implementation = table.get("implementation", str)
    return Known(number, program, case, implementation, reason, applies, screen, table)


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
