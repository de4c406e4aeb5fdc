from pathlib import Path

import pytest

from tests.scaffolding import harness

pytestmark = pytest.mark.usefixtures("_in_process")

SIGN = """\
import words
def sign(n):
    if n < 0:
        return "negative"
    elif n == 0:
        return "zero"
    return n > 99 ? "large" : "small"

while True:
    try:
        sign(int(input("> ")))^0
    except ValueError:
        words.sorry()
"""


@pytest.fixture
def sign(suite):
    return suite.write(
        {
            "corpus/sign/main.eml": SIGN,
            "corpus/sign/words.eml": 'def sorry():\n    "\x1b[31mno"^0\n',
            "corpus/sign/unused.eml": "1^0\n",
            "sessions/sign/some.in": "5\n0\n5\n",
            "sessions/sign/some.screen": "> 5\nsmall\n> 0\nzero\n> 5\nsmall\n> ",
            "sessions/sign/some.toml": 'end = "waiting"',
        }
    )


def test_the_missed_lines_and_branches_of_a_session_that_is_left_waiting(sign, tmp_path):
    ran = sign.run("coverage", "sign", "--lcov", tmp_path / "lcov.info")
    assert (ran.status, ran.out.replace(f"{sign.root}/corpus/sign/", "")) == (
        0,
        """\
module      statements   branches  missed lines
main.eml          9/11        4/7  4, 13
words.eml          1/2        0/0  2
unused.eml         0/1        0/0  1

main.eml:3: the test was never true: if n < 0:
main.eml:4: never ran: return "negative"
main.eml:7: the test of ?: was never true: return n > 99 ? "large" : "small"
main.eml:12: the handler never caught anything: except ValueError:
main.eml:13: never ran: words.sorry()
words.eml:2: never ran: "\\x1b[31mno"^0
unused.eml: never imported

1 session ran 10 of 14 statements (71.4%) and 4 of 7 branches (57.1%)
""",
    )
    record = (tmp_path / "lcov.info").read_text().split("end_of_record\n")[0].split("\n")
    assert record[1] == f"SF:{sign.root}/corpus/sign/main.eml"
    assert {"DA:3,3", "DA:4,0", "DA:7,2", "BRDA:3,0,0,0", "BRDA:3,0,1,3", "LH:9"} < set(record)


@pytest.mark.parametrize(("least", "status"), [("57.1", 0), ("57.2", 1), ("nan", 2), ("101", 2)])
def test_fail_under(sign, least, status):
    assert sign.run("coverage", "sign", "--fail-under", least).status == status


def test_a_failing_session_covers_nothing(sign):
    sign.replace("sessions/sign/some.screen", b"zero", b"nought")
    ran = sign.run("coverage", "sign")
    assert ran.status == 1
    assert "not counted: sign/some: it fails on the interpreter (diverged)" in ran.out
    assert "0 sessions ran 0 of 14 statements" in ran.out


@pytest.mark.parametrize("command", ["coverage", "mutate"])
def test_programs_that_cannot_be_measured(greet, command):
    greet.write({"corpus/lonely/main.eml": "1^0\n", "corpus/greet/main.eml": "1 // 2^0\n"})
    ran = greet.run(command, "lonely")
    assert (ran.status, "lonely has no sessions" in ran.err) == (2, True)
    ran = greet.run(command, "greet")
    assert (ran.status, "main.eml:1:4: E_PARSE" in ran.err) == (2, True)
    (greet.root / "corpus/greet/main.eml").unlink()
    ran = greet.run(command, "greet", "--impl", "interp")
    assert (ran.status, "greet has no such implementation" in ran.err) == (2, True)
    greet.write({"reference/greet/main.py": "\nprint(1 +)\n"})
    ran = greet.run(command, "greet")
    assert (ran.status, "main.py:2: not valid Python" in ran.err) == (2, True)
    (greet.root / "reference/greet/main.py").unlink()
    greet.write({"conformance.toml": '[implementations.sh]\ncommand = ["sh", "x.py"]'})
    ran = greet.run(command, "greet")
    assert (ran.status, "greet has no EML" in ran.err) == (2, True)
    ran = greet.run(command, "greet", "--impl", "sh")
    assert (ran.status, "--impl sh: only EML, and a script" in ran.err) == (2, True)


@pytest.mark.parametrize("command", ["coverage", "mutate"])
def test_out_of_time_with_nothing_measured_is_a_failure(greet, command):
    ran = greet.run(command, "greet", "--seconds", "0.001")
    assert (ran.status, "nothing was measured" in ran.err) == (1, True)
    assert "incomplete: " in ran.out
    assert "%" not in ran.out


SIGN_PORT = """\
import sys
import random

def sign(n):
    if n < 0:
        for _ in range(2):
            pass
        return "negative"
    return random.zero if n == 0 else "small"

if __name__ == "__main__":
    while True:
        print("> ", end="", flush=True)
        try:
            print(sign(int(sys.stdin.readline())))
        except ValueError:
            print("sorry")
"""


@pytest.fixture
def both(sign):
    """The port has a module that coverage.py imports too, and does not read with `input`."""
    return sign.write(
        {"reference/sign/main.py": SIGN_PORT, "reference/sign/random.py": 'zero = "zero"\n'}
    )


