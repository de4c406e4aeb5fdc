import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.report.console import ROWS_SHOWN, diff_lines
from harness.report.diff import WHOLE, Diff, Screen, aligned
from harness.suite.rules import Rules
from harness.verdict.differences import Divergence, first_divergence


def shown(expected, actual, most=ROWS_SHOWN, rules=None):
    diff = Diff(Screen("", expected, expected), Screen("", actual, actual), rules or Rules())
    return [text.plain for text in diff_lines(diff, most)]


@pytest.mark.parametrize(
    ("expected", "actual", "lines"),
    [
        (b"a\n", b"a \n", ["-    1 | a", "+    1 | a·", "          ^"]),
        (b"a\n", b"a\r\n", ["-    1 | a", r"+    1 | a\r", "          ^^"]),
        (
            b"a\n",
            b"a",
            [r"-    1 | a\n", "          ^^", "+    1 | a", r"       \ no newline at the end"],
        ),
        (b"a\n", b"a\xff\n", ["-    1 | a", r"+    1 | a\xff", "          ^^^^"]),
        (b"ab\n", "a\u200bb\n".encode(), ["-    1 | ab", r"+    1 | a\u200bb", "          ^^^^^^"]),
        ("日\n".encode(), "日本\n".encode(), ["-    1 | 日", "+    1 | 日本", "           ^^"]),
        (b"a\n", b"a\n\n", ["     1 | a", "+    2 | "]),
        (b"a\nb\n", b"a\n", ["     1 | a", "-    2 | b"]),
    ],
)
def test_invisible_differences_are_made_visible(expected, actual, lines):
    assert shown(expected, actual) == lines


def test_unrelated_lines_are_marked_as_a_whole():
    _, old_marks, _, new_marks = shown(b"> rolls a two.\n", b"> Traceback (most).\n")
    assert (old_marks.strip(), new_marks.strip()) == ("^" * 11, "^" * 16)


def test_a_difference_far_into_a_long_line_is_in_view():
    old, old_marks, new, _ = shown(b"#" * 5000 + b"a\n", b"#" * 5000 + b"b\n")
    assert (old[-2:], new[-2:], len(old_marks)) == ("#a", "#b", len(old))
    assert len(old) < 150


def test_a_large_difference_is_cut_short():
    lines = shown(b"a\n" * 50_000, b"b\n" * 50_000)
    assert len(lines) < 150
    assert lines[-1] == "  ... and further differences"


def test_a_whole_diff_cuts_neither_lines_nor_their_ends():
    old, new = (b"#" * 500 + (end + b"\n") * 300 for end in (b"a", b"b"))
    lines = shown(old, new, WHOLE)
    assert [sum(line.startswith(sign) for line in lines) for sign in "-+"] == [300, 300]
    assert lines[0] == f"-    1 | {'#' * 500}a"


def test_changes_far_apart_all_show_if_there_is_room():
    old = [b"line %d\n" % number for number in range(2000)]
    new = [b"changed\n" if index % 100 == 50 else line for index, line in enumerate(old)]
    del new[1000:1003]
    lines = shown(b"".join(old), b"".join(new), 400)
    assert [sum(line.startswith(sign) for line in lines) for sign in "-+"] == [23, 20]
    assert lines[-1] == "  1950 | line 1952"


def test_further_differences_are_announced_only_if_there_are_any():
    old, same = b"a\n" * 5, b"same\n" * 1000
    assert shown(old + same, old.upper() + same)[-1] == "     7 | same"
    assert shown(old + same, old.upper() + same + b"!")[-1] == "  ... and further differences"


texts = st.lists(st.sampled_from([b"a", b"b", b"c"]), max_size=30)


@given(texts, texts, st.integers(1, 8))
def test_an_alignment_covers_both_texts_in_order(old, new, window):
    stretches = list(aligned(old, new, window=window))
    assert [i for _, olds, _ in stretches for i in olds] == list(range(len(old)))
    assert [j for _, _, news in stretches for j in news] == list(range(len(new)))
    for is_same, olds, news in stretches:
        assert is_same == ([old[i] for i in olds] == [new[j] for j in news])


def test_difflib_is_given_little_of_two_long_texts(monkeypatch):
    sizes, matcher = [], difflib.SequenceMatcher
    monkeypatch.setattr(
        difflib,
        "SequenceMatcher",
        lambda junk, a, b, autojunk: sizes.append(len(a) + len(b)) or matcher(junk, a, b, autojunk),
    )
    shown(b"ab" * 50_000 + b"\na\nb\n" * 50_000, b"ba" * 50_000 + b"\nb\nb\nc\n" * 50_000)
    assert 0 < sum(sizes) < 2000


def test_the_column_counts_whole_characters():
    assert first_divergence("\néé".encode(), "\néè".encode()) == Divergence(4, 2, 2)


def test_the_typed_line_is_the_last_one_before_the_difference():
    def typed(expected):
        return first_divergence(expected, b"> a\n> b\n", [b"a", b"b"], [2, 6]).typed_line

    assert [typed(b">> a"), typed(b"> a\n>  b"), typed(b"> a\n> b\nc")] == [None, b"a", b"b"]
