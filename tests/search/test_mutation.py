import re
import shutil
import tomllib

import pytest

import eml_interp
from harness.search.budget import Budget
from harness.source.edits import MUTATIONS, edits
from harness.source.eml import eml_tree
from harness.source.subject import subjects_of
from harness.suite.folder import Suite
from harness.tools.mutate.campaign import MutationCampaign
from harness.tools.mutate.mutants import samples_of

pytestmark = pytest.mark.usefixtures("_in_process")


def changed(text):
    return [each.applied(text) for each in edits(eml_tree(text), MUTATIONS)]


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
def test_the_changes_that_are_made(text, expected):
    assert set(changed(text)) == {*expected, "pass"}


def test_nearly_all_mutants_of_the_public_programs_compile(shared):
    files = sorted(shared.glob("eml-suite/corpus/*/main.eml"), key=lambda f: (f.stat().st_size, f))
    texts = [text for file in files[:30] for text in changed(file.read_text("utf-8"))[::3]]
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
        countdown.run("mutate", "down", "--count", 2, "--fresh", "--seed", *words).out
        for words in ([1], [1, "-j1"], [2])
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
    assert "incomplete: 16 mutants: 0 killed, 0 survived, 16 undecided when time ran out" in ran.out
    assert ran.status == 1


@pytest.fixture
def limit(suite):
    """A port alone, in two files."""
    return suite.write(
        {
            "reference/limit/main.py": "import rules.size\nprint(rules.size.big(int(input())))\n",
            "reference/limit/rules/size.py": (
                b"# coding: latin-1\ndef big(n\xe9):\n    return n\xe9 > 9\n"
            ),
            "sessions/limit/two.in": "2\n",
            "sessions/limit/two.screen": "2\nFalse\n",
        }
    )


def survivors(ran):
    return re.findall(r"SURVIVED .*/(.*)", ran.out)


def test_a_port_is_mutated_at_one_place(limit):
    ran = limit.run("mutate", "limit", "--only", "rules/size.py:3", "--fail-under", 50)
    assert survivors(ran) == [
        "size.py:3: > becomes >=",
        "size.py:3: 9 becomes 10",
        "size.py:3: 9 becomes 8",
    ]
    assert "\n-    return né > 9\n+    return né >= 9\n" in ran.out
    assert ran.out.endswith("reference: 5 mutants: 2 killed (40.0%), 3 survived\n")
    assert ran.status == 1


@pytest.mark.parametrize(
    ("place", "error"), [("size.py:1", "no mutant is there"), ("size.py", "expected FILE:LINE")]
)
def test_a_place_without_mutants_is_refused(limit, place, error):
    ran = limit.run("mutate", "limit", "--only", place)
    assert (ran.status, error in ran.err) == (2, True)


def test_it_resumes_for_as_long_as_sources_and_sessions_are_unchanged(limit):
    def run(*words):
        ran = limit.run("mutate", "limit", *words)
        return survivors(ran), int("".join(re.findall(r"(\d+) results? came", ran.err)) or 0)

    left, resumed = run("--fresh")
    assert (len(left), resumed) == (3, 0)
    assert run() == (left, 6)
    assert run("--only", "size.py:3") == (left, 0)
    assert run("--fail-under", 1) == (left, 3)  # Every kill is seen again.
    limit.write({"sessions/limit/nine.in": "9\n", "sessions/limit/nine.screen": "9\nFalse\n"})
    assert run()[0] == ["size.py:3: 9 becomes 10"]
    limit.write({"sessions/limit/nine.in": "8\n", "sessions/limit/nine.screen": "8\nFalse\n"})
    assert run()[0] == left
    limit.replace("reference/limit/rules/size.py", b"> 9", b"> 8")
    assert run() == (["size.py:3: 8 becomes 9"], 0)


MARK = """
[[equivalent]]
file = "corpus/down/main.eml"
original = "{}"
mutant = "{}"
reason = "{}"
"""


def test_a_mutant_marked_as_equivalent_is_shown_and_not_counted(countdown):
    marks = [
        ("if n > 9:", "if n >= 9:", "nobody types 9"),
        ("if n > 9:", "if n <= 9:", "a wrong claim"),
        ("if n > 99:", "if n >= 99:", "an old one"),
    ]
    countdown.write({"conformance.toml": "".join(MARK.format(*each) for each in marks)})
    ran = countdown.run("mutate", "down", "--only", "main.eml:2")
    assert "main.eml:2: > becomes >=: marked as equivalent: nobody types 9\n" in ran.out
    assert "5 mutants: 2 killed (40.0%), 3 survived" in ran.out
    assert re.search(r"equivalent\[1\].mutant: a session kills this mutant", ran.err)
    assert re.search(r"equivalent\[2\].mutant: .* has no such mutant", ran.err)


