"""The most suspect statements as causes: in words, and with a patch that the recordings accept."""

import ast
import difflib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

import eml_interp
from harness.run.pool import OutOfTime, Pool
from harness.search.budget import Budget
from harness.source.copy import planted, with_original_paths
from harness.source.edits import MUTATIONS, Edit, edits
from harness.source.python import parsed
from harness.source.repairs import repairs
from harness.source.subject import SourceFile, Subject
from harness.text import counted, listed
from harness.tools.explain.ranking import Statement
from harness.tools.explain.samples import Sample
from harness.tools.explain.sides import shown_as
from harness.verdict.causes import MOST_CAUSES, Cause
from harness.verdict.judge import Result, judge
from harness.verdict.results import Row, job_for

_MOST_PATCHES, _MOST_SPELLINGS = 2, 4
_WORTH_LISTING = 0.3
"""The share of the best score below which a statement would only fill the list."""


@dataclass(frozen=True)
class Evidence:
    pool: Pool
    row: Row
    subject: Subject
    names: Sequence[str]
    """The implementations that failed alike."""
    samples: Sequence[Sample]
    complete: list[Cause] = field(default_factory=list)
    """The causes whose patch has made every case equal."""

    def causes(self, statements: Sequence[Statement], budget: Budget) -> tuple[Cause, ...]:
        ranked = sorted((s for s in statements if s.is_listed), key=lambda each: -each.score)
        ranked = [s for s in ranked[:MOST_CAUSES] if s.score >= _WORTH_LISTING * ranked[0].score]
        causes = list(map(self._cause, ranked))
        unedited = cache(partial(self._results, {}, budget))
        for index, each in enumerate(ranked[:_MOST_PATCHES]):
            if each.effect and not each.effect.broken and each.mending >= ranked[0].mending:
                with suppress(OutOfTime):
                    causes[index] = self._patched(causes[index], each, unedited(), budget)
        # A recording that was made from a wrong program makes the right one fail.
        if ranked and (other := ranked[0].counterpart) and other.mending == 1:
            words = "This is the cause only if the recording is wrong too: a small change here"
            evidence = f"{words} makes {other.implementation} do as {self.subject.name} does."
            causes[MOST_CAUSES - 1 :] = [replace(self._cause(other), evidence=evidence)]
        return tuple(causes)

    def _cause(self, statement: Statement) -> Cause:
        program, file, line = self.row.program, statement.file, statement.line
        name = shown_as(program, program.implementation(statement.implementation), str(file.path))
        evidence = " ".join(self._sentences(statement))
        return Cause(statement.implementation, name, line, file.line_text(line), evidence)

    def _sentences(self, statement: Statement) -> Iterator[str]:
        if effect := statement.effect:
            harm = "but breaks others" if effect.broken else "and breaks none"
            yield f"A small change here mends the smallest input, {harm}."
        elif any(each.changes_only_it for each in statement.findings):
            yield "A change here alters the wrong reply, and not the nearest right ones."
        failing = sum(each.is_failing for each in self.samples)
        yield (
            f"It runs like this for {statement.failing} of {counted(failing, 'failing input')} and "
            f"{statement.passing} of {len(self.samples) - failing} passing."
        )
        if (other := statement.counterpart) and other.effect and statement.likeness > 0.3:
            place, change = self._cause(other).place, other.effect.edited.edit.description
            yield (
                f"{other.implementation} goes wrong in the same way with a change to {place} "
                f"({' '.join(change.split())[:80]}), which runs when this line does: "
                f"{other.file.line_text(other.line)}"
            )

    def _patched(
        self, cause: Cause, statement: Statement, before: dict[str, Result], budget: Budget
    ) -> Cause:
        """Hold the edited source against the recordings, in fresh processes on the terminal."""
        assert statement.effect
        file, program = statement.file, self.row.program
        if not (edit := _in_own_language(file, statement.effect.edited.edit)):
            return cause
        text = edit.applied(file.text)
        after = self._results({file: text}, budget)
        is_better = after[self.row.case.name].reach > before[self.row.case.name].reach
        if not is_better or any(after[n].reach < r.reach for n, r in before.items()):
            return cause
        failing, left = (
            sum(not r.matches_recording for r in rs.values()) for rs in (before, after)
        )
        source = self.subject.implementation.source
        names = listed([n for n in self.names if program.implementation(n).source == source])
        cases = f"all {len(after)} cases" if len(after) > 1 else "the case"
        words = f"A small change here makes {cases} equal for {names}."
        if left:
            words = (
                f"For {names}, a small change here mends this difference and breaks no case. It "
                f"makes {failing - left} of {counted(failing, 'failing case')} equal, so there "
                "may be another fault."
            )
        old, new = (each.removesuffix("\n").split("\n") for each in (file.text, text))
        patch = difflib.unified_diff(old, new, file.name, file.name, n=1, lineterm="")
        evidence = " ".join([words, *list(self._sentences(statement))[1:]])
        cause = replace(cause, evidence=evidence, patch="\n".join(patch) + "\n")
        if not left:
            self.complete.append(cause)
        return cause

    def _results(self, texts: dict[SourceFile, str], budget: Budget) -> dict[str, Result]:
        program = self.row.program
        with planted(self.subject, {file.path: text for file, text in texts.items()}) as copy:
            jobs = [job_for(program, case, copy) for case in self.row.all_cases]
            runs = self.pool.run(jobs, budget.deadline)
        return {
            case.name: judge(program, case, with_original_paths(run, self.subject, copy))
            for case, run in zip(self.row.all_cases, runs, strict=True)
        }


def _in_own_language(file: SourceFile, edit: Edit) -> Edit | None:
    """Find the edit to an EML file that expands to the same Python as one to its expansion."""
    if not file.is_eml:
        return edit
    wanted = ast.dump(parsed(edit.applied(file.python)))
    operators = [each for each in (*MUTATIONS, *repairs([])) if each.name == edit.operator]
    choices = edits(file.tree, operators, [file.line_of(edit.statement_line)])
    choices += (replace(each, replacement=edit.replacement) for each in list(choices))

    def gist(text: str, of: Edit) -> str:
        return f"{text[max(of.start - 9, 0) : of.end]} {of.replacement}"

    def distance(other: Edit) -> float:
        texts = gist(file.python, edit), gist(file.text, other)
        return -difflib.SequenceMatcher(None, *texts).ratio()

    for choice in sorted(dict.fromkeys(choices), key=distance)[:_MOST_SPELLINGS]:
        with suppress(eml_interp.CompileError):
            if ast.dump(parsed(eml_interp.transpile(choice.applied(file.text)))) == wanted:
                return choice
    return None
