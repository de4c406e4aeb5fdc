"""Which line goes to which prompt, after a program has changed."""

import re
import sys

import pytest

from harness.api.alignment import Aligned, align
from harness.run.pool import Pool
from harness.suite.model import Case, Expected, Implementation, Input
from harness.suite.rules import Rules

FORM = "name? <Al>\nage? <7>\nAl is 7\nagain? <no>\nbye\n"
SHELL = "> <add>\nadded\n> <oops>\nnote: <x>\nunknown\n> <quit>\n"
GAME = "player 1> <A>\nplayer 2> <B>\nready\nA has 3> <r>\n"
END = "print('Al is 7'); input('again? '); print('bye')"
LOOP = "while (w := input({!r})) != 'quit': {}; print('added' if w == 'add' else 'unknown')"


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as pool:
        yield pool


def aligned(pool, screen, script, answers=None):
    lines = [each.encode() for each in re.findall("<(.*)>\n", screen)]
    expected = Expected(re.sub("<(.*)>\n", r"\1\n", screen).encode())
    implementation = Implementation("new", (sys.executable, "-I", "-S", "-c", script))
    given = {re.compile(prompt): line for prompt, line in (answers or {}).items()}
    case = Case("a", Input().with_lines(lines), expected)
    found = align(pool, implementation, case, Rules(), (), given)
    return b" ".join(found.lines).decode() if isinstance(found, Aligned) else found.reason


@pytest.mark.parametrize(
    ("screen", "script", "lines"),
    [
        (FORM, f"input('name? '); input('How old are you: '); {END}", "Al 7 no"),
        (FORM, f"input('name? '); {END}", "Al no"),
        (FORM, f"input('your age? '); {END}", "7 no"),
        (FORM, f"input('name? '); input('town? '); input('age? '); {END}", "Al NEW 7 no"),
        (FORM, f"input('name? '); input('town? '); {END}", "Al NEW no"),
        (SHELL, LOOP.format("> ", "pass"), "add oops quit"),
        (SHELL, LOOP.format("> ", "print('In town?'); input('> ')"), "add NEW oops NEW quit"),
        (GAME, "input('player 1> '); input('player 2> '); input('ready\\nA has 5> ')", "A B r"),
        (GAME, "input('player 1> '); input('ready\\nA has 3> ')", "A r"),
    ],
)
def test_each_line_stays_with_its_prompt(pool, screen, script, lines):
    assert aligned(pool, screen, script, {"town": b"NEW"}) == lines


@pytest.mark.parametrize(
    ("screen", "script", "reason"),
    [
        (FORM, f"input('town? '); input('name? '); input('age? '); {END}", '"town?" is new'),
        (FORM, "input('name? '); input('town: '); input('again? ')", "unclear whether"),
        (FORM, f"input('age? '); input('name? '); {END}", 'asks "age?" where the recording'),
        (FORM, f"input('Who is it: '); {END}", "unclear whether"),
        (
            GAME,
            "input('player 2> '); print('taken'); input('player 2> ')",
            'asks "player 2>" where',
        ),
        (SHELL, "input('> '); print('added')", 'ends where the recording asks ">"'),
        (SHELL, LOOP.format("cmd> ", "input('Sure? ')"), "unclear"),
    ],
)
def test_a_guess_that_the_replies_do_not_bear_out_is_refused(pool, screen, script, reason):
    assert reason in aligned(pool, screen, script)


def test_an_answer_that_is_never_taken_is_not_typed_for_ever(pool):
    assert "town" in aligned(pool, FORM, "while True: input('town? ')", {"town": b"NEW"})
