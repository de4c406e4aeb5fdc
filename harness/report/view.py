"""The one view of a check that every format renders: its cases, failures, caveats and totals."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from harness.report.diff import Diff
from harness.report.failure import Failure, screen_diff
from harness.report.privacy import Mask
from harness.suite.rules import IGNORABLE
from harness.text import counted, listed, visible
from harness.verdict.blame import Blame, blame
from harness.verdict.causes import Diagnosis
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, Row, RunKey

_Diagnoses: TypeAlias = Mapping[RunKey, Diagnosis] | None
_MOST_PATTERNS = 3
_PACED_BY_RECORDING = "paced by the recording, not by watching the process"
_PACED_BY_TIMER = "paced by a timer, as only silence showed when to type or to stop"


def _reliances(result: Result) -> Iterator[tuple[str, str, str]]:
    """Yield each thing besides the bytes that a verdict rests on. Every report gets them here.

    Each is a tag, a caveat for this run, and the words that follow a count of runs in the totals.
    """
    if result.redactions:
        yield "redacted", f"redacted: {excused(result.redactions)}", "redacted"
    if result.normalizations:  # The totals count these among the verdicts.
        yield "normalized", f"normalized: {excused(result.normalizations)}", ""
    if (usage := result.transcript.usage) and usage.seed is not None:
        reach = "" if usage.is_covered else ", which does not cover this runtime"
        yield "seeded", f"seeded: the case has the seed {usage.seed}{reach}", "seeded"
    if usage and usage.clock:
        yield "clock", f"clock: time started at {usage.clock.isoformat()}", "with a set clock"
    if result.transcript.pacing == "timer":
        yield "timer", _PACED_BY_TIMER, _PACED_BY_TIMER
    if result.transcript.pacing == "recording":
        yield "recording-paced", _PACED_BY_RECORDING, _PACED_BY_RECORDING


def tags(result: Result) -> list[str]:
    """Return the words to show beside a verdict."""
    found = [tag for tag, _, _ in _reliances(result)]
    return [*found, "warning"] if result.warnings else found


def caveats(result: Result) -> list[str]:
    known = [visible(f"known: {result.known_reason}")] if result.verdict is Verdict.KNOWN else []
    return known + [caveat for _, caveat, _ in _reliances(result)]


@dataclass(frozen=True)
class CaseView:
    row: Row
    """Masked, and without the recording."""
    blame: Blame | None
    failures: Mapping[str, Failure]
    """By implementation. The known divergences come last."""
    excused: Mapping[str, Diff]
    """By implementation, each screen that only the suite's rules make equal."""

    @classmethod
    def of(cls, row: Row, is_whole: bool, diagnoses: _Diagnoses) -> Self:
        mask, odd, failures = Mask.of_row(row), blame(row), dict[str, Failure]()
        for alike in (*row.failures, *row.known):
            names = [each.implementation for each in alike]
            for name, result in zip(names, alike, strict=True):
                failure = failures[name] = Failure.of_run(row, result, names, mask, is_whole)
                failure.blame = odd.explanation if odd else ""
                if diagnoses is not None and result.verdict.is_failure:
                    failure.diagnose(diagnoses.get(failure.key), mask)
        excused = {
            each.implementation: screen_diff(row, each, each.implementation, mask)
            for each in row.results
            if (each.redactions or each.normalizations) and not each.divergence
        }
        expected = replace(row.case.expected, screen=b"", stderr=b"", files=None)
        case = replace(row.case, input=mask.input(row.case.input), expected=expected)
        shown = Row(row.program, case, tuple(map(mask.result, row.results)))
        return cls(shown, odd, failures, excused)

    @property
    def target(self) -> str:
        return self.row.program.target(self.row.case)

    @property
    def distinct(self) -> list[Failure]:
        """One failure for each group of implementations that failed alike."""
        return [each for name, each in self.failures.items() if name == each.names[0]]


