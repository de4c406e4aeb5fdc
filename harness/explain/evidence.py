"""The causes, with what was found about each as sentences that every report can show."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.explain.ranking import Ranking, covered
from harness.explain.repair import patch
from harness.explain.screening import Effect
from harness.explain.slicing import by_place
from harness.explain.traced import Target, TracedRun
from harness.explain.tracing.statements import Location
from harness.explain.tracing.steps import Leaf
from harness.explain.writes import Agreement
from harness.suite.model import Implementation, Input, Program
from harness.text import decoded

WIDEST_VALUE = 150


class SourceLine(NamedTuple):
    file: str
    """As the user would name it. A bundle's module is `BUNDLE: NAME`."""
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Cause:
    implementation: str
    file: str
    line: int
    text: str
    """The source on that line."""
    evidence: str
    patch: str | None = None
    """A unified diff with which the implementation passes every case."""

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.file, self.line)


def shown_as(program: Program, implementation: Implementation, file: str, line: int) -> SourceLine:
    """Name a line by the suite's or the bundle's path, as the user gave that."""
    path, source = Path(file), implementation.source
    is_unpacked = program.bundle and implementation.name != "reference"
    if is_unpacked and source and path.resolve().parent == source.resolve().parent:
        return SourceLine(f"{program.bundle}: {path.name}", line)
    for root in (program.suite.absolute(), program.suite.resolve()):
        if path.is_relative_to(root):
            return SourceLine(str(program.suite / path.relative_to(root)), line)
    return SourceLine(file, line)


def source_line(program: Program, target: Target, place: Location) -> tuple[SourceLine, str]:
    """Return how a place is named, and the text of its line."""
    text = _text(target, place.file).split("\n")[place.line - 1].strip()
    return shown_as(program, target.implementation, *place), text


def _text(target: Target, file: str) -> str:
    assert target.subject
    return next(each.text for each in target.subject.files if str(each.path) == file)


def after_typing(typed: Input, step: int) -> str:
    """Return words such as `after typed line 3, "w"`."""
    if not step:
        return "before anything was typed"
    keys = decoded(b"".join(typed.keystrokes[step - 1 : step])).removesuffix("\n")
    return f'after typed line {step}, "{_cut(keys, 60)}"'


def _cut(text: str, width: float) -> str:
    return text if len(text) <= width else f"{text[: int(width) - 3]}..."


@dataclass(frozen=True)
class Evidence:
    """What was learnt about one side, by holding it against the other."""

    program: Program
    target: Target
    other: Target | None
    ranking: Ranking
    is_full: bool = False

    def cause(self, place: Location, effect: Effect | None, is_confirmed: bool = False) -> Cause:
        sentences = [*self._about_values(place), *self._about_runs(place)]
        if effect:
            sentences.insert(0, self._about_edit(effect, is_confirmed))
            edited = _text(self.target, place.file).count("\n", 0, effect.proposed.edit.start) + 1
            place = Location(place.file, max(edited, place.line))
        shown, text = source_line(self.program, self.target, place)
        diff = None
        if effect and is_confirmed and self.target.subject:
            diff = patch(self.target.subject, effect.proposed)
        return Cause(self.target.name, *shown, text, " ".join(sentences), diff)

    def state_difference(self) -> str | None:
        """Say where the two sides' data first differs, and who last wrote it on each."""
        sample, found = self.ranking.samples[0], self.ranking.first.difference
        if not (found and self.other):
            return None
        sides = (
            (self.target, sample.suspect, found.suspect, found.pair.suspect),
            (self.other, sample.baseline, found.baseline, found.pair.baseline),
        )
        told = "; ".join(self._holding(*side, found.step) for side in sides)
        return f"The data first differs {after_typing(sample.given.input, found.step)}: {told}."

    def _holding(
        self, target: Target, run: TracedRun, leaf: Leaf | None, field: str, step: int
    ) -> str:
        if not leaf:
            return f"{target.name} has no such value in {field}"
        words = f"{target.name} has {leaf.path} = {self._value(leaf.value)}"
        if leaf.writer is None or leaf.writer >= len(run.events):
            return words
        shown, _ = source_line(self.program, target, run.events[leaf.writer].place)
        written = run.step_of(leaf.writer)
        when = f" after typed line {written}" if written else " at the start"
        return f"{words}, last written by {shown}{when * (written != step)}"

    def _value(self, text: str) -> str:
        return _cut(text, math.inf if self.is_full else WIDEST_VALUE)

    def _about_edit(self, effect: Effect, is_confirmed: bool) -> str:
        edit, text = effect.proposed.edit, _text(self.target, effect.proposed.place.file)
        start = text.rfind("\n", 0, edit.start) + 1
        new = text[start : edit.start] + edit.replacement + text[edit.end :].partition("\n")[0]
        change = f"As `{self._value('; '.join(each.strip() for each in new.splitlines()))}`"
        if inserted := effect.proposed.inserted:
            change = f"With `{self._value(inserted)}` added here"
        elif not (text[edit.start : edit.end] + edit.replacement).strip():
            change = "Indented otherwise"
        if is_confirmed:
            count = len(self.program.cases)
            cases = f"all {count} cases" if count > 1 else "the case"
            return f"A small change here makes {cases} equal."
        if effect.is_complete:
            return f"{change}, it removes every difference on all the inputs that were tried."
        return f"{change}, it gets this case past its first difference, but does not mend it all."

    def _about_values(self, place: Location) -> Iterator[str]:
        ranking, sample = self.ranking, self.ranking.samples[0]
        run, typed, found = sample.suspect, sample.given.input, ranking.first.difference
        numbers = [n for n in ranking.first.guided if run.events[n].place == place]
        number = max(numbers, key=lambda n: ranking.first.guided[n], default=None)
        when = after_typing(typed, run.step_of(number or 0))
        depends = f"The wrong output depends on what it did {when}"
        writer = found and found.suspect and found.suspect.writer
        if place in by_place(run, ranking.first.sharing):
            yield "It gives a second name to the very container whose content first differs."
        elif found and writer in run.numbers(found.step) and run.events[writer or 0].place == place:
            yield f"It wrote the first value that differs, {after_typing(typed, found.step)}."
        elif number is not None and self.other and _is_telling(write := ranking.agreed[number]):
            name = {"return": "its result"}.get(write.name, write.name)
            yield (
                f"{depends}: {name} became {self._value(write.value)}, "
                f"a value that {self.other.name} did not have then."
            )
        elif found and by_place(run, ranking.first.from_state).get(place, 0) > 0.2:
            yield f"It bears on the data that first differs, {after_typing(typed, found.step)}."
        elif number is not None:
            yield f"{depends}."

    def _about_runs(self, place: Location) -> Iterator[str]:
        failing, passing = (
            _count(place, [s.suspect for s in self.ranking.samples if bool(s.wrong_at) == fails])
            for fails in (True, False)
        )
        yield f"It ran in {failing} failing runs and {passing} passing."


def _is_telling(write: Agreement) -> bool:
    return write.is_foreign and write.wrong > 0.4


def _count(place: Location, runs: Sequence[TracedRun]) -> str:
    return f"{sum((place, None) in covered(run.steps) for run in runs)} of {len(runs)}"
