"""A save replaces a case whole or not at all, and keeps what it was not asked to change."""

import errno
import itertools
import json
import os
import re
import subprocess
from dataclasses import replace

import pytest

from harness import SuiteError
from harness.suite import folder, transaction
from harness.suite.cases import read_case
from harness.suite.model import Case, Executable, Expected, Input
from harness.suite.writer import CaseChange, save
from tests.scaffolding import HARNESS, Suite, harness, needs

PORT = "reference/p/main.py"


def case_of(word):
    expected = Expected(word, files={"a": word, "b/c": word})
    return Case("c", Input().with_lines([word]), expected, has_after=True)


def save_case(suite, word):
    save(suite.root, [CaseChange("p", case_of(word), is_forced=True)])


def is_killed_at(step, action):
    """Run `action` in a process that dies just before it changes a file for the `step`th time."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    counts = itertools.count(1)

    def dying(real):
        return lambda *args, **options: os._exit(9) if next(counts) == step else real(*args)

    try:
        for name in ("rename", "replace", "unlink", "rmdir", "mkdir", "fsync"):
            setattr(os, name, dying(getattr(os, name)))
        action()
        os._exit(0)
    finally:
        os._exit(1)


def words_in(suite):
    [case] = folder.Suite.open(suite.root).cases("p")
    assert list(case.expected.files) == ["a", "b/c"]
    return {*case.input.lines, *case.expected.files.values(), case.expected.screen}


def test_a_save_that_is_cut_off_at_any_step_leaves_the_old_case_or_the_new(tmp_path):
    seen = []
    for step in itertools.count(1):
        save_case(suite := Suite(tmp_path / str(step)), b"old")
        was_killed = is_killed_at(step, lambda: save_case(suite, b"new"))
        seen.append(words_in(suite))
        save_case(suite, b"last")
        assert words_in(suite) == {b"last"}
        if not was_killed:
            break
    assert (seen[0], seen[-1]) == ({b"old"}, {b"new"})
    assert {len(each) for each in seen} == {1}


def fail_to_verify():
    raise SuiteError("not verified")


def test_undoing_a_save_can_be_cut_off_too(tmp_path):
    for step in itertools.count(1):
        save_case(suite := Suite(tmp_path / str(step)), b"old")
        changes = {suite.root / "sessions/p/c.after": {"x": b"new", "y": b"new"}}

        def refused(suite=suite, changes=changes):
            with pytest.raises(SuiteError):
                transaction.replace_all(suite.root, changes, fail_to_verify)

        was_killed = is_killed_at(step, refused)
        assert words_in(suite) == {b"old"}
        if not was_killed:
            break


def test_an_edit_after_an_interrupted_save_is_kept(tmp_path):
    for step in itertools.count(1):
        save_case(suite := Suite(tmp_path / str(step)), b"old")
        was_killed = is_killed_at(step, lambda: save_case(suite, b"new"))
        suite.write({"sessions/p/c.screen": "by hand"})
        assert folder.Suite.open(suite.root).cases("p")[0].expected.screen == b"by hand"
        if not was_killed:
            break


def test_a_failed_save_keeps_a_part_that_it_would_have_written_again(suite, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_case(suite, b"old")
    before, new = suite.files(), case_of(b"old")
    files = {**new.expected.files, "a": Executable(b"old")}
    new = replace(new, expected=replace(new.expected, files=files))
    monkeypatch.setattr(transaction, "fill", no_room)
    with pytest.raises(OSError, match="No space"):
        save(suite.root, [CaseChange("p", new, is_forced=True)])
    assert suite.files() == before


def test_a_case_that_has_changed_meanwhile_is_not_replaced(suite):
    save_case(suite, b"old")
    old = read_case(suite.root / "sessions/p", "c")
    before = suite.write({"sessions/p/c.toml": "args = ['mine']"}).files()
    with pytest.raises(SuiteError, match="changed meanwhile"):
        save(suite.root, [CaseChange("p", case_of(b"new"), old)])
    assert suite.files() == before


def test_saves_at_the_same_time_leave_one_whole_case(suite):
    save_case(suite, b"old")
    children = []
    for word in (b"one", b"two", b"three"):
        if not (child := os.fork()):
            try:
                for turn in range(20):
                    save_case(suite, word + b"%d" % turn)
                os._exit(0)
            finally:
                os._exit(1)
        children.append(child)
    assert {len(words_in(suite)) for _ in range(50)} == {1}
    assert [os.waitpid(child, 0)[1] for child in children] == [0, 0, 0]
    assert len(words_in(suite)) == 1


@pytest.mark.parametrize("name", ["sessions/greet/ann.screen", "sessions/greet", "sessions"])
@pytest.mark.parametrize("words", ["update --yes", "record greet/ann --force"])
def test_nothing_is_written_through_a_link(greet, tmp_path, name, words):
    greet.write({"sessions/greet/ann.screen": "old"})
    (outside := Suite(tmp_path / "outside")).root.mkdir()
    (greet.root / name).symlink_to((greet.root / name).rename(outside.root / "real"))
    before = outside.files()
    ran = greet.run(*words.split(), typed=b"Ann\n", env={"TMPDIR": str(tmp_path)})
    assert (ran.status, "symbolic link" in ran.err, outside.files()) == (2, True, before)


def test_a_case_that_would_not_read_back_is_not_saved(suite, tmp_path):
    suite.write({PORT: "open('log', 'a').write('x')", "sessions/p/b.toml": "from = 'a'"})
    assert [suite.run("record", case).status for case in ("p/a", "p/b")] == [0, 0]
    before = suite.files()
    ran = suite.run("record", "p/a", "--force", "--from", "b")
    assert (ran.status, "nothing is saved" in ran.err, suite.files()) == (2, True, before)


def test_many_empty_folders_stay_within_the_limit_once_saved(suite):
    suite.write({PORT: "import os\nfor n in range(600): os.mkdir(str(n))"})
    assert (suite.run("record", "p/a").status, suite.check().status) == (0, 0)


def test_cases_that_start_from_one_folder_share_its_content(suite):
    save_case(suite, b"old")
    for name in "de":
        parts = {"in": "", "screen": "", "toml": "from = 'c'"}
        suite.write({f"sessions/p/{name}.{suffix}": text for suffix, text in parts.items()})
    _, first, second = folder.Suite.open(suite.root).cases("p")
    assert first.input.files["a"] is second.input.files["a"]


def test_what_was_typed_is_kept_when_the_case_cannot_be_written(suite, tmp_path):
    suite.write({PORT: "input(); print('x' * 99999)"})
    words = ["sh", "-c", 'ulimit -f 64; exec "$@"', "-", *HARNESS, "record", "p/a"]
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    done = subprocess.run(words, cwd=suite.root, env=env, input=b"typed\n", capture_output=True)
    [kept] = tmp_path.glob("eml-typed-*")
    assert (done.returncode, bytes(kept) in done.stderr) == (2, True)
    assert (kept.read_bytes(), list(suite.files())) == (b"typed\n", [PORT])


@pytest.mark.parametrize("option", ["--json", "--junit", "--html", "--markdown"])
def test_a_report_replaces_only_an_earlier_one_of_its_kind(greet, option):
    mine = {"ports/p.lua": "print(1)", "notes.md": "# Notes", "data.json": "{}", "a.xml": "<a/>"}
    before = greet.write(mine).files()
    words = ("check", "--impl", "reference", option)
    for name in mine:
        ran = greet.run(*words, greet.root / name)
        assert (ran.status, "will not be overwritten" in ran.err) == (2, True)
    assert greet.files() == before
    assert [greet.run(*words, greet.root / "report").status for _ in range(2)] == [0, 0]


def test_an_expansion_replaces_only_one_that_has_not_been_edited(interp, home, tmp_path):
    for number in (1, 2):
        (tmp_path / "p.eml").write_text(f"{number}^0\n")
        assert interp("transpile", "p.eml", "-o", "p.py").status == 0
    (tmp_path / "p.py").write_text("print('by hand')\n")
    assert interp("transpile", "p.eml", "-o", "p.py").status == 2
    assert (tmp_path / "p.py").read_text() == "print('by hand')\n"


@needs("git")
def test_a_suite_is_the_same_after_git_has_had_it(suite, home, tmp_path):
    def git(*words):
        settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "core.autocrlf=1"]
        subprocess.run(["git", *settings, *words], cwd=suite.root, check=True, capture_output=True)

    port = r"""import os
