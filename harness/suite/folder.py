"""A suite as it lies on disk."""

import difflib
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.suite import commands
from harness.suite.cases import read_cases, visible_entries
from harness.suite.config import BUILT_IN, Config, read_config
from harness.suite.documents import suggestion
from harness.suite.model import Case, Implementation, Program, Rules, SuiteError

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
    def open(cls, root: Path, newcomer: str | None = None) -> "Suite":
        """`newcomer` is a program about to get its first case, which the configuration may name."""
        if not root.is_dir():
            raise SuiteError(f"{root}: no such folder")
        if not is_suite(root):
            raise SuiteError(f"{root}: not a suite; expected sessions/PROGRAM/CASE.screen in it")
        entries = [entry for part in PARTS for entry in visible_entries(root / part)]
        names = dict.fromkeys(sorted({entry.name for entry in entries if entry.is_dir()}))
        suite = cls(root, names, read_config(root / "conformance.toml"))
        suite._vet_config(newcomer)
        return suite

    def program(self, name: str) -> Program:
        if name not in self.names:
            raise SuiteError(f"{self.root}: no program '{name}'{suggestion(name, self.names)}")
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
        """A program, with all that the suite says about that name."""
        checks = self.root / "sessions" / name / "checks.py"
        return Program(
            name,
            self.root,
            tuple(implementations),
            cases or (),
            checks if os.path.lexists(checks) else None,
            {} if cases is None else self._known(name, cases),
            Rules(tuple(each.pattern for each in self.config.redactions if each.program == name)),
        )

    def cases(self, name: str) -> tuple[Case, ...]:
        return read_cases(self.root / "sessions" / name)

    def reference(self, name: str) -> list[Implementation]:
        script = self.root / "reference" / name / "main.py"
        return [commands.python_script("reference", script)] if script.exists() else []

    def _implementations(self, name: str, *, needed: bool) -> list[Implementation]:
        entry = self.root / "corpus" / name / "main.eml"
        implementations = commands.engines(entry) if entry.exists() else []
        implementations += self.reference(name)
        for command in self.config.commands:
            if command.programs is None or name in command.programs:
                implementations.append(commands.configured(command, self.root, name, entry))
        if needed and not implementations:
            raise SuiteError(
                f"{self.root / 'sessions' / name}: nothing implements this program; add "
                f"corpus/{name}/main.eml, reference/{name}/main.py or a command in conformance.toml"
            )
        return implementations

    def _known(self, name: str, cases: tuple[Case, ...]) -> dict[tuple[str, str], str]:
        entries = [known for known in self.config.known if known.program == name]
        names = {case.name: None for case in cases}
        for known in entries:
            if known.case not in names:
                cause = f"{name} has no case '{known.case}'{suggestion(known.case, names)}"
                raise known.table.error("case", cause)
        return {(k.case, k.implementation): k.reason for k in entries if k.applies}

    def warnings(self, programs: Iterable[Program]) -> Iterator[str]:
        """Name what is in the suite, but has no effect on a check of `programs`."""
        own = [program for program in programs if not program.bundle]
        for program in own:
            yield from self._unchecked(program)
        if len(own) < len(self.names):
            return
        for stray in sorted(self.root.glob("sessions/*.screen")):
            yield f"{stray} is not in a program's folder, so it is not a case"
        for known in self.config.known:
            if known.program not in self.names:
                yield str(known.table.error("case", f"no program '{known.program}' in the suite"))
        for redaction in self.config.redactions:
            if (name := redaction.program) not in self.names:
                cause = f"no program '{name}'{suggestion(name, self.names)}"
                yield str(redaction.table.error("program", cause))

    def _unchecked(self, program: Program) -> Iterator[str]:
        if not program.cases:
            yield f"{program.name} has no sessions, so nothing checks it"
        for stray in sorted((self.root / "sessions" / program.name).glob("*/**/*.screen")):
            yield f"{stray} is not directly in its program's folder, so it is not a case"
        for part, entry in (("corpus", "main.eml"), ("reference", "main.py")):
            folder = self.root / part / program.name
            if any(folder.glob(f"*{Path(entry).suffix}")) and not (folder / entry).exists():
                yield f"{folder} has no {entry}, so it is not an implementation"

    def _vet_config(self, newcomer: str | None) -> None:
        for command in self.config.commands:
            for name in command.programs or ():
                if name not in self.names and name != newcomer:
                    cause = f"no program '{name}'{suggestion(name, self.names)}"
                    raise command.table.error("programs", cause)
        names = (*BUILT_IN, *(command.name for command in self.config.commands))
        for known in self.config.known:
            if (name := known.implementation) not in names:
                cause = f"no implementation '{name}'{suggestion(name, names)}"
                raise known.table.error("implementation", cause)
