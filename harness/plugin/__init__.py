"""The pytest plugin. Every pytest run loads this, so until a suite is named it does nothing."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("eml", "EML conformance").addoption(
        "--eml-suite",
        action="append",
        default=[],
        metavar="DIR",
        help="test each program, case and implementation of this suite; repeatable",
    )
    parser.addini("eml_suites", "suites to test, as with --eml-suite", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "eml: a session of an EML conformance suite")
    named = [config.invocation_params.dir / each for each in config.getoption("eml_suite")]
    if named or config.getini("eml_suites"):
        from harness.plugin.suites import Suites

        config.pluginmanager.register(Suites(named, config.getini("eml_suites")), "eml-suites")
