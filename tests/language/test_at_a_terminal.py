"""What only a person gets: carets, suggestions and completion."""

import sys

import pexpect
import pytest

from eml_interp.execution.prompt import completions

SETUP = "{} => d\n[1] => xs\n0 => total\ndef half(x):\n    return x / 0\n"


@pytest.fixture
def at_terminal(run, monkeypatch):
    """Runs a program in this process, with a stderr that says it is a terminal."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("PYTHON_COLORS", raising=False)

    def at_terminal(text, **options):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        return run(text, **options).err.splitlines()

    return at_terminal


@pytest.mark.parametrize(
    ("line", "marks"),
    [
        (
            "1 + (total + 2) / (total) => y  # why",
            "    ~~~~~~~~~~~~^~~~~~~~~",
        ),
        (
            '("日本", d["k"])^0',
            "         ~^^^^^",
        ),
        (
            "xs.pop() + xs.pop()",
            "           ~~~~~~^^",
        ),
        (
            "xs.apend(1)",
            "^^^^^^^^",
        ),
        (
            "total² + totl ⇒ y",
            "         ^^^^",
        ),
        (
            "if xs < 1:\n    pass",
            "   ^^^^^^",
        ),
        (
            "5 => xs[3]",
            "     ~~^^^",
        ),
        (
            "Σ(i % total, i in [1:3])",
            "  ~~^~~~~~~",
        ),
        (
            "1 + len(1,\n    2)",
            "    ~~~^^^",
        ),
    ],
)
def test_carets_mark_what_failed(at_terminal, engine, line, marks):
    *_, shown, under, _ = at_terminal(SETUP + line, engine=engine)
    assert (shown, under) == ("    " + line.partition("\n")[0], f"    {marks}")


def test_every_call_has_carets_unless_they_add_nothing(at_terminal, engine):
    assert at_terminal(SETUP + "1 + half(2)", engine=engine)[2:7] == [
        "    1 + half(2)",
        "        ~~~~^^^",
        '  File "main.eml", line 5, in half',
        "    return x / 0",
        "           ~~^~~",
    ]
    assert at_terminal("nowhere", engine=engine)[-2] == "    nowhere"


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("0 => total\ntotl", "defined. Did you mean: 'total'?"),
        ("def f(count):\n    return cuont\nf(1)", "defined. Did you mean: 'count'?"),
        ("pritn(1)", "defined. Did you mean: 'print'?"),
        ("[].apend(1)", "'apend'. Did you mean: 'append'?"),
        ("math.pi", "defined. Did you forget to import 'math'?"),
        ("class A:\n    1 => n\n    def f(self):\n        n\nA().f()", "Did you mean: 'self.n'?"),
        ("zzzzzz", "name 'zzzzzz' is not defined"),
    ],
)
def test_suggestions(at_terminal, engine, text, ending):
    assert at_terminal(text, engine=engine)[-1].endswith(ending)


@pytest.mark.parametrize("setting", [("TERM", "dumb"), ("PYTHON_COLORS", "0")])
def test_a_recorded_run_has_neither(at_terminal, monkeypatch, engine, setting):
    monkeypatch.setenv(*setting)
    assert at_terminal("1 + pritn", engine=engine)[2:] == [
        "    1 + pritn",
        "NameError: name 'pritn' is not defined",
    ]


def test_completions():
    namespace = {"total": 1, "xs": []}
    assert completions("1+tot", namespace) == ["1+total"]
    assert completions("Σ(xs.ap", namespace) == ["Σ(xs.append"]
    assert completions("whi", namespace) == ["while"]
    assert completions("lamb", namespace) == completions("no.x", namespace) == []


def test_tab_completes_in_the_repl():
    pytest.importorskip("readline")
    repl = pexpect.spawn(sys.executable, ["-m", "eml_interp"], env={"TERM": "dumb"}, timeout=120)
    for line in ("6 * 7 => the_answer", "the_an\t"):
        repl.expect_exact("eml> ")
        repl.sendline(line)
    repl.expect_exact("42")
    repl.close()
