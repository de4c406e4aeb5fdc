"""`record` and `update` save only what the same implementation does again."""

import re
from pathlib import Path

import pytest

from tests.scaffolding import linux_only, status_of

pytestmark = linux_only

PORT = "reference/p/main.py"
LATE = (
    "import select; name = input('? '); select.select([0], [], [], 1); print('Hi', name); input()"
)
ASKS = r"import os, tty; tty.setraw(0); os.write(1, b'\x1b[6n'); os.read(0, 9); os.read(0, 9)"


def test_a_late_reply_is_recorded_and_survives_an_update(suite):
    suite.write({PORT: LATE}).run("record", "p/a", "--settle", "0.2", typed=b"Ann\n")
    assert suite.read("sessions/p/a.screen") == b"? Ann\nHi Ann\n"
    suite.replace(PORT, b"Hi", b"Ho")
    assert suite.run("update", "--yes").status == 0
    assert suite.read("sessions/p/a.screen") == b"? Ann\nHo Ann\n"


@pytest.mark.parametrize(
    ("port", "reason"),
    [
        (
            "import os; input(); print('id', os.getpid())",
            r'(?s)line 2 of the screen: "id \d+", and then.*fixed seed, or \[\[redact\]\]',
        ),
        ("import os; input(); open('log', 'w').write(str(os.getpid()))", "file log differs"),
        (ASKS, r"asks the terminal a question \(\\x1b\[6n\)"),
        ("print('cannot load'); exit(1)", 'before it read any of its input; .*"cannot load"'),
        ("import os; os.read(0, 1)", "typed line 1 was read only in part"),
        ("import os; input(); os.symlink('/etc', 'link')", "it left link: a symbolic link"),
    ],
)
def test_a_refusal_says_why_and_keeps_what_was_typed(suite, port, reason, tmp_path):
    before = suite.write({PORT: port}).files()
    ran = suite.run("record", "p/a", typed=b"Ann\n", env={"TMPDIR": str(tmp_path)})
    assert (ran.status, suite.files()) == (1, before)
    assert re.search(reason, ran.err)
    assert Path(re.search(r"kept in (.*); give", ran.err)[1]).read_bytes() == b"Ann\n"


def test_a_redaction_lets_a_varying_screen_be_recorded(suite):
    port = "import os; print('id', os.getpid()); input()"
    suite.write({PORT: port, "conformance.toml": "[[redact]]\npattern = 'id \\d+'"})
    assert suite.run("record", "p/a", typed=b"Ann\n").status == 0


def test_a_redaction_does_not_make_the_driver_type_early(suite):
    port = "import select; print('id 22'); select.select([0], [], [], .9); input('? ')"
    suite.write({PORT: port, "conformance.toml": "[[redact]]\npattern = 'id \\d+'"})
    suite.write({"sessions/p/a.in": "Ann", "sessions/p/a.screen": "id 1\n? Ann\n"})
    result = suite.check().result("reference")
    assert (result["verdict"], result["pacing"]) == ("equal", "auto")


def test_each_program_of_a_new_suite_can_be_recorded(suite):
    config = "implementations.sh.commands = {a = ['echo', 'a'], b = ['echo', 'b']}"
    assert suite.write({"conformance.toml": config}).run("record", "a/x").status == 0
    assert "`record b/CASE` would add it" in suite.check().err
    assert suite.run("record", "b/x").status == 0
    assert (suite.check().status, suite.read("sessions/b/x.screen")) == (0, b"b\n")


class TestChangingACase:
    @pytest.fixture
    def echo(self, suite):
        port = "import sys\nwhile (line := input()) != 'q': print(*sys.argv[1:], line)"
        screen = "".join(f"{n}\narg {n}\n" for n in "123")
        case = {"in": "1\n2\n3\n", "screen": screen, "toml": "args = ['arg']\nend = 'waiting'"}
        return suite.write({PORT: port, **{f"sessions/p/a.{k}": text for k, text in case.items()}})

    def test_from_takes_the_settings_and_the_first_lines(self, echo):
        assert echo.run("record", "p/b", "--from", "a:2", typed=b"q\n").status == 0
        assert echo.read("sessions/p/b.screen") == b"1\narg 1\n2\narg 2\nq\n"
        assert "the case has only 3 lines" in echo.run("record", "p/c", "--from", "p/a:4").err
        assert "has no case 'z'" in echo.run("record", "p/c", "--from", "z").err

    def test_from_goes_on_live(self, echo):
        with echo.at_a_terminal("record", "p/a", "--from", "a:1", "--force") as child:
            child.expect_exact("arg 1")
            child.send("x\rq\r")
            assert status_of(child) == 0
        assert echo.read("sessions/p/a.in") == b"1\nx\nq\n"

    def test_force_leaves_nothing_of_the_old_case(self, echo):
        echo.write({"sessions/p/a.after/old": ""})
        assert echo.run("record", "p/a", "--force", typed=b"q\n").status == 0
        others = {PORT, *(f"sessions/.{n}" for n in ("editorconfig", "gitattributes", "gitignore"))}
        files = {name: content for name, content in echo.files().items() if name not in others}
        assert files == {"sessions/p/a.in": b"q\n", "sessions/p/a.screen": b"q\n"}

    def test_force_may_record_the_very_same_case(self, echo):
        first, again = (echo.run("record", "p/a", "--force", typed=b"q\n") for _ in range(2))
        assert (first.status, again.status, "The case is as it was" in again.out) == (0, 0, True)

    def test_force_keeps_the_folder_that_another_case_starts_from(self, echo):
        files = {"a.after/old": "", "b.in": "q", "b.screen": "q\n", "b.toml": "from = 'a'"}
        echo.write({f"sessions/p/{name}": text for name, text in files.items()})
        ran = echo.run("record", "p/a", "--force", typed=b"q\n")
        assert (ran.status, "p/b" in ran.out, echo.check().status) == (0, True, 0)


def test_a_refused_update_shows_where_the_runs_differ_and_what_to_do(greet):
    greet.replace("corpus/greet/main.eml", b"Hello", b"Hi")
    out = greet.run("update", "--yes").out
    assert re.search(r"(?s)-    2 \| Hi, Ann!.*\+    2 \| Hello, Ann!.*explain greet/ann", out)
