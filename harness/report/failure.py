"""One failure, as the data that every report shows. What is private is masked here."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from harness.report.diff import WHOLE, Diff, Screen
from harness.report.output import harness_command
from harness.report.privacy import Mask
from harness.run.model import Ending
from harness.suite.model import Program
from harness.text import common_length, counted, listed, visible
from harness.verdict.blame import line_editor_notes, seed_and_clock_notes
from harness.verdict.causes import Diagnosis
from harness.verdict.differences import STDERR, Divergence, FileDifference
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import ExpansionResult, Row, RunKey, run_key

_MOST_PROBLEMS, _MOST_BUILD_LINES, _MOST_FILES, _MOST_CASES = 12, 60, 5, 12
_BRIEF = 2
_UNEXPLAINED = "Time ran out before this failure was explained; --seconds gives more."


class FileDiff(NamedTuple):
    name: str
    kind: str
    problem: str
    diff: Diff

    @classmethod
    def of(cls, found: FileDifference, mask: Mask) -> Self:
        """What is missing, or no plain file, counts as empty."""
        old, new = (x if isinstance(x, bytes) else b"" for x in (found.expected, found.actual))
        left = mask.file("left by the run", new)
        if found.name == STDERR:
            left = Screen("printed by the run", new, mask.output(new))
        diff = Diff(
            mask.file("expected", old), left, found.rules, is_binary=b"\0" in old or b"\0" in new
        )
        return cls(mask.text(found.name), found.kind, mask.text(str(found)), diff)


@dataclass(eq=False)
class Failure:
    """A run that failed or is a known divergence, or an expansion that differs."""

    key: RunKey
    label: str
    verdict: Verdict
    file: str
    """The recording, or the bundle that holds it."""
    problems: Sequence[str]
    """What is wrong besides the diffs, as much of it as is shown."""
    headline: str
    names: Sequence[str] = ()
    """The implementations that failed alike in this case. An expansion has none."""
    place: str = ""
    """Where the `diff` starts, and what was typed last."""
    diff: Diff | None = None
    files: Sequence[FileDiff] = ()
    """Whatever is compared besides the screen. Every format shows each under its `problem`."""
    known_reason: str | None = None
    command: str = ""
    """The command that explains it, unless it could not be run."""
    blame: str = ""
    diagnosis: Diagnosis | None = None
    notes: list[str] = field(default_factory=list)
    """Whole sentences, which every format shows under the differences."""
    is_whole: bool = False
    """Whether diffs and lists are shown whole, however long they are."""
    same_as: RunKey | None = None
    """An earlier failure with the same differences, which alone shows them."""
    first: "Failure | None" = None
    """The failure that stands for it in a short report. The two share their `likeness`."""
    likeness: str = ""
    others: "list[Failure]" = field(default_factory=list)

    @classmethod
    def of_run(
        cls, row: Row, result: Result, names: Sequence[str], mask: Mask, is_whole: bool = False
    ) -> Self:
        case, shown = row.case, mask.result(result)
        run, was_run = shown.transcript, shown.transcript.ending is not Ending.NOT_RUN
        key, file = run_key(row.program, case, run.implementation), case.origin
        if row.program.bundle and not file.endswith(".screen"):
            file = str(row.program.bundle)
        headline = _headline(shown.divergence, shown.problems)
        failure = cls(key, row.label, result.verdict, file, (), headline, names, is_whole=is_whole)
        failure.files = [FileDiff.of(each, mask) for each in result.file_differences]
        failure.known_reason = result.known_reason
        failure.notes += line_editor_notes(result)
        failure.notes += map(visible, seed_and_clock_notes(row, result, names))
        failure.command = harness_command("explain", row.program, case) if was_run else ""
        of_files = {each.problem for each in failure.files_shown}
        problems = [each for each in shown.problems if each not in of_files]
        most = failure.limit(_MOST_PROBLEMS if was_run else _MOST_BUILD_LINES)
        failure.problems = problems = shortened(problems, most)
        if shown.divergence:
            typed = _typed_before(shown.divergence, case.input.is_keys)
            failure.place = f"{headline}, {'on standard output' if run.is_piped else typed}"
            failure.diff = screen_diff(row, result, listed(names), mask)
            status = case.expected.signal if run.ending is Ending.CRASHED else case.expected.exit
            if run.status not in (None, status):  # The diff may stop short of a traceback's end.
                problems.append(f'its last output: "{visible(run.last_words)}"')
        return failure

    @classmethod
    def of_expansion(cls, program: Program, result: ExpansionResult, is_whole: bool) -> Self:
        key = f"{program.bundle}/expansion:{result.module}", "cpython"
        label = f"{program.name}: the expansion of {result.module}"
        problems = shortened(result.problems, WHOLE if is_whole else _MOST_PROBLEMS)
        headline = _headline(result.divergence, problems)
        failure = cls(key, label, result.verdict, str(program.bundle), problems, headline)
        if result.divergence:
            old = Screen("published Python", result.published, result.published)
            failure.diff = Diff(old, Screen("our expansion", result.ours, result.ours))
            failure.place, failure.is_whole = headline, is_whole
        return failure

    def diagnose(self, found: Diagnosis | None, mask: Mask) -> None:
        """Add what --explain found, or else that it had no time."""
        if found:
            self.diagnosis = mask.diagnosis(found)
            self.notes += self.diagnosis.notes
        elif self.command:
            self.notes.append(_UNEXPLAINED)

    def limit(self, usual: int) -> int:
        return WHOLE if self.is_whole else usual

    @property
    def files_shown(self) -> Sequence[FileDiff]:
        return self.files[: self.limit(_MOST_FILES)]

    @property
    def signature(self) -> Hashable:
        """Equal for two failures that differ in the same way, unless each diff is wanted whole."""
        files = ((each.name, each.kind, frozenset(each.diff.signature)) for each in self.files)
        changes = self.diff and frozenset(self.diff.signature)
        own = self.key if self.is_whole and (self.diff or self.files) else None
        return own, self.verdict, self.known_reason, changes, *self.problems, *files

    @property
    def is_brief(self) -> bool:
        """Whether its differences take no more room than a reference to another failure would."""
        return not (self.diff or self.files) and len(self.problems) <= _BRIEF

    @property
    def other_cases(self) -> str:
        program, most = self.label.partition("/")[0] + "/", self.limit(_MOST_CASES)
        names = [each.label.removeprefix(program) for each in self.others[:most]]
        if more := len(self.others) - len(names):
            names.append(f"{more:,} more")
        cases = counted(len(self.others), "more case")
        return f"{cases} with the same {self.shared}: {listed(names)}"

    @property
    def shared(self) -> str:
        return " or ".join({each.likeness: None for each in self.others})


def screen_diff(row: Row, result: Result, names: str, mask: Mask) -> Diff:
    case, run = row.case, result.transcript
    rules = row.program.rules.of(run.implementation).with_prompts(run.output, run.typed_at)
    old = mask.file(f"recording ({case.origin})", case.expected.screen)
    return Diff(old, mask.screen(names, run, case.input.lines), rules, not result.divergence)


def lookalikes(diff: Diff) -> str | None:
    """Name the first characters that differ, unless both are ASCII: others can look alike."""
    old, new = (line.text[line.focus :] if line else "" for line in diff.first[1:3])
    pair = [text[common_length(old, new) :][:1] for text in (old, new)]
    if not all(each and each.isprintable() for each in pair) or "".join(pair).isascii():
        return None
    expected, got = (f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in pair)
    return f"expected {expected}, got {got}"


def shortened(lines: Sequence[str], most: int) -> list[str]:
    shown = list(map(visible, lines[:most]))
    return [*shown, f"... and {len(lines) - most:,} more"] if len(lines) > most else shown


def _headline(found: Divergence | None, problems: Sequence[str]) -> str:
    if not found:
        return visible(problems[0])
    return f"first difference at byte {found.offset} (line {found.line}, column {found.column})"


def _typed_before(divergence: Divergence, is_keys: bool) -> str:
    if divergence.typed_line is None:
        return f"before any {'key' if is_keys else 'line'} was typed"
    what = "keystroke" if is_keys else "typed line"
    return f'after {what} {divergence.typed_number}, "{visible(divergence.typed_line)}"'
