"""The pytest nodes: a case is a file, with one test for each implementation."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import pytest

from harness.plugin import SuiteWarning
from harness.report.console import case_lines
from harness.report.output import plain
from harness.report.view import View, caveats
from harness.run.pool import Pool
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Selection
from harness.text import visible
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, RunKey, check_programs

CAVEAT, EXCUSED = "eml-caveat", "eml-excused"


class CaseFile(pytest.File):
    def __init__(self, *, pool: Pool, selection: Selection, **options: Any) -> None:
        """`selection` holds only the case that this file records."""
        super().__init__(**options)
        self.pool = pool
        self.selection = selection

    def collect(self) -> Iterator["RunItem"]:
        for each in self.selection.program.implementations:
            yield RunItem.from_parent(self, name=visible(each.name), file=self, implementation=each)


class RunItem(pytest.Item):
    def __init__(self, *, file: CaseFile, implementation: Implementation, **options: Any) -> None:
        super().__init__(**options)
        self._file = file
        self._implementation = implementation
        self._label = visible(file.selection.program.target(file.selection.cases[0]))
        self.add_marker("eml")
        self.extra_keyword_matches.add(self._label)

    def runtest(self) -> None:
        selection = self._file.selection
        report = self._check(selection.only([self._implementation.name]))
        [row] = report.rows
        if row.lacks_typed_at:  # Only the other implementations can say where it is to read.
            [row] = self._check(selection, row.by_run).rows
        [result] = [
            each for each in row.results if each.implementation == self._implementation.name
        ]
        self.user_properties += [(CAVEAT, caveat) for caveat in caveats(result)]
        # Under `-W error` a warning fails the test, but must not hide a divergence.
        with suppress(SuiteWarning) if result.verdict.is_failure else nullcontext():
            for each in report.run_warnings:
                warn(each, self.path)
        if result.verdict.is_failure:
            # The other implementations are run too, so that the odd one out can be named.
            [row] = self._check(selection, row.by_run).rows
        if result.verdict is Verdict.EQUAL:
            return
        failure = View.of(Report((row,), ())).cases[0].failures[result.implementation]
        failure.same_as = None  # Each test is read by itself.
        if result.verdict is Verdict.KNOWN:
            self.user_properties.append((EXCUSED, plain(case_lines([failure]))))
            pytest.xfail(visible(result.known_reason or ""))
        pytest.fail(plain(case_lines([failure])), pytrace=False)

    def _check(
        self, selection: Selection, earlier: Mapping[RunKey, Result] | None = None
    ) -> Report:
        try:
            report = check_programs(self._file.pool, [selection], earlier=earlier)
            if not report.errors:
                return report
            faults = report.errors
        except SuiteError as error:
            faults = error.args
        pytest.fail(visible("; ".join(faults)), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, f"{self._label} under {self.name}"


class MistakeItem(pytest.Item):
    """Something in a suite that cannot be checked. It fails, and the other tests still run."""

    def __init__(self, *, mistake: str, **options: Any) -> None:
        super().__init__(**options)
        self._mistake = mistake
        self.add_marker("eml")

    def runtest(self) -> None:
        pytest.fail(visible(self._mistake), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, self.name


def warn(message: str, place: Path) -> None:
    warnings.warn_explicit(visible(message), SuiteWarning, visible(str(place)), 0)
