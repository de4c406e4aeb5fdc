"""Modules, arguments, exit statuses and tracebacks, which must be the same on both engines."""

import builtins
import sys
from pathlib import Path

import pytest

from eml_interp import CompileError


def test_a_module_runs_once_and_a_cycle_sees_it_half_made(run, engine):
    modules = {
        "a": '"a"^0\n1 => early\nimport b\n2 => late',
        "b": "import a\n(__name__, a.early)^0\n"
        "try:\n    a.late\nexcept AttributeError as e:\n    e^0",
    }
    ran = run("import a\nimport b\nimport a\nb.a.late^0", modules=modules, engine=engine)
    assert ran.out.splitlines() == [
        "a",
        "('b', 1)",
        "partially initialized module 'a' has no attribute 'late' "
        "(most likely due to a circular import)",
        "2",
    ]


def test_a_module_that_failed_is_run_again(run, engine):
    text = "for i in [1:2]:\n    try:\n        import bad\n    except KeyError:\n        pass"
    assert run(text, modules={"bad": "1^0\n{}[0]"}, engine=engine) == (0, "1\n1\n", "")


def test_importing_the_entry_runs_it_as_a_module(run, engine):
    assert run("__name__^0\nimport main", engine=engine).out == "__main__\nmain\n"


def test_a_sibling_hides_a_python_module_from_the_program_only(run, engine):
    text = "import time\nasync def f():\n    return time.mine\nrun_temporal(f)^0"
    assert run(text, modules={"time": "4 => mine"}, engine=engine) == (0, "4\n", "")


def test_a_python_module_beside_the_program_can_be_imported(interp, tmp_path, engine):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/helper.py").write_text("value = 5")
    (tmp_path / "game/main.eml").write_text("import helper\nhelper.value^0")
    assert interp("run", "--engine", engine, "game/main.eml") == (0, "5\n", "")


def test_a_python_file_with_a_standard_name_is_the_programs_cold_or_warm(interp, tmp_path, engine):
    """Parsing imports Python's `token`, and a run from the cache does not."""
    (tmp_path / "game").mkdir()
    (tmp_path / "game/token.py").write_text("value = 5")
    (tmp_path / "game/main.eml").write_text("import token\ntoken.value^0")
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    runs = [interp("run", "--engine", engine, "game/main.eml", env=env) for _ in range(2)]
    assert runs == [(0, "5\n", "")] * 2


def test_no_python_file_beside_a_program_is_ever_ours(interp, tmp_path, engine):
    text = "async def f():\n    return 1\n"
    text += "try:\n    set(iter([[]]))\nexcept TypeError:\n    1^0\n[][0]"
    (tmp_path / "game").mkdir()
    (tmp_path / "game/main.eml").write_text(text)
    alone = interp("run", "--engine", engine, "game/main.eml")
    assert (alone.out, alone.err.splitlines()[-1]) == ("1\n", "IndexError: list index out of range")
    for name in (*sys.stdlib_module_names, "greenlet", "lark"):
        (tmp_path / f"game/{name}.py").write_text(f"print('took {name}')")
    assert interp("run", "--engine", engine, "game/main.eml") == alone


def test_a_timeout_in_one_module_is_caught_in_another(run, engine):
    waiter = "@temporal_loop(max_wait=0)\nasync def f():\n    await temporal_wait(0)"
    text = "import waiter\ntry:\n    run_temporal(waiter.f)\nexcept TemporalTimeout:\n    1^0"
    assert run(text, modules={"waiter": waiter}, engine=engine) == (0, "1\n", "")


def test_an_error_in_any_module_stops_the_program_before_it_runs(run, engine, capsys):
    with pytest.raises(CompileError, match=r"bad\.eml:1:1: E_BREAK"):
        run("1^0\nimport bad", modules={"bad": "break"}, engine=engine)
    assert capsys.readouterr().out == ""


def test_a_run_puts_the_process_back_as_it_was(run, engine):
    def state():
        hooks = (sys.setrecursionlimit, builtins.__import__, sys.modules["__main__"])
        modules = [sys.modules.get(name) for name in ("other", "token")]
        return sys.argv, list(sys.path), sys.getrecursionlimit(), hooks, modules

    before = state()
    Path("token.py").write_text("")
    text = "import sys\nimport other\nimport token\nsys.setrecursionlimit(3000)\nsys.argv^0"
    assert run(text, "-x", modules={"other": ""}, engine=engine).out == "['main.eml', '-x']\n"
    assert state() == before


@pytest.mark.parametrize(
    ("argument", "status", "err"), [("", 0, ""), ("7", 7, ""), ('"no"', 1, "no\n")]
)
def test_system_exit_keeps_its_status(run, engine, argument, status, err):
    assert run(f"raise SystemExit({argument})", engine=engine) == (status, "", err)


