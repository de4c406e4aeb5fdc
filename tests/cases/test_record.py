import tomllib

import pytest

from tests.scaffolding import eventually, harness, is_alive, linux_only, status_of

ADDER = """\
import sys
total = sum(map(int, sys.argv[1:]))
try:
    while (line := input("n? ")) != "q":
        total += int(line)
except EOFError:
    print("end")
print(total)
sys.exit(total % 2)
"""


@pytest.fixture
def adder(suite):
    return suite.write({"reference/add/main.py": ADDER})


def saved(suite, case):
    files = suite.files()
    settings = tomllib.loads(files.get(f"sessions/{case}.toml", b"").decode())
    return files[f"sessions/{case}.in"], files[f"sessions/{case}.screen"], settings


class TestLive:
    def test_what_is_played_is_saved_and_replayed_on_every_implementation(self, greet):
        with greet.at_a_terminal("record", "greet/bo") as child:
            child.expect_exact("name? ")
            child.send("Bx\x7fo \r")  # A slip, rubbed out.
            child.expect_exact("Hello, Bo !")
            assert b"Bo" not in child.before  # It is not echoed a second time.
            child.expect_exact("3 runs: 3 equal")
            assert status_of(child) == 0
        assert saved(greet, "greet/bo") == (b"Bo \n", b"name? Bo \nHello, Bo !\n", {})
        assert not (greet.root / "sessions/greet/bo.toml").exists()

    def test_lines_typed_ahead_land_after_their_prompts(self, adder):
        with adder.at_a_terminal("record", "add/a") as child:
            child.send("1\r3\rq\r")
            assert status_of(child) == 0
        assert saved(adder, "add/a") == (b"1\n3\nq\n", b"n? 1\nn? 3\nn? q\n4\n", {})

    @pytest.mark.parametrize(
        ("words", "screen", "settings"),
        [
            ((), b"n? 3\nn? end\n3\n", {"end": "eof", "exit": 1}),
            (("--end", "waiting"), b"n? 3\nn? ", {"end": "waiting"}),
        ],
    )
    def test_ctrl_d(self, adder, words, screen, settings):
        with adder.at_a_terminal("record", "add/a", *words) as child:
            for keys in ("3\r", "\x04"):
                child.expect_exact("n? ")
                child.send(keys)
            assert status_of(child) == 0
        assert saved(adder, "add/a") == (b"3\n", screen, settings)

    def test_ctrl_d_does_not_record_the_traceback_of_a_program_that_cannot_take_it(self, greet):
        with greet.at_a_terminal("record", "greet/none") as child:
            child.expect_exact("name? ")
            child.sendeof()
            child.expect_exact("does not handle end of file")
            assert status_of(child) == 0
        assert saved(greet, "greet/none") == (b"", b"name? ", {"end": "waiting"})

    def test_ctrl_c_saves_nothing_and_ends_the_program(self, suite):
        port = "import os\nwhile True: input(f'<{os.getpid()}>')"
        before = suite.write({"reference/p/main.py": port}).files()
        with suite.at_a_terminal("record", "p/a") as child:
            child.expect(r"<\d+>")
            child.sendline("x")
            child.expect(r"<(\d+)>")
            pid = int(child.match[1])
            child.sendintr()
            assert status_of(child) == 130
        assert (suite.files(), is_alive(pid)) == (before, False)
        assert not (suite.root / "sessions").exists()

    @linux_only
    def test_closing_the_terminal_saves_nothing(self, greet):
        before = greet.files()
        with greet.at_a_terminal("record", "greet/bo") as child:
            child.expect_exact("name? ")
            child.ptyproc.fileobj.close()
            eventually(lambda: not child.isalive())
        assert greet.files() == before


def test_from_a_file_and_from_a_pipe(greet, tmp_path):
    (tmp_path / "lines").write_bytes("Zoë\r\n".encode("utf-16"))
    assert greet.run("record", "greet/a", "--input", tmp_path / "lines").status == 0
    piped = greet.run("record", "greet/b", typed="Zoë".encode())
    assert (piped.status, "/greet/b.screen\n\ncase " in piped.out) == (0, True)
    expected = ("Zoë\n".encode(), "name? Zoë\nHello, Zoë!\n".encode(), {})
    assert saved(greet, "greet/a") == saved(greet, "greet/b") == expected


