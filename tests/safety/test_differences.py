"""What a person would see differently, on the screen or among the files, is different."""

import json

import pytest

from tests.scaffolding import check, linux_only, needs, run_without

pytestmark = linux_only

PORT, CONFIG = "reference/p/main.py", "conformance.toml"
TWIN = "implementations.twin.command = ['{python}', '{suite}/twin.py']\n"
EMPTY_CASE = {"sessions/p/a.in": "", "sessions/p/a.screen": ""}


@pytest.mark.parametrize(
    ("port", "problem"),
    [
        ("open('stray', 'w')", "file stray is extra"),
        ("open(os.path.expanduser('~/.todo'), 'w')", "file .todo is extra"),
        ("os.remove('data')", "file data is missing"),
        ("open('data', 'a').write('!')", "file data differs at byte 1 (line 1, column 2)"),
        ("os.chmod('data', 0o755)", "file data is executable"),
    ],
)
def test_a_case_without_after_expects_its_files_unchanged(suite, port, problem):
    suite.write({**EMPTY_CASE, "sessions/p/a.before/data": "1", PORT: f"import os; {port}"})
    result = suite.check().result("reference")
    assert (result["verdict"], result["problems"]) == ("diverged", [problem])
    assert (suite.run("update", "--yes").status, suite.check("--strict").status) == (0, 0)
    assert (suite.root / "sessions/p/a.after").is_dir()


def test_the_executable_bit_is_copied_into_the_run(suite):
    suite.write({**EMPTY_CASE, "sessions/p/a.before/tool": "#!/bin/sh\n"})
    (suite.root / "sessions/p/a.before/tool").chmod(0o755)
    assert suite.write({PORT: "import os; os.execv('tool', ['tool'])"}).check().status == 0
    result = suite.write({PORT: "import os; os.chmod('tool', 0o644)"}).check().result("reference")
    assert result["problems"] == ["file tool is not executable"]


@needs("setpriv")
def test_a_folder_that_cannot_be_listed_is_not_an_empty_one(suite):
    suite.write({**EMPTY_CASE, PORT: "import os; open('stray', 'w'); os.chmod('.', 0o300)"})
    ran = run_without(["dac_override", "dac_read_search"], "check", "--suite", suite.root)
    assert (ran.status, "unreadable" in ran.out) == (1, True)


def test_explore_compares_files_and_saves_them(suite, home):
    port = "if input() != 'a': open('out', 'w').write('{}')"
    files = {"sessions/p/a.in": "a\n", "sessions/p/a.screen": "a\n", CONFIG: TWIN}
    suite.write({**files, PORT: port.format(1), "twin.py": port.format(2)})
    words = ("--count", "20", "--seed", "1", "--save", "--trust", "reference")
    ran = suite.run("explore", "p", *words)
    assert (ran.status, "file out differs" in ran.out) == (1, True)
    assert suite.write({"twin.py": port.format(1)}).check("--strict").status == 0


@pytest.mark.parametrize(("written", "verdict"), [("1", "equal"), ("2", "diverged")])
def test_in_a_published_bundle_the_files_must_agree(suite, tmp_path, written, verdict):
    text = 'open("out", "w").write("{}")\n'
    module = {"name": "main.eml", "eml": text.format(1), "python": text.format(written)}
    session = {"name": "a", "input": "", "screen": ""}
    bundle = {"slug": "p", "modules": [module], "sessions": [session]}
    (tmp_path / "p.json").write_text(json.dumps(bundle))
    checked = check("p.json", "--impl", "interp", "--impl", "published", cwd=tmp_path)
    assert checked.verdicts == {("a", "interp"): "equal", ("a", "published"): verdict}


def test_a_run_whose_child_is_killed_is_not_plainly_equal(suite):
    port = (
        "import subprocess as s\ns.Popen(['sleep', '999'], 0, None, *[s.DEVNULL] * 3, None, True)"
    )
    suite.write({**EMPTY_CASE, PORT: port, "sessions/p/a.toml": "settle = 0.2"})
    checked = suite.check("--strict")
    assert checked.status == 1
    assert checked.result("reference")["warnings"] == ["left processes running, which were killed"]


KEYS = """import os, termios, tty
modes = termios.tcgetattr(0)
tty.{mode}(0)
os.write(1, b"go{end}")
{body}
termios.tcsetattr(0, termios.TCSADRAIN, modes)
"""
AT_ONCE = "while (key := os.read(0, 1)) != b'q': os.write(1, key.upper())"
AT_THE_END = "os.write(1, b''.join(iter(lambda: os.read(0, 1), b'q')).upper())"


def keys(mode="setcbreak", end=r"\n", body=AT_ONCE):
    return KEYS.format(mode=mode, end=end, body=body)


@pytest.fixture
def game(suite):
    suite.write({PORT: keys(), "twin.py": keys(), CONFIG: TWIN})
    assert suite.run("record", "p/a", "--keys", typed=b"a\nb\nq\n").status == 0
    return suite


def test_a_port_that_shows_nothing_until_the_last_key(game):
    result = game.write({"twin.py": keys(body=AT_THE_END)}).check().result("twin")
    assert (result["verdict"], result["divergence"]) == ("diverged", None)
    assert result["problems"] == ["it had shown 3 bytes when it took keystroke 2, and not 4"]


def test_without_typed_at_the_runs_are_compared_until_update_adds_it(game):
    recorded = game.read("sessions/p/a.toml")
    game.write({"sessions/p/a.toml": 'input = "keys"\n', "twin.py": keys(body=AT_THE_END)})
    assert game.check().result("twin")["verdict"] == "diverged"
    assert game.run("update", "--yes").status == 1
    assert game.write({"twin.py": keys()}).check("--strict").status == 1
    assert (game.run("update", "--yes").status, game.read("sessions/p/a.toml")) == (0, recorded)


@pytest.mark.parametrize(("end", "verdict"), [(r"\r\n", "equal"), (r"\n", "diverged")])
def test_in_raw_mode_a_line_feed_alone_is_a_staircase(game, end, verdict):
    assert game.write({"twin.py": keys("setraw", end)}).check().result("twin")["verdict"] == verdict


@pytest.mark.parametrize(
    "other",
    ["print('b', end='!')", "print('b'); exit(1)", "print('b'); open('stray', 'w')", "print("],
)
def test_a_known_entry_excuses_only_what_is_pinned(suite, other):
    config = "# why\n[[known]]\ncase = 'p/a'  # which\nimplementation = 'twin'\nreason = 'b'\n"
    files = {**EMPTY_CASE, CONFIG: TWIN + config, PORT: "", "twin.py": "print('b')"}
    assert suite.write(files).check().result("twin")["verdict"] == "diverged"
    assert suite.run("update", "--yes").status == 0
    assert suite.read(CONFIG).decode().startswith(TWIN + config)
    assert suite.check().result("twin")["verdict"] == "known"
    assert suite.write({"twin.py": other}).check().result("twin")["verdict"] == "diverged"
