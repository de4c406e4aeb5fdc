import pytest

from eml_interp import transpile


@pytest.mark.parametrize(
    ("eml", "python"),
    [
        ("((a)) + (b * c) - (d - e)", "a + b * c - (d - e)"),
        ("a * (b % c)", "a * (b % c)"),
        ("(a < b) = c", "(a < b) == c"),
        ("a in b == c", "(a in b) == c"),
        ("a and (b and c) or (d or e)", "a and b and c or d or e"),
        ("not (a = b)", "not a == b"),
        ("(-2)^2 + -2^2 + +x", "(-2)**2 + -2**2 + x"),
        ("(a ? b : c) ? d : (e ? f : g)", "d if (b if a else c) else f if e else g"),
        ("[1:6]", "range(1, 7)"),
        ("[0:n - 1]", "range(0, n)"),
        ("[0:n - 2]", "range(0, n - 2+1)"),
        ("[-9:-1]", "range(-9, 0)"),
        ("[0:a or b]", "range(0, (a or b)+1)"),
        ("[1.50, .5, 1E3]", "[1.50, .5, 1E3]"),
        ("'é\"\\0\\d\n'", '"é\\"\\u0000\\\\d\\n"'),
        ("((1,), (1, 2,), (), {1,}, {},)", "((1,), (1, 2), (), {1}, {})"),
        ("a[:] + a[1:] + a[:2]", "a[:] + a[1:] + a[:2]"),
        ("x^0('')  # gone", 'print(x, end="")'),
        ("list(list).list", "list(lst).list"),
        ("x^+1\nx^+1\nx^+[1]\nx^+(1)", "x = 1\nx += 1\nx = [1]\nx(1)"),
        ("with (a, b):\n\tpass", "with ((a, b)):\n    pass"),
        ("if a:\n\t1\nelse:\n\tif b:\n\t\t2", "if a:\n    1\nelif b:\n    2"),
    ],
)
def test_text(eml, python):
    assert transpile(eml) == f"{python}\n"


def test_imports_decorators_and_blank_lines():
    eml = """\
import math
@cold
@timed(1)
def f(m):
    def g():
        return m^T
    return g
@hot
@plain
async def h():
    raise
class A:
    @cold
    def m(self):
        pass
    1 => x
f(1)
"""
    assert transpile(eml).split("\n") == [
        *["import functools", "import numpy as np", "", "import math", ""],
        *["@functools.cache", "# @timed(...)", "def f(m):", "    def g():"],
        *["        return np.transpose(m)", "    return g", ""],
        *["# @hot: dynamic state — not cached", "# @plain", "async def h():", "    raise", ""],
        *["class A:", "    def m(self):", "        pass", "    x = 1", "", "f(1)", ""],
    ]


def test_nothing_expands_to_nothing():
    assert transpile("# just a comment\n") == ""
