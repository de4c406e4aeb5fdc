"""The conformance harness: its Python API, and what a suite's `checks.py` yields."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness.api.check import check
    from harness.api.record import Recording, RefusedError, record
    from harness.suite.errors import SuiteError
    from harness.verdict.checks import Field, Finding
    from harness.verdict.judge import Result, Verdict
    from harness.verdict.results import Report, Row

__all__ = [
    "Field",
    "Finding",
    "Recording",
    "RefusedError",
    "Report",
    "Result",
    "Row",
    "SuiteError",
    "Verdict",
    "check",
    "record",
]

_MODULES = (
    "verdict.checks",
    "suite.errors",
    "verdict.judge",
    "verdict.results",
    "api.check",
    "api.record",
)


def __getattr__(name: str) -> object:
    """Import late, since this package is also loaded into the programs that `explain` observes."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(importlib.import_module(f"harness.{module}"), name, None):
            return found
    raise AttributeError(f"module 'harness' has no attribute {name!r}")
