"""The hints that `eml-interp check` gives for valid programs that are probably wrong."""

import re

import pytest

from eml_interp.analysis.mistakes import find_mistakes
from eml_interp.analysis.passes import analyse
from eml_interp.syntax.source import Source

MODULES = {
    "shapes": """\
3 => sides
def area(w, h):
    return w * h
class Box:
    def __init__(self, size):
        size => self.size
    def grow(self, by):
        return self.size + by
"""
}
F = "def f(a):\n  return a\n"
CLASS = "class C:\n  def m(self, a):\n    return a\n"


def hints(text, modules=MODULES):
    texts = {f"{name}.eml": each for name, each in {"main": text, **modules}.items()}
    analysed = {file: analyse(Source.of(each, file)) for file, each in texts.items()}
    return [hint for _, hint in find_mistakes(analysed)]


# A program, the line and words of its hint, and a replacement in it that follows the advice.
FAILING = [
    ("1 => total\ntotl^0", 2, "'totl' is not defined", "totl", "total"),
    ("true^0", 1, "'true' is not defined", "true", "True"),
    ("math.pi^0", 1, "'math' is not defined", "math.pi", "import math\nmath.pi"),
    ("shapes.sides^0", 1, "is not defined", "shapes.", "import shapes\nshapes."),
    ("isinstance([], list)^0", 1, "'list' is not defined", "list", "type([])"),
    ("x^+(1 + 2)", 1, "'x' is not defined", "x^+(1 + 2)", "1 + 2 => x"),
    ("[i for i in [1]]\ni^0", 2, "'i' is not defined", "i^0", ""),
    ("def g():\n  1 => y\ny^0", 3, "'y' is not defined", "y^0", ""),
    ("f(1)\n" + F, 1, "'f' has no value yet", "f(1)\n" + F, F + "f(1)"),
    ("for i in [1]:\n  t += i", 2, "'t' has no value yet", "for", "0 => t\nfor"),
    ("for i in [1]:\n  t + i => t", 2, "'t' has no value yet", "for", "0 => t\nfor"),
    ("0 => k\ndef g():\n  k += 1\ng()", 3, "cannot read the one outside", "k += 1", "k + 1"),
    (
        "class C:\n  1 => size\n  def m(self):\n    size^0\nC().m()",
        4,
        "'size' is not defined",
        "size^0",
        "self.size^0",
    ),
    ("import shapes\nshapes.side^0", 2, "'shapes' has no 'side'", ".side", ".sides"),
    (F + "f(1, 2)", 3, "takes 1 argument, but this call gives 2", "f(1, 2)", "1 => a\nf(a)"),
    ("import shapes\nshapes.area(1)", 2, "takes 2 arguments", "area(1)", "area(1, 2)"),
    ("import shapes\nshapes.Box()", 2, "'Box' takes 1 argument", "Box()", "Box(1)"),
    ("import shapes\nshapes.Box(1) => b\nb.grow()", 3, "'grow' takes 1", "grow()", "grow(1)"),
    (CLASS + "C(1)", 4, "'C' takes 0 arguments", "C(1)", "C()"),
    (CLASS + "C.m(1)", 4, "'m' takes 2 arguments", "m(1)", "m(C(), 1)"),
    (CLASS + "  def k(self):\n    self.m()\nC().k()", 5, "'m' takes 1", "m()", "m(1)"),
    ("class C:\n  def m():\n    1\nC().m()", 4, "receive its object", "m():", "m(self):"),
]


@pytest.mark.parametrize(("text", "line", "words", "old", "new"), FAILING, ids=ascii)
def test_a_failing_program_gets_a_hint_whose_advice_mends_it(run, text, line, words, old, new):
    [hint] = hints(text)
    assert (hint.code, hint.line, words in hint.message) == ("HINT", line, True)
    assert f"line {line}" in run(text, modules=MODULES).err
    mended = text.replace(old, new)
    for code in re.findall("`(.*?)`", hint.hint or "")[-1:]:
        assert code.removeprefix("…").partition("(")[0] in mended
    assert (hints(mended), run(mended, modules=MODULES).status) == ([], 0)


@pytest.mark.parametrize(
    ("loop", "lost", "total"),
    [
        ("for x in [1:3]:\n  t^+x", "3", "6"),
        ("for x in [1:3]:\n  if x > 1:\n    t^+1", "1", "2"),
        ("for x in [1:2]:\n  for y in [1:2]:\n    t^+x * y", "4", "9"),
        ('for x in "ab":\n  t^+x + "."', "b.", "a.b."),
    ],
)
def test_a_first_overlay_in_a_loop_gets_a_hint_whose_advice_makes_it_add(run, loop, lost, total):
    [hint] = hints(loop)
    assert (hint.line, "assigns on every pass" in hint.message) == (loop.count("\n") + 1, True)
    mended = f"{re.search('`(.*?)`', hint.hint)[1]}\n{loop}"
    assert (run(f"{loop}\nt^0").out, run(f"{mended}\nt^0").out) == (f"{lost}\n", f"{total}\n")
    assert hints(mended) == []


@pytest.mark.parametrize(
    "text",
    [
        'for x in [1:2]:\n  t^+0\n  s^+""\n  d^+{}\n  found^+False\n  xs^+[x]',
        "for x in [1:2]:\n  product^+1\n  for y in [1:2]:\n    product^*y",
        "for x in [1:2]:\n  def g():\n    t^+x",
        "def g():\n  return later\n1 => later\ng()",
        "for i in [1:2]:\n  if i > 1:\n    previous^0\n  i => previous",
        "len([])\n1 => len",
        "1 => x\nclass C:\n  x + 1 => x\n  [y for y in [x]] => ys",
        "def g(a):\n  def h():\n    return [a + b for b in [1]]\n  return h()\ng(1)",
        "try:\n  nowhere\nexcept NameError as e:\n  e^0",
        F + "try:\n  f()\nexcept TypeError:\n  pass",
        'globals().update({"x": 1})\nx^0',
        "(__name__, __file__)^0\n<M>([1])\nnp.zeros(1)",
        "@cold\n@unknown(anything)\n" + F + "functools.partial(f)",
        F + "max => f\nf(1, 2)",
        F + "def g(f):\n  f(1, 2)\ng(max)",
        CLASS + "C() => c\nmax => c.m\nc.m(1, 2)",
        CLASS + "C().m(1)\nC.m(C(), 1)",
        "import shapes\n1 => shapes.colour\n(shapes.colour, shapes.__name__)^0",
        "import math\nmath.pi",
    ],
    ids=ascii,
)
def test_a_sound_program_gets_no_hint(run, text):
    assert (hints(text), run(text, modules=MODULES).status) == ([], 0)


def test_a_name_that_another_module_sets_is_defined():
    assert hints("import log\n1 => log.level", {"log": "def show():\n  level^0"}) == []


@pytest.mark.parametrize("text", ["x = 3\nx^0", "x^-1\nx^0", "sorted([], key=len, reverse=1)"])
def test_a_mistake_that_has_a_diagnostic_gets_no_second_one(text):
    assert hints(text) == []
