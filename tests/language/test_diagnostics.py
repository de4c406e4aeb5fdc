import pytest

import eml_interp
from eml_interp import CompileError, check

FUNCTION = "def f():\n    return 1\n"


@pytest.mark.parametrize(
    ("text", "code", "line", "column"),
    [
        ("1 $ 2", "E_LEX", 1, 3),
        ("x^+010", "E_LEX", 1, 4),
        ("x^+0x1F", "E_LEX", 1, 4),
        ("1_000^0", "E_LEX", 1, 1),
        ("9" * 5000, "E_LEX", 1, 1),
        ('1^0\n"open', "E_LEX", 2, 1),
        ('"""open"', "E_LEX", 1, 1),
        ("if 1:\n    1\n  2", "E_LEX", 3, 3),
        ("café^+1", "E_LEX", 1, 4),
        ("1₂", "E_LEX", 1, 2),
        (b'1\n"caf\xe9"', "E_LEX", 2, 5),
        ("1^0".encode("utf-16"), "E_LEX", 1, 1),
        ("x² ⇒ r₁ ∧ ¬ $", "E_PARSE", 1, 9),
        ("Σ(i², i∈[1:n]) × $", "E_LEX", 1, 18),
        ("1\r\n2\r3 4", "E_PARSE", 3, 3),
        (" 1", "E_PARSE", 1, 2),
        ("if 1:\n2", "E_PARSE", 2, 1),
        ("if 1:", "E_PARSE", 1, 6),
        ("f(1,\n  [2", "E_PARSE", 2, 3),
        ("(1]", "E_PARSE", 1, 3),
        ("for x iny:\n    1", "E_PARSE", 1, 7),
        ("1 => if", "E_PARSE", 1, 6),
        ("1 => None", "E_PARSE", 1, 6),
        ("for True in x:\n    1", "E_PARSE", 1, 5),
        ("1 => f().x", "E_PARSE", 1, 6),
        ("1 => x[0:1]", "E_PARSE", 1, 6),
        ("x.None", "E_PARSE", 1, 3),
        ("x.yield", "E_PARSE", 1, 3),
        ("x^0.0", "E_PARSE", 1, 3),
        ("a in b in c", "E_PARSE", 1, 8),
        ("def f(a, a):\n    1", "E_PARSE", 1, 10),
        ("def f():\n    await x", "E_PARSE", 2, 5),
        ("try:\n    1\n2", "E_PARSE", 3, 1),
        ("try:\n    1\nexcept:\n    2\nexcept E:\n    3", "E_PARSE", 3, 1),
        ("@cold\nclass A:\n    1 => x", "E_PARSE", 2, 1),
        ("@d(a=1, a=2)\n" + FUNCTION, "E_PARSE", 1, 9),
        ("[-0.5:2]", "E_RANGE_NONINT", 1, 2),
        ("Σ(i, i in [1:1e999])", "E_RANGE_NONINT", 1, 14),
        ("1 => lst\nlist^+2", "E_ALIAS_COLLISION", 2, 1),
        ("def f(list, lst):\n    1", "E_ALIAS_COLLISION", 1, 13),
        ("class A:\n    def list(self):\n        1", "E_ALIAS_COLLISION", 2, 9),
        ("class list:\n    1 => x", "E_ALIAS_COLLISION", 1, 7),
        ("if 1:\n    return", "E_RETURN_OUTSIDE_FN", 2, 5),
        ("while 1:\n    def f():\n        break", "E_BREAK_OUTSIDE_LOOP", 3, 9),
        ("if 1:\n    continue", "E_CONTINUE_OUTSIDE_LOOP", 2, 5),
        ("class A:\n    'doc'", "E_CLASS_BODY_UNSUPPORTED", 2, 5),
        ("class A:\n    x += 1", "E_CLASS_BODY_UNSUPPORTED", 2, 5),
        ("x^+1\ndef f():\n    x^*2", "W_AUG_UNDECLARED", 3, 5),
        ("@cold\ndef f():\n    1^0\n    2^0", "W_COLD_SIDE_EFFECT", 2, 5),
        ("@cold\ndef f(s):\n    return s.upper()", "W_COLD_SIDE_EFFECT", 2, 5),
        ("@cold\ndef f():\n    return g()\ndef g():\n    f(input())", "W_COLD_SIDE_EFFECT", 2, 5),
        ("@cold\ndef g():\n    return f()\n@hot\n" + FUNCTION, "W_COLD_SIDE_EFFECT", 2, 5),
        ("@hot\n@cold\n" + FUNCTION, "W_TEMP_CONFLICT", 3, 5),
        ("@cold\nasync " + FUNCTION, "W_COLD_ASYNC", 2, 11),
        ("@fast(1)\n" + FUNCTION, "W_UNKNOWN_DECORATOR", 1, 1),
        ("class A:\n    @hot\n    def m(s):\n        1", "W_METHOD_DECORATOR_UNSUPPORTED", 2, 5),
        ("1 => f\n" + FUNCTION, "W_FN_REDECLARED", 2, 5),
        (FUNCTION + "class f:\n    1 => x", "W_CLASS_REDECLARED", 3, 7),
        ("@temporal_loop\n" + FUNCTION, "W_TEMPORAL_NOT_ASYNC", 1, 1),
        ("@temporal_loop(wait=1)\nasync " + FUNCTION, "W_TEMPORAL_ARG", 1, 16),
    ],
    ids=lambda value: str(value)[:30],
)
def test_code_and_position(text, code, line, column):
    assert [(d.code, d.line, d.column) for d in check(text)] == [(code, line, column)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "\ufeffif 1:\r\n\t2\r\n\t# end",
        "[1:2.0]",
        "def f(list):\n    1\ndef g(lst):\n    1",
        "if 1:\n    def f():\n        1\nelse:\n    def f():\n        2",
        "@cold\ndef f(n):\n    return f(n - 1) + len([n])",
        "3 => x\nf(x = 3)",
        "x == 3",
    ],
)
def test_sound_text_has_no_diagnostics(text):
    assert check(text) == []


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("x = 3", "value => name"),
        ("self.x = a or b", "value => name"),
        ("x = a < b", "value => name"),
        ('print(x, end="")', 'x^0("")'),
        ("sorted(xs, key=len)", "functools.partial(sorted)"),
        ("def f(a):\n    1\nf(b=1)", "by position"),
        ("-x => y", "0 - x"),
        ("2 * -(a + b)", "0 - x"),
        ("a // b", "divmod(a, b)[0]"),
        ("a ** 2", "a^2"),
        ("a^n", "pow(a, n)"),
        ("if a not in b:\n    1", "not (a in b)"),
        ("if a < b <= c:\n    1", "a < b and b < c"),
        ("a if c else b => x", "c ? a : b"),
        ("x = a if c else b", "c ? a : b"),
        ('f"{x}"^0', "str(n)"),
        ("from math import sqrt", "import m"),
        ("import numpy as np", "import m"),
        ("x is None", "=="),
        ("for k, v in pairs:\n    1", "one name"),
        ("def f(a=1):\n    1", "default"),
        ("class A(B):\n    1 => x", "no bases"),
        ("xs[::2]", "no step"),
        ("self.x^+1", "+="),
        ("Σ(x, x in xs)", "sum(["),
        ("while x: x^0", "new line"),
        ("a && b", "`and`"),
    ],
)
def test_a_python_habit_gets_the_eml_spelling(text, spelling):
    [diagnostic] = check(text)
    assert spelling in diagnostic.hint


