"""What a suite is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from harness.terminal.script import End

DEFAULT_TIMEOUT = 30.0


class SuiteError(Exception):
    """The suite, or the call, is wrong. Each argument is one fault, with its file and place."""


@dataclass(frozen=True)
class Case:
    name: str
    lines: tuple[bytes, ...]
    screen: bytes
    origin: str
    """Where the screen is recorded."""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    exit: int = 0
    timeout: float = DEFAULT_TIMEOUT
    end: End = "exit"


@dataclass(frozen=True)
class Implementation:
    name: str
    command: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Module:
    """One module of a bundle, with the Python that was published for it."""

    name: str
    eml: str
    python: str


@dataclass(frozen=True)
class Program:
    name: str
    implementations: tuple[Implementation, ...]
    cases: tuple[Case, ...]
    checks: Path | None = None
    known: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By case and implementation, the reason for each divergence that is expected on this host."""
    bundle: Path | None = None
    published: tuple[Module, ...] = ()
