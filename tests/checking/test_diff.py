import pytest

from harness.report.diff import diff
from harness.verdict.divergence import Divergence, first_divergence


def shown(expected, actual):
    line = first_divergence(expected, actual).line
    return [text.plain for text in diff(expected, actual, line)]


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


def test_a_difference_far_into_a_long_line_is_in_view():
    old, old_marks, new, _ = shown(b"#" * 5000 + b"a\n", b"#" * 5000 + b"b\n")
    assert (old[-2:], new[-2:], len(old_marks)) == ("#a", "#b", len(old))
    assert len(old) < 150


def test_a_large_difference_is_cut_short():
    lines = shown(b"a\n" * 50_000, b"b\n" * 50_000)
    assert len(lines) < 150
    assert lines[-1] == "  ... and further differences"


def test_the_column_counts_whole_characters():
    assert first_divergence("\néé".encode(), "\néè".encode()) == Divergence(4, 2, 2)


def test_the_typed_line_is_the_last_one_before_the_difference():
    def typed(expected):
        return first_divergence(expected, b"> a\n> b\n", [b"a", b"b"], [2, 6]).typed_line

    assert [typed(b">> a"), typed(b"> a\n>  b"), typed(b"> a\n> b\nc")] == [None, b"a", b"b"]
