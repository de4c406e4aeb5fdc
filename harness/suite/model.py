"""What a suite is made of."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from fnmatch import fnmatchcase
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
LARGEST_SEED = 2**53 - 1
"""Any reader of JSON keeps a whole number up to this."""

_LONGEST_NAME = 200
_UNSPELLABLE = re.compile(r"[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Executable(bytes):
    """The content of a file that has the executable bit, and so differs from one that has not."""

    __hash__ = bytes.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Executable) and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


@dataclass(frozen=True)
class Input:
    """Everything that a program is given."""

    keystrokes: tuple[bytes, ...] = ()
    """Each is sent when the program waits: a line with its newline, or `END_OF_FILE` last."""
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    is_keys: bool = False
    """Whether each keystroke is sent as it is, and keys such as Ctrl-C have their usual effect."""
    is_piped: bool = False
    """Whether the keystrokes, joined, are standard input. Then the last may lack its newline."""
    size: tuple[int, int] | None = None
    """Rows and columns."""
    files: Files = field(default_factory=dict)
    """What the working folder holds at the start."""
    ignore: tuple[str, ...] = ()
    """Patterns for the files that are not compared."""
    seed: int | None = None
    """Chooses the stream from which every implementation draws its random numbers."""
    clock: datetime | None = None
    """The instant at which time starts, with its offset from UTC."""

    @property
    def has_eof(self) -> bool:
        """Whether the lines are followed by end of file. Among keys, Ctrl-D is just another."""
        return not (self.is_keys or self.is_piped) and self.keystrokes[-1:] == (END_OF_FILE,)

    @cached_property
    def lines(self) -> tuple[bytes, ...]:
        """The typed lines, without their newlines; or the keys."""
        if self.is_keys:
            return self.keystrokes
        lines = self.keystrokes[: -1 if self.has_eof else None]
        return tuple(line.removesuffix(b"\n") for line in lines)

    def with_lines(self, lines: Iterable[bytes], *, eof: bool | None = None) -> Self:
        """Return this input with other lines. Without `eof`, it ends as this one does."""
        if self.is_piped:
            ended = [line + b"\n" for line in lines]
            if ended and self.keystrokes and not self.keystrokes[-1].endswith(b"\n"):
                ended[-1] = ended[-1][:-1] or b"\n"  # An empty line is nothing without it.
            return replace(self, keystrokes=tuple(ended))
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
    """What the working folder must hold afterwards. A published bundle does not say."""
    typed_at: tuple[int, ...] | None = None
    """If some keystroke has no echo: for each, how much of the screen comes before it."""
    stderr: bytes = b""
    """Of a piped case, whose screen is its standard output alone."""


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
    has_after: bool = False
    """Whether it has an `.after` folder. Without one, it expects its files unchanged."""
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
class Isolation:
    """What a suite lets its runs and builds see of the user's own surroundings."""

    suite: Path | None = None
    has_fresh_home: bool = True
    pass_env: tuple[str, ...] = ()
    has_bytecode: bool = False
    """Whether a `__pycache__` folder lies among the sources, and so might be stale."""
    is_confined: bool = False
    """Whether it can write only inside its run, as edited code and made-up input must."""
    sources: tuple[Path, ...] = ()
    """Where its code lies outside the suite, reached by a link or by `{suite}/..`."""


class Kind(Enum):
    EML = auto()
    PYTHON = auto()
    """A script that the command gives to Python."""
    COMMAND = auto()


@dataclass(frozen=True)
class Implementation:
    name: str
    command: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict)
    kind: Kind = Kind.COMMAND
    source: Path | None = None
    """The entry file of EML or of a Python script."""
    engine: Literal["interp", "cpython"] | None = None
    is_plain: bool = False
    """Whether the command only runs `source` on the harness's own Python, as a fork of it could."""
    is_configured: bool = False
    is_in_bundle: bool = False
    """Whether `source` is a bundle's module, which is unpacked anew for each command."""
    build: tuple[str, ...] = ()
    """The command that fills the folder which `{build}` stands for."""
    program: str = ""
    isolation: Isolation = Isolation()

    def confined(self) -> Self:
        return replace(self, isolation=replace(self.isolation, is_confined=True))


@dataclass(frozen=True)
class Module:
    """One module of a bundle, with the Python that was published for it."""

    name: str
    eml: str
    python: str


@dataclass(frozen=True)
class KnownDivergence:
    reason: str
    entry: int
    """Its place among the `[[known]]` entries of `conformance.toml`."""
    screen: Path | None = None
    """The file that pins the output, if the entry names one."""
    pinned: Expected | None = None
    """What is excused. Until `update` has pinned that, nothing is."""
    ending: Mapping[str, object] | None = None
    """How the run must end, if that is not as the case says."""
    is_pattern: bool = False
    """Whether the entry names the case by a pattern, and so lets it be equal while unpinned."""


@dataclass(frozen=True)
class Program:
    """What runs, and how its runs are judged. It is sent to workers, and so holds no cases."""

    name: str
    suite: Path
    implementations: tuple[Implementation, ...]
    checks: Path | None = None
    known: Mapping[tuple[str, str], KnownDivergence] = field(default_factory=dict)
    """By case and implementation, each divergence that is expected on this host."""
    rules: Rules = field(default_factory=Rules)
    bundle: Path | None = None

    @property
    def entry(self) -> Path | None:
        """The EML file that it starts from, if it has any and an engine is selected."""
        return next((each.source for each in self.implementations if each.kind is Kind.EML), None)

    def target(self, case: Case) -> str:
        """Return what selects the case on a command line."""
        return f"{self.bundle or self.name}/{case.name}"

    def implementation(self, name: str) -> Implementation:
        return next(each for each in self.implementations if each.name == name)

    def only(self, names: Collection[str]) -> Self:
        """Return this program with only the named implementations."""
        kept = tuple(each for each in self.implementations if each.name in names)
        return replace(self, implementations=kept)


@dataclass(frozen=True)
class Selection:
    """A program, and the cases to run it on."""

    program: Program
    cases: tuple[Case, ...]
    all_cases: tuple[Case, ...] = ()
    """Those that they were selected from, if they come from a suite or a bundle."""
    published: tuple[Module, ...] = ()
    """The modules whose expansions are compared."""

    def only(self, names: Collection[str]) -> Self:
        return replace(self, program=self.program.only(names))


def matching(pattern: str, names: Collection[str]) -> list[str]:
    """Return the names that fit a shell's pattern. A name such as `a[1]` selects only itself."""
    return [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]


def unusable(name: str) -> str | None:
    """Names become paths. Say why this one cannot, in words that follow it."""
    if not name or name.startswith(".") or name == "__pycache__":
        return "is not a plain file name that a suite would see"
    if _UNSPELLABLE.search(name):
        return "is not a plain file name"
    if len(name.encode()) > _LONGEST_NAME:
        return f"is longer than {_LONGEST_NAME} bytes"
    return None
