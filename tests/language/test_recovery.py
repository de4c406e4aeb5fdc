"""All of a module's syntax errors are reported at once, and one error causes no others."""

import pytest

from eml_interp import check

# The lines that must have an error end in `#!`.
DRAFTS = {
    "a first draft": """\
from math import sqrt #!
def mean(xs, digits=2): #!
    total^+0
    for i, x in enumerate(xs): #!
        total^+x ** 2 #!
        if x is None: #!
            continue
        elif 0 < x < 9: #!
            -x => y #!
        else:
            f"{x}"^0 #!
    return total // len(xs) #!
mean([1])^0
""",
    "broken headers": "if a b: #!\n  1\nelif c d: #!\n  2\nelse if e: #!\n  3\nelse:\n  4",
    "clauses after a broken body": "try:\n  1 $ #!\nexcept E:\n  2 $ #!\nfinally:\n  3 $ #!\n4",
    "a missing colon": "while a #!\n  1\n  2 3 #!\ndef f() #!\n  return",
    "blocks on one line": "if a: 1 #!\nelse: 2 #!\ntry: 1 #!\nexcept: 2 #!\n3",
    "an unknown header": "match x: #!\n  case 1: #!\n    pass\n1",
    "a loop's else": "for a in b:\n  1 $ #!\nelse: #!\n  2\n  3 $ #!",
    "a missing block": "if a:\nb #!\nelse:\n  c\nd e #!",
    "a line indented too far": "def f():\n  a\n    b #!\n  c\n  d e #!",
    "a line indented too little": "def f():\n    a\n  b #!\n    c\n    d e #!",
    "a header indented too far": "a\n if b: #!\n    c\nelse:\n    d e #!",
    "an indented first line": "  a #!\n  b\nc\nd e #!",
    "a missing handler": "try:\n  a\nb #!\nc d #!",
    "decorators": "@a.b #!\ndef f():\n  1\n@cold\nclass A: #!\n  1 => x",
    "an open bracket": "f(1, g(2) #!\n3 => x\nx // 2 #!\ng(3)",
    "an open bracket in a header": "if f(a: #!\n  b // 2 #!\nc",
    "an open bracket and a spare one": "f(1 #!\n2 => x\nx^0\nf(x)) #!",
    "the wrong bracket": "[1, 2) => x #!\nx // 2 #!",
    "inside a list": "[\n1 // 2, #!\n3,\n] => x\nx y #!",
    "a missing comma": "{\n  1: 2\n  3: 4, #!\n}\nx y #!",
    "an open string": '"one^0 #!\n"two" ⇒ x\nx ≥ 1 // 2 #!\n"three"^0',
    "an open string with no other": '"one^0 #!\nx // 2 #!',
    "an open string in a header": 'if a == "b: #!\n  "c"^0\n  d e #!',
    "a string of several lines": '"""a\nb c\n""" // 2 #!\n"d\ne f"^0\n1 2 #!',
    "what the grammar lets through": "def f(a, a): #!\n  1 => None #!\n  b c #!\n1 => f() #!",
    "numbers and keywords": "007 #!\nlambda #!\n0x1F #!\né #!",
    "the end of the file": "a b #!\nf(1, #!\n2,",
}


@pytest.mark.parametrize("text", DRAFTS.values(), ids=DRAFTS)
def test_each_wrong_line_has_one_error(text):
    wrong = [number for number, line in enumerate(text.split("\n"), 1) if line.endswith(" #!")]
    diagnostics = check(text.replace(" #!", ""))
    assert [each.line for each in diagnostics] == wrong
    assert all(each.code in ("E_LEX", "E_PARSE") for each in diagnostics)


def test_a_later_error_has_its_own_column_line_of_text_and_hint():
    _, second = check("a b\nif x:\n\tr₁ ≥ x² // 2")
    assert (second.line, second.column, second.source_line) == (3, 11, "\tr₁ ≥ x² // 2")
    assert "divmod" in second.hint


@pytest.mark.parametrize("line", ["a b\n", "1 => None\n"])
def test_a_flood_of_errors_is_cut_short_with_a_note(line):
    assert all("more errors" not in each.message for each in check(line * 100))
    *shown, note = check(line * 2000)
    assert [each.line for each in shown] == list(range(1, 101))
    assert (note.line, "only 100 are shown" in note.message) == (101, True)


@pytest.mark.parametrize(
    "filler",
    ["1^0\n" * 1500, "[\n" + "100,\n" * 1500 + "]\n", '"""\n' + "a b\n" * 1500 + '"""\n'],
    ids=["statements", "list", "string"],
)
def test_errors_that_are_far_apart(filler):
    text = f"a b\n1 => None\n{filler}c d"
    assert [each.line for each in check(text)] == [1, 2, text.count("\n") + 1]
