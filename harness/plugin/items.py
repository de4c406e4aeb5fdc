"""The pytest nodes: a case is a file, with one test for each implementation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pytest

from harness.report.failures import explain_row
from harness.report.printing import plain
from harness.report.summary import caveats
from harness.run.pool import Pool
from harness.suite.model import Implementation, Program, SuiteError
from harness.text import visible
from harness.verdict.judge import Verdict
from harness.verdict.results import check_programs

CAVEAT = "eml-caveat"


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
        if result.verdict is Verdict.KNOWN:
            pytest.xfail(visible(result.known_reason or ""))
        if result.verdict.is_failure:
            # The other implementations are run too, so that the odd one out can be named.
            [row] = check_programs(pool, [program], earlier=row.by_run).rows
            pytest.fail(plain(explain_row(row, result)), pytrace=False)

    def reportinfo(self) -> tuple[str, int, str]:
        return visible(str(self.path)), 0, f"{self._label} under {self.name}"
