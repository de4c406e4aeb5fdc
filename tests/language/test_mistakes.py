"""The hints that `eml-interp check` gives for valid programs that are probably wrong."""

import re
import textwrap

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
GRID = """\
class Grid:
  def __init__(self):
    [0] => self.cells
    1 => self.size
  def m(self):
"""


def hints(text, modules=MODULES):
    texts = {f"{name}.eml": each for name, each in {"main": text, **modules}.items()}
    analysed = {file: analyse(Source.of(each, file)) for file, each in texts.items()}
    return [hint for _, hint in find_mistakes(analysed, texts)]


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
    ("0 => x\nx^+(2*3)", 2, "calls 'x', which is not a function", "^+(2*3)", " += 2*3"),
    ("len([]) => x\nx⁺(1 + 2) * 3", 2, "calls 'x'", "⁺", " += "),
    ("def g(t):\n  t^+(1)\n  return t * 2\ng(1)", 2, "calls 't'", "^+", " += "),
    ("def g(t, a):\n  t^+(a * 2)\n  return t\ng(1, 2)", 2, "calls 't'", "^+", " += "),
    ("def g(t):\n  t^+1\n  t^+(1)\ng(1)", 3, "calls 't'", "^+(", " += ("),
    ("for i in [1:2]:\n  i(2)", 2, "calls 'i'", "i(2)", "i += 2"),
    (GRID + "    self.size^+(1)\nGrid().m()", 6, "calls 'size'", "^+", " += "),
    ("sum([1]) => sum\nsum([2])", 2, "calls 'sum'", "=> sum", "=> total"),
    ("0 => sum\nΣ(i, i in [1:2])", 2, "the 'sum' of line 1 hides", "=> sum", "=> total"),
    ("def g():\n  Σ(i, i in [1:2]) => sum\ng()", 2, "`Σ` uses", "sum", "total"),
    ("for k in [1:2]:\n  Σ(i, i in [1:k]) => sum", 2, "`Σ` uses", "sum", "total"),
    ("def g():\n  Σ(i, i in [1:2])\n0 => sum\ng()", 2, "of line 3", "sum", "total"),
    ("def sum(a, b):\n  pass\nΣ(i, i in [1:2])", 3, "`Σ` uses", "sum", "add"),
    ("def g(range):\n  [1:range]\n  [0:1]\ng(2)", 2, "`[a:b]` uses", "range", "size"),
    ("2 => max\nmax => range\n[1:2]", 3, "`[a:b]` uses", "range", "size"),
    ("True => print\n1^0", 2, "`^0` uses Python's `print`", "print", "is_shown"),
    ("2 => np\n<M>([1])", 2, "`<M>` uses Python's `np`", "np", "points"),
    ("import shaps", 1, "no shaps.eml beside this file", "shaps", "shapes"),
    ("def g():\n  import radnom\ng()", 2, "no Python module 'radnom'", "radnom", "random"),
    (GRID + "    self.cels^0\nGrid().m()", 6, "'Grid' has no 'cels'", "cels", "cells"),
    (GRID + "    self.siz += 1\nGrid().m()", 6, "has no 'siz'", "siz +", "size +"),
    (GRID + "    1 => self.cels[0]\nGrid().m()", 6, "has no 'cels'", "cels", "cells"),
    ("import shapes\nshapes.Box(1) => b\nb.gro(1)", 3, "'Box' has no 'gro'", "gro", "grow"),
    ("class C:\n  1 => limit\nC.limt", 3, "'C' has no 'limt'", "limt", "limit"),
]


