"""What only a person gets: carets, suggestions, completion and the debugger."""

import io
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


STOPPING = """\
10 => scale
def outer(n):
    def inner(a):
        breakpoint()
        twice(a) => b
        return b + n
    return inner(1)
def twice(x):
    return x * 2
outer(100)^0
"""


@pytest.fixture
def debug(run, monkeypatch):
    monkeypatch.delenv("PYTHONBREAKPOINT", raising=False)
    monkeypatch.setattr(sys, "breakpointhook", sys.__breakpointhook__)

    def debug(*commands, text=STOPPING):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{each}\n" for each in commands)))
        ran = run(text)
        return ran.status, [answer.strip() for answer in ran.out.split("(eml) ")]

    return debug


def test_breakpoint_stops_in_the_eml_and_reads_and_sets_its_variables(debug):
    status, answers = debug("v", "a * scale + n", "p n", "nope", "a^+4", "7 => n", "c")
    assert answers == [
        "> main.eml(4)inner()\n-> breakpoint()",
        *("a = 1", "110", "100", "*** NameError: name 'nope' is not defined", "", "", "17"),
    ]
    assert status == 0


def test_the_debugger_steps_and_moves_between_calls(debug):
    _, answers = debug("n", "n", "c")
    assert [each.split("\n")[0] for each in answers[1:]] == [
        *("> main.eml(5)inner()", "> main.eml(6)inner()", "102")
    ]
    _, answers = debug("n", "s", "w", "u", "a", "l", "c")
    assert answers[2] == "> main.eml(9)twice()\n-> return x * 2"
    assert [each.strip("> ") for each in answers[3].split("\n")[::2]] == [
        *("main.eml(10)<module>()", "main.eml(7)outer()", "main.eml(5)inner()"),
        "main.eml(9)twice()",
    ]
    assert answers[5] == "1"
    assert "   5 ->         twice(a) => b\n" in answers[6]


def test_the_end_of_input_ends_a_stopped_program(debug):
    assert debug("2 => x", "x", text="1 => x\nbreakpoint()\n'on'^0") == (
        1,
        ["> main.eml(2)<module>()\n-> breakpoint()", "", "2", ""],
    )


def test_breakpoints_can_be_turned_off(debug, monkeypatch):
    monkeypatch.setenv("PYTHONBREAKPOINT", "0")
    assert debug() == (0, ["102"])
