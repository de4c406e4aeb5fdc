from functools import partial

import pytest

from harness import Field
from harness.verdict.checks import run_checks
from tests.scaffolding import ROOT

SESSIONS = ROOT / "sessions" / "pig-dice-game"
BASIC = (SESSIONS / "basic.screen").read_bytes()
check = partial(run_checks, SESSIONS / "checks.py", seconds=60)


def problems(transcript, recording):
    return [problem for finding in check(transcript, recording) for problem in finding.problems]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b"57 rolls", b"58 rolls", "total: the rolls shown make 57, got 58"),
        (b"3:  9", b"3: 10", "face 3: the rolls shown make 9, got 10"),
        (b"3:  9  #", b"3:  9  ", "bar of face 3: the rolls shown make 9, got 8"),
        (b"(11 times)", b"(12 times)", "its count: the rolls shown make 11, got 12"),
        (b"face 9.5", b"face 9.4", "fair share: the rolls shown make 9.5, got 9.4"),
        (b"  6:  8  ########\n", b"", "face 6: the rolls shown make 8, got none"),
        (b"57 rolls so far:", b"lots", "not a line of a tally: 'lots'"),
        (b"  2:  8", b"  2:  7\n  2:  8", "not a line of a tally: '  2:  8  ########'"),
        (
            b"rolls 3, 2, 4, 5, 2, 5",
            b"rolls 3, 2, 4, 5, 2, 6",
            "face 6: the rolls shown make 9, got 8",
        ),
    ],
)
def test_a_fault_shared_by_the_recording_is_still_caught(old, new, problem):
    faulty = BASIC.replace(old, new)
    assert problem in problems(faulty, faulty)


def test_a_missing_and_an_extra_tally():
    short = BASIC.partition(b"choice> 5")[0]
    assert problems(short, BASIC) == ["the recording has a tally here; got none"]
    assert problems(BASIC, short) == ["the recording has no such tally"]


def test_a_tally_is_a_table_in_which_only_a_wrong_bar_has_a_row():
    [finding] = check(
        BASIC.replace(b"3:  9  #", b"3: 10  ##").replace(b"6:  8  #", b"6:  8  "), BASIC
    )
    assert len(finding.fields) == 11
    assert [field for field in finding.fields if field.got != field.recorded] == [
        Field("face 3", recorded="9", got="10", computed="9"),
        Field("bar of face 6", recorded="8", got="7", computed="8"),
    ]


def test_typed_text_is_not_counted_as_a_roll():
    screen = b"choice> Ann rolls 5 - turn 5.\nchoice> 5\nNo dice rolled yet.\n"
    assert [finding.problems for finding in check(screen, screen)] == [()]
