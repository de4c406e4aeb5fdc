"""A suite's warnings, as pytest's."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pytest

from harness.plugin import SuiteWarning
from harness.text import visible

ChecksUse: TypeAlias = tuple[str, str, int, bool]
"""What a run saw of a `checks.py`, as a plain tuple that xdist can send.

It holds the warning for that file, the case, the number of cases, and whether nothing was found.
"""


def warn(message: str, place: Path) -> None:
    warnings.warn_explicit(visible(message), SuiteWarning, visible(str(place)), 0)


def warn_or_stop(messages: Sequence[str], suite: Path) -> None:
    """Issue each message as a warning. If `-W error` applies, stop the run and name them all."""
    try:
        for message in messages:
            warn(message, suite)
    except SuiteWarning:
        raise pytest.UsageError(*map(visible, messages)) from None


class IdleChecks:
    """Warns of a `checks.py` that found nothing, which only all of its program's runs can show."""

    def __init__(self) -> None:
        self._cases: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
        self._used: set[str] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if use := getattr(report, "eml_checks_use", None):
            warning, case, case_count, is_idle = use
            self._cases[warning, case_count].add(case)
            if not is_idle:
                self._used.add(warning)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        for (warning, case_count), cases in self._cases.items():
            if len(cases) == case_count and warning not in self._used:
                try:
                    warn(warning, session.config.rootpath)
                except SuiteWarning:
                    session.config.get_terminal_writer().line(f"\nERROR: {warning}", red=True)
                    session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