os.makedirs(".git/empty")
for name, text in {".gitignore": "*", ".gitattributes": "* text", "out": "a\r\nb\n"}.items():
    open(name, "w").write(text)
"""
    suite.write({".gitignore": "*.in\n"})
    assert harness("init", suite.root).status == 0
    suite.write({PORT: port, "known/a.screen": "a\n"})
    git("init")
    assert suite.run("record", "p/a").status == 0
    git("add", "--all")
    git("commit", "--message", "all")
    git("clone", ".", tmp_path / "clone")
    clone = Suite(tmp_path / "clone")
    assert (clone.check("--strict").status, clone.read("known/a.screen")) == (0, b"a\n")

    ran = suite.write({".gitignore": "*.in\nsessions/\n"}).run("record", "p/b")
    assert (ran.status, "git add --force" in ran.err) == (1, True)


@pytest.mark.parametrize("command", ["init", "import"])
def test_editors_are_told_to_leave_every_recording_alone(greet, tmp_path, command):
    new = Suite(tmp_path / "new").write({".editorconfig": "root = true\n"})
    assert greet.run("export", "greet", "-o", tmp_path / "greet.json").status == 0
    words = [new.root] if command == "init" else [tmp_path / "greet.json", "--suite", new.root]
    assert harness(command, *words).status == 0
    # By the specification, a name with a slash is anchored, and any other applies at every depth.
    sections = re.findall(r"(?m)^\[(.*)\]$", new.read("sessions/.editorconfig").decode())
    assert sections == ["*.in", "*.screen", "*.stderr", "**/*.before/**", "**/*.after/**"]
    assert re.match(rb"(?s)root = true\n.*\[\*\.screen\]\n", new.read(".editorconfig"))


def test_import_keeps_the_users_port_in_place_of_the_shipped_one(suite, tmp_path):
    module = {"name": "main.eml", "eml": "1^0\n", "python": "print(1)\n"}
    bundle = {"slug": "pig-dice-game", "modules": [module], "sessions": []}
    (tmp_path / "pig.json").write_text(json.dumps(bundle))
    suite.write({"reference/pig-dice-game/main.py": "# mine"})
    assert suite.run("import", tmp_path / "pig.json", "--with-port", "--force").status == 0
    assert Suite(suite.root / "reference").files() == {"pig-dice-game/main.py": b"# mine"}


def test_the_command_that_update_advises_keeps_the_files_and_settings(suite):
    case = {"in": "", "screen": "", "toml": "args = ['-v']  # why\n", "before/data": "mine"}
    suite.write({PORT: "exit(3)", **{f"sessions/p/a.{part}": text for part, text in case.items()}})
    [advice] = re.findall(r"`eml-harness (record [^`]*)`", suite.run("update", "--yes").out)
    assert suite.run(*advice.split()).status == 0
    assert suite.read("sessions/p/a.before/data") == b"mine"
    assert suite.read("sessions/p/a.toml") == b"args = ['-v']  # why\nexit = 3\n"


def test_update_fails_while_a_port_with_a_known_divergence_crashes(suite):
    config = """
        implementations.broken.command = ["sh", "-c", "kill -KILL $$"]
        known = [{case = "p/a", implementation = "broken", screen = "pin.screen", reason = "r"}]
    """
    suite.write({"conformance.toml": config, "pin.screen": "banner\n", PORT: "print('new')"})
    suite.write({"sessions/p/a.in": "", "sessions/p/a.screen": "old\n"})
    assert (suite.run("update", "--yes").status, suite.read("pin.screen")) == (1, b"banner\n")
