"""The warnings for what upstream would reject or run differently, and their advice."""

import re

import pytest

from eml_interp import check

REJECTS, DIFFERS = "W_UPSTREAM_REJECTS", "W_UPSTREAM_DIFFERS"
SETUP = "7 => a\n5 => b\n[3, 4] => xs\n[len] => fs\n"
MATRIX = "<M>([[1, 2]]) => m\n"
ASYNC = """\
async def g():
  return 1.5
@temporal_loop
async def f():
  return {}
run_temporal(f)^0"""
LOOP = "{}def f():\n  return 1\n"


def warnings(text):
    return [each for each in check(text, portable=True) if each.code in (REJECTS, DIFFERS)]


# A program, its warning, and the program after following that warning's advice.
MENDED = [
    ("x^+a + 2\nx^0", REJECTS, "a + 2 => x\nx^0"),
    ("a^+len(xs)\na^0", REJECTS, "a += len(xs)\na^0"),
    ("a^*b - 1\na^0", REJECTS, "a *= b - 1\na^0"),
    ("a^-xs[0]\na^0", REJECTS, "a -= xs[0]\na^0"),
    ("x^+-2²\nx^0", REJECTS, "-2² => x\nx^0"),
    ("x^+1.e3\nx^0", REJECTS, "1.e3 => x\nx^0"),
    ("a^%4\na^0", REJECTS, "a %= 4\na^0"),
    ("fs[0](xs)^0", REJECTS, "fs[0] => action\naction(xs)^0"),
    ("xs.count^+(3)^0", REJECTS, "xs.count(3)^0"),
    ("1e3^0", REJECTS, "1000.0^0"),
    ("2.5E-3^0", REJECTS, "0.0025^0"),
    ("1e300^0", REJECTS, 'float("1e300")^0'),
    ("a^2.e0^0", REJECTS, "a^2.0^0"),
    ("[1:1.e1]^0", REJECTS, "[1:10.0]^0"),
    ("[1:--3]^0", REJECTS, "[1:3]^0"),
    ("-(2^2)^0", REJECTS, "(0 - (2^2))^0"),
    ("1 => (xs)[0]\nxs^0", REJECTS, "1 => xs[0]\nxs^0"),
    ("def f(a, # one\n):\n  a^0\nf(1)", REJECTS, "def f(a):\n  a^0\nf(1)"),
    ("@hot(1,)\ndef f():\n  1^0\nf()", REJECTS, "@hot(1)\ndef f():\n  1^0\nf()"),
    ("a and¬b^0", REJECTS, "a and ¬b^0"),
    (MATRIX + "m^T.shape^0", REJECTS, MATRIX + "(m^T).shape^0"),
    (MATRIX + "mᵀ^2^0", REJECTS, MATRIX + "(mᵀ)^2^0"),
    ("a * (b % 3)^0", DIFFERS, "b % 3 => part\na * part^0"),
    ("0.1 + (0.2 + 0.3)^0", DIFFERS, "0.1 + [0.2 + 0.3][0]^0"),
    ("7 * ((5 % 3) * 2)^0", DIFFERS, "7 * [(5 % 3) * 2][0]^0"),
    ("(a > b) > 1^0", DIFFERS, "[a > b][0] > 1^0"),
    ("3 in xs == True^0", DIFFERS, "[3 in xs][0] == True^0"),
    ("(a or b) in xs^0", DIFFERS, "[a or b][0] in xs^0"),
    ("(-2)^2^0", DIFFERS, "[-2][0]^2^0"),
    ("(-1.5).hex()^0", DIFFERS, "[-1.5][0].hex()^0"),
    ("(1).real^0", DIFFERS, "[1][0].real^0"),
    ("[x for x in (a ? xs : [])]^0", DIFFERS, "[x for x in [a ? xs : []][0]]^0"),
    (ASYNC.format("(await g()).hex()"), DIFFERS, ASYNC.format("[await g()][0].hex()")),
    ('"2 × m²"^0', DIFFERS, '"2 " + chr(215) + " m" + chr(178)^0'),
    ("xs^++[1]\nxs^0", DIFFERS, "+[1] => xs\nxs^0"),
    (
        "try:\n  1 / 0\nexcept Exception as list:\n  list^0",
        DIFFERS,
        "try:\n  1 / 0\nexcept Exception as error:\n  error^0",
    ),
    (LOOP.format("@temporal_loop\n") + "f()^0", DIFFERS, LOOP.format("") + "f()^0"),
    (
        LOOP.format("@temporal_loop(colour=1)\nasync ") + "run_temporal(f)^0",
        DIFFERS,
        LOOP.format("@temporal_loop()\nasync ") + "run_temporal(f)^0",
    ),
    (
        LOOP.format("async ") + "run_temporal(f)^0",
        DIFFERS,
        LOOP.format("@temporal_loop\nasync ") + "run_temporal(f)^0",
    ),
]


@pytest.mark.parametrize(("text", "code", "mended"), MENDED, ids=[row[0][-30:] for row in MENDED])
def test_the_advice_is_portable_and_means_the_same(run, text, code, mended):
    [warning] = warnings(SETUP + text)
    assert warning.code == code
    advised = [each for each in re.findall("`(.*?)`", warning.hint) if each not in text]
    assert not advised or any(each in mended for each in advised)
    assert warnings(SETUP + mended) == []
    before = run(SETUP + text)
    assert (before.status, bool(before.out)) == (0, True)
    assert run(SETUP + mended) == before


@pytest.mark.parametrize(
    ("text", "code", "column"),
    [
        ("\ufeff1^0", REJECTS, 1),
        (b"\xef\xbb\xbf1^0", REJECTS, 1),
        ("with (a, b):\n  pass", DIFFERS, 6),
        ("with a as list:\n  pass", DIFFERS, 11),
        ("async def f():\n  await m^T", DIFFERS, 3),
    ],
)
def test_other_warnings(text, code, column):
    assert [(each.code, each.column) for each in warnings(text)] == [(code, column)]


@pytest.mark.parametrize(
    "text",
    [
        "x^+-1\nx^*(1 + 2)\nx^+Σ(i, i in [1:2])\ny^+[i for i in x]\nz^+{1: 2}",
        "9 - (a - 1) + a / (b * c) + (a + b) * c + 7 * 2",
        "7 * (5 * 3)\n1 + (2 - -3)",
        "(not a) == b\n(a + b) in c\n(-2^2)^2",
        "(m^T).shape\n(f)(1,)\nf^+(1)\na.b(1)",
        "1.e3 + -(1) + --1 + 00",
        '# a × b\n"é" × 2',
        "def run_temporal(f):\n  pass\nrun_temporal(1)",
    ],
)
def test_portable_text_has_no_warning(text):
    assert not [each for each in check(text, portable=True) if each.is_error]
    assert warnings(text) == []


def test_the_warnings_are_given_only_on_request():
    assert check("1e3 * (2 / 3)") == []
