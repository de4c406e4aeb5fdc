"""The pytest nodes: a case is a file, with one test for each implementation."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import Any

import pytest

from harness.plugin import SuiteWarning
from harness.plugin.warning import ChecksUse, warn
from harness.report.details import NO_DETAILS
from harness.report.failures import explain_known, explain_run
from harness.report.printing import plain
from harness.report.summary import caveats
from harness.run.pool import Pool
from harness.suite.errors import SuiteError
from harness.suite.model import Implementation, Program
from harness.text import visible
from harness.verdict.judge import Verdict
from harness.verdict.results import check_programs, idle_checks_warning

CAVEAT, EXCUSED = "eml-caveat", "eml-excused"


class CaseFile(pytest.File):
    def __init__(self, *, pool: Pool, program: Program, **options: Any) -> None:
        """`program` holds only the case that this file records."""
        super().__init__(**options)
        self.pool = pool
        self.program = program

    def collect(self) -> Iterator["RunItem"]:
        for each in self.program.implementations:
            yield RunItem.from_parent(self, name=visible(each.name), file=self, implementation=each)


class RunItem(pytest.Item):
    def __init__(self, *, file: CaseFile, implementation: Implementation, **options: Any) -> None:
        super().__init__(**options)
        self.checks_use: ChecksUse | None = None
        self._file = file
        self._implementation = implementation
        self._label = visible(file.program.target(file.program.cases[0]))
        self.add_marker("eml")
        self.extra_keyword_matches.add(self._label)

    def runtest(self) -> None:
        pool, program = self._file.pool, self._file.program
        try:
            [row] = check_programs(
                pool, [replace(program, implementations=(self._implementation,))]
            ).rows
        except SuiteError as error:
            raise pytest.fail.Exception(visible("; ".join(error.args)), pytrace=False) from None
        [result] = row.results
        self.user_properties += [(CAVEAT, caveat) for caveat in caveats(result)]
        if program.checks:
            is_idle = not (result.findings or result.verdict.is_failure)
            warning = visible(idle_checks_warning(program))
            self.checks_use = (warning, visible(row.case.name), program.case_count, is_idle)
        # Under `-W error` a warning fails the test, but must not hide a divergence.
        with suppress(SuiteWarning) if result.verdict.is_failure else nullcontext():
            for each in result.warnings:
                warn(f"{row.label} under {result.implementation} {each}", self.path)
        if result.verdict is Verdict.KNOWN:
            self.user_properties.append((EXCUSED, plain(explain_known(row, [result], NO_DETAILS))))
            pytest.xfail(visible(result.known_reason or ""))
        if result.verdict.is_failure:
            # The other implementations are run too, so that the odd one out can be named.
            [row] = check_programs(pool, [program], earlier=row.by_run).rows
            pytest.fail(plain(explain_run(row, result)), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, f"{self._label} under {self.name}"
