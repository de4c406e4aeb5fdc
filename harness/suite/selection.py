"""From the targets on a command line to the programs, cases and implementations to run."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.suite.bundle import unpack
from harness.suite.cases import SUFFIXES
from harness.suite.documents import suggestion
from harness.suite.errors import SuiteError
from harness.suite.folder import PARTS, Suite
from harness.suite.model import Case, Implementation, Program
from harness.text import counted


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, from 1. A case's part depends on its name and on nothing else."""

    index: int
    count: int

    def of(self, programs: Sequence[Program]) -> list[Program]:
        parts = []
        for program in programs:
            if cases := tuple(case for case in program.cases if self._has(program, case)):
                # A bundle's expansions go with its first case, so that they too are compared once.
                published = program.published if cases[0] is program.cases[0] else ()
                parts.append(replace(program, cases=cases, published=published))
        total = sum(len(program.cases) for program in programs)
        if not parts and total < self.count:
            cause = f"{self.count} shards are too many for {counted(total, 'case')}"
            raise SuiteError(f"nothing is selected: {cause}")
        return parts

    def _has(self, program: Program, case: Case) -> bool:
        digest = hashlib.sha256(os.fsencode(f"{program.name}/{case.name}")).digest()
        return int.from_bytes(digest) % self.count == self.index - 1


def select(
    suite: Suite, targets: Sequence[str], scratch: Path, *, need_cases: bool = True
) -> tuple[list[Program], list[str]]:
    """Return the targets' programs, or all if none is named, and why any others cannot be read.

    Bundles are unpacked under `scratch`.
    """
    wanted: dict[str | Path, list[str]] = {}
    spellings: dict[Path, Path] = {}
    for target in targets or suite.names:
        source, case = _parsed(suite, target)
        if isinstance(source, Path):
            source = spellings.setdefault(source.resolve(), source)
        wanted.setdefault(source, []).append(case)

    programs = []
    faults: list[str] = []
    for source in sorted(wanted, key=lambda source: isinstance(source, Path)):
        try:
            if isinstance(source, Path):
                program = unpack(source, suite, Path(tempfile.mkdtemp(dir=scratch)))
            else:
                program = suite.program(source)
            if targets and need_cases and not program.cases:
                raise SuiteError(f"nothing is selected: {source} has no sessions")
            programs.append(_with_cases(program, wanted[source]))
        except SuiteError as error:
            faults += error.args
    return programs, faults


def runnable(programs: Sequence[Program], names: Sequence[str]) -> list[Program]:
    """The programs that have cases, with only the implementations in `names` if there are any."""
    programs = [program for program in programs if program.cases]
    if not programs:
        raise SuiteError("nothing is selected: the suite has no sessions")
    if not names:
        return programs
    present = list({each.name: None for program in programs for each in program.implementations})
    require_names("--impl", names, present, "no selected program has this implementation")
    narrowed = (program.only(names) for program in programs)
    return [program for program in narrowed if program.implementations]


def left_out(programs: Sequence[Program], names: Sequence[str]) -> Iterator[str]:
    """Name the programs that have none of the implementations which `--impl` names."""
    for program in programs if names else ():
        if not program.only(names).implementations:
            yield f"{program.name} is not checked: it has no {' or '.join(names)} implementation"


def chosen(program: Program, name: str | None, option: str = "--impl") -> Implementation:
    """Return the implementation that an option names, or else the first."""
    if not (present := [each.name for each in program.implementations]):
        raise SuiteError(f"{program.suite}: nothing implements {program.name}")
    name = name or present[0]
    require_names(option, [name], present, f"{program.name} has no such implementation")
    return program.implementation(name)


def require_names(option: str, names: Sequence[str], present: Sequence[str], cause: str) -> None:
    for name in names:
        if name not in present:
            raise SuiteError(f"{option} {name}: {cause}{suggestion(name, present)}")


def is_bundle_target(target: str) -> bool:
    """Say whether a target is a file or a case of one, if it names no program."""
    path = Path(target)
    return os.path.isfile(path) or os.path.isfile(path.parent) or path.suffix.lower() == ".json"  # noqa: PTH113


def _parsed(suite: Suite, target: str) -> tuple[str | Path, str]:
    """The name of a program or the path of a bundle, and a case or the empty string."""
    name, _, case = target.rstrip("/").partition("/")
    if name not in suite.names:
        path = Path(target)
        if named := _named_by_path(suite, path):
            return named
        if os.path.isfile(path.parent):  # noqa: PTH113 - unlike is_file, it takes any name
            return path.parent, path.name
        if is_bundle_target(target):
            return path, ""
    return name or target, case


def _named_by_path(suite: Suite, path: Path) -> tuple[str, str] | None:
    """Return the program, and the case if any, of one of the suite's own folders or case files."""
    real = Path(os.path.realpath(path))
    for part in PARTS:
        home = suite.root.resolve() / part
        if real.parent == home and real.name in suite.names:
            return real.name, ""
        if part == "sessions" and real.parent.parent == home and real.suffix in SUFFIXES:
            return real.parent.name, real.stem
    return None


def _with_cases(program: Program, cases: list[str]) -> Program:
    """An empty string among `cases` stands for all of them."""
    present = {case.name: None for case in program.cases}
    for case in filter(None, cases):
        if case not in present:
            cause = f"{program.name} has no case '{case}'{suggestion(case, present)}"
            raise SuiteError(f"{program.bundle or program.suite}: {cause}")
    if "" in cases:
        return program
    return replace(program, cases=tuple(case for case in program.cases if case.name in cases))
