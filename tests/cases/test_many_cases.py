"""Patterns, `list`, `check -x` and shared starting files."""

import sys

import pytest

from harness.suite.folder import Suite
from harness.suite.selection import select


@pytest.fixture
def many(suite):
    for name in ("p/a1", "p/a2", "p/b[1]", "q/a1", "q/c"):
        suite.write({f"sessions/{name}.in": "", f"sessions/{name}.screen": "1\n"})
        suite.write({f"reference/{name[0]}/main.py": "print(1)"})
    return suite


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("p/a*", ["p/a1", "p/a2"]),
        ("*/a1", ["p/a1", "q/a1"]),
        ("?/c", ["q/c"]),
        ("p/b[1]", ["p/b[1]"]),
        ("*/z*", []),
    ],
)
def test_a_target_may_be_a_pattern_but_must_select_something(many, tmp_path, target, expected):
    found, faults = select(Suite.open(many.root), [target], tmp_path)
    assert [each.program.target(case) for each in found for case in each.cases] == expected
    assert bool(faults) != bool(expected)


def test_list_shows_arguments_and_settings(many):
    many.write({"sessions/q/c.toml": "args = ['-n', 'a b']\nexit = 3\nenv = {A = 'é'}"})
    settings = """args: -n 'a b'; env = {"A": "é"}; exit = 3"""
    assert many.run("list", "q/c").out == f"q (reference)\n  q/c  0 typed lines; {settings}\n"


def test_fail_fast_stops_at_the_first_failing_case(many):
    checked = many.write({"sessions/p/a2.screen": "", "sessions/q/c.screen": ""}).check("-x", "-j1")
    assert (checked.status, list(checked.verdicts.values())) == (1, ["equal", "diverged"])
    assert "with 3 cases left" in checked.out + checked.err


def test_cases_share_a_before_folder_that_stands_alone(many):
    many.write({"reference/p/main.py": "print(open('n').read())", "sessions/p/all.before/n": "1"})
    assert many.check("p").status == 2
    many.write({f"sessions/p/{name}.toml": "from = 'all'" for name in ("a1", "a2", "b[1]")})
    assert many.check("p", "--strict").status == 0
    many.write({"sessions/p/all.before/n": "2", "sessions/p/a2.before/n": "1"})
    assert list(many.check("p").verdicts.values()) == ["diverged", "equal", "diverged"]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="the host is as new as the interpreter")
def test_an_older_host_is_named_only_where_the_engines_differ(suite):
    files = {"sessions/p/a.in": "", "sessions/p/a.screen": "list.index(x): x not in list\n"}
    eml = "try:\n    [1].index(2) => x\nexcept ValueError as e:\n    str(e)^0\n"
    assert "likely reason" in suite.write({"corpus/p/main.eml": eml, **files}).check().out
    assert "likely reason" not in suite.write({"corpus/p/main.eml": "1^0"}).check().out
