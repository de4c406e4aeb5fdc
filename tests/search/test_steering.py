"""The parts of `explore` that find faults at boundaries. Every search is bounded by a count."""

import builtins
from dataclasses import replace
from random import Random

import pytest
from harness.explore.distinguish import MUTANT, Distinguisher
from harness.explore.features import EQUAL, split
from harness.explore.feedback import ProbeFeedback
from harness.explore.guide import guides_of
from harness.explore.known import KnownChanges
from harness.explore.python_probes import PythonProbes
from harness.explore.recorder import Comparison, Exchange, InputLog
from harness.explore.search import Search
from harness.explore.solver import Solver

from harness.run.model import Ending, Transcript
from harness.run.pool import Pool
from harness.suite.commands import python_script
from harness.suite.model import Case, Expected, Input, Program
from harness.suite.rules import Rules

PORT = """\
total, names = 0, []
while True:
    match input("> ").split():
        case ["add", grams] if grams.isascii() and grams.isdigit():
            total += int(grams) * 7
        case ["kilos", kilos] if kilos.isascii() and kilos.isdigit():
            print(int(kilos) * 1000 <= 4_321_000 + 1000)
        case ["weigh"]:
            print(total + 13 < 9100 + 3220 + 13)
        case ["name", name] if name.isalpha():
            print(name.lower() in [each.lower() for each in names])
            names.append(name)
        case ["greet"] if names:
            print("Hello")
        case ["code", text]:
            print(text.translate(str.maketrans("qxzJV7", "123456")))
"""
SESSION = (b"add 5", b"kilos 2", b"weigh", b"name Ann", b"greet", b"code abc")


@pytest.fixture(scope="module")
def pool():
    with Pool(2) as pool:
        yield pool


@pytest.fixture
def port(tmp_path):
    def port(name, text):
        (tmp_path / name).mkdir()
        (file := tmp_path / name / "main.py").write_text(text)
        return python_script(name, file)

    return port


def program_of(*implementations):
    case = Case("only", Input().with_lines(SESSION), Expected(is_waiting=True))
    return Program("p", implementations[0].source.parent, implementations, (case,))


@pytest.mark.parametrize(
    ("old", "new", "last"),
    [
        pytest.param("13 < 9100", "13 <= 9100", b"weigh", id="a sum exactly at a limit"),
        pytest.param("1000 <= 4", "1000 < 4", b"4322", id="the largest value in other units"),
        pytest.param("zJV7", "zJW7", b"code", id="a character in a table"),
        pytest.param(
            "name.lower() in [each.lower()",
            "name.casefold() in [each.casefold()",
            b"name",
            id="Unicode's rules of case",
        ),
        pytest.param(
            'print("Hello")',
            'print("Hi" if names[-1] == "toor"[::-1] else "Hello")',
            b"greet",
            id="a word that the port treats specially, later on",
        ),
    ],
)
def test_a_fault_at_a_boundary_is_found(pool, port, old, new, last):
    program = program_of(port("right", PORT), port("wrong", PORT.replace(old, new)))
    search, outcomes = Search(pool, program, guides_of(program, program), seed=0), []
    assert not [each for each in search.sessions(program.cases) if each.suspicions]

    def goes_on():
        return len(outcomes) < 600 and not any(each.suspicions for each in outcomes)

    for outcome in search.outcomes(goes_on=goes_on):
        outcomes.append(outcome)
    found = next(each.suspicions[0] for each in outcomes if each.suspicions)
    assert last in found.lines[-1]


def test_a_mutant_is_told_from_its_original_on_the_terminal(pool, port):
    original = port("original", PORT)
    distinguisher = Distinguisher(pool, program_of(original), original, seed=0)
    mutant = port("changed", PORT.replace("1000 <= 4", "1000 < 4"))
    found = distinguisher.find(mutant, "main.py", [7], seconds=300)
    assert int(found.given.lines[-1].split()[1]) == 4322
    assert [run.output.split()[-2] for run in found.pair] == [b"True", b"False"]
    assert not found.transcripts[MUTANT].is_forked
    assert distinguisher.find(port("same", PORT), "main.py", [7], seconds=0.1) is None


def solutions(gaps_of, *lines):
    """Solve for site 1, of a program whose gaps by site follow from its lines, or that refuses."""

    def measure(typed):
        try:
            gaps = gaps_of(*(each.decode() for each in typed))
        except ValueError:
            gaps = {}
        exchanges = [Exchange(line, effect, 0) for effect, line in enumerate(typed)]
        keyed = {Comparison(len(lines), site, 0): gap for site, gap in gaps.items()}
        return InputLog(exchanges, gaps=keyed)

    found = Solver(measure, Random(0)).solutions(tuple(map(str.encode, lines)), {1: 1})
    return [" ".join(each.decode() for each in typed) for typed in found]


def test_the_solver_tries_the_boundary_and_its_neighbours_in_the_smallest_unit():
    found = solutions(lambda dollars: {1: round(float(dollars) * 100) - 123_456}, "20")
    assert found == ["1234.56", "1234.55", "1234.57"]


def test_the_solver_combines_numbers_and_keeps_their_form():
    def gaps(time):
        hours, minutes = map(int, time.split(":"))
        return {1: 60 * hours + minutes - 1025} if 0 <= minutes < 60 else {}

    assert solutions(gaps, "9:30") == ["17:05", "17:04", "17:06"]


def test_the_solver_follows_a_curve():
    assert "70" in solutions(lambda side: {1: int(side) ** 2 - 4900}, "60")


def test_the_solver_moves_another_number_to_get_past_a_guard():
    def gaps(stock, sold):
        guard = {2: int(sold) - int(stock)}
        return guard | ({1: int(sold) - 900} if guard[2] <= 0 else {})

    assert solutions(gaps, "50", "20")[0] == "930 900"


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


@pytest.fixture
def probes(monkeypatch):
    monkeypatch.setattr(builtins, "__probes__", None, raising=False)
    return PythonProbes()


def test_probes_do_not_change_what_a_port_does(probes):
    plain, probed = {"__name__": "m"}, {"__name__": "m"}
    exec(TRICKY, plain)
    exec(probes.compile(TRICKY.encode(), "main.py"), probed)
    assert probed["out"] == plain["out"]
    compared = [pair for pairs in probes.operands.values() for pair in pairs]
    assert all(pair in compared for pair in [(3, 2), ("a", "c"), ("b", "b"), ({"k": 1}, "k")])


@pytest.mark.parametrize("number", ["{}", "{}.0", "Decimal({})", "Fraction({})"])
def test_a_comparison_says_when_numbers_of_any_kind_are_equal(probes, number):
    for value in (6, 7):
        text = f"from decimal import *\nfrom fractions import *\n{number.format(value)} <= 7"
        exec(probes.compile(text.encode(), "main.py"), {})
        details = [split(each)[1] for each in ProbeFeedback(probes).response("", b"").features]
        assert max(details) == EQUAL + 7 - value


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
