"""Which mutants a command is to try, and which of them the suite marks as equivalent."""

import os
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from harness.source.edits import MUTATIONS, Edit, edits
from harness.source.subject import SourceFile, Subject
from harness.suite.documents import Table
from harness.suite.errors import SuiteError


@dataclass(frozen=True, eq=False)
class Mutant:
    number: int
    """Its position among the subject's mutants, which are in the order of the text."""
    file: SourceFile
    edit: Edit

    @property
    def key(self) -> str:
        return str(self.number)

    @property
    def texts(self) -> dict[Path, str]:
        return {self.file.path: self.edit.applied(self.file.text)}

    @property
    def place(self) -> str:
        return f"{self.file.name}:{self.edit.line}"

    def __str__(self) -> str:
        return f"{self.place}: {self.edit.description}"

    @cached_property
    def lines(self) -> tuple[str, str]:
        """The lines that the edit touches, as they were and as they become."""
        text, edit = self.file.text, self.edit
        before = text[: edit.start].rpartition("\n")[2]
        after = text[edit.end :].partition("\n")[0]
        return before + text[edit.start : edit.end] + after, before + edit.replacement + after

    def is_at(self, file: str, line: int) -> bool:
        """`file` is a path, or the end of one."""
        if self.edit.line != line:
            return False
        path, given = os.path.realpath(self.file.name), PurePath(file).parts
        ends = (PurePath(each).parts[-len(given) :] for each in (path, self.file.name))
        return given in ends or path == os.path.realpath(file)


class Mark(NamedTuple):
    """An `[[equivalent]]` entry. It names a mutant by its text, so it stays right as lines move."""

    path: str
    lines: tuple[str, ...]
    line: int
    """0 unless the text alone fits several places."""
    reason: str
    table: Table


@dataclass(frozen=True)
class MutantSample:
    subject: Subject
    mutants: Sequence[Mutant]
    """Shuffled, so that those which are done in the time given are a fair sample too."""
    population: int
    marks: Mapping[Mutant, Mark]


def samples_of(
    suite: Path,
    subjects: Sequence[Subject],
    only: Sequence[tuple[str, int]],
    count: int | None,
    seed: int,
    warn: Callable[[str], None],
) -> list[MutantSample]:
    """Draw from each subject. With `only`, one that has none of those places is left out."""
    marks, samples, unmatched = list(_marks(suite, warn)), [], set(only)
    for subject in subjects:
        found = ((file, edit) for file in subject.files for edit in edits(file.tree, MUTATIONS))
        mutants = [Mutant(number, *each) for number, each in enumerate(found)]
        marked = {each: mark for mark in marks for each in _named(mark, subject, mutants, warn)}
        if only:
            mutants = [each for each in mutants if any(each.is_at(*place) for place in only)]
            unmatched -= {place for place in only if any(each.is_at(*place) for each in mutants)}
        if mutants or not only:
            chosen = random.Random(seed).sample(mutants, len(mutants))[:count]
            samples.append(MutantSample(subject, chosen, len(mutants), marked))
    for file, line in sorted(unmatched):
        names = ", ".join(each.name for subject in subjects for each in subject.files)
        raise SuiteError(f"--only {file}:{line}: no mutant is there; the files are {names}")
    return samples


def _marks(suite: Path, warn: Callable[[str], None]) -> Iterator[Mark]:
    for table in Table.read_if_present(suite / "conformance.toml").tables("equivalent"):
        table.allow_only("file", "original", "mutant", "line", "reason")
        if not (reason := table.get("reason", str).strip()):
            raise table.error("reason", "say why no input can tell the mutant from the original")
        lines = tuple(_squeezed(table.get(key, str)) for key in ("original", "mutant"))
        file = suite / table.word("file")
        if not any(map(os.path.isfile, (file, file.parent))):  # A bundle stands for a folder.
            warn(str(table.error("file", f"the suite has no file {table.word('file')}")))
        yield Mark(os.path.realpath(file), lines, table.get("line", int, 0), reason, table)


def _named(
    mark: Mark, subject: Subject, mutants: Sequence[Mutant], warn: Callable[[str], None]
) -> list[Mutant]:
    files = [each for each in subject.files if os.path.realpath(each.name) == mark.path]
    nearby = (each for each in mutants if each.file in files and mark.line in (0, each.edit.line))
    named = [each for each in nearby if tuple(map(_squeezed, each.lines)) == mark.lines]
    if len(lines := sorted({each.edit.line for each in named})) > 1:
        cause = f"missing; the text fits lines {', '.join(map(str, lines))}, so say which"
        raise mark.table.error("line", cause)
    if files and not named:
        warn(str(mark.table.error("mutant", f"{files[0].name} has no such mutant")))
    return named


def _squeezed(text: str) -> str:
    """Drop indentation and blank lines, which a mark need not repeat."""
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
