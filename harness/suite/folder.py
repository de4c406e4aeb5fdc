"""A suite as it lies on disk."""

import difflib
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from harness.suite import commands
from harness.suite.cases import read_cases, visible_entries
from harness.suite.config import BUILT_IN, Config, Known, Pattern, read_config
from harness.suite.documents import read_bytes, suggestion
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Implementation, KnownDivergence, Program
from harness.suite.sources import has_bytecode
from harness.suite.unchecked import unchecked_in_program, unchecked_in_suite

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
    has_skeleton = (folder / "sessions").is_dir() and (folder / "corpus").is_dir()
    return has_skeleton or any(any(folder.glob(sign)) for sign in _SIGNS)


def nearest_suite(start: Path) -> Path | None:
    return next(filter(is_suite, (start, *start.parents)), None)


@dataclass(frozen=True)
class Suite:
    root: Path
    names: Collection[str]
    """Of its programs, in order."""
    config: Config

    @classmethod
    def open(cls, root: Path) -> "Suite":
        if not root.is_dir():
            raise SuiteError(f"{root}: no such folder")
        if not is_suite(root):
            raise SuiteError(f"{root}: not a suite; expected sessions/PROGRAM/CASE.screen in it")
        entries = [entry for part in PARTS for entry in visible_entries(root / part)]
        names = dict.fromkeys(sorted({entry.name for entry in entries if entry.is_dir()}))
        suite = cls(root, names, read_config(root / "conformance.toml"))
        suite._vet_implementation_names()
        return suite

    def program(self, name: str) -> Program:
        if name not in self.names:
            raise SuiteError(f"{self.root}: no program '{name}'{suggestion(name, self.names)}")
        if self._misnamed_program:
            raise self._misnamed_program
        cases = self.cases(name)
        return self.assemble(name, self._implementations(name, needed=bool(cases)), cases)

    def require_program(self, name: str) -> None:
        if name not in self.names:
            raise SuiteError(f"--save: the suite has no {name}; `import` the bundle")

    def program_to_record(self, name: str) -> Program:
        """Return a program without its cases, which may be half made. It needs no folder yet."""
        is_named = any(name in (command.programs or ()) for command in self.config.commands)
        if not (is_named or name in self.names) and difflib.get_close_matches(name, self.names):
            return self.program(name)  # Raises: a near miss is more likely a typo than new.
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
            cases or (),
            checks if os.path.lexists(checks) else None,
            {} if cases is None else self._known(name, cases),
            self.config.rules(name),
            case_count=len(cases or ()),
        )

    def cases(self, name: str) -> tuple[Case, ...]:
        return read_cases(self.root / "sessions" / name, self.known_screens)

    @cached_property
    def known_screens(self) -> set[Path]:
        return {known.screen.resolve() for known in self.config.known if known.screen}

    def reference(self, name: str) -> list[Implementation]:
        script = self.root / "reference" / name / "main.py"
        return [commands.python_script("reference", script)] if script.exists() else []

    def _implementations(self, name: str, *, needed: bool) -> list[Implementation]:
        entry = self.root / "corpus" / name / "main.eml"
        implementations = commands.engines(entry) if entry.exists() else []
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
        if source := implementation.source:
            places = [source.parent if implementation.eml_entry else source.parent.parent]
        else:
            is_python = any(re.search(r"python|\.py$", word) for word in implementation.command)
            places = [self.root] if is_python else []
        return replace(
            implementation,
            program=program,
            has_fresh_home=self.config.has_fresh_home,
            has_bytecode=any(map(self._has_bytecode, places)),
        )

    @cached_property
    def _has_bytecode(self) -> Callable[[Path], bool]:
        return cache(has_bytecode)

    def _known(self, name: str, cases: tuple[Case, ...]) -> dict[tuple[str, str], KnownDivergence]:
        entries = [known for known in self.config.known if known.program == name]
        names = {case.name: None for case in cases}
        for known in entries:
            if known.case not in names:
                cause = f"{name} has no case '{known.case}'{suggestion(known.case, names)}"
                raise known.table.error("case", cause)
        return {
            (each.case, each.implementation): KnownDivergence(
                each.reason, read_bytes(each.screen) if each.screen else None
            )
            for each in entries
            if each.applies
        }

    def _vet_implementation_names(self) -> None:
        names = (*BUILT_IN, *(command.name for command in self.config.commands))
        entries: list[Known | Pattern] = [*self.config.known, *self.config.patterns]
        for entry in entries:
            if (name := entry.implementation) is not None and name not in names:
                cause = f"no implementation '{name}'{suggestion(name, names)}"
                raise entry.table.error("implementation", cause)

    @cached_property
    def _misnamed_program(self) -> SuiteError | None:
        """An error for a command whose program does not exist. `record` may yet make that."""
        for command in self.config.commands:
            for name in command.programs or ():
                if name not in self.names:
                    cause = f"no program '{name}'{suggestion(name, self.names)}"
                    key = "commands" if name in command.by_program else "programs"
                    return command.table.error(key, f"{cause} (`record {name}/CASE` would add it)")
        return None

    def warnings(self, programs: Sequence[Program]) -> Iterator[str]:
        """Name what is in the suite, but has no effect on a check of `programs`."""
        own = [program for program in programs if not program.bundle]
        for program in own:
            yield from unchecked_in_program(self.config, program, self.known_screens)
        if len(own) == len(self.names):
            yield from unchecked_in_suite(self.root, self.config, self.names, self.known_screens)