@pytest.mark.parametrize(
    ("reason", "error"),
    [("", "reason: say why"), ("so", "line: missing; the text fits lines 1, 2")],
)
def test_a_mark_needs_a_reason_and_one_place(countdown, reason, error):
    mark = MARK.format("1^0", "2^0", reason)
    countdown.write({"conformance.toml": mark, "corpus/down/main.eml": "1^0\n1^0\n"})
    ran = countdown.run("mutate", "down")
    assert (ran.status, f"equivalent[0].{error}" in ran.err) == (2, True)


@pytest.fixture
def sizes(suite, monkeypatch):
    """Every mutant can be killed, so each search may go on until it has found the input."""
    for name, seconds in (("_ROUNDS", [400]), ("_SHRINK_SECONDS", 400), ("_DEFAULT_SECONDS", 4000)):
        monkeypatch.setattr(f"harness.tools.mutate.survivors.{name}", seconds)
    return suite.write(
        {
            "corpus/size/main.eml": "len(input()) => n\n(n > 2)^0\n",
            "reference/size/main.py": "print(len(input()) > 2)\n",
            "sessions/size/a.in": "a\n",
            "sessions/size/a.screen": "a\nFalse\n",
        }
    )


def test_save_keeps_a_case_for_the_survivors_of_both_sides(sizes):
    ran = sizes.run("mutate", "size", "--save", "--fail-under", 100)
    assert re.findall(r"(\w+): \d+ mutants: \d+ killed \((.*)\)", ran.out) == [
        ("interp", "100.0%"),
        ("reference", "100.0%"),
    ]
    saved = sorted(re.findall(r"Saved size/([\w-]+), 1 line, which kills", ran.out))
    assert (ran.status, saved) == (0, ["kills-n-2-0", "kills-n-2-0-2"])
    assert {len(sizes.read(f"sessions/size/{name}.in")) - 1 for name in saved} == {2, 3}
    assert sizes.check().status == 0


def test_save_keeps_no_case_that_another_implementation_fails(sizes):
    sizes.write({"reference/size/main.py": "input()\nprint(False)\n"})
    ran = sizes.run("mutate", "size", "--save", "--impl", "interp")
    assert "kills it, but the screen of interp is not that of reference" in ran.out
    assert (ran.status, len(survivors(ran))) == (1, 1)
    assert sizes.check().status == 0


def test_a_port_that_cannot_be_measured_still_has_its_mutants_tried(suite):
    command = '[implementations.py]\ncommand = ["{python}", "-I", "{suite}/one.py"]'
    suite.write({"conformance.toml": command, "one.py": "print(1)\n"})
    suite.write({"sessions/one/a.in": "", "sessions/one/a.screen": "1\n"})
    ran = suite.run("mutate", "one")
    assert (ran.status, ran.out.splitlines()[-1]) == (
        0,
        "py: 3 mutants: 3 killed (100.0%), 0 survived",
    )


def test_save_says_when_it_had_no_time_to_search(sizes):
    before = sizes.files()
    ran = sizes.run("mutate", "size", "--save", "--fresh", "--seconds", "0.001")
    assert ran.out.startswith("Time ran out before the search was over")
    assert (ran.status, sizes.files()) == (1, before)


def test_a_piped_case_keeps_its_settings(sizes):
    shutil.rmtree(sizes.root / "corpus")
    port = "import sys\nsys.stderr.write(str(len(input()) > 1))\n"
    settings = "args = ['x']\nterminal = false"
    sizes.write({"reference/size/main.py": port, "sessions/size/a.toml": settings})
    sizes.write({"sessions/size/a.screen": "", "sessions/size/a.stderr": "False"})
    ran = sizes.run("mutate", "size", "--save", "--only", "main.py:2", "--fail-under", 100)
    [saved] = re.findall(r"Saved size/([\w-]+)", ran.out)
    assert (ran.status, sizes.read(f"sessions/size/{saved}.stderr")) == (0, b"True")
    settings = tomllib.loads(sizes.read(f"sessions/size/{saved}.toml").decode())
    assert settings == {"args": ["x"], "terminal": False}


def test_the_steps_of_a_comprehension_are_allowed_for(suite):
    eml = "len([x for x in [1:150000]])^0\n"
    suite.write(
        {"corpus/p/main.eml": eml, "sessions/p/a.in": "", "sessions/p/a.screen": "150000\n"}
    )
    ran = suite.run("mutate", "p", "--count", 1)
    assert "killed: 1 by a session's verdict" in ran.out


def test_the_time_that_is_kept_for_the_last_pass_is_only_for_runs_still_to_do(limit, pool):
    selection = Suite.open(limit.root).selection("limit")
    program, budget, show = selection.program, Budget(), lambda *_: None
    subjects = subjects_of(program, ["reference"], print, with_ports=False)
    [sample] = samples_of(limit.root, subjects, (), 2, 0, print)
    campaign = MutationCampaign(pool, program, sample)
    campaign.forget(only_kills=False)
    campaign.add_cases(selection.cases, budget, show)
    before = campaign.seconds_needed
    campaign.decide(sample.mutants, budget, show)
    assert before > campaign.seconds_needed == 0
