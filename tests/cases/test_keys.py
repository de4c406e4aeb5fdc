"""Single keys, signals and the window's size."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.suite.keystrokes import typed_text, with_typed
from harness.suite.model import Input
from tests.scaffolding import linux_only, status_of

pytestmark = linux_only

PORT = "reference/p/main.py"
KEYS = """import os, termios, tty
modes = termios.tcgetattr(0)
tty.setcbreak(0)
try:
    print("ready")
    while (key := os.read(0, 9)) != b"q":
        print(key)
except KeyboardInterrupt:
    print("bye")
termios.tcsetattr(0, termios.TCSADRAIN, modes)
"""


def case(suite, port, keys, screen, settings=""):
    files = {"in": keys, "screen": screen, "toml": f'input = "keys"\n{settings}'}
    suite.write({PORT: port, **{f"sessions/p/a.{suffix}": text for suffix, text in files.items()}})
    return suite.check().result("reference")


@given(st.lists(st.binary(min_size=1, max_size=5), max_size=5))
def test_any_keys_survive_their_file(keys):
    typed = Input(is_keys=True).with_lines(keys)
    assert with_typed(Input(is_keys=True), typed_text(typed), "file") == typed


@pytest.mark.parametrize(("line", "cause"), [(r"a\n", r"\n is no escape"), ("", "sends no key")])
def test_a_wrong_line_is_named(suite, line, cause):
    files = {"in": f"a\n{line}\nb", "screen": "", "toml": 'input = "keys"'}
    suite.write({PORT: "", **{f"sessions/p/a.{suffix}": text for suffix, text in files.items()}})
    checked = suite.check()
    assert (checked.status, "a.in:2: " in checked.err, cause in checked.err) == (2, True, True)


def test_keys_are_recorded_live(suite):
    with suite.write({PORT: KEYS}).at_a_terminal(
        "record", "p/a", "--keys", "--size", "9x40"
    ) as child:
        for shown, key in (("ready", "\x1b[A"), ("[A'", " "), ("b' '", "\x03")):
            child.expect_exact(shown)
            child.send(key)
        assert status_of(child) == 0
    assert suite.read("sessions/p/a.in") == b"\\e[A\n\\x20\n\\x03\n"
    assert suite.read("sessions/p/a.screen") == b"ready\nb'\\x1b[A'\nb' '\nbye\n"
    assert tomllib.loads(suite.read("sessions/p/a.toml").decode()) == {
        "input": "keys",
        "size": [9, 40],
        "typed_at": [6, 16, 21],
    }


def test_a_live_recording_of_keys_is_stopped_by_its_own_key(suite):
    with suite.write({PORT: KEYS}).at_a_terminal("record", "p/a", "--keys") as child:
        child.expect_exact("ready")
        child.send("x\x1d")
        assert status_of(child) == 0
    assert b'end = "waiting"' in suite.read("sessions/p/a.toml")


def test_a_port_that_needs_enter_fails_at_the_first_key(suite):
    assert case(suite, KEYS, "x\nq", "ready\nb'x'\n")["verdict"] == "equal"
    result = case(suite, KEYS.replace("tty.setcbreak(0)", ""), "x\nq", "ready\nb'x'\n")
    assert (result["verdict"], result["divergence"]["line"]) == ("diverged", 2)


def test_a_wrong_reply_to_a_key_with_no_echo_is_placed_after_that_key(suite):
    assert case(suite, KEYS, "x\nq", "ready\nX\n")["divergence"]["typed_line"] == "x"


def test_a_port_with_no_handler_for_ctrl_c_fails_there(suite):
    result = case(suite, KEYS.replace("KeyboardInterrupt", "OSError"), r"\x03", "ready\nbye\n")
    assert (result["divergence"]["line"], "killed by SIGINT" in result["problems"][0]) == (2, True)


SLEEPS = "import signal, time; signal.signal(2, {}); print('busy'); time.sleep(99)"


@pytest.mark.parametrize(
    ("handler", "problems"),
    [
        ("signal.SIG_DFL", []),
        ("lambda *_: exit(130)", ["exited with status 130, but should end by SIGINT"]),
    ],
)
def test_ctrl_c_reaches_a_program_that_is_not_reading(suite, handler, problems):
    result = case(suite, SLEEPS.format(handler), r"\x03", "busy\n^C", 'signal = "SIGINT"')
    assert (result["divergence"], result["problems"]) == (None, problems)


def test_a_game_loop_that_polls_gets_its_keys(suite):
    port = """import select, time, tty
tty.setcbreak(0); print("go")
while not select.select([0], [], [], 0)[0]: time.sleep(.02)
print(open(0).read(1))"""
    assert case(suite, port, "x", "go\nx\n", "settle = 0.2")["verdict"] == "equal"


def test_a_terminal_that_is_left_raw_is_reported(suite):
    assert case(suite, "import tty; tty.setraw(0)", "", "")["verdict"] == "equal"
    checked = suite.check("--strict")
    assert checked.status == 1
    assert "p/a under reference left the terminal with echo off and in raw mode" in checked.err


def test_a_port_that_does_not_wrap_fails_only_in_a_narrow_window(suite):
    wraps = "import shutil, textwrap; print(textwrap.fill('ab cd', shutil.get_terminal_size()[0]))"
    assert case(suite, wraps, "", "ab\ncd\n", "size = [24, 4]")["verdict"] == "equal"
    assert (
        case(suite, "print('ab cd')", "", "ab\ncd\n", "size = [24, 4]")["divergence"]["offset"] == 2
    )
