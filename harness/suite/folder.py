"""A suite as it lies on disk."""

import difflib
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from harness.suite import commands
from harness.suite.cases import read_cases, visible_entries
from harness.suite.config import (
    BUILT_IN,
    Config,
    Known,
    Pattern,
    pin_paths,
    read_config,
    read_known,
)
from harness.suite.documents import exists, suggestion
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Implementation, Isolation, Program, Selection
from harness.suite.transaction import locked

PARTS = ("corpus", "reference", "sessions")
# Any one is enough: a damaged suite must be reported, not passed over for one that passes.
_SIGNS = (
    "conformance.toml",
    "sessions/*/*.screen",
    "sessions/*/*.in",
    "corpus/*/main.eml",
    "reference/*/main.py",
)


def is_suite(folder: Path) -> bool:
    has_skeleton = all(exists(folder / p) and (folder / p).is_dir() for p in ("sessions", "corpus"))
    return has_skeleton or any(any(folder.glob(sign)) for sign in _SIGNS)


def nearest_suite(start: Path) -> Path | None:
    return next(filter(is_suite, (start, *start.parents)), None)


def shipped_suite() -> Path:
    """Inside the package in a wheel; beside it in a checkout."""
    packaged = commands.PACKAGE / "shipped"
    return packaged if packaged.is_dir() else commands.PACKAGE.parent


@dataclass(frozen=True)
class Suite:
    root: Path
    names: Collection[str]
    """Of its programs, in order."""
    config: Config
    has_drafts: bool = False
    """Whether a case that has no screen yet is read, with an empty one, and is no mistake."""

    @classmethod
    def open(cls, root: Path) -> "Suite":
        if not root.is_dir():
            raise SuiteError(f"{root}: no such folder")
        with locked(root):
            if not is_suite(root):
                expected = "expected sessions/PROGRAM/CASE.screen in it"
                raise SuiteError(f"{root}: not a suite; {expected}")
            entries = [entry for part in PARTS for entry in visible_entries(root / part)]
            names = {entry.name for entry in entries if exists(entry) and entry.is_dir()}
            config = read_config(root / "conformance.toml")
        names.update(name for command in config.commands for name in command.programs or ())
        suite = cls(root, dict.fromkeys(sorted(names)), config)
        suite._vet_implementation_names()
        return suite

    def selection(self, name: str) -> Selection:
        """Return a program with all its cases."""
        if name not in self.names:
            raise SuiteError(f"{self.root}: no program '{name}'{suggestion(name, self.names)}")
        cases = self.cases(name)
        program = self.assemble(name, self._implementations(name, needed=bool(cases)), cases)
        return Selection(program, cases, cases)

    def program_to_record(self, name: str) -> Program:
        """Return a program whose cases may be half made, and are not read. It may be new."""
        if name not in self.names and difflib.get_close_matches(name, self.names):
            self.selection(name)  # Raises: a near miss is more likely a typo than new.
        return self.assemble(name, self._implementations(name, needed=True), None)

    def assemble(
        self, name: str, implementations: Iterable[Implementation], cases: tuple[Case, ...] | None
    ) -> Program:
        """Return a program, with all that the suite says about that name."""
        checks = self.root / "sessions" / name / "checks.py"
        return Program(
            name,
            self.root,
            tuple(self._in_suite(name, each) for each in implementations),
            checks if exists(checks) else None,
            {} if cases is None else read_known(self.config.known, name, cases),
            self.config.rules(name),
        )

    def cases(self, name: str) -> tuple[Case, ...]:
        with locked(self.root):
            return read_cases(self.root / "sessions" / name, self.known_files, self.has_drafts)

    @cached_property
    def known_files(self) -> set[Path]:
        screens = (known.screen for known in self.config.known if known.screen)
        return {path.resolve() for screen in screens for path in pin_paths(screen)}

    def reference(self, name: str) -> list[Implementation]:
        script = self.root / "reference" / name / "main.py"
        return [commands.python_script("reference", script)] if exists(script) else []

    def _implementations(self, name: str, *, needed: bool) -> list[Implementation]:
        entry = self.root / "corpus" / name / "main.eml"
        implementations = commands.engines(entry) if exists(entry) else []
        implementations += self.reference(name)
        for command in self.config.commands:
            if command.implements(name):
                implementations.append(commands.configured(command, self.root, name, entry))
        if needed and not implementations:
            raise SuiteError(
                f"{self.root / 'sessions' / name}: nothing implements this program; add "
                f"corpus/{name}/main.eml, reference/{name}/main.py or a command in conformance.toml"
            )
        return implementations

    def _in_suite(self, program: str, implementation: Implementation) -> Implementation:
        place = self.root
        if (source := implementation.source) and not implementation.is_configured:
            place = source.parent if implementation.engine else source.parent.parent
        root, named = self.root.resolve(), commands.source_places(implementation, self.root)
        places = {
            Path(os.path.realpath(p))
            for p in named
            if p.absolute().is_relative_to(self.root.absolute())
        }
        outside = tuple(
            sorted(p for p in places if not p.is_relative_to(root) and os.path.lexists(p))
        )
        has_bytecode = any(map(self._has_bytecode, (place, *outside)))
        isolation = Isolation(
            root, self.config.has_fresh_home, self.config.pass_env, has_bytecode, sources=outside
        )
        return replace(implementation, program=program, isolation=isolation)

    @cached_property
    def _has_bytecode(self) -> Callable[[Path], bool]:
        return cache(commands.has_bytecode)

    def _vet_implementation_names(self) -> None:
        names = (*BUILT_IN, *(command.name for command in self.config.commands))
        entries: list[Known | Pattern] = [*self.config.known, *self.config.patterns]
        for entry in entries:
            if (name := entry.implementation) is not None and name not in names:
                cause = f"no implementation '{name}'{suggestion(name, names)}"
                raise entry.table.error("implementation", cause)
