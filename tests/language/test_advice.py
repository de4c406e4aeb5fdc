"""Every hint's advice runs. The advice for portability is tested in test_portability.py."""

import re

import pytest

from eml_interp import check
from eml_interp.syntax import hints

SETUP = """\
7 => a
2 => b
2 => n
True => c
[3, 1, 2] => xs
2 => step
def f(x):
    return 0 - x
"""
MODULES = {"m": "1 => name"}

# A mistake, the program after following its hint, and what that prints.
MENDED = [
    ("x = 3", "3 => value\nvalue => name\nname^0", "3"),
    ("x = a < b", "a < b => value\nvalue => name\nname^0", "False"),
    ("n := 3", "3 => value\nvalue => name\nname^0", "3"),
    ("n++", "n += 1\nn^0\nn -= 1\nn^0", "3\n2"),
    ("from m import name", "import m\nm.name^0", "1"),
    ("import m as k", "import m\nm.name^0", "1"),
    (
        "import a.b",
        'import importlib\nimportlib.import_module("a.b") => b\nb.name^0',
        "in a package",
    ),
    ('f"n = {n}"', '"n = " + str(n)^0\n"n = %d" % n^0', "n = 2\nn = 2"),
    ('b"text"', '"text".encode()^0', "b'text'"),
    (r'r"\n"', r'"\\n"^0', r"\n"),
    ("a // b", "(divmod(a, b)[0], int(a / b))^0", "(3, 3)"),
    ("a ** 2", "(a^2, pow(a, n))^0", "(49, 49)"),
    ("max(*xs, **{})", "max(xs)^0", "3"),
    ("a^n", "pow(a, n)^0", "49"),
    ("(a)^-1", "1 => a\n(pow(a, -1), 1 / a^2)^0", "(1.0, 1.0)"),
    ("a^0.0", "pow(a, 0)^0", "1"),
    ("xs[0]^+1", "xs[0] += 1\nxs^0", "[4, 1, 2]"),
    ("a^2^3", "(a^2)^3^0", "117649"),
    ("-x", "3 => x\n0 - x^0", "-3"),
    ("a not in b", "xs => b\nnot (a in b)^0", "True"),
    ("a is None", "(a == None, a != None)^0", "(False, True)"),
    ("a if c else b", "c ? a : b^0", "7"),
    ("def g(x=1):\n  x^0", "def g(x):\n  x^0\ng(1)", "1"),
    ("def g(x: int):\n  x^0", "def g(x):\n  x^0\ng(1)", "1"),
    ("a < b < c", "a < b and b < c^0", "False"),
    (
        "class E(Exception):\n  1 => x",
        'type("E", (Exception,), {}) => E\ntry:\n  raise E("no")\nexcept E as e:\n  e^0',
        "no",
    ),
    ("for i, x in [(1, 2)]:\n  1", "for pair in [(1, 2)]:\n  pair[0] + pair[1]^0", "3"),
    (
        "try:\n  xs[9]\nexcept (KeyError, IndexError):\n  1^0",
        "try:\n  xs[9]\nexcept KeyError:\n  1^0\nexcept IndexError:\n  1^0",
        "1",
    ),
    ("while 0:\n  1\nelse:\n  2^0", "while 0:\n  1\n2^0", "2"),
    (
        "xs[0:3:2]",
        "0 => a\n3 => b\n(xs[slice(a, b, step)], list(range(a, b, step)))^0",
        "([3, 2], [0, 2])",
    ),
    ("Σ(x, x in xs)", "1 => e\n(Σ(e, x in [a:b]), sum([e for x in xs]))^0", "(0, 3)"),
    ("sum(x for x in xs)", "sum([x for x in xs])^0", "6"),
    ("if c: a^0", "if c:\n  a^0", "7"),
    ("lambda: 1", "def g():\n  return 1\ng()^0", "1"),
    ("def g():\n  global a", "def g():\n  xs[0] += 1\ng()\nxs[0]^0", "4"),
    ("assert c", "if not (c):\n  raise AssertionError()\n1^0", "1"),
    ("del xs[0]", "0 => key\nxs.pop(key)\nxs^0", "[1, 2]"),
    ("a && b", "a and b or not c^0", "2"),
    ("{1} | {2}", "({1}.union({1}), {1}.intersection({2}))^0", "({1}, set())"),
    ("\u2211(i, i in [1:2])", "Σ(i, i in [1:2]) + SUM(i, i in [1:2])^0", "6"),
    ("a^0; b^0", "a^0\nb^0", "7\n2"),
    ("a + \\\n b", "(a +\n b)^0", "9"),
    ("\u201cx\u201d^0", "\"x\" + 'y'^0", "xy"),
    ("a \u2013 b", "a - b^0", "5"),
    ("a\xa0+ b", "a + b^0", "9"),
    ("a\u200b^0", "a^0", "7"),
    ("1 => f(a).attr", "f => i\n{} => d\nf => d[i]\n1 => d[i].attr\nf.attr^0", "1"),
    ("await f()", "async def f():\n  return 1\nrun_temporal(f)^0", "1"),
    ("f(x=3)", "f(3)^0", "-3"),
]


@pytest.mark.parametrize(("text", "mended", "printed"), MENDED, ids=[ascii(m[0]) for m in MENDED])
def test_the_advice_for_a_python_habit_runs(run, tmp_path, text, mended, printed):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "b.py").write_text("name = 'in a package'")
    [diagnostic] = check(SETUP + text)
    for code in re.findall("`(.*?)`", diagnostic.hint):
        assert code in mended or code in text
    assert run(SETUP + mended, modules=MODULES) == (0, f"{printed}\n", "")


def test_every_syntax_hint_is_in_the_table():
    given = {diagnostic.hint for text, *_ in MENDED for diagnostic in check(SETUP + text)}
    assert {each.hint for each in hints._HINTS} <= given


@pytest.mark.parametrize(
    ("call", "printed"),
    [
        ("sorted(xs, key=f)", "[3, 2, 1]\n"),
        ("sorted(xs, key = abs, reverse=c and a > b)", "[3, 2, 1]\n"),
        ("max(xs, key=f)", "1\n"),
        ("min([], default=c ? a : b)", "7\n"),
        ("xs.sort(reverse=True)", "None\n"),
        ("round(2.567, ndigits=1)", "2.6\n"),
        ('print(a, b, sep="=")', "7=2\nNone\n"),
        ('print(a + b, end="!")', "9!"),
    ],
)
def test_the_advice_for_a_keyword_argument_runs_as_it_is_given(run, engine, call, printed):
    [diagnostic] = check(f"{SETUP}{call}\n0 => key")
    advice = "\n".join(re.findall("`(.*?)`", diagnostic.hint))
    shown = advice if "^0" in advice else f"{advice}^0"
    assert run(SETUP + shown, engine=engine) == (0, printed, "")