def test_a_program_ends_as_a_python_script_does(interp, tmp_path, engine):
    (tmp_path / "late.eml").write_text("import sys\nsys.argv^0")
    (tmp_path / "main.eml").write_text("""\
import atexit
def last():
    import late
atexit.register(last)
open("never-closed", "w") => file
file.write("kept")
""")
    assert interp("run", "--engine", engine, "main.eml") == (0, "['main.eml']\n", "")
    assert (tmp_path / "never-closed").read_text() == "kept"


def test_a_traceback_shows_eml_files_lines_and_text(run, engine):
    maths = """\
# comment
def mean(xs):
    if False:
        pass
    elif [
        0,
        Σ(xs[i], i in [0:len(xs)]),
    ]:
        pass
"""
    main = "import maths\n\nfor i in [1:1]:\n    maths.mean([]) ⇒ m"
    assert run(main, modules={"maths": maths}, engine=engine) == (
        1,
        "",
        """\
Traceback (most recent call last):
  File "main.eml", line 4, in <module>
    maths.mean([]) ⇒ m
  File "maths.eml", line 7, in mean
    Σ(xs[i], i in [0:len(xs)]),
IndexError: list index out of range
""",
    )


@pytest.mark.parametrize(
    "text",
    [
        "try:\n    1 / 0\nexcept ZeroDivisionError:\n    [][0]",
        "try:\n    1 / 0\nexcept ZeroDivisionError:\n    raise",
        "try:\n    1 / 0\nexcept ZeroDivisionError as e:\n    raise e",
        "try:\n    1 / 0\nfinally:\n    pass",
        "try:\n    1 / 0\nexcept Missing:\n    pass",
        "def f():\n    class A:\n        {}[1] => x\nf()",
        "def f(a):\n    return f()\nf(1)",
        "import broken",
        "import json\njson.loads('x')",
        "async def f():\n    await g()\nasync def g():\n    raise KeyError\nrun_temporal(f)",
        "import contextlib\nwith contextlib.nullcontext():\n    1\n    {}[1]",
    ],
)
def test_both_engines_give_the_same_traceback(run, text):
    modules = {"broken": "\nnowhere"}
    ran = run(text, modules=modules, engine="interp")
    assert ran.status == 1
    assert "eml_interp" not in ran.err
    assert ran == run(text, modules=modules, engine="cpython")


def test_a_name_error_from_a_python_assignment_says_how_to_assign(run, engine):
    *_, hint, error = run("x = 3", engine=engine).err.splitlines()
    assert "value => name" in hint
    assert error == "NameError: name 'x' is not defined"


def test_uncaught_endless_recursion_is_shown_briefly(run, engine):
    ran = run("def f():\n    f()\nf()", engine=engine)
    assert ran.status == 1
    assert len(ran.err.splitlines()) < 15
    assert ran.err.endswith("RecursionError: maximum recursion depth exceeded\n")


@pytest.mark.parametrize(
    "text",
    [
        # The `repr` of nested lists would take quadratic time.
        "[] => x\nfor i in [1:400000]:\n    KeyError(x) => x\nrepr(x)",
        "import sys\nsys.setrecursionlimit(200000)\ndef f(a, b, c):\n    f(a, b, c)\nf(1, 2, 3)",
        "import sys\nsys.setrecursionlimit(200000)\ndef f(a):\n    list(map(f, [a]))\nf(1)",
    ],
)
def test_recursion_through_c_never_crashes_the_interpreter(interp, tmp_path, text):
    body = text.replace("\n", "\n    ")
    (tmp_path / "main.eml").write_text(f"try:\n    {body}\nexcept RecursionError:\n    1^0")
    assert interp("run", "main.eml") == (0, "1\n", "")


def test_matrices_without_numpy_say_how_to_install_it(run, engine, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    ran = run("1\n<M>([1])", engine=engine)
    assert ran.status == 1
    assert "line 2" in ran.err
    assert "pip install numpy" in ran.err


def test_the_interpreter_compiles_no_python(interp, tmp_path):
    """An audit hook sees every `compile`, `exec` and `eval`, however it is reached."""
    (tmp_path / "spy.py").write_text(
        "import sys\nseen = []\n"
        "sys.addaudithook(lambda event, _: event in ('compile', 'exec') and seen.append(event))"
    )
    program = Path(__file__).with_name("programs") / "classes" / "methods.eml"
    (tmp_path / "subject.eml").write_bytes(program.read_bytes())
    (tmp_path / "main.eml").write_text("import spy\nimport subject\nspy.seen^0")
    assert interp("run", "main.eml").out.endswith("\n[]\n")
    assert not interp("run", "--engine", "cpython", "main.eml").out.endswith("\n[]\n")
