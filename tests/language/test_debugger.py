"""The debugger, as `breakpoint()` opens it and as a tool drives it."""

import builtins
import io
import sys

import pytest

import eml_interp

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

    def debug(*commands, text=STOPPING, **modules):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(f"{each}\n" for each in commands)))
        ran = run(text, modules=modules)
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


def places(answers):
    return [line[2:] for each in answers for line in each.split("\n") if line.startswith("> ")]


LOOPING = "breakpoint()\nimport lib\nfor i in [1:3]:\n    lib.twice(i)^0"
LIB = "# A comment.\ndef twice(x):\n    return x * 2"


@pytest.mark.parametrize("place", ["lib.eml:3", "lib:3", "./lib.eml:3"])
def test_break_stops_on_every_pass_in_a_module_that_is_not_yet_imported(debug, place):
    commands = (f"break {place}", "c", "x", "twice(5)", "c", "x", "clear", "c")
    status, answers = debug(*commands, text=LOOPING, lib=LIB)
    stop = "> lib.eml(3)twice()\n-> return x * 2"
    assert answers[1:] == [
        "Breakpoint at lib.eml:3",
        stop,
        "1",
        "10",
        f"2\n{stop}",
        "2",
        "",
        "4\n6",
    ]
    assert status == 0


def test_break_takes_a_line_of_the_selected_file(debug):
    _, answers = debug("break 9", "c", "c")
    assert places(answers) == ["main.eml(4)inner()", "main.eml(9)twice()"]


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("break", "write `break FILE:LINE` or `break LINE`"),
        ("break lib.eml:x", "write `break FILE:LINE` or `break LINE`"),
        ("break other.eml:1", "the program has no file other.eml; its modules are main, lib"),
        ("break lib.eml:1", "no statement starts at lib.eml:1"),
        ("break 99", "no statement starts at main.eml:99"),
    ],
)
def test_a_wrong_place_sets_no_breakpoint(debug, command, answer):
    _, answers = debug(command, "c", text=LOOPING, lib=LIB)
    assert answers[1:] == [f"*** {answer}", "2\n4\n6"]


NESTED = """\
def leaf(i):
    if i == 1:
        breakpoint()
    return i
def middle():
    Σ(leaf(i), i in [1:2]) => s
    return s
middle() => t
t^0
"""


@pytest.mark.parametrize(
    ("commands", "stops"),
    [
        (["finish"], ["main.eml(7)middle()"]),
        (["finish", "finish"], ["main.eml(7)middle()", "main.eml(9)<module>()"]),
        (["up", "finish"], ["main.eml(6)middle()", "main.eml(9)<module>()"]),
        (["finish", "s"], ["main.eml(7)middle()", "main.eml(9)<module>()"]),
        (["u", "u", "finish"], ["main.eml(6)middle()", "main.eml(8)<module>()"]),
    ],
)
def test_finish_runs_until_the_selected_call_has_ended(debug, commands, stops):
    status, answers = debug(*commands, "c", text=NESTED)
    assert (status, places(answers)[1:], answers[-1]) == (0, stops, "3")


FAILING = "def f(a):\n    a - 1 => b\n    return a / b\nf(1)"


def test_an_uncaught_exception_stops_only_a_program_that_has_stopped_before(debug):
    assert debug("c", text=f"if 0:\n    breakpoint()\n{FAILING}") == (1, [""])
    status, answers = debug("c", "b", text=f"breakpoint()\n{FAILING}")
    assert (status, places(answers)[1:], answers[2]) == (1, ["main.eml(4)f()"], "0")


def driven(*commands):
    """Return a debugger with streams of its own, and a function that gives its answers."""
    output = io.StringIO()
    debugger = eml_interp.Debugger(io.StringIO("".join(f"{c}\n" for c in commands)), output)
    return debugger, lambda: [answer.strip() for answer in output.getvalue().split("(eml) ")]


@pytest.mark.parametrize("last", [["c"], ["s"], ["finish"], ["q"], []])
def test_after_a_stop_at_an_exception_the_run_ends_as_usual(run, last):
    debugger, answers = driven("v", "w", *last)
    assert run(FAILING, debugger=debugger) == run(FAILING)
    assert answers() == [
        "Uncaught ZeroDivisionError: division by zero\n> main.eml(3)f()\n-> return a / b",
        "a = 1\nb = 0",
        "main.eml(4)<module>()\n-> f(1)\n> main.eml(3)f()\n-> return a / b",
        "",
    ]


@pytest.mark.parametrize(
    "failing",
    [
        "7 => k\nk / 0",
        "7 => k\ndef f():\n    k / 0\nf()",
        "class C:\n    7 => k\n    k / 0 => j",
        "[k / 0 for k in [7]]",
        "Σ(k / 0, k in [7:7])",
        "async def f(k):\n    k / 0\nrun_temporal(f, 7)",
    ],
    ids=ascii,
)
def test_the_variables_of_a_failed_import_can_be_read(run, failing):
    debugger, answers = driven("k")
    assert run("import lib", modules={"lib": failing}, debugger=debugger).status == 1
    assert answers()[1] == "7"


@pytest.mark.parametrize("text", ["1^0", "raise SystemExit(3)", "while 1:\n    pass"])
def test_a_tools_debugger_does_not_stop_unasked(run, text):
    debugger, answers = driven("c")
    debugger.stop()
    assert run(text, debugger=debugger, max_steps=9) == run(text, max_steps=9)
    debugger.stop()
    assert answers() == [""]


def stop_before_each_write(debugger, monkeypatch):
    class Hooked(io.StringIO):
        def write(self, text):
            if text != "\n":
                debugger.stop()
            return super().write(text)

    monkeypatch.setattr(sys, "stdout", Hooked())
    return sys.stdout


SAYING = "def say(word):\n    word^0\nsay('a')\nsay('b')\nbreakpoint()\n1 / 0"


def test_a_hook_stops_inside_a_write_and_the_end_of_commands_runs_on(run, monkeypatch):
    debugger, answers = driven("word", "p word", "say('typed')", "n")
    written = stop_before_each_write(debugger, monkeypatch)
    assert run(SAYING, debugger=debugger).status == 1
    assert answers() == [
        *("> main.eml(2)say()\n-> word^0", "'a'", "'a'", "typed"),
        *("> main.eml(4)<module>()\n-> say('b')", ""),
    ]
    assert written.getvalue() == "a\nb\n"


def test_quit_inside_a_hook_ends_the_program(run, monkeypatch):
    debugger, _ = driven("q")
    written = stop_before_each_write(debugger, monkeypatch)
    assert (run(SAYING, debugger=debugger), written.getvalue()) == ((1, "", ""), "")


def test_a_hook_stops_after_a_typed_line_and_commands_do_not_pass_through_it(run, monkeypatch):
    debugger, answers = driven("c", "first", "'z' => first", "c")
    typed = ["x", "y"]

    def hooked_input(prompt=""):
        line = typed.pop(0)
        debugger.stop()
        return line

    monkeypatch.setattr(builtins, "input", hooked_input)
    assert run("input() => first\ninput() + first^0", debugger=debugger) == (0, "yz\n", "")
    assert places(answers()) == ["main.eml(1)<module>()", "main.eml(2)<module>()"]
    assert answers()[2] == "'x'"


def test_only_the_interpreter_takes_a_debugger(run):
    with pytest.raises(ValueError, match="only the interp engine"):
        run("1", engine="cpython", debugger=driven()[0])
