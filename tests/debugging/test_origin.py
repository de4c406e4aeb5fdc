"""The line behind a byte. In each program the byte is the first `@`, and the line ends in `# !`."""

import sys
import textwrap
from dataclasses import replace

import pytest

from harness.instrument.events import Gap
from harness.run.model import Job
from harness.suite import commands
from harness.suite.model import Expected, Implementation, Input
from harness.tools.explain.trace import Doing, find_trace
from tests.scaffolding import linux_only

pytestmark = linux_only


@pytest.fixture
def origin(pool, tmp_path):
    def origin(text, *lines, engine=None, at=b"@", words=None, end="exit", timeout=30):
        file = tmp_path / ("main.eml" if engine else "main.py")
        text = textwrap.dedent(text)
        file.write_text(text if engine else f"import os, sys; {text}".replace("; \n", "\n", 1))
        implementation = commands.python_script("reference", file)
        if engine:
            [implementation] = [each for each in commands.engines(file) if each.name == engine]
        if words:
            implementation = Implementation("other", (*words, str(file)))
        given = Input().with_lines(map(str.encode, lines))
        job = Job(implementation, given.with_lines(given.lines, eof=end == "eof"), timeout)
        [plain] = pool.run([replace(job, output_limit=2**20)])
        aim = (lambda run: max(run.output.find(at), 0)) if at else (lambda run: len(run.output))
        job = replace(job, expected=Expected(plain.output), output_limit=2**20)
        found = find_trace(pool, job, plain, aim)
        marked = [n for n, line in enumerate(text.split("\n"), start=1) if line.endswith("# !")]
        return found, marked

    return origin


def named(found):
    return [call.line for call in found.stack[-1:]]


PRINTED = {
    "print": """
        print("a")
        print("b", "@")  # !
        print("c")""",
    "buffered until a later line": """
        sys.stdout.write("a@")  # !
        print("b")""",
    "overtaken by stderr": """
        print("a", end="")
        print("@", file=sys.stderr)  # !
        print("b")""",
    "overtaken by the same bytes": """
        print("@", end="")
        sys.stdout.buffer.write(b"@")  # !
        print()""",
    "flushed at exit": """
        print("é" * 20_000, end="")
        print("@", end="")  # !""",
    "a prompt": """
        input("a> ")
        print("b", end="")
        input("@> ")  # !""",
    "a prompt with readline": """
        import readline
        input("a> ")
        input("@> ")  # !""",
    "os.write": """
        print("a", end="")
        os.write(1, b"@")  # !""",
    "after much from a child": """
        os.system("seq 1000")
        print("@")  # !""",
    "a new text layer": """
        import io
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, newline="\\n")
        print("@")  # !
        sys.stdout.flush()""",
    "a reopened stream": """
        sys.stdout = open(1, "w", closefd=False)
        print("@")  # !""",
    "a text layer of its own": """
        import io
        out = io.TextIOWrapper(sys.stdout.buffer)
        out.write("@")  # !
        out.flush()""",
    "a stream of its own": """
        out = os.fdopen(os.dup(1), "w")
        print("a", file=out)
        print("@", file=out)  # !""",
    "after a value is dropped": """
        class Loud:
            def __del__(self): print("gone")
        def use():
            loud = Loud()
            print("a")
            del loud
            print("@")  # !
        use()""",
    "with the variables in its own hands": """
        def use(n):
            mine = locals()
            print("a")
            print(mine["n"])  # !
        use("@")""",
    "with input kept in a class": """
        class Console:
            ask = input
        Console().ask(f"{input} {input.__name__} @")  # !""",
    "by way of a library": """
        import logging
        logging.warning("@")  # !""",
    "a thread": """
        import threading
        def work():
            print("@")  # !
        threading.Thread(target=work).start()""",
    "a traceback that it prints itself": """
        import traceback
        try:
            raise ValueError(chr(64))
        except ValueError:
            traceback.print_exc()  # !""",
    "an exit with a message": """
        print("a")
        def leave():
            raise SystemExit("@")  # !
        leave()""",
    "with very much after it": """
        print("@")  # !
        while input() != "y":
            print("a" * 500_000)""",
    "one long write": """
        print("a")
        print("@" * 900_000)  # !""",
    "endless output": """
        print("a")
        while True:
            print("@" * 9999)  # !""",
}


@pytest.mark.parametrize("name", PRINTED)
def test_the_line_that_printed_it(origin, name):
    found, marked = origin(PRINTED[name], "x", "y")
    assert (found.doing, named(found), found.is_faithful) == (Doing.PRINTING, marked, True)


UNNAMED = {
    "a child": ('\nprint("a")\nos.system("echo @")\nprint("b")', Gap.FOREIGN),
    "a fork": ('\nif os.fork():\n    os.wait()\nelse:\n    print("@")', Gap.FOREIGN),
    "a child with the same text": ('\nos.system("echo @")\nprint("@")', Gap.UNCERTAIN),
    "a stream that is flushed by being dropped": (
        '\nopen(1, "w", closefd=False).write("@")\nprint("b")',
        Gap.FOREIGN,
    ),
    "a program that varies": ('\nprint(os.getpid(), "@")', Gap.DISTURBED),
}


@pytest.mark.parametrize("name", UNNAMED)
def test_no_line_is_named_that_might_be_wrong(origin, name):
    text, gap = UNNAMED[name]
    found, _ = origin(text)
    assert (named(found), found.gap) == ([], gap)


@pytest.mark.parametrize(
    "read", ["input()", "sys.stdin.readline()", "sys.stdin.buffer.readline()", "next(sys.stdin)"]
)
def test_an_echo_is_laid_to_the_read(origin, read):
    found, marked = origin(f"\n{read}\n{read}  # !\n{read}", "a", "b@", "c")
    assert (found.doing, named(found)) == (Doing.READING, marked)


