import re

import pytest

import eml_interp
from harness.coverage.points import numbered
from harness.mutate.mutants import mutants


def changed(file):
    module = eml_interp.load(file).modules[0]
    return [each.edit.applied(module.text) for each in mutants(0, module, numbered([module]))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a) ≤ (b + c)", {"(a) < (b + c)", "(a) > (b + c)", "(a) ≤ (b - c)"}),
        ("x²", {"x^3", "x^1"}),
        ("x^*y", {"x^/y"}),
        ("not a or b", {" a or b", "not a and b", "False or b", "not a or False"}),
        ("max(s.strip())", {"min(s.strip())", "max(s)"}),
        ("a ∈ b ? 'y' : c", {"(not a ∈ b) ? 'y' : c", "a ∈ b ? 'yX' : c"}
         | {"True ? 'y' : c", "False ? 'y' : c"}),
    ],
)  # fmt: skip
def test_the_changes_that_are_made(tmp_path, text, expected):
    (tmp_path / "m.eml").write_text(text)
    assert set(changed(tmp_path / "m.eml")) == {*expected, "pass"}


def test_nearly_all_mutants_of_the_public_programs_compile(shared):
    files = sorted(shared.glob("eml-suite/corpus/*/main.eml"), key=lambda f: (f.stat().st_size, f))
    texts = [text for file in files[:30] for text in changed(file)[::3]]
    broken = [text for text in texts if any(each.is_error for each in eml_interp.check(text))]
    assert len(texts) > 100
    assert len(broken) < len(texts) / 30


@pytest.fixture
def countdown(suite):
    return suite.write(
        {
            "corpus/down/main.eml": (
                'int(input()) => n\nif n > 9:\n    "\x1b[2J"^0\nwhile n:\n    n^-1\nn^0\n'
            ),
            "sessions/down/two.in": "2\n",
            "sessions/down/two.screen": "2\n0\n",
        }
    )


def test_survivors_are_shown_and_runaways_stopped(countdown):
    before = countdown.files()
    ran = countdown.run("mutate", "down", "--fail-under", "60")
    assert re.findall(r"SURVIVED .*main.eml:(.*)", ran.out) == [
        "2: condition always false",
        "2: > becomes >=",
        "2: 9 becomes 10",
        "2: 9 becomes 8",
        "3: statement dropped (no session reaches it)",
        "3: string changed (no session reaches it)",
        "5: 1 becomes 2",
    ]
    assert "\n-if n > 9:\n+if n >= 9:\n" in ran.out
    assert "\x1b" not in ran.out
    assert "5 by a session's verdict, 4 by the bound on steps or memory, 0 by a timeout" in ran.out
    assert "16 mutants: 9 killed (56.2%), 7 survived (2 that no session reaches)" in ran.out
    assert (ran.status, "the score is 56.2%, under 60%" in ran.err) == (1, True)
    assert countdown.files() == before


def test_a_sample_follows_from_the_seed(countdown):
    first, again, other = (
        countdown.run("mutate", "down", "--count", 2, "--seed", seed, "-j", jobs).out
        for seed, jobs in ((1, 1), (1, 2), (2, 1))
    )
    assert first == again != other
    assert "a sample: 2 of 16 changes were made" in first


def test_a_program_that_needs_the_terminal(suite):
    suite.write(
        {
            "corpus/tty/main.eml": "import os\nos.isatty(1)^0\n",
            "sessions/tty/run.in": "",
            "sessions/tty/run.screen": "True\n",
        }
    )
    ran = suite.run("mutate", "tty")
    assert "3 mutants: 1 killed (33.3%), 2 survived" in ran.out


def test_when_time_runs_out_nothing_undecided_counts_as_killed(countdown):
    ran = countdown.run("mutate", "down", "--seconds", "0.001", "--fail-under", "1")
    assert "0 killed (0.0%), 0 survived, 16 undecided when time ran out" in ran.out
    assert ran.status == 1
