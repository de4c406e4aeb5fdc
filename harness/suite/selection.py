"""From the targets on a command line to the programs, cases and implementations to run."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.suite.bundle import bundle_files, unpack
from harness.suite.cases import SUFFIXES
from harness.suite.documents import suggestion
from harness.suite.errors import SuiteError
from harness.suite.folder import PARTS, Suite
from harness.suite.model import Case, Implementation, Program, Selection, matching
from harness.text import counted


@dataclass(frozen=True)
class Shard:
    """Part `index` of `count`, from 1. A case's part depends on its name and on nothing else."""

    index: int
    count: int

    def of(self, selections: Sequence[Selection]) -> list[Selection]:
        parts = []
        for each in selections:
            if cases := tuple(case for case in each.cases if self._has(each.program, case)):
                # A bundle's expansions go with its first case, so that they too are compared once.
                published = each.published if cases[0] is each.cases[0] else ()
                parts.append(replace(each, cases=cases, published=published))
        total = sum(len(each.cases) for each in selections)
        if not parts and total < self.count:
            cause = f"{self.count} shards are too many for {counted(total, 'case')}"
            raise SuiteError(f"nothing is selected: {cause}")
        return parts

    def _has(self, program: Program, case: Case) -> bool:
        digest = hashlib.sha256(os.fsencode(f"{program.name}/{case.name}")).digest()
        return int.from_bytes(digest) % self.count == self.index - 1


def select(
    suite: Suite, targets: Sequence[str], scratch: Path, *, need_cases: bool = True
) -> tuple[list[Selection], list[str]]:
    """Return the targets' programs, or all if none is named, and why any others cannot be read.

    Bundles are unpacked under `scratch`.
    """
    wanted: dict[str | Path, list[tuple[str, str]]] = {}
    spellings: dict[Path, Path] = {}
    among_several: set[str | Path] = set()
    for target in targets or suite.names:
        sources, pattern = _parsed(suite, target)
        for source in sources:
            if isinstance(source, Path):
                source = spellings.setdefault(source.resolve(), source)
            wanted.setdefault(source, []).append((target, pattern))
        among_several.update(sources if len(sources) > 1 else ())

    selections = []
    faults: list[str] = []
    misses: dict[str, str | None] = {}
    for source in sorted(wanted, key=lambda source: isinstance(source, Path)):
        try:
            if isinstance(source, Path):
                whole = unpack(source, suite, Path(tempfile.mkdtemp(dir=scratch)))
            else:
                whole = suite.selection(source)
            if targets and need_cases and not whole.cases and source not in among_several:
                raise SuiteError(f"nothing is selected: {source} has no sessions")
        except SuiteError as error:
            faults += error.args
            continue
        # A target that fits several programs need have cases in only one of them.
        for target, pattern in wanted[source]:
            if target not in misses or misses[target]:
                misses[target] = _miss(whole, pattern)
        if found := [pattern for _, pattern in wanted[source] if not _miss(whole, pattern)]:
            selections.append(with_cases(whole, found))
    return selections, [*faults, *filter(None, misses.values())]


def with_cases(whole: Selection, patterns: Sequence[str]) -> Selection:
    """Keep only these cases. The empty pattern stands for all of them."""
    if misses := [miss for pattern in patterns if (miss := _miss(whole, pattern))]:
        raise SuiteError(*misses)
    present = {case.name: None for case in whole.cases}
    names = {name for pattern in patterns for name in matching(pattern or "*", present)}
    return replace(whole, cases=tuple(case for case in whole.cases if case.name in names))


def runnable(
    selections: Sequence[Selection], names: Sequence[str], option: str = "--impl"
) -> list[Selection]:
    """Return those that have cases, with only the implementations in `names` if there are any."""
    selections = [each for each in selections if each.cases]
    if not selections:
        raise SuiteError("nothing is selected: the suite has no sessions")
    if not names:
        return selections
    present = list({i.name: None for each in selections for i in each.program.implementations})
    require_names(option, names, present, "no selected program has this implementation")
    narrowed = (each.only(names) for each in selections)
    return [each for each in narrowed if each.program.implementations]


def left_out(selections: Sequence[Selection], names: Sequence[str]) -> Iterator[str]:
    """Name the programs that have none of the implementations which `--impl` names."""
    for program in (each.program for each in selections):
        if names and not program.only(names).implementations:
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
    """Say whether a target that names no program is a file, a case of one, or a folder of them."""
    path = Path(target)
    is_file = os.path.isfile(path) or os.path.isfile(path.parent)  # noqa: PTH113 - takes any name
    return is_file or path.suffix.lower() == ".json" or os.path.isdir(path)  # noqa: PTH112


def _parsed(suite: Suite, target: str) -> tuple[Sequence[str | Path], str]:
    """The names of programs or the paths of bundles, and a pattern for cases, if any."""
    name, _, case = target.rstrip("/").partition("/")
    if names := matching(name, suite.names):
        return names, case
    path = Path(target)
    if named := _named_by_path(suite, path):
        return [named[0]], named[1]
    if os.path.isfile(path.parent):  # noqa: PTH113 - unlike is_file, it takes any name
        return [path.parent], path.name
    if target and is_bundle_target(target):
        return bundle_files(path), ""
    return [name or target], case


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


def _miss(selection: Selection, pattern: str) -> str | None:
    program, present = selection.program, {case.name: None for case in selection.cases}
    if not pattern or matching(pattern, present):
        return None
    cause = f"{program.name} has no case '{pattern}'{suggestion(pattern, present)}"
    return f"{program.bundle or program.suite}: {cause}"
