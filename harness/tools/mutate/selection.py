"""Which mutants a command is to try."""

import os
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import NamedTuple

from harness.coverage.model import Subject
from harness.mutate.equivalent import Mark, marked, read_marks
from harness.mutate.history import History
from harness.mutate.mutants import Mutant, mutants_of

from harness.suite.errors import SuiteError
from harness.suite.model import Program


class Place(NamedTuple):
    """A line, in a file that is given by its path or by the end of that."""

    file: str
    line: int

    def has(self, mutant: Mutant) -> bool:
        if mutant.change.line != self.line:
            return False
        path, given = os.path.realpath(mutant.file.name), PurePath(self.file).parts
        ends = (PurePath(each).parts[-len(given) :] for each in (path, mutant.file.name))
        return given in ends or path == os.path.realpath(self.file)


@dataclass(frozen=True)
class Selection:
    """The mutants of one subject that are to be tried."""

    subject: Subject
    mutants: Sequence[Mutant]
    """In the order in which they are tried."""
    population: int
    """How many mutants they were drawn from."""
    marks: Mapping[Mutant, Mark]
    history: History


def select(
    program: Program,
    subjects: Sequence[Subject],
    warn: Callable[[str], None],
    *,
    only: Sequence[Place],
    count: int | None,
    seed: int,
    is_fresh: bool,
) -> list[Selection]:
    """Select from each subject. With `only`, a subject that has none of the places is left out."""
    marks, selections = read_marks(program.suite, warn), []
    unmatched = set(only)
    for subject in subjects:
        mutants = mutants_of(subject)
        equivalent = marked(marks, program.suite, mutants, warn)
        history = History(program, subject, is_fresh=is_fresh)
        if only:
            mutants = [each for each in mutants if any(place.has(each) for place in only)]
            unmatched = {place for place in unmatched if not any(map(place.has, mutants))}
            for mutant in mutants:
                history.forget(mutant)
        # Shuffled even when all are wanted, so that those done in the time given are a fair sample.
        chosen = random.Random(seed).sample(mutants, len(mutants))[:count]
        if chosen or not only:
            selections.append(Selection(subject, chosen, len(mutants), equivalent, history))
    for file, line in sorted(unmatched):
        names = ", ".join(each.name for subject in subjects for each in subject.files)
        raise SuiteError(f"--only {file}:{line}: no mutant is there; the files are {names}")
    return selections