@pytest.mark.parametrize(
    ("words", "typed", "screen", "settings"),
    [
        ("-- -5 2", b"q\n", b"n? q\n-3\n", {"args": ["-5", "2"], "exit": 1}),
        ("", b"2\n", b"n? 2\nn? ", {"end": "waiting"}),
        ("--end eof", b"2\n", b"n? 2\nn? end\n2\n", {"end": "eof"}),
        ("--env A=b=c --timeout 99", b"q\n", b"n? q\n0\n", {"env": {"A": "b=c"}, "timeout": 99}),
    ],
)
def test_what_is_not_the_default_goes_into_the_settings(adder, words, typed, screen, settings):
    assert adder.run("record", "add/a", *words.split(), typed=typed).status == 0
    assert saved(adder, "add/a") == (typed, screen, settings)


def test_lines_that_are_never_read_are_left_out_with_a_warning(adder):
    ran = adder.run("record", "add/a", typed=b"q\n1\n2\n")
    assert (ran.status, saved(adder, "add/a")[0]) == (0, b"q\n")
    assert "before the last 2 lines" in ran.err


def test_a_half_made_case_is_completed(adder):
    adder.write({"sessions/add/a.in": "q", "sessions/add/a.toml": "args = ['2'] # two"})
    assert "record add/a --input" in adder.check().err
    assert "other lines" in adder.run("record", "add/a", typed=b"2\nq\n").err
    assert "but the run needs" in adder.run("record", "add/a", "4", typed=b"q\n").err
    assert adder.run("record", "add/a", "--input", adder.root / "sessions/add/a.in").status == 0
    assert saved(adder, "add/a") == (b"q", b"n? q\n2\n", {"args": ["2"]})


def test_a_replay_that_diverges_is_reported_and_the_case_kept(greet):
    greet.replace("reference/greet/main.py", b"Hello", b"Hi")
    ran = greet.run("record", "greet/bo", "--impl", "reference", typed=b"Bo\n")
    assert (ran.status, saved(greet, "greet/bo")[1]) == (1, b"name? Bo\nHi, Bo!\n")
    assert "Odd ones out: interp and cpython" in ran.out


@pytest.mark.parametrize(
    ("words", "files", "status", "message"),
    [
        ("greet/ann", {}, 2, "ann.screen: exists, and is not overwritten"),
        ("greet", {}, 2, "expected PROGRAM/CASE"),
        ("greet/../../x", {}, 2, "not a plain file name"),
        ("greet/.x", {}, 2, "not a plain file name"),
        ("gret/x", {}, 2, "did you mean 'greet'"),
        ("other/x", {}, 2, "nothing implements this program"),
        ("greet/x --impl java", {}, 2, "--impl java"),
        ("greet/x --timeout nan", {}, 2, "positive number of seconds"),
        ("greet/x --env A", {}, 2, "NAME=VALUE"),
        ("greet/x", {"corpus/greet/main.eml": "(\n"}, 2, "main.eml:1:1"),
        ("p/x", {"reference/p/main.py": "import os\nos.abort()"}, 1, "killed by SIGABRT"),
        ("p/x --timeout 0.2", {"reference/p/main.py": "while 1: pass"}, 1, "timed out"),
    ],
)
def test_nothing_is_saved(greet, words, files, status, message):
    before = greet.write(files).files()
    ran = greet.run("record", *words.split(), typed=b"Bo\n")
    assert (ran.status, greet.files()) == (status, before)
    assert message in ran.err


def test_the_shipped_suite_is_never_written_to(tmp_path):
    ran = harness("record", "pig-dice-game/x", cwd=tmp_path, typed=b"6\n")
    assert (ran.status, list(tmp_path.iterdir())) == (2, [])
    assert "no suite at or above" in ran.err


def test_a_recorded_traceback_gets_advice_here_and_in_update(greet):
    recorded = greet.run("record", "greet/eof", "--end", "eof")
    assert "raised EOFError; no two implementations print the same traceback" in recorded.err
    assert "handle the error, or [[redact]]" in greet.run("update", "greet/eof", "--yes").out


def test_a_line_with_an_arrow_key_is_not_saved_unasked(greet):
    before = greet.files()
    with greet.at_a_terminal("record", "greet/bo") as child:
        child.expect_exact("name? ")
        child.send("B\x1b[Do\r")
        child.expect("line 1 holds the bytes of an arrow key.*y/N")
        child.sendline("")
        assert status_of(child) != 0
    assert greet.files() == before


def test_the_first_case_of_a_suite_is_protected_from_git_and_editors(suite):
    assert suite.write({"reference/p/main.py": "print('a ')"}).run("record", "p/a").status == 0
    assert b"*.screen -text" in suite.read("sessions/.gitattributes")
    assert b"trim_trailing_whitespace = false" in suite.read("sessions/.editorconfig")
