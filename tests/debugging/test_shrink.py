"""`shrink` as a user meets it. test_faults.py has it on a real game."""

import re
import tomllib

import pytest

from tests.scaffolding import linux_only

pytestmark = [linux_only, pytest.mark.usefixtures("_in_process")]


def shrunk(suite, *words):
    _, out, _ = suite.run("shrink", "echo/c", "--seconds", "400", *words)
    return re.findall(r'^ +\d+  "(.*)"$', out, re.MULTILINE)


def test_a_saved_case_fails_for_the_fault_alone(echo):
    suite = echo("print('GOT', line)")
    status, out, err = suite.run("shrink", "echo/c", "--seconds", "400", "--save", "small")
    assert status == 1
    assert "shrinking: 1 line, " in err
    assert "Saved echo/small, with the screen of twin: " in out
    assert suite.read("sessions/echo/small.screen") == b"> 17\ngot 17\n> "
    verdicts = {("small", "reference"): "diverged", ("small", "twin"): "equal"}
    assert suite.check("echo/small").verdicts == verdicts

    before = suite.files()
    assert suite.run("shrink", "echo/c", "--save", "small").status == 2
    assert suite.files() == before


def test_a_simpler_input_with_another_fault_is_not_taken(echo):
    suite = echo("print('GOT', line)")
    suite.replace("reference/echo/main.py", b"else:", b"else:\n        1 / len(line)")
    assert shrunk(suite) == ["17"]
    assert shrunk(suite, "--any-difference") == [""]


def test_what_only_a_fork_shows_is_not_believed(echo):
    suite = echo("print('GOT', line)")
    fault = b'("7" if "harness" in sys.modules else "17") in line:'
    suite.replace("reference/echo/main.py", b'"17" in line:', fault)
    suite.write({"sessions/echo/c.in": "170", "sessions/echo/c.screen": "> 170\ngot 170\n> "})
    suite.write({"sessions/echo/c.toml": 'end = "waiting"'})
    assert shrunk(suite) == ["17"]


def test_a_crash_may_print_its_process_number(echo):
    assert shrunk(echo("sys.exit(f'process {os.getpid()} panicked')")) == ["17"]


def test_end_of_file_is_kept_if_it_takes_that(echo):
    suite = echo('print("got", line)')
    suite.replace("twin.py", b"\n", b"; sys.excepthook = lambda *_: print('bye')\n")
    screen = "> one\ngot one\n> bye\n"
    suite.write({"sessions/echo/c.in": "one", "sessions/echo/c.screen": screen})
    suite.write({"sessions/echo/c.toml": 'end = "eof"\nexit = 1'})
    suite.run("shrink", "echo/c", "--seconds", "400", "--save", "small")
    assert suite.read("sessions/echo/small.screen") == b"> bye\n"
    assert suite.read("sessions/echo/small.toml") == b'exit = 1\nend = "eof"\n'


def test_when_the_time_runs_out_it_says_so(echo):
    _, out, _ = echo("print('GOT')").run("shrink", "echo/c", "--seconds", "1e-9")
    assert "shrunk from 4 typed lines to 2" in out
    assert "it may not be minimal" in out


@pytest.mark.parametrize(
    ("fault", "screen", "status", "words"),
    [
        ('print("got", line)', b"got", 0, "there is nothing to shrink"),
        ('print("got", line)', b"had", 1, "only the recording differs"),
        ("print(time.time_ns())", b"got", 1, "reference disagrees with itself from run to run"),
    ],
)
def test_with_no_disagreement_to_follow_nothing_is_saved(echo, fault, screen, status, words):
    suite = echo(fault)
    suite.replace("sessions/echo/c.screen", b"got", screen)
    before = suite.files()
    ran = suite.run("shrink", "echo/c", "--save", "small")
    assert (ran.status, words in ran.out, suite.files()) == (status, True, before)


def test_a_screen_that_the_recording_does_not_vouch_for_needs_trust(echo):
    suite = echo("print('GOT', line)")
    suite.replace("sessions/echo/c.screen", b"got", b"had")
    status, _, err = suite.run("shrink", "echo/c", "--save", "small")
    assert (status, "name one with --trust" in err) == (2, True)
    suite.run("shrink", "echo/c", "--save", "small", "--trust", "reference", "--seconds", "1e-9")
    assert b"GOT a 17 b" in suite.read("sessions/echo/small.screen")


def test_a_saved_case_keeps_its_settings(echo):
    suite = echo("print('GOT', line)")
    settings = b"args = ['x']\nterminal = false\n"
    suite.write({"sessions/echo/c.in": "17\nquit\nquit\n", "sessions/echo/c.toml": settings})
    suite.write({"sessions/echo/c.screen": "> got 17\n> "})
    suite.run("shrink", "echo/c", "--seconds", "1e-9", "--save", "small")
    kept = tomllib.loads(suite.read("sessions/echo/small.toml").decode())
    assert (kept["args"], kept["terminal"]) == (["x"], False)
    assert suite.read("sessions/echo/small.screen").startswith(b"> got 17\n")
