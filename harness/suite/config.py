"""`conformance.toml`."""

import os
import re
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from harness.suite.documents import Table

BUILT_IN = ("interp", "cpython", "reference", "published")


@dataclass(frozen=True)
class Command:
    name: str
    words: tuple[str, ...]
    programs: tuple[str, ...] | None
    """`None` for all."""
    table: Table


@dataclass(frozen=True)
class Known:
    program: str
    case: str
    implementation: str
    reason: str
    applies: bool
    """Whether this Python is one of those that it is about."""
    table: Table


@dataclass(frozen=True)
class Redaction:
    program: str
    pattern: re.Pattern[str]
    table: Table


@dataclass(frozen=True)
class Config:
    commands: tuple[Command, ...] = ()
    known: tuple[Known, ...] = ()
    redactions: tuple[Redaction, ...] = ()


def read_config(file: Path) -> Config:
    if not os.path.lexists(file):
        return Config()
    document = Table.read(file, "TOML")
    document.require_version()
    document.allow_only("version", "implementations", "known", "redact", "equivalent")
    implementations = document.table("implementations")
    commands = tuple(_command(implementations, name) for name in implementations.fields)
    known = tuple(map(_known, document.tables("known")))
    return Config(commands, known, tuple(map(_redaction, document.tables("redact"))))


def _command(implementations: Table, name: str) -> Command:
    if name in (*BUILT_IN, "recording"):
        raise implementations.error(name, "this name is taken by the harness; choose another")
    table = implementations.table(name)
    table.allow_only("command", "programs")
    words = table.words("command")
    if not words or not words[0]:
        raise table.error("command", 'expected a program and its arguments, as in ["node", "x.js"]')
    programs = table.words("programs") if "programs" in table.fields else None
    return Command(name, words, programs, table)


def _known(table: Table) -> Known:
    table.allow_only("case", "implementation", "python", "reason")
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
    return Known(program, case, table.get("implementation", str), reason, applies, table)


def _redaction(table: Table) -> Redaction:
    table.allow_only("program", "pattern")
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = re.compile(table.get("pattern", str))
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise table.error("pattern", f"not a regular expression: {error}") from None
    if pattern.fullmatch(""):
        raise table.error("pattern", "it matches the empty string; write + for *, for instance")
    return Redaction(table.get("program", str), pattern, table)
