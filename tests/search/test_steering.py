"""The parts of `explore` that find faults at boundaries. Every search is bounded by a count."""

import pickle
import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from random import Random

import pytest

from harness.instrument.features import EQUAL, Features, Step, split, steps_of
from harness.instrument.script import Script
from harness.run.model import Ending, Transcript
from harness.search.budget import Budget
from harness.search.dialogue import Round
from harness.search.known_changes import KnownChanges
from harness.search.loop import Search
from harness.search.plan import Plan, Repertoire
from harness.search.solver import solutions
from harness.search.typist import PlanTypist
from harness.search.variation import shifted
from harness.suite.commands import python_script
from harness.suite.model import Case, Expected, Input, Program
from harness.suite.rules import Rules

PORT = """\
total = 0
while True:
    match input("> ").split():
        case ["add", grams] if grams.isascii() and grams.isdigit():
            total += int(grams) * 7
        case ["kilos", kilos] if kilos.isascii() and kilos.isdigit():
            print(int(kilos) * 1000 <= 4_321_000 + 1000)
        case ["weigh"]:
            print(total + 13 < 9100 + 3220 + 13)
"""
SESSION = (b"add 5", b"kilos 2", b"weigh")


@pytest.fixture
def port(tmp_path):
    def port(name, text):
        (tmp_path / name).mkdir()
        (file := tmp_path / name / "main.py").write_text(text)
        return python_script(name, file)

    return port


@pytest.mark.parametrize(
    ("old", "new", "last"),
    [
        pytest.param("13 < 9100", "13 <= 9100", b"weigh", id="a sum exactly at a limit"),
        pytest.param("1000 <= 4", "1000 < 4", b"4322", id="the largest value in other units"),
    ],
)
def test_a_fault_at_a_boundary_is_found(pool, port, old, new, last):
    pair = port("right", PORT), port("wrong", PORT.replace(old, new))
    search = Search(pool, Program("p", pair[0].source.parent, pair), seed=0)
    case = Case("only", Input().with_lines(SESSION), Expected(is_waiting=True))
    assert not [each for each in search.sessions([case], Budget()) if each.suspicions]
    outcomes = islice(search.outcomes(Budget()), 400)
    found = next(each.suspicions[0] for each in outcomes if each.suspicions)
    assert last in found.lines[-1]


def solved(gap_of, line):
    """Solve the one comparison of a program that reads one line, and may refuse it."""

    def measure(typed):
        try:
            return [Step(1, (), {128: gap_of(typed[0].decode())}, set())]
        except ValueError:
            return []

    return [each.decode() for [each] in solutions((line.encode(),), measure, (), Random(0))]


def test_the_solver_tries_the_boundary_and_its_neighbours_in_the_smallest_unit():
    found = solved(lambda dollars: round(float(dollars) * 100) - 123_456, "20")
    assert found[:3] == ["1234.56", "1234.55", "1234.57"]


def test_the_solver_keeps_the_form_of_a_number():
    assert solved(lambda time: int(time.split(":")[1]) - 7, "9:05")[:3] == ["9:07", "9:06", "9:08"]


SHOP = """\
orders, history, mistakes = {}, [], [0]
while True:
    history.append(words := input("> ").split())
    match words:
        case ["order", name]:
            orders[number := str(7001 + 13 * len(orders))] = [name]
            print("order", number, "is open")
        case ["add", number, item] if number in orders:
            orders[number].append(item)
        case ["swap", number, item] if item in orders.get(number, ())[1:] and len(orders) > 2:
            orders[number][0] = item
        case ["list"]:
            rows = []
            rows.extend(orders.values())
            print(*rows)
        case ["total"]:
            print(len(orders))
        case _:
            mistakes[0] += 1
"""


def test_a_command_that_no_session_shows_gets_values_that_the_program_made_up(pool, port):
    """The history and the count of mistakes change with lines that do nothing else."""
    pair = port("right", SHOP), port("wrong", SHOP.replace("[0] = item", "[-1] = item"))
    search = Search(pool, Program("p", pair[0].source.parent, pair), seed=0)
    lines = b"order ann", b"add 7001 tea", b"list", b"total", b"add 7001 jam", b"list"
    case = Case("only", Input().with_lines(lines), Expected(is_waiting=True))
    assert not [each for each in search.sessions([case], Budget()) if each.suspicions]
    outcomes = islice(search.outcomes(Budget()), 400)
    found = next(each.suspicions[0] for each in outcomes if each.suspicions)
    assert found.lines[-1].strip() == b"list"
    assert any(re.fullmatch(rb"swap\s+7\d{3}\s+\S+", each.strip()) for each in found.lines)


def test_a_passage_is_typed_with_the_names_and_dates_of_this_run():
    def typed(screen, **plan):
        typist = PlanTypist(Plan(**plan), "", False)
        typist.show(screen)
        return typist.keys(), typist.log()

    _, learnt = typed(b"Room r7 is free. It is 2024-02-28\n> ", start=(b"book r7 2024-03-01",))
    assert learnt[0].origins[1].sources == ("Room#",)
    assert learnt[0].origins[2][1:] == ("is#", 2)
    known = Repertoire(menus=frozenset([learnt[0].prompt]), passages=[[Round(learnt, True)]])
    later = b"Room k40 is free. It is 2031-12-31\n> "
    lines = Counter(
        typed(later, length=1, repertoire=pickle.dumps(known), seed=seed)[0] for seed in range(100)
    )
    assert lines.most_common(1)[0][0] == b"book k40 2032-01-02\n"


