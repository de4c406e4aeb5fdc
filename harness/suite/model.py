"""What a suite is made of."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import eml_interp
from harness.terminal.script import End

DEFAULT_TIMEOUT = 30.0


class SuiteError(Exception):
    """The suite, or the call, is wrong. Each argument is one fault, with its file and place."""

    @classmethod
    def of(cls, error: eml_interp.CompileError) -> "SuiteError":
        return cls(*(str(each).partition("\n")[0] for each in error.diagnostics))


@contextmanager
def compiling() -> Iterator[None]:
    """Meanwhile, EML that does not compile is a fault of the suite."""
    try:
        yield
    except eml_interp.CompileError as error:
        raise SuiteError.of(error) from None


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
    source: Path | None = None
    """The entry file of a built-in implementation: EML for the engines, else Python."""

    @property
    def eml_entry(self) -> Path | None:
        return self.source if self.source and self.source.suffix == ".eml" else None


@dataclass(frozen=True)
class Module:
    """One module of a bundle, with the Python that was published for it."""

    name: str
    eml: str
    python: str


@dataclass(frozen=True)
class Program:
    name: str
    suite: Path
    implementations: tuple[Implementation, ...]
    cases: tuple[Case, ...]
    checks: Path | None = None
    known: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By case and implementation, the reason for each divergence that is expected on this host."""
    redactions: tuple[re.Pattern[str], ...] = ()
    bundle: Path | None = None
    published: tuple[Module, ...] = ()

    @property
    def entry(self) -> Path | None:
        """The EML file that it starts from, if it has any and an engine is selected."""
        return next(filter(None, (each.eml_entry for each in self.implementations)), None)

    def target(self, case: Case) -> str:
        """What selects the case on a command line."""
        return f"{self.bundle or self.name}/{case.name}"
