"""From the targets on a command line to the programs, cases and implementations to run."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.suite.bundle import unpack
from harness.suite.documents import suggestion
from harness.suite.folder import Suite
from harness.suite.model import Program, SuiteError


def select(suite: Suite, targets: Sequence[str], scratch: Path) -> list[Program]:
    """No targets means the whole suite. Bundles are unpacked under `scratch`."""
    wanted: dict[str, list[str]] = {}
    bundles: dict[Path, Path] = {}
    for target in targets or suite.names:
        name, _, case = target.rstrip("/").partition("/")
        if name not in suite.names and (target.lower().endswith(".json") or Path(target).is_file()):
            bundles.setdefault(Path(target).resolve(), Path(target))
        else:
            wanted.setdefault(name or target, []).append(case)

    sources: list[str | Path] = [*wanted, *bundles.values()]
    programs = []
    faults: list[str] = []
    for source in sources:
        try:
            if isinstance(source, Path):
                program = unpack(source, suite, Path(tempfile.mkdtemp(dir=scratch)))
            else:
                program = _with_cases(suite, source, wanted[source])
            if targets and not program.cases:
                raise SuiteError(f"nothing is selected: {source} has no sessions")
            programs.append(program)
        except SuiteError as error:
            faults += error.args
    if faults:
        raise SuiteError(*faults)
    return programs


def runnable(programs: Sequence[Program], names: Sequence[str]) -> list[Program]:
    """The programs that have cases, with only the implementations in `names` if there are any."""
    programs = [program for program in programs if program.cases]
    if not programs:
        raise SuiteError("nothing is selected: the suite has no sessions")
    if not names:
        return programs
    present = list({each.name: None for program in programs for each in program.implementations})
    for name in names:
        if name not in present:
            cause = f"no selected program has this implementation{suggestion(name, present)}"
            raise SuiteError(f"--impl {name}: {cause}")
    narrowed = [
        replace(
            program, implementations=tuple(i for i in program.implementations if i.name in names)
        )
        for program in programs
    ]
    return [program for program in narrowed if program.implementations]


def _with_cases(suite: Suite, name: str, cases: list[str]) -> Program:
    """An empty string among `cases` stands for all of them."""
    if name not in suite.names:
        raise SuiteError(f"{suite.root}: no program '{name}'{suggestion(name, suite.names)}")
    program = suite.program(name)
    present = [case.name for case in program.cases]
    for case in filter(None, cases):
        if case not in present:
            raise SuiteError(
                f"{suite.root}: {name} has no case '{case}'{suggestion(case, present)}"
            )
    if "" in cases:
        return program
    return replace(program, cases=tuple(case for case in program.cases if case.name in cases))