@dataclass(frozen=True)
class View:
    report: Report
    """Its rows are those of the `cases`."""
    cases: Sequence[CaseView]
    failures: Sequence[Failure]
    """One for each group of failing runs."""
    known: Sequence[Failure]
    expansions: Mapping[int, Failure]
    """Those that fail, by their place in `report.expansions`."""
    command: str = ""
    """The command line that made the report."""

    @classmethod
    def of(
        cls, report: Report, command: str = "", is_whole: bool = False, diagnoses: _Diagnoses = None
    ) -> Self:
        cases = {id(row): CaseView.of(row, is_whole, diagnoses) for row in report.rows}
        is_explained = diagnoses is not None
        rows = shortest_first(report.rows) if is_explained else report.rows
        firsts = _grouped([cases[id(row)] for row in rows], is_explained)
        return cls(
            replace(report, rows=tuple(case.row for case in cases.values())),
            list(cases.values()),
            [each for each in firsts if each.verdict.is_failure],
            [each for each in firsts if not each.verdict.is_failure],
            {
                index: Failure.of_expansion(program, result, is_whole)
                for index, (program, result) in enumerate(report.expansions)
                if result.verdict.is_failure
            },
            command,
        )

    @property
    def counts(self) -> dict[str, int]:
        """Count the verdicts. A run that is equal only once normalized is not counted as equal."""
        normalized = "equal once normalized"
        found = Counter(
            normalized if r.verdict is Verdict.EQUAL and r.normalizations else r.verdict.value
            for r in self.report.results
        )
        equal, *others = (verdict.value for verdict in Verdict)
        return {words: found[words] for words in (equal, normalized, *others) if found[words]}

    @property
    def summary(self) -> str:
        """The totals, as in `12 runs: 11 equal, 1 diverged; 5 tallies verified`."""
        report, results = self.report, self.report.results
        verdicts = ", ".join(f"{count:,} {words}" for words, count in self.counts.items())
        parts = [f"{counted(len(results), 'run')}: {verdicts or 'this shard has no case'}"]
        parts += (verified(kind, count) for kind, count in report.verified.items())
        if total := len(report.expansions):
            equal = total - len(self.expansions)
            parts.append(f"{equal} of {total} expansions match the published Python")
        relied = Counter(words for result in results for _, _, words in _reliances(result) if words)
        parts += (f"{counted(count, 'run')} {words}" for words, count in relied.items())
        if report.errors:
            parts.append(f"{counted(len(report.errors), 'mistake')} in the suite")
        if warnings := report.all_warnings:
            strict = ", which --strict makes a failure" if report.is_strict else ""
            parts.append(counted(len(warnings), "warning") + strict)
        return "; ".join(parts)

    @property
    def conclusion(self) -> str:
        """What a check that passes has shown, in a sentence. One that fails has none."""
        if not (self.report.conforms and (results := self.report.results)):
            return ""
        names = visible(listed(implementations(self.report.rows)))
        cases, limits = counted(len(self.cases), "case"), []
        if known := sum(result.verdict is Verdict.KNOWN for result in results):
            limits.append(counted(known, "known divergence"))
        if self.excuses:
            limits.append("what the suite's rules excuse")
        extent = f", apart from {listed(limits)}" if limits else " byte for byte"
        return f"In {cases}, every run of {names} matched its recording{extent}."

    @property
    def excuses(self) -> str:
        """One sentence on all that the suite's rules excused, or the empty string."""
        used = [names for r in self.report.results if (names := r.normalizations + r.redactions)]
        distinct = list({name: None for names in used for name in names})
        return f"Excused in {counted(len(used), 'run')}: {excused(distinct)}." if used else ""

    @property
    def caveat_lines(self) -> list[str]:
        """Each distinct caveat once, with the first run that it holds for."""
        runs = defaultdict[str, list[str]](list)
        for row in self.report.rows:
            for result in row.results:
                for caveat in caveats(result):
                    runs[caveat].append(visible(f"{row.label} under {result.implementation}"))
        return [
            f"{first}{f' and {len(more):,} more' if more else ''}: {caveat}"
            for caveat, (first, *more) in runs.items()
        ]


def implementations(rows: Iterable[Row]) -> list[str]:
    return list({result.implementation: None for row in rows for result in row.results})


def verified(kind: str, count: int) -> str:
    """A check names its findings only in the plural."""
    return visible(f"{kind}: 1 verified" if count == 1 else f"{count:,} {kind} verified")


def shortest_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (len(row.case.input.lines), len(row.case.expected.screen)))


def excused(names: Sequence[str]) -> str:
    patterns = [name for name in names if name not in IGNORABLE]
    parts = [name for name in IGNORABLE if name in names]
    parts += (f"text that matches {pattern}" for pattern in patterns[:_MOST_PATTERNS])
    if more := patterns[_MOST_PATTERNS:]:
        parts.append(f"text that matches {counted(len(more), 'more pattern')}")
    return visible(listed(parts))


def _grouped(cases: Sequence[CaseView], is_explained: bool) -> list[Failure]:
    """Link the failures that are alike, and return the first of each group."""
    firsts, by_sign, by_signature = [], dict[Hashable, Failure](), dict[Hashable, Failure]()
    for case in cases:
        for failure in case.distinct:
            signature = failure.signature
            scope = case.row.program.bundle, case.row.program.name, *failure.names
            signs = list(_signs(failure, is_explained))
            signs.append(("diff" if failure.diff or failure.files else "error", signature))
            # Only its best sign counts: two causes can make one line print the wrong text.
            if first := by_sign.get((scope, signs[0])):
                failure.first, failure.likeness = first, signs[0][0]
                first.others.append(failure)
            else:
                firsts.append(first := failure)
            for sign in signs:
                by_sign.setdefault((scope, sign), first)
            if not failure.is_brief:
                _refer(case, failure, by_signature)
    return firsts


def _refer(case: CaseView, failure: Failure, by_signature: dict[Hashable, Failure]) -> None:
    """Refer to an earlier failure with the same differences, if every report shows that one."""
    original = by_signature.get(signature := failure.signature)
    if original and (failure.first or not original.first):
        failure.same_as = original.key
    else:
        by_signature[signature] = failure
    for name in failure.names[1:]:
        case.failures[name].same_as = failure.same_as or failure.key


def _signs(failure: Failure, is_explained: bool) -> Iterator[tuple[str, Hashable]]:
    """Yield what may show that another failure has the same cause, the most telling first."""
    if not (is_explained and failure.verdict.is_failure):
        return
    if (found := failure.diagnosis) and found.causes:
        yield "cause", found.causes[0].place
    if found and found.printed_by:
        yield "printing line", found.printed_by
    if failure.diff:
        yield "first difference", failure.diff.signature[0]
    elif failure.files:
        yield "wrong file", failure.files[0].name
