"""`CASE.before`, `CASE.after`, and a home of its own."""

import json
import shutil

import pytest

from harness.suite.snapshots import MOST_FILES, snapshot
from tests.scaffolding import Suite, harness

PORT, CONFIG = "reference/p/main.py", "conformance.toml"
SAVES = """import os
os.makedirs("data/empty", exist_ok=True)
with open("data/log.bin", "ab") as file:
    file.write(b"\\0\\xff" + input().encode())
"""


AFTER = {
    "sessions/p/a.after/data/log.bin": b"\0\xffx",
    "sessions/p/a.after/data/empty/.gitkeep": b"",
}


@pytest.fixture
def saver(suite):
    return suite.write(
        {PORT: SAVES, "sessions/p/a.in": "x\n", "sessions/p/a.screen": "x\n"} | AFTER
    )


def problems(suite, *words):
    return suite.check(*words).result("reference")["problems"]


def test_record_saves_binary_files_subfolders_and_empty_folders(suite):
    assert suite.write({PORT: SAVES}).run("record", "p/a", typed=b"x\n").status == 0
    assert {name: content for name, content in suite.files().items() if ".after" in name} == AFTER


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("os.remove('data/log.bin')", ["file data/log.bin is missing"]),
        ("os.rmdir('data/empty')", ["folder data/empty/ is missing"]),
        ("open('data/empty/new', 'w')", ["file data/empty/new is extra"]),
        (
            "open('data/log.bin', 'a').write('!')",
            ["file data/log.bin differs at byte 3 (line 1, column 4)"],
        ),
        ("os.symlink('/', 'root')", ["file root is a symbolic link"]),
        ("os.mkfifo('fifo')", ["file fifo is a pipe or a device"]),
    ],
)
def test_a_wrong_file_is_a_divergence(saver, change, expected):
    result = saver.write({PORT: SAVES + change}).check().result("reference")
    assert (result["verdict"], result["divergence"], result["problems"]) == (
        "diverged",
        None,
        expected,
    )


def test_a_link_to_the_right_content_is_not_followed(saver):
    right = saver.root / "sessions/p/a.after/data"
    saver.write({PORT: f"import os; input(); os.symlink({str(right)!r}, 'data')"})
    assert "file data is a symbolic link" in problems(saver)


@pytest.mark.parametrize("link", ["a.before", "a.after/link"])
def test_a_link_in_a_case_is_refused(saver, link):
    (saver.root / "sessions/p" / link).symlink_to("/etc")
    checked = saver.check()
    assert (checked.status, link in checked.err) == (2, True)


def test_ignored_files_are_not_compared(saver):
    saver.write({PORT: SAVES + "open('data/x.lock', 'w'); os.makedirs('cache/a')"})
    assert saver.write({"sessions/p/a.toml": "ignore = ['*.lock', 'cache']"}).check().status == 0


def test_an_empty_folder_is_expected_through_its_placeholder(suite, tmp_path):
    Suite(tmp_path / "start").write({"old": "1"})
    suite.write({PORT: "import os; os.remove('old')"})
    assert suite.run("record", "p/a", "--files", tmp_path / "start").status == 0
    assert suite.read("sessions/p/a.before/old") == b"1"
    assert suite.read("sessions/p/a.after/.gitkeep") == b""
    assert problems(suite.write({PORT: ""})) == ["file old is extra"]


def test_files_that_are_left_without_an_after_folder_are_extra(saver):
    shutil.rmtree(saver.root / "sessions/p/a.after")
    assert problems(saver) == ["folder data/empty/ is extra", "file data/log.bin is extra"]


def test_the_files_of_a_program_that_is_left_waiting(suite):
    suite.write({PORT: "open('state', 'w').write(input()); input()"})
    assert suite.run("record", "p/a", typed=b"1\n").status == 0
    assert suite.read("sessions/p/a.after/state") == b"1"


def test_too_many_files_are_no_match(tmp_path):
    Suite(tmp_path).write({f"{number:04}": "" for number in range(MOST_FILES + 9)})
    assert list(snapshot(tmp_path).items())[-1] == (
        "1000",
        "past the limits of 1,000 files and 64 MiB",
    )