def test_a_port_that_is_left_waiting_is_measured_beside_the_eml(both, tmp_path):
    before = both.files()
    ran = both.run("coverage", "sign", "--lcov", tmp_path / "lcov.info", "--fail-under", 55)
    lines = ran.out.replace(f"{both.root}/", "").splitlines()
    assert [line for line in lines if line.startswith("reference")] == [
        "reference: main.py         10/15        1/4  6-8, 16-17",
        "reference: random.py         1/1        0/0",
        "reference/sign/main.py:5: never went on to line 6: if n < 0:",
        "reference/sign/main.py:6: never ran: for _ in range(2):",
        'reference/sign/main.py:8: never ran: return "negative"',
        "reference/sign/main.py:16: never ran: except ValueError:",
        "reference: 1 session ran 11 of 16 statements (68.7%) and 1 of 4 branches (25.0%)",
    ]
    assert lines[-2].startswith("interp: 1 session ran 10 of 14 statements")
    assert ran.status == 0  # Without --impl, only the EML is held to --fail-under.
    record = records(tmp_path / "lcov.info")[f"{both.root}/reference/sign/main.py"]
    assert {"DA:5,1", "DA:6,0", "BRDA:5,0,0,0", "BRDA:5,0,1,1", "BRDA:6,1,0,-"} < set(record)
    assert both.files() == before

    ran = both.run("coverage", "sign", "--impl", "reference", "--fail-under", 55)
    assert (ran.status, ".eml" in ran.out) == (1, False)
    assert "reference: branch coverage is 25.0%, under 55%" in ran.err


def test_a_failing_port_fails_the_command_only_if_it_is_asked_for(greet):
    greet.replace("reference/greet/main.py", b"Hello", b"Hi")
    ran = greet.run("coverage", "greet")
    assert (ran.status, "greet/ann: it fails on reference (diverged)" in ran.out) == (0, True)
    assert greet.run("coverage", "greet", "--impl", "reference").status == 1


def test_a_configured_script_without_eml_keeps_its_bytes_however_it_ends(suite):
    script = suite.root / "ports/ends.py"
    traceback = (
        f'Traceback (most recent call last):\n  File "{script}", line 6, in <module>\n'
        "    raise KeyError\nKeyError\n"
    )
    suite.write(
        {
            "conformance.toml": (
                '[implementations.py]\ncommand = ["{python}", "-u", "{suite}/ports/{program}.py"]'
            ),
            "ports/ends.py": (
                "import os, sys\nfrom lib import word\nif sys.argv[1:]:\n"
                "    print(word.TEXT, os.environ['PYTHONPATH'])\n    os._exit(0)\nraise KeyError\n"
            ),
            "ports/lib/word.py": "TEXT = 'bye'\n",
            "ports/another_program.py": "print(1)\n",
            "sessions/ends/exits.in": "",
            "sessions/ends/exits.screen": "bye /mine\n",
            "sessions/ends/exits.toml": 'args = ["x"]\nenv = { PYTHONPATH = "/mine" }',
            "sessions/ends/raises.in": "",
            "sessions/ends/raises.screen": traceback,
            "sessions/ends/raises.toml": "exit = 1",
        }
    )
    ran = suite.run("coverage", "ends", "--fail-under", 100)
    assert (ran.status, ran.out.splitlines()[-1]) == (
        0,
        "py: 2 sessions ran 7 of 7 statements (100.0%) and 2 of 2 branches (100.0%)",
    )
    suite.replace("conformance.toml", b"-u", b"-E")
    ran = suite.run("coverage", "ends")
    assert (ran.status, "ends/raises: py left no data" in ran.out) == (1, True)


def records(file):
    found = [each.splitlines() for each in file.read_text().split("end_of_record\n")[:-1]]
    return {lines[1].removeprefix("SF:"): lines for lines in found}


def test_lcov_gets_a_count_for_every_line_with_a_branch_and_files_that_exist(tmp_path, suite):
    """These are the rules by which lcov 2 calls a tracefile inconsistent."""
    eml = (
        "try:\n    [x for x in [] if x]^0\n    [\n        int(input()) ? 1 : 2,\n    ]^0\n"
        "except KeyError:\n    pass\nexcept ValueError:\n    0^0\n"
    )
    suite.write(
        {
            "corpus/p/main.eml": eml,
            "sessions/p/a.in": "x\n",
            "sessions/p/a.screen": "[]\nx\n0\n",
        }
    )
    assert harness("export", "--suite", suite.root, "p", "-o", tmp_path / "p.json").status == 0
    (suite.root / "sessions/p/a.in").unlink()
    (suite.root / "sessions/p/a.screen").unlink()
    assert suite.run("coverage", tmp_path / "p.json", "--lcov", tmp_path / "p.info").status == 0
    found = records(tmp_path / "p.info")
    assert [Path(name).name for name in found] == ["main.eml", "main.py"]
    assert Path(next(iter(found))).read_text() == eml
    for name, record in found.items():
        counts = dict(line[3:].split(",") for line in record if line.startswith("DA:"))
        branches = [line[5:].split(",") for line in record if line.startswith("BRDA:")]
        assert max(map(int, counts)) <= len(Path(name).read_text().splitlines())
        taken = {line for line, *_, count in branches if count not in ("0", "-")}
        assert all((counts[line] != "0") == (line in taken) for line, *_ in branches)
    assert {"DA:2,0", "DA:4,0", "DA:6,0", "DA:8,1", "BRDA:8,3,0,1"} < set(
        next(iter(found.values()))
    )
