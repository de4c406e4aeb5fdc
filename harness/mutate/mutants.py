"""The mutants of the EML or of a port, and copies of the program in which one is planted."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import eml_interp
from harness.coverage.model import SourceFile, Subject
from harness.mutate import eml, python
from harness.mutate.change import Change
from harness.mutate.copies import ProgramCopy, copy_of, running
from harness.run.model import Transcript
from harness.suite.errors import compiling
from harness.suite.model import Implementation


@dataclass(frozen=True, eq=False)
class Mutant:
    number: int
    """Its position among the subject's mutants, which are in the order of the text."""
    file: SourceFile
    change: Change

    @property
    def text(self) -> str:
        return self.change.edit.applied(self.file.text)

    @property
    def place(self) -> str:
        return f"{self.file.name}:{self.change.line}"

    def __str__(self) -> str:
        return f"{self.place}: {self.change.description}"

    @property
    def lines(self) -> tuple[list[str], list[str]]:
        """The lines that the change touches, as they were and as they become."""
        text, edit = self.file.text, self.change.edit
        before = text[text.rfind("\n", 0, edit.start) + 1 : edit.start]
        after = text[edit.end :].partition("\n")[0]
        old, new = (
            f"{before}{middle}{after}".split("\n")
            for middle in (text[edit.start : edit.end], edit.replacement)
        )
        return old, new


def mutants_of(subject: Subject) -> list[Mutant]:
    """Return every mutant. Some may not compile."""
    changes = ((file, change) for file in subject.files for change in _changes(subject, file))
    return [Mutant(number, *each) for number, each in enumerate(changes)]


def compiles(subject: Subject, mutant: Mutant, folder: Path) -> bool:
    """Tell whether a mutant that is planted in `folder` compiles."""
    try:
        if subject.is_eml:  # The engines cache what this parses, so its runs need not do it again.
            eml_interp.load(folder / mutant.file.path.name)
        else:
            _tree(mutant.text)
    except (eml_interp.CompileError, SyntaxError):
        return False
    return True


def changes_nothing(subject: Subject, mutant: Mutant) -> bool:
    """Tell whether a mutant compiles to the same as the original does."""
    compiled = _expansion if subject.is_eml else _tree
    return compiled(mutant.text) == compiled(mutant.file.text)


@contextmanager
def planted(subject: Subject, mutant: Mutant | None) -> Iterator[tuple[Implementation, Path]]:
    """Yield an implementation that runs a changed copy of the program, and the copy's folder."""
    texts = {mutant.file.path: mutant.text} if mutant else {}
    with _copy(subject).edited(texts) as entry:
        yield running(subject.implementation, subject.entry, entry), entry.parent


def planted_in_turn(subject: Subject, mutants: Sequence[Mutant]) -> Iterator[Path]:
    """Yield the folder of one copy of the program, once with each mutant planted in it."""
    with _copy(subject).edited({each.file.path: each.file.text for each in mutants}) as entry:
        for mutant in mutants:
            copy = entry.parent / mutant.file.path.relative_to(subject.entry.parent)
            copy.write_text(mutant.text, "utf-8")
            yield entry.parent
            copy.write_text(mutant.file.text, "utf-8")


def with_original_paths(run: Transcript, subject: Subject, folder: Path) -> Transcript:
    """Return the run of a copy in `folder`, with the program's own files named in any traceback."""
    return replace(run, output=run.output.replace(bytes(folder), bytes(subject.entry.parent)))


def _copy(subject: Subject) -> ProgramCopy:
    return copy_of(subject.entry, subject.implementation.isolation.suite)


def _changes(subject: Subject, file: SourceFile) -> list[Change]:
    if not subject.is_eml:
        return python.changes(file.text)
    with compiling():
        return eml.changes(eml_interp.load(file.path).modules[0])


_expansion = lru_cache(maxsize=64)(eml_interp.transpile)


@lru_cache(maxsize=64)
def _tree(text: str) -> str:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
        compile(tree, "<mutant>", "exec")  # Some errors, such as a lost `nonlocal`, show only here.
    return ast.dump(tree)
