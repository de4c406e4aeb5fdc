"""The pytest plugin. Any version of pytest may load it, so it is idle until a suite is named."""

from __future__ import annotations

from typing import Literal

import pytest

_IS_TOO_OLD = getattr(pytest, "version_tuple", (6,)) < (8, 4)  # The tuple came with pytest 7.


class SuiteWarning(pytest.PytestWarning):
    """Something in a suite was not checked. `check --strict` fails on the same warnings."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("eml", "EML conformance").addoption(
        "--eml-suite",
        action="append",
        default=[],
        metavar="DIR",
        help="test each program, case and implementation of this suite; repeatable",
    )
    kind: Literal["args", "paths"] = "args" if _IS_TOO_OLD else "paths"
    parser.addini("eml_suites", "suites to test, as with --eml-suite", type=kind)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "eml: a session of an EML conformance suite")
    if not (config.getoption("eml_suite") or config.getini("eml_suites")):
        return
    if _IS_TOO_OLD:
        raise pytest.UsageError(
            "testing an EML suite needs pytest 8.4 or later, and this is pytest "
            f"{pytest.__version__}; upgrade it, or run `eml-harness check`"
        )
    from harness.plugin.suites import Suites

    named = [config.invocation_params.dir / each for each in config.getoption("eml_suite")]
    config.pluginmanager.register(Suites(named, config.getini("eml_suites")), "eml-suites")
