"""`ignore` in `[[normalize]]`, and the diffs of screens that rules excuse in part."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.report.diff import WHOLE, Diff, Screen
from harness.suite.rules import IGNORABLE, Ignored, Normalization, Rules
from tests.checking.test_diff import shown

PORT = "reference/greet/main.py"


def ignoring(*kinds):
    return Rules(ignored=tuple(map(Ignored, kinds)))


def is_equal(rules, recording, output):
    return rules.reconcile(recording.encode(), output.encode()).expected == output.encode()


@pytest.mark.parametrize(
    ("kind", "recording", "equal", "unequal"),
    [
        ("case", "Große 1\n", ["GROSSE 1\n"], ["Große  1\n", "Große 2\n"]),
        ("spacing", "a b\nc\n", [" a\t b \r\n\n  c", "a b c"], ["ab\nc\n", "A b\nc\n"]),
        ("colours", "ok\n", ["\x1b[1;32mok\x1b[m\n"], ["\x1b[2Jok\n", "[1mok\n"]),
        (
            "words",
            "Owns -5 and 1.5.\n",
            ["\x1b[31m-5\n1.5 left"],
            ["Owns 5 and 1.5.\n", "-5 1 5", "1.5 -5", "-51.5", "-5 1.5 0", ""],
        ),
    ],
)
def test_each_kind_excuses_its_own_differences_and_no_others(kind, recording, equal, unequal):
    outputs = [*equal, *unequal]
    assert [each for each in outputs if is_equal(ignoring(kind), recording, each)] == equal


def test_a_space_may_be_missing_only_beside_a_prompt():
    def is_excused(output):
        rules = ignoring("spacing").with_prompts(output.encode(), [output.index("7")])
        return is_equal(rules, "Guess? 7\nWhy? No\n", output)

    outputs = ("Guess?7\nWhy? No\n", "Guess ?  7\nWhy? No\n", "Guess?7\nWhy?No\n")
    assert list(map(is_excused, outputs)) == [True, True, False]


def test_one_line_names_only_what_was_needed(greet):
    config = "[[normalize]]\nignore = ['case', 'spacing', 'colours']"
    port = 'print("\\nHELLO,  " + input("NAME?") + "!")'
    checked = greet.write({"conformance.toml": config, PORT: port}).check()
    assert checked.result("reference")["normalizations"] == ["spacing", "case"]
    assert checked.out.splitlines()[-2:] == [
        "Excused in 1 run: spacing and case.",
        "PASS 3 runs: 2 equal, 1 equal once normalized",
    ]


def test_it_may_be_for_one_implementation():
    rules = Rules(ignored=(Ignored("case", "c"),))
    assert [is_equal(rules.of(name), "a", "A") for name in ("c", "d")] == [True, False]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("ignore = ['colors']", "no kind of text 'colors'; did you mean 'colours'"),
        ("ignore = ['case']\npattern = 'a'", "it stands in place of pattern and replace"),
    ],
)
def test_a_wrong_entry(greet, entry, message):
    checked = greet.write({"conformance.toml": f"[[normalize]]\n{entry}"}).check()
    assert checked.status == 2
    assert f"normalize[0].ignore: {message}" in checked.err


def test_a_diff_marks_only_what_was_not_excused():
    old, new = b"TITLE\n\nYOU  OWN 100 ACRES\n", b"Title\nYou own 101 acres\n"
    assert shown(old, new, rules=ignoring("case", "spacing")) == [
        "     1 | Title",
        "-    3 | YOU  OWN 100 ACRES",
        "                  ^^^",
        "+    2 | You own 101 acres",
        "                 ^^^",
    ]


def test_an_excused_blank_line_is_not_shown_as_removed():
    lines = shown(b"own 10\n\nbye\n", b"own\n8\nbye\n", rules=ignoring("spacing"))
    assert [line for line in lines if line.startswith("-")] == ["-    1 | own 10"]


def test_a_diff_shows_the_recording_and_not_what_a_pattern_made_of_it():
    rules = Rules((), (Normalization(re.compile("[^A-Z0-9]+"), " "),))
    lines = shown(b"OWNS 1000.0 ACRES\n", b"OWNS 1000 ACRES\n", rules=rules)
    assert [line for line in lines if "^" not in line] == [
        "-    1 | OWNS 1000.0 ACRES",
        "+    1 | OWNS 1000 ACRES",
    ]


TEXTS = st.lists(st.sampled_from(["a", "A", "ß", "1", "23", "-", ".", " ", "\n", "\x1b[1m"]))


@given(st.sets(st.sampled_from(IGNORABLE)), st.booleans(), TEXTS.map("".join), TEXTS.map("".join))
def test_every_failure_has_a_diff_of_real_lines(kinds, is_redacted, recording, output):
    rules = Rules((re.compile("2+3"),) * is_redacted, (), tuple(map(Ignored, kinds)))
    if is_equal(rules, recording, output):
        return
    screens = (Screen("", text.encode(), text.encode()) for text in (recording, output))
    rows = list(Diff(*screens, rules).rows(WHOLE, 1))
    assert any(row.kind == "changed" for row in rows)
    for text, lines in ((recording, [r.old for r in rows]), (output, [r.new for r in rows])):
        assert all(text.splitlines(True)[each.number - 1] == each.text for each in lines if each)