def test_a_line_that_a_child_took_does_not_shift_the_reads(origin):
    found, _ = origin('\nos.system("read x")\ninput()\ninput()', "a", "@", "c")
    assert (found.doing, named(found), found.gap) == (Doing.READING, [], Gap.UNCERTAIN)


STOPPED = {
    "waiting": '\ninput("a> ")\ninput("b> ")  # !',
    "reading everything": "\nsys.stdin.read()  # !",
    "sys.exit": '\nprint("a")\ndef leave():\n    sys.exit(3)  # !\nleave()',
    "raise SystemExit, silently": "\nraise SystemExit  # !",
    "os._exit": '\nprint("a")\nos._exit(4)  # !',
    "a signal": '\nprint("a")\nos.kill(os.getpid(), 9)  # !',
    "a fault in C": '\nprint("a")\nimport ctypes\nctypes.string_at(0)  # !\nprint("b")',
    "an exception": '\nprint("a")\ndef f():\n    return 1 // 0  # !\nf()',
}


@pytest.mark.parametrize("name", STOPPED)
def test_where_it_stopped(origin, name):
    found, marked = origin(STOPPED[name], "x", at=None)
    assert (found.doing, named(found), found.is_faithful) == (Doing.NOTHING, marked, True)


def test_a_crash_long_after_the_last_output_is_laid_to_no_line(origin):
    found, marked = origin('\nprint("a")  # !\nfor n in range(9999): pass\nos.abort()', at=None)
    assert (named(found), [call.line for call in found.last_printed]) == ([], marked)


def test_a_program_that_varies_from_the_byte_on(origin):
    found, marked = origin('\nprint("a")\nprint("@", os.getpid())  # !')
    assert (named(found), found.is_faithful) == (marked, False)


def test_a_librarys_own_thread_shows_the_librarys_calls(origin):
    found, _ = origin('\nimport threading\nthreading.Thread(target=print, args="@").start()')
    assert found.stack[-1].function == "Thread.run"


def test_a_program_that_runs_to_its_end_shows_its_last_output(origin):
    found, marked = origin('\nprint("a")\nprint("b")  # !\nx = 1', at=None)
    assert (named(found), [call.line for call in found.last_printed]) == ([], marked)


def test_an_exception_from_a_hook_leaves_no_frame_of_the_observer(origin):
    found, marked = origin("\ninput()  # !", at=b"Traceback", end="eof")
    assert (found.doing, named(found), found.is_faithful) == (Doing.RAISING, marked, True)
    assert found.exception.startswith("EOFError(")


def test_the_program_sees_its_usual_surroundings(origin, tmp_path):
    (tmp_path / "token.py").write_text("mine = 1")
    found, marked = origin("""
        import token
        print(token.mine, sys.argv, sys.path, os.environ.get("PYTHONPATH"), open(__file__).fileno())
        print(type(sys.stdout), sys.stdout.isatty(), "@")  # !""")
    assert (named(found), found.is_faithful) == (marked, True)


def test_no_code_of_the_programs_is_run_to_show_a_value(origin):
    found, _ = origin("""
        class Trap(list):
            def __repr__(self, *_):
                print("noticed")
                while True: pass
            __iter__ = __len__ = __getattribute__ = __str__ = __repr__
        def show(trap, long):
            helper, kind, module = show, Trap, os
            print("@")
        show(Trap([1]), "x" * 10**6)""")
    assert found.is_faithful
    assert found.stack[-1].variables == [("trap", "Trap([1])"), ("long", f"'{'x' * 136}...")]


@pytest.mark.parametrize(
    "words",
    [("cat",), (sys.executable, "-I")],
    ids=["no Python", "an isolated one"],
)
def test_a_command_that_cannot_be_observed(origin, words):
    found, _ = origin('\nprint("@")', words=words)
    assert (found.doing, found.gap) == (Doing.PRINTING, Gap.UNOBSERVED)


def test_two_pythons_that_print_the_same_are_not_told_apart(origin):
    found, _ = origin('\nprint("@")', words=("sh", "-c", '"$0" "$1"; "$0" "$1"', sys.executable))
    assert (named(found), found.gap) == ([], Gap.UNCERTAIN)


def test_a_python_that_another_command_starts(origin):
    found, marked = origin('\nprint("@")  # !', words=("env", sys.executable))
    assert named(found) == marked


class TestEml:
    def test_a_prompt(self, origin, engine):
        text = 'def ask(n):\n    return input("%d@" % n)  # !\n"a"^0\nask(7)\n'
        found, marked = origin(text, "x", engine=engine)
        assert [(call.line, call.function) for call in found.stack] == [(4, "<module>"), (2, "ask")]
        assert (named(found), found.stack[-1].variables) == (marked, [("n", "7")])

    def test_a_traceback(self, origin, engine):
        text = '"a"^0\ndef f(n):\n    return 1 % n  # !\nf(0)\n'
        found, marked = origin(text, engine=engine, at=b"Traceback")
        assert (found.doing, named(found), found.is_faithful) == (Doing.RAISING, marked, True)

    def test_an_exit(self, origin, engine):
        found, marked = origin('import sys\n"a"^0\nsys.exit(3)  # !\n', engine=engine, at=None)
        assert (found.doing, named(found)) == (Doing.NOTHING, marked)


def test_where_it_was_spinning(origin):
    text = '\nimport time\nprint("a")\ndef spin(n):\n    while n: time.sleep(0.05)  # !\nspin(5)'
    found, marked = origin(text, at=None, timeout=4)
    assert (found.doing, named(found), found.is_faithful) == (Doing.NOTHING, marked, True)
