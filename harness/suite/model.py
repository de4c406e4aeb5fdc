"""What a suite is made of."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, TypeAlias

from harness.suite.rules import Rules

End: TypeAlias = Literal["exit", "waiting", "eof"]
Files: TypeAlias = Mapping[str, bytes | str]
"""A folder's content, by relative path. An empty folder's path ends in `/`.

What is not a plain file, such as a link, is there as words that describe it.
"""

DEFAULT_TIMEOUT = 30.0
DEFAULT_SETTLE = 3.0
END_OF_FILE = b"\x04"
LARGEST_SCREEN = 128 * 2**20


@dataclass(frozen=True)
class Input:
    """Everything that a program is given."""

    keystrokes: tuple[bytes, ...] = ()
    """Each is sent when the program waits: a line with its newline, or `END_OF_FILE` last."""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    is_keys: bool = False
    """Whether each keystroke is sent as it is, and keys such as Ctrl-C have their usual effect."""
    size: tuple[int, int] | None = None
    """Rows and columns."""
    files: Files = field(default_factory=dict)
    """What the working folder holds at the start."""
    compares_files: bool = False
    ignore: tuple[str, ...] = ()
    """Patterns for the files that are not compared."""

    @property
    def has_eof(self) -> bool:
        """Whether the lines are followed by end of file. Among keys, Ctrl-D is just another."""
        return not self.is_keys and self.keystrokes[-1:] == (END_OF_FILE,)

    @cached_property
    def lines(self) -> tuple[bytes, ...]:
        """The typed lines, without their newlines; or the keys."""
        if self.is_keys:
            return self.keystrokes
        return tuple(keys[:-1] for keys in self.keystrokes[: -1 if self.has_eof else None])

    def with_lines(self, lines: Iterable[bytes], *, eof: bool | None = None) -> Self:
        """Return this input with other lines. Without `eof`, it ends as this one does."""
        last = [END_OF_FILE] if (self.has_eof if eof is None else eof) else []
        keystrokes = filter(None, lines) if self.is_keys else (line + b"\n" for line in lines)
        return replace(self, keystrokes=(*keystrokes, *last))


@dataclass(frozen=True)
class Expected:
    """What a program must print, and how it must end."""

    screen: bytes = b""
    exit: int = 0
    is_waiting: bool = False
    """Whether it must be left asking for more input, and so has no exit status."""
    signal: int | None = None
    """The signal by which it must end, in place of an exit status."""
    files: Files | None = None
    """What the working folder must hold afterwards, if the input `compares_files`."""


@dataclass(frozen=True)
class Case:
    name: str
    input: Input
    expected: Expected
    origin: str = ""
    """Where the screen is recorded."""
    timeout: float = DEFAULT_TIMEOUT
    settle: float = DEFAULT_SETTLE
    """Seconds of silence after which a program that may yet print counts as waiting."""
    source: str | None = None
    """The case whose expected files this one starts from."""
    before: Files | None = None
    """The case's own `.before` folder, which is laid over those."""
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
    build: tuple[str, ...] = ()
    """The command that fills the folder which `{build}` stands for."""
    program: str = ""
    has_fresh_home: bool = False
    has_bytecode: bool = False
    """Whether a `__pycache__` folder lies among its sources, and so might be stale."""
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
class KnownDivergence:
    reason: str
    screen: bytes | None = None
    """The one output that is excused. Without it, any difference is."""


@dataclass(frozen=True)
class Program:
    name: str
    suite: Path
    implementations: tuple[Implementation, ...]
    cases: tuple[Case, ...]
    checks: Path | None = None
    known: Mapping[tuple[str, str], KnownDivergence] = field(default_factory=dict)
    """By case and implementation, each divergence that is expected on this host."""
    rules: Rules = field(default_factory=Rules)
    bundle: Path | None = None
    published: tuple[Module, ...] = ()
    case_count: int = 0
    """How many cases it has, including any that are not selected."""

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
