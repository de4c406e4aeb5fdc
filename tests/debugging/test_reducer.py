import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.search.line_passes import complexity, offered, reduce_lines


def lines(text):
    return tuple(word.encode() for word in text.split("|"))


def whole(shows):
    """An oracle that needs all the lines."""
    return lambda inputs: [len(each) if shows(each) else None for each in inputs]


def soonest(shows):
    """An oracle that stops at the first line after which it shows."""
    return lambda inputs: [
        next((n for n in range(len(each) + 1) if shows(each[:n])), None) for each in inputs
    ]


@pytest.mark.parametrize(
    ("start", "shows", "simplest"),
    [
        ("x|y|needle|z", lambda ls: any(b"ed" in each for each in ls), "ed"),
        ("x|Maximiliana|z", lambda ls: any(len(each) > 5 for each in ls), "aaaaaa"),
        ("x|7351|z", lambda ls: any(each.isdigit() and int(each) > 499 for each in ls), "500"),
        ("Ann|Bob|Ann", lambda ls: len(set(filter(None, ls))) < len(list(filter(None, ls))), "a|a"),
        ("a|naïve|b", lambda ls: any(not each.decode().isascii() for each in ls), "ï"),
        ("(|(|x|)|)", lambda ls: b"x" in ls and ls.count(b"(") == ls.count(b")"), "x"),
        ("Q|x", lambda ls: b"x" in ls and b"Q" in ls, "x|Q"),
    ],
)
def test_the_exact_result(start, shows, simplest):
    reduction = reduce_lines(lines(start), whole(shows), open_ended=False)
    assert (reduction.best, reduction.is_minimal) == (lines(simplest), True)


def test_no_lines_may_be_enough():
    assert reduce_lines(lines("a|b"), whole(lambda ls: True), open_ended=False).best == ()


def test_spare_lines_let_a_fault_come_later():
    """Waiting brings the fault nearer by one, and each key by two, so no plain deletion passes."""

    def shows(typed):
        return sum({b"wait": 1, b"k": 2}.get(each, 0) for each in typed) == 12

    start = (b"wait",) * 10 + (b"k",)
    assert reduce_lines(start, soonest(shows)).best == (b"k",) * 6


def test_a_key_that_the_screen_offers_cuts_a_game_short():
    def shows(typed):
        is_over = b"q" in typed or typed.count(b"r") == 30
        return typed[:1] == (b"play",) and is_over and typed[-1] == b"score"

    start = (b"play", *[b"r"] * 30, b"score")
    hints = offered("It's r to roll, q to quit. Né?".encode(), start)
    assert hints == (b"q",)
    assert reduce_lines(start, soonest(shows), hints=hints).best == lines("play|q|score")


def test_the_deadline_keeps_the_best_so_far():
    start = lines("a|b|c")
    reduction = reduce_lines(start, whole(lambda ls: True), time.monotonic())
    assert (reduction.best, reduction.tried, reduction.is_minimal) == (start, 0, False)


@settings(max_examples=40)
@given(st.lists(st.binary(max_size=3), min_size=1, max_size=8).map(tuple), st.integers(2, 9))
def test_the_result_passes_and_does_not_depend_on_the_batch(start, modulus):
    def shows(typed):
        return bool(typed) and sum(b"".join(typed)) % modulus == sum(b"".join(start)) % modulus

    [result] = {reduce_lines(start, soonest(shows), batch=batch).best for batch in (1, 2, 7)}
    assert shows(result)
    assert complexity(result) <= complexity(start)