def test_from_starts_with_another_cases_files_and_update_follows_the_chain(saver):
    saver.write({"sessions/p/0.toml": 'from = "a"'}).run("record", "p/0", typed=b"y\n")
    assert saver.read("sessions/p/0.after/data/log.bin") == b"\0\xffx\0\xffy"
    saver.replace(PORT, b"\\xff", b"\\xfe")
    ran = saver.run("update", "--yes")
    assert (ran.status, "+ 00000000 | 00 fe 78" in ran.out) == (0, True)
    assert saver.read("sessions/p/0.after/data/log.bin") == b"\0\xfex\0\xfey"
    assert "there is no b.after" in saver.write({"sessions/p/0.toml": 'from = "b"'}).check().err


def test_shrink_follows_a_difference_that_is_only_in_a_file(suite):
    port = "lines = list(iter(input, 'q')); open('out', 'w').write(str(len(lines)))"
    twin = "implementations.twin.command = ['{python}', '-S', '{suite}/twin.py']"
    suite.write({PORT: port, "twin.py": port, CONFIG: twin}).run(
        "record", "p/a", typed=b"x\n\ny\nq"
    )
    suite.replace(PORT, b"len(lines)", b"len(list(filter(None, lines)))")
    assert suite.run("shrink", "p/a", "--seconds", "400", "--save", "small").status == 1
    assert (suite.read("sessions/p/small.in"), suite.read("sessions/p/small.after/out")) == (
        b"\nq\n",
        b"1",
    )


def test_a_port_cannot_pass_on_what_another_left_in_the_home(suite, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    commands = {"saves": "echo milk > ~/.todo; cat ~/.todo", "never-saves": "cat ~/.todo"}
    config = "".join(
        f"implementations.{k}.command = ['sh', '-c', '{v}']\n" for k, v in commands.items()
    )
    suite.write({"sessions/p/a.in": "", "sessions/p/a.screen": "milk\n"})
    assert suite.write({CONFIG: f'home = "inherit"\n{config}'}).check("-j1").status == 0
    verdicts = (
        suite.write({CONFIG: config, "sessions/p/a.after/.todo": "milk\n"}).check("-j1").verdicts
    )
    assert verdicts == {("a", "saves"): "equal", ("a", "never-saves"): "diverged"}


def test_a_fresh_home_keeps_packages_and_the_cache_outside(greet, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    port = f"import site; assert site.getuserbase() == {str(tmp_path / '.local')!r}\n"
    greet.write({"reference/greet/main.py": port.encode() + greet.read("reference/greet/main.py")})
    checked = greet.write({CONFIG: 'home = "fresh"'}).check("--strict")
    assert (checked.status, checked.err) == (0, "")
    assert list(tmp_path.glob(".cache/*/*"))


class TestBundles:
    @pytest.fixture
    def exported(self, suite, tmp_path):
        eml = 'import os\nopen(os.path.expanduser("~/log"), "ab").write(bytes([255]))\n'
        suite.write({"corpus/p/main.eml": eml, CONFIG: 'home = "fresh"'})
        suite.write({"sessions/p/a.before/in/é.txt": "é", "sessions/p/b.toml": 'from = "a"'})
        assert [suite.run("record", case).status for case in ("p/a", "p/b")] == [0, 0]
        assert suite.run("export", "p", "-o", tmp_path / "p.json").status == 0
        return tmp_path / "p.json"

    def test_they_carry_files_and_the_fresh_home(self, suite, exported, tmp_path):
        copy = Suite(tmp_path / "copy")
        assert copy.run("import", exported).status == 0
        sessions = {name: text for name, text in suite.files().items() if "sessions" in name}
        assert copy.files().items() >= (sessions | {"sessions/p/b.toml": b'from = "a"\n'}).items()
        assert (copy.check().status, harness("check", exported).status) == (0, 0)
        other = Suite(tmp_path / "other").write({CONFIG: 'home = "inherit"'})
        assert 'need home = "fresh"' in other.run("import", exported).err

    def test_a_path_that_is_not_plain_is_refused(self, exported, tmp_path):
        sound = exported.read_bytes()
        for path in ("../out", "/etc/out", "a//b", "log/x"):
            bundle = json.loads(sound)
            bundle["sessions"][0]["settings"]["after"][path] = {"text": ""}
            exported.write_text(json.dumps(bundle))
            ran = Suite(tmp_path / "copy").run("import", exported)
            assert (ran.status, f"after.{path}:" in ran.err) == (2, True)
        assert not (tmp_path / "copy").exists()
