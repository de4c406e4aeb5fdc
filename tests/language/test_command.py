import sys

import pexpect
import pytest


@pytest.fixture
def write(tmp_path):
    return lambda name, text: (tmp_path / name).write_bytes(text.encode())


def test_everything_after_the_file_belongs_to_the_program(interp, write):
    write("a.eml", "import sys\nsys.argv^0\ninput()^0")
    ran = interp("run", "a.eml", "--", "--trace", "-h", typed="line\n")
    assert ran == (0, "['a.eml', '--', '--trace', '-h']\nline\n", "")


def test_run_shows_errors_but_no_warnings(interp, write):
    write("warned.eml", "@odd\ndef f():\n    pass")
    write("wrong.eml", "1^0\nbreak")
    assert interp("run", "warned.eml") == (0, "", "")
    message = "wrong.eml:2:1: E_BREAK_OUTSIDE_LOOP 'break' is outside any loop\n    break\n    ^\n"
    assert interp("run", "wrong.eml") == (2, "", message)


def test_check_reports_each_reachable_module_once_and_runs_nothing(interp, write):
    write("a.eml", "import b\n'ran'^0\nx^-1")
    write("b.eml", "return")
    write("c.eml", "x^-1")
    ran = interp("check", "a.eml", "missing.eml", "./b.eml")
    assert ran.status == 2
    assert [line.split()[:2] for line in ran.out.splitlines()[::3]] == [
        ["a.eml:3:1:", "W_AUG_UNDECLARED"],
        ["b.eml:1:1:", "E_RETURN_OUTSIDE_FN"],
    ]
    assert ran.err == "eml-interp: missing.eml: No such file or directory\n"
    assert interp("check", "c.eml").status == 0


def test_transpile_writes_utf8_whatever_the_locale(interp, write, tmp_path):
    write("a.eml", '"é"^0')
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    assert interp("transpile", "a.eml", env=ascii_only) == (0, 'print("é")\n', "")
    assert interp("transpile", "a.eml", "-o", "a.py") == (0, "", "")
    assert (tmp_path / "a.py").read_bytes() == 'print("é")\n'.encode()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run", "needs the FILE"),
        ("run nowhere.eml", "nowhere.eml: No such file"),
        ("run .", "has no main.eml"),
        ("chekc a.eml", "chekc: No such file or command"),
        ("run -c", "needs the TEXT"),
        ("run -c (", "<command>:1:1: E_PARSE"),
        ("run --trace kept.py a.eml", "will not be overwritten"),
        ("transpile .", "give -o FOLDER"),
        ("transpile . -o out", "wrong.eml:1:1: E_PARSE"),
        ("run --max-steps -1 a.eml", "not a whole number"),
        ("run --engine cpython --max-steps 5 a.eml", "need --engine interp"),
        ("run --trace a.eml wrong.eml", "will not be overwritten"),
        ("run --trace no/trace a.eml", "no/trace: No such file"),
        ("transpile a.eml -o a.eml", "will not be overwritten"),
        ("transpile a.eml -o no/a.py", "no/a.py: No such file"),
        ("transpile wrong.eml -o kept.py", "E_PARSE"),
    ],
)
def test_a_wrong_call_is_explained_and_loses_nothing(interp, write, tmp_path, words, cause):
    files = {"a.eml": "1^0", "wrong.eml": "(", "kept.py": "kept"}
    for name, text in files.items():
        write(name, text)
    ran = interp(*words.split())
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
    assert "Traceback" not in ran.err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files


def test_repl_on_piped_input(interp, write):
    write("twice.eml", "def of(x):\n    return x * 2")
    typed = """\
x^+nowhere
x^+1
x^+2
x
1 +
import twice
def f(a):
    a^+1

    return twice.of(a)
[f(x),
 "s"]
try:
    1 / 0
except ZeroDivisionError as e:
    e^0
None
for i in [1:2]:
    i^0
"""
    ran = interp("repl", typed=typed)
    assert (ran.status, ran.out) == (0, "3\n[8, 's']\ndivision by zero\n1\n2\n")
    assert 'File "<input 1>", line 1, in <module>\n    x^+nowhere\nNameError' in ran.err
    assert "<input 5>:1:4: E_PARSE" in ran.err


def test_repl_at_a_terminal():
    repl = pexpect.spawn(sys.executable, ["-m", "eml_interp", "repl"], env={"TERM": "dumb"})
    for expected, line in [("eml> ", "while not print(6 * 7):"), ("...> ", " pass"), ("...> ", "")]:
        repl.expect_exact(expected)
        repl.sendline(line)
    repl.expect_exact("42")
    repl.sendintr()
    repl.expect_exact("KeyboardInterrupt")
    repl.expect_exact("eml> ")
    repl.sendline("exit(3)")
    repl.expect(pexpect.EOF)
    repl.close()
    assert repl.exitstatus == 3
