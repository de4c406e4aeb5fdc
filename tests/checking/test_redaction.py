import re

import pytest

from harness.suite.rules import Rules

TIME = r"\d\d:\d\d"


@pytest.mark.parametrize(
    ("output", "is_equal"),
    [
        (b"at 23:59, \xff 00:00\n", True),
        (b"at 23:59, \xff 00:0\n", False),
        (b"at 23:59, \xfe 00:00\n", False),
        (b"at , \xff 00:00\n", False),
        (b"at 23:5923:59, \xff 00:00\n", False),
        (b"23:59at , \xff 00:00\n", False),
        (b"at <redacted>, \xff 00:00\n", False),
    ],
)
def test_only_a_match_can_stand_for_a_match_and_only_in_its_place(output, is_equal):
    expected = Rules((re.compile(TIME),)).reconcile(b"at 12:00, \xff 12:01\n", output).expected
    assert (expected == output) is is_equal


def test_a_verdict_says_when_it_relied_on_one_and_only_then(suite):
    files = {
        "conformance.toml": f"""redact = [
            {{program = "clock", pattern = '{TIME}'}}, {{program = "clock", pattern = 'it'}}
        ]""",
        "reference/clock/main.py": 'print("it is 23:59")',
        "reference/other/main.py": 'print("it is 23:59")',
    }
    screens = {
        "clock/same": "it is 23:59",
        "clock/noon": "it is 12:00",
        "clock/wrong": "it is 12:00.",
    }
    for case, screen in (screens | {"other/unlisted": "it is 12:00"}).items():
        files |= {f"sessions/{case}.in": "", f"sessions/{case}.screen": f"{screen}\n"}
    checked = suite.write(files).check()
    results = {r["case"]: r for r in checked.report["results"]}
    assert {case: (r["verdict"], r["redactions"]) for case, r in results.items()} == {
        "same": ("equal", []),
        "noon": ("equal", [TIME]),
        "wrong": ("diverged", [TIME]),
        "unlisted": ("diverged", []),
    }
    assert results["wrong"]["divergence"]["column"] == 12
    assert f"\nExcused in 2 runs: text that matches {TIME}.\n" in checked.out