@pytest.mark.parametrize(
    ("token", "amount", "result"),
    [
        ("18.50", 1, "19.50"),
        ("18.5", 0.01, "18.51"),
        ("20", 0.5, "20.5"),
        ("09", 1, "10"),
        ("28/02/2024", 2, "01/03/2024"),
        ("9999-12-31", 1, "9999-12-31"),
    ],
)
def test_a_number_or_a_date_keeps_its_form(token, amount, result):
    assert shifted(token, amount) == result


@pytest.mark.parametrize(
    ("statement", "has_effect"),
    [
        ("data['k'] = 1", True),
        ("data['rows'].append(1)", True),
        ("del data['rows']", True),
        ("total += 1", True),
        ("global count; count = 1", True),
        ("os.devnull and open(os.devnull, 'w').close()", True),
        ("total += data.get('none', 0)", False),
        ("len(data)", False),
        ("fresh = 1", False),
        ("report(data)", False),
    ],
)
def test_only_a_change_that_outlasts_the_line_is_an_effect(statement, has_effect):
    text = f"""import os
def report(data):
    rows = [[]]
    rows[0].append(len(data))
    rows.append(2)
def main(data):
    total = 0
    while True:
        yield
        {statement}
running = main({{"rows": []}})
next(running)
"""
    names, _ = probed(text)
    next(names["running"])
    assert bool(steps_of(Features().end_step(1))[0].effects) == has_effect


TRICKY = '''\
"""The docstring."""
from __future__ import annotations
import enum

class Colour(enum.Enum):
    "Its own."
    RED = 1 if 1 < 2 < 3 else 0
    __hidden: dict[str, 1 < 2] = {}

def noisy(value):
    out.append(value)
    return value

def depth(n):
    return n > 0 and 0 <= depth(n - 1) < n and n

out = [__doc__, Colour.__doc__, Colour.__annotations__, depth(3)]
out.append(noisy(3) < noisy(2) < noisy(9))
out.append([x for x in range(5) if x % 2 if (y := x) != 3] + [y, f"{1 == 1.0}"])
for each in ("a", ["b", 2], ()):
    match each:
        case "a" | "c" as letter: out.append(letter)
        case ["b", *rest]: out.append(rest)
else:
    out.append({"k": 1}.get(*["k"]) == {"k": 1}.get("k"))
'''


def probed(text, has_operands=False):
    """Run a text with probes, and return its names and what they logged."""
    probes = Features(has_operands=has_operands)
    names = {"__name__": "m", **probes.functions()}
    probes.end_step(0)
    exec(Script((("main.py", text),), probes)._code(0, "main.py"), names)
    return names, steps_of(probes.end_step(0))[0]


@pytest.mark.parametrize("has_operands", [False, True])
def test_probes_do_not_change_what_a_port_does(has_operands):
    plain = {"__name__": "m"}
    exec(TRICKY, plain)
    assert probed(TRICKY, has_operands)[0]["out"] == plain["out"]


def test_the_strings_that_are_compared_are_logged():
    text = "word = 'w'\nword == 'a'\nword in ['b']\n{'c': 1}.get(word)"
    text += "\nmatch word.split():\n    case ['d', *_] | 'e': pass"
    pairs = probed(text, has_operands=True)[1].texts
    assert {"".join(sorted(pair)) for pair in pairs} == {"aw", "bw", "cw", "dw", "ew"}


@pytest.mark.parametrize("number", ["{}", "{}.0", "Decimal({})", "Fraction({})"])
def test_a_comparison_says_when_numbers_of_any_kind_are_equal(number):
    for value in (6, 7):
        text = f"from decimal import *\nfrom fractions import *\n{number.format(value)} <= 7"
        assert max(split(each)[1] for each in probed(text)[1].features) == EQUAL + 7 - value


def run_of(name, *replies):
    typed_at = [len("".join(replies[:count])) for count in range(1, len(replies))]
    output = "".join(replies).encode()
    return Transcript(output, Ending.WAITING, None, tuple(typed_at), implementation=name)


@pytest.mark.parametrize(
    ("theirs", "rest"),
    [
        ("Bob\nHowdy, Bob, 12 left\n? ", None),
        ("Bob\nHowdy, Bob, 13 left\n? ", "13 left\n"),
        ("Bob\nHi, Bob, 12 left\n? ", "Hi, Bob, 12 left\n"),
    ],
)
def test_only_the_known_changes_are_overlooked(theirs, rest):
    first = run_of("a", "? ", "Ann\nHello, Ann, 5 left\n? ")
    second = run_of("b", "Banner\n? ", "Ann\nHowdy, Ann, 5 left\n? ")
    known = KnownChanges().adding((b"Ann",), first, second)
    first = run_of("a", "? ", "Bob\nHello, Bob, 12 left\n? ")
    second = run_of("b", "Banner\n? ", theirs)
    found = known.disagreement((b"Bob",), first, second, Rules())
    assert (found and found.sides[1].rest) == rest
    third = replace(second, implementation="c")
    assert known.disagreement((b"Bob",), first, third, Rules()).lines == ()
