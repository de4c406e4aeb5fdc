"""`[[normalize]]`."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.suite.rules import Normalization, Rules

PORT = "reference/greet/main.py"
SPACES = "[[normalize]]\npattern = ' +'\nreplace = ' '\n"
SPACED = 'print("Hello,   " + input("name?  ") + "{}")'


def test_a_verdict_that_needed_it_is_marked_and_others_are_not(greet):
    assert (
        greet.write({PORT: SPACED.format("!")}).check().result("reference")["verdict"] == "diverged"
    )
    checked = greet.write({"conformance.toml": SPACES}).check()
    marks = [result["normalizations"] for result in checked.report["results"]]
    assert (checked.status, marks) == (0, [[], [], [" +"]])


def test_a_divergence_is_placed_past_the_cosmetic_in_the_real_output(greet):
    result = greet.write({PORT: SPACED.format("?"), "conformance.toml": SPACES}).check()
    assert result.result("reference")["divergence"]["offset"] == len("name?  Ann\nHello,   Ann")


@pytest.mark.parametrize(("name", "status"), [("reference", 0), ("interp", 1)])
def test_it_may_be_for_one_implementation(greet, name, status):
    config = f"{SPACES}implementation = '{name}'"
    assert (
        greet.write({PORT: SPACED.format("!"), "conformance.toml": config}).check().status == status
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (SPACES.replace("' '", r"'\1'"), "normalize[0].replace: not a replacement"),
        (SPACES + "implementation = 'x'", "normalize[0].implementation: no implementation 'x'"),
    ],
)
def test_a_wrong_entry(greet, config, message):
    checked = greet.write({"conformance.toml": config}).check()
    assert (checked.status, message in checked.err) == (2, True)


RULES = [
    (" +", " "),
    ("(?m) +$", ""),
    ("a(?=b)", ""),
    ("b", "bb"),
    ("\n+", "\n"),
    ("(a)(b)", r"\2\1"),
]
TEXTS = st.text("ab \n", max_size=8)


@given(st.lists(st.sampled_from(RULES), min_size=1, max_size=3), TEXTS, TEXTS)
def test_two_screens_match_exactly_if_they_normalize_alike(pairs, recording, output):
    def normalized(text):
        for pattern, replacement in pairs:
            text = re.sub(pattern, replacement, text)
        return text

    rules = Rules((), tuple(Normalization(re.compile(each), to) for each, to in pairs))
    expected = rules.reconcile(recording.encode(), output.encode()).expected
    assert (expected == output.encode()) == (normalized(recording) == normalized(output))