@pytest.mark.parametrize(
    ("text", "name", "advice"),
    [
        ("\u201chi\u201d^0", "LEFT DOUBLE QUOTATION MARK", "curly quote"),
        ("f(\u2018a\u2019)", "LEFT SINGLE QUOTATION MARK", "curly quote"),
        ("f(\u201ea\u201c)", "DOUBLE LOW-9 QUOTATION MARK", "curly quote"),
        ('"hi\u201d^0', "never closed", "curly quote"),
        ("1\xa0=> x", "NO-BREAK SPACE", "looks like a space"),
        ("if 1:\n\xa0\xa01", "NO-BREAK SPACE", "looks like a space"),
        ("1\u202f+ 1", "NARROW NO-BREAK SPACE", "looks like a space"),
        ("2 \u2013 1", "EN DASH", "plain `-`"),
        ("1\n\ufeff2", "ZERO WIDTH NO-BREAK SPACE", "invisible"),
        *[
            ("x^+1".encode(f"utf-{bits}{order}"), f"UTF-{bits}", "UTF-8")
            for bits in (16, 32)
            for order in ("", "-le", "-be")
        ],
    ],
    ids=ascii,
)
def test_what_an_editor_or_a_word_processor_did_is_named(text, name, advice):
    [diagnostic] = check(text)
    assert name in diagnostic.message
    assert advice in diagnostic.hint


def test_a_cold_function_is_told_of_its_nearest_effect():
    far, near = "def a():\n    b()\ndef b():\n    1^0\n", "def c():\n    input()\n"
    [diagnostic] = check(f"{far}{near}@cold\ndef f():\n    a()\n    c()")
    assert "reaches 'c', which calls input() on line 6" in diagnostic.message


@pytest.mark.parametrize("body", [b"Hello!", b"caf\xe9"])
def test_an_email_is_named_as_such(body):
    [diagnostic] = check(b"From: a@example.org\r\nSubject: it's lunch\r\n\r\n" + body)
    assert diagnostic.is_error
    assert "e-mail" in diagnostic.message


def test_the_caret_stands_under_the_place_however_wide_the_text_before_it():
    [diagnostic] = check('if 1:\n\t"日本\x1b" $', "f.eml")
    assert str(diagnostic).split("\n") == [
        "f.eml:2:8: E_LEX unexpected character '$'",
        '    \t"日本\\x1b" $',
        "    \t           ^",
    ]


def test_every_error_is_raised_and_no_warning_is():
    with pytest.raises(CompileError) as caught:
        eml_interp.parse("break\nx^-1\nreturn")
    codes = [diagnostic.code for diagnostic in caught.value.diagnostics]
    assert codes == ["E_BREAK_OUTSIDE_LOOP", "E_RETURN_OUTSIDE_FN"]


def test_a_fault_of_ours_is_a_diagnostic(monkeypatch):
    monkeypatch.setattr("eml_interp.analysis.passes.check_placement", lambda tree: 1 / 0)
    assert [diagnostic.code for diagnostic in check("1")] == ["E_INTERNAL"]
