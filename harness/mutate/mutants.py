"""The mutants of the EML or of a port, and copies of the program in which one is planted."""

import ast
import io
import os
import tempfile
import tokenize
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import eml_interp
from harness.coverage.model import SourceFile, Subject
from harness.mutate import eml, python
from harness.mutate.change import Change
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
    with _copied(subject, {mutant.file.path: mutant.text} if mutant else {}) as folder:
        original, entry = subject.implementation, folder / subject.entry.name
        real = os.path.realpath(subject.entry)
        command = (str(entry) if os.path.realpath(w) == real else w for w in original.command)
        yield replace(original, command=tuple(command), source=original.source and entry), folder


def planted_in_turn(subject: Subject, mutants: Sequence[Mutant]) -> Iterator[Path]:
    """Yield the folder of one copy of the program, once with each mutant planted in it."""
    with _copied(subject, {each.file.path: each.file.text for each in mutants}) as folder:
        for mutant in mutants:
            copy = folder / mutant.file.path.relative_to(subject.entry.parent)
            copy.write_bytes(_encoded(copy, mutant.text))
            yield folder
            copy.write_bytes(_encoded(copy, mutant.file.text))


def with_original_paths(run: Transcript, subject: Subject, folder: Path) -> Transcript:
    """Return the run of a copy in `folder`, with the program's own files named in any traceback."""
    return replace(run, output=run.output.replace(bytes(folder), bytes(subject.entry.parent)))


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


@contextmanager
def _copied(subject: Subject, texts: Mapping[Path, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="eml-mutant-") as scratch:
        folder = Path(scratch, subject.entry.parent.name or "root")
        # Python follows a link to its script, and would then import the original's modules.
        _mirror(subject.entry.parent, folder, {subject.entry: subject.files[0].text, **texts})
        yield folder


def _mirror(original: Path, copy: Path, texts: Mapping[Path, str]) -> None:
    """Make a folder of links to all that is in `original`, except for the files in `texts`."""
    copy.mkdir()
    for path in original.iterdir():
        if path in texts:
            (copy / path.name).write_bytes(_encoded(path, texts[path]))
        elif any(path in file.parents for file in texts):
            _mirror(path, copy / path.name, texts)
        elif path.name != "__pycache__":
            (copy / path.name).symlink_to(path)


def _encoded(path: Path, text: str) -> bytes:
    if path.suffix == ".eml":
        return text.encode()
    declared, _ = tokenize.detect_encoding(io.BytesIO(text.encode()).readline)
    return text.encode(declared)