@pytest.mark.parametrize(("text", "line", "words", "old", "new"), FAILING, ids=ascii)
def test_a_failing_program_gets_a_hint_whose_advice_mends_it(run, text, line, words, old, new):
    [hint] = hints(text)
    assert (hint.code, hint.line, words in hint.message) == ("HINT", line, True)
    assert f"line {line}" in run(text, modules=MODULES).err
    mended = text.replace(old, new)
    for code in re.findall("`(.*?)`", hint.hint or "")[-1:]:
        assert code.strip("…").partition("(")[0] in mended or "another name" in hint.hint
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
    ("start", "body", "unchanged"),
    [
        ("0", "x^+1", "0"),
        ("5", "x^+1\n  return x", "5"),
        ("5", "x^+a\n  return x", "5"),
        ("0", "x^+a * 2\n  return x", "0"),
        ("0", "x^+1\n  x^+1", "0"),
        ("0", "for i in [1:2]:\n    x^+i", "0"),
        ('"a"', 'x^+"b"', "a"),
        ("[]", "x^+[a]\n  return x", "[]"),
        ("False", "True => x", "False"),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_function_that_seems_to_change_an_outer_variable(run, start, body, unchanged, is_nested):
    text = f"{start} => x\ndef g(a):\n  {body}\ng(1)\nx^0"
    if is_nested:
        text = f"def main():\n{textwrap.indent(text, ' ')}\nmain()"
    [hint] = hints(text)
    assert hint.message.endswith(f"leaves that of line {1 + is_nested} unchanged")
    assert run(text).out == f"{unchanged}\n"


@pytest.mark.parametrize(
    ("text", "replaced", "added"),
    [
        ("[1] => xs\nxs^+[2]\nxs^0", [2], [1, 2]),
        ("[] => xs\nfor i in [1:2]:\n  xs^+[i, 0]\nxs^0", [2, 0], [1, 0, 2, 0]),
        ("[1] => xs\nxs^+[xs[-1] + 1]\nxs^0", [2], [1, 2]),
        ("def g(xs):\n  xs^+[i for i in [2]]\n  xs^0\ng([1])", [2], [1, 2]),
    ],
)
def test_an_overlay_that_replaces_a_list(run, text, replaced, added):
    [hint] = hints(text)
    assert ("replaces 'xs'" in hint.message, "`xs += […]`" in hint.hint) == (True, True)
    mended = text.replace("^+", " += ")
    assert (run(text).out, run(mended).out, hints(mended)) == (f"{replaced}\n", f"{added}\n", [])


@pytest.mark.parametrize(
    "text",
    [
        # A function's own variable, with the name of an outer one
        "0 => t\ndef g(xs):\n  t^+0\n  for x in xs:\n    t^+x\n  return t",
        "0 => p\ndef g(x):\n  p^+1\n  p^*x\n  return p",
        "5 => k\ndef g(xs):\n  k^+len(xs)\n  return k",
        "0 => t\ndef g(x):\n  t^+x * 2\n  return t\nt^+g(1)",
        "[] => r\ndef g(xs):\n  r^+[x for x in xs]\n  return r",
        "0 => t\ndef g(t):\n  t^+1",
        "0 => t\ndef g(xs):\n  xs.pop() => t",
        "0 => t\ndef g():\n  2 => t\n  def h():\n    return t",
        "def g():\n  0 => unused\n1 => unused",
        "0 => t\nclass C:\n  t^+1",
        # A list that is meant to be replaced
        "xs^+[1, 2]\nxs^+[xs[1], xs[0]]\nxs^+[x for x in xs if x]\nxs^+[]",
        "None => best\nbest^+[1, 2]\nr^+[1:2]\nr^+[3:4]",
        "if 1:\n  xs^+[1]\nelse:\n  xs^+[2]",
        "for i in [1:2]:\n  row^+[i]\nfor i in [1:2]:\n  row^+[i, i]",
        # Calls of what may be a function
        F + "f^+(1)\nf => g\ng^+(1)\ndef h(k):\n  k^+(1)\nh(f)",
        F + "f^+(1)\nf^0",
        "None => g\nif 1:\n  abs => g\ng^+(1)",
        "0 => g\nabs => g\ng(1)",
        "def int(a):\n  return abs\nint(1) => g\ng(1)",
        GRID + "    abs => self.size\n    self.size(1)\nGrid().m()",
        GRID + "    pass\nclass D:\n  def size(self):\n    self.size()",
        # A `sum` that no `Σ` meets, or that is meant for it
        "Σ(i, i in [1:2]) => sum\nsum^0",
        "def g():\n  return Σ(i, i in [1:2])\ng() => sum\nstr(sum)^0",
        "def g(sum):\n  return sum\nΣ(i, i in [1:2])",
        "class C:\n  0 => sum\n  def m(self):\n    Σ(i, i in [1:2])\nC().m()",
        "max => sum\nΣ(i, i in [1:2])",
        "import math\nmath.fsum => sum\nΣ(i, i in [1:2])",
        "import functools\nfunctools.partial(print, 1) => print\n2^0",
        "def print(text):\n  pass\n1^0",
        # Modules that exist, or need not
        "import shapes\nimport json\nimport lark\nimport __main__\nif 0:\n  import winreg",
        "try:\n  import nowhere\nexcept:\n  pass",
        'import sys\nsys.path.append("lib")\nif 0:\n  import nowhere',
        # Attributes that something may set
        GRID + "    self.later\nGrid() => g\n1 => g.later\ng.m()\n(g.__class__, Grid.mro())",
        GRID + '    if hasattr(self, "extra"):\n      self.extra\nGrid().m()',
        GRID + '    setattr(self, "a", 1)\n    self.a\nGrid().m()',
        GRID + '    self.__dict__.update({"a": 1})\n    self.a\nGrid().m()',
        GRID + "    self.a\n  def __getattr__(self, name):\n    pass\nGrid().m()",
        GRID + "    self.a\nclass D:\n  1 => a\nGrid.m(D())",
        GRID + '    self.a\ntype("D", (Grid,), {"a": 1})().m()',
        # Other names and calls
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
