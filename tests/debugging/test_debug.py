"""`debug` in use, with its commands on a pipe unless a test says otherwise."""

import re
import subprocess

import pytest

from tests.scaffolding import linux_only, needs, status_of

pytestmark = linux_only

EML = """\
0 => total
while total < 6:
    int(input("> ")) => number
    total + number => total
    total^0
"""
PYTHON = """\
total = 0
while total < 6:
    number = int(input("> "))
    total += number
    print(total)
"""
FILES = {"interp": "corpus/p/main.eml", "reference": "reference/p/main.py"}
SCREEN = "> 1\n1\n> 2\n3\n> 3\n6\n"


@pytest.fixture
def adder(suite):
    sources = dict(zip(FILES.values(), (EML, PYTHON), strict=True))
    return suite.write({**sources, "sessions/p/c.in": "1\n2\n3\n", "sessions/p/c.screen": SCREEN})


def debugged(suite, commands, *words):
    """Return the lines at which it stopped, and the answer to each `p`."""
    status, out, _ = suite.run("debug", "p/c", *words, typed=commands.encode())
    assert status == 0
    lines = re.findall(r"> /.*main\.\w+\((\d+)\)", out)
    return [int(each) for each in lines], re.findall(r"\) p \w+\n(.*)", out)


@pytest.mark.parametrize("name", FILES)
def test_it_stops_before_the_wrong_byte_and_later_lines_are_still_typed(adder, name):
    adder.replace("sessions/p/c.screen", b"2\n3\n", b"2\n4\n")
    commands = "p total\nbreak 4\nc\np number\n"
    assert debugged(adder, commands, "--impl", name) == ([5, 4], ["3", "3"])


@pytest.mark.parametrize("name", FILES)
def test_an_uncaught_exception_stops_it_too(adder, name):
    adder.write({"sessions/p/c.in": "1\nx\n"})
    found = debugged(adder, "p number\nc\np total\nq\n", "--impl", name, "--at", "1")
    assert found == ([4, 3], ["1", "1"])


def test_a_piped_case_is_read_a_line_at_a_time_and_has_its_files(adder):
    adder.replace(FILES["reference"], b"total = 0", b"total = int(open('n').read())")
    adder.write({"sessions/p/c.toml": "terminal = false", "sessions/p/c.before/n": "-2"})
    assert debugged(adder, "p total\n", "--impl", "reference", "--at", "2") == ([4], ["-1"])


def test_a_port_that_leaves_a_wrong_file_and_status_is_chosen_and_stopped_at_each(adder):
    adder.write({FILES["reference"]: PYTHON + "open('extra', 'w')\nimport sys\nsys.exit(3)\n"})
    assert debugged(adder, "c\nc\nc\n")[0] == [5, 6, 8]
    assert not list(adder.root.rglob("extra"))


def test_an_equal_case_needs_a_line_that_is_read(adder):
    status, out, err = adder.run("debug", "p/c", "--impl", "reference")
    assert (status, out, "is equal under reference" in err) == (0, "", True)
    status, _, err = adder.run("debug", "p/c", "--impl", "reference", "--at", "4")
    assert (status, err) == (2, "eml-harness: --at 4: reference reads 3 lines here\n")


def test_at_a_terminal(adder):
    with adder.at_a_terminal("debug", "p/c", "--impl", "interp", "--at", "0") as child:
        for command, answer in ("n", "while total"), ("p total - 7", "-7"):
            child.expect_exact("(eml) ")
            child.sendline(command)
            child.expect_exact(answer)
        child.sendline("c")
        child.expect_exact("> 3\r\n6\r\n")
        assert status_of(child) == 0


@needs("cc")
@needs("gdb")
def test_a_c_port_gets_a_command_for_gdb(adder, tmp_path):
    adder.write(
        {
            "p.c": "#include <stdio.h>\n#include <stdlib.h>\n"
            "int main(int count, char **words) {\n"
            '  int typed, saved; scanf("%d", &typed); fscanf(fopen("n", "r"), "%d", &saved);\n'
            '  char *mode = getenv("MODE");\n'
            '  puts("wrong");\n}\n',
            "conformance.toml": '[implementations.c]\ncommand = ["{build}/p"]\n'
            'build = ["cc", "-g", "-o", "{build}/p", "{suite}/p.c"]\n',
            "sessions/p/c.toml": 'args = ["it\'s $a"]\nenv = { MODE = "a b" }',
            "sessions/p/c.before/n": "42",
        }
    )
    _, out, _ = adder.run("debug", "p/c", "--impl", "c")
    gdb, remove = re.findall("To [^:]*: (.*)", out)
    shown = "b 6\nrun\np typed\np saved\np *mode@3\np *words[1]@7\n"
    done = subprocess.run(
        f"{gdb}; {remove}", shell=True, cwd=tmp_path, input=shown, capture_output=True, text=True
    )
    assert re.findall(r"\$\d = (.*)", done.stdout) == ["1", "42", '"a b"', '"it\'s $a"']


def test_it_stops_before_a_wrong_byte_of_standard_error(suite):
    port = "import sys\nfor n in 1, 2, 3:\n    print(n, file=sys.stderr)\nprint('done')\n"
    parts = {"in": "", "screen": "done\n", "stderr": "1\n7\n3\n", "toml": "terminal = false"}
    suite.write({FILES["reference"]: port, **{f"sessions/p/c.{s}": t for s, t in parts.items()}})
    _, out, err = suite.run("debug", "p/c", typed=b"p n\n")
    assert "just before the first wrong byte (on standard error)" in err
    assert "(Pdb) p n\n2\n" in out
