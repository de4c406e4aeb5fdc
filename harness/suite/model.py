"""What a suite is made of."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeAlias

import eml_interp

End: TypeAlias = Literal["exit", "waiting", "eof"]

DEFAULT_TIMEOUT = 30.0
END_OF_FILE = b"\x04"
LARGEST_SCREEN = 128 * 2**20


class SuiteError(Exception):
    """The suite, or the call, is wrong. Each argument is one fault, with its file and place."""

    @classmethod
    def of(cls, error: eml_interp.CompileError) -> "SuiteError":
        return cls(*(str(each).partition("\n")[0] for each in error.diagnostics))


@contextmanager
def compiling() -> Iterator[None]:
    """Report EML that does not compile as a fault of the suite."""
    try:
        yield
    except eml_interp.CompileError as error:
        raise SuiteError.of(error) from None


@dataclass(frozen=True)
class Input:
    """Everything that a program is given."""

    keystrokes: tuple[bytes, ...] = ()
    """Each is sent when the program waits: a line with its newline, or `END_OF_FILE` last."""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_eof(self) -> bool:
        return self.keystrokes[-1:] == (END_OF_FILE,)

    @cached_property
    def lines(self) -> tuple[bytes, ...]:
        """The typed lines, without their newlines."""
        return tuple(keys[:-1] for keys in self.keystrokes[: -1 if self.has_eof else None])

    def with_lines(self, lines: Iterable[bytes], *, eof: bool | None = None) -> Self:
        """Return this input with other lines. Without `eof`, it ends as this one does."""
        last = [END_OF_FILE] if (self.has_eof if eof is None else eof) else []
        return replace(self, keystrokes=(*(line + b"\n" for line in lines), *last))


@dataclass(frozen=True)
class Expected:
    """What a program must print, and how it must end."""

    screen: bytes = b""
    exit: int = 0
    is_waiting: bool = False
    """Whether it must be left asking for more input, and so has no exit status."""


@dataclass(frozen=True)
class Case:
    name: str
    input: Input
    expected: Expected
    origin: str = ""
    """Where the screen is recorded."""
    timeout: float = DEFAULT_TIMEOUT
    recorded_by: str | None = None
    """The implementation that has just made the recording. A saved case does not keep this."""

    @property
    def end(self) -> End:
        return "eof" if self.input.has_eof else "waiting" if self.expected.is_waiting else "exit"

    def ending_with(self, end: End) -> Self:
        typed = self.input.with_lines(self.input.lines, eof=end == "eof")
        expected = replace(self.expected, is_waiting=end == "waiting")
        return replace(self, input=typed, expected=expected)


@dataclass(frozen=True)
class Implementation:
    name: str
    command: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    source: Path | None = None
    """The entry file of a built-in implementation: EML for the engines, else Python."""
    allows_fork: bool = True
    """False once a fork-server run of it has been seen to differ from a run on the terminal."""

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
class Rules:
    """What may differ between two screens that still count as the same."""

    redactions: tuple[re.Pattern[str], ...] = ()


@dataclass(frozen=True)
class Program:
    name: str
    suite: Path
    implementations: tuple[Implementation, ...]
    cases: tuple[Case, ...]
    checks: Path | None = None
    known: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By case and implementation, the reason for each divergence that is expected on this host."""
    rules: Rules = Rules()
    bundle: Path | None = None
    published: tuple[Module, ...] = ()

    @property
    def entry(self) -> Path | None:
        """The EML file that it starts from, if it has any and an engine is selected."""
        return next(filter(None, (each.eml_entry for each in self.implementations)), None)

    def target(self, case: Case) -> str:
        """Return what selects the case on a command line."""
        return f"{self.bundle or self.name}/{case.name}"

    def implementation(self, name: str) -> Implementation:
        return next(each for each in self.implementations if each.name == name)

    def only(self, names: Collection[str]) -> Self:
        """Return this program with only the named implementations."""
        kept = tuple(each for each in self.implementations if each.name in names)
        return replace(self, implementations=kept)
