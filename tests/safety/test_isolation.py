"""A run sees little of its user's surroundings, and changes none of them."""

import py_compile
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from harness.cli import main, outcome
from harness.run import workspace
from harness.run.confinement import landlock_version
from harness.run.model import ForkOptions, Job
from harness.run.runner import Runner
from harness.suite.commands import python_script
from harness.suite.model import Input, Isolation
from harness.verdict import checks
from tests.scaffolding import Suite, harness, needs, run_without

PORT, CONFIG = "reference/p/main.py", "conformance.toml"
NEVER_CHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH
needs_landlock = pytest.mark.skipif(not landlock_version(), reason="needs Landlock")

# This is both EML and Python. Only made-up input, or an edit of the test, reaches `ABSOLUTE`.
VANDAL = """\
import os
import sys
def spoil(folder):
    try:
        open(os.path.join(folder, "precious"), "w").close()
    except OSError:
        pass
def answer(line):
    spoil(SOURCE)
    spoil(os.path.dirname(os.path.realpath(sys.argv[0])))
    spoil(os.environ["HOME"])
    spoil(os.environ["XDG_CACHE_HOME"])
    if line != "hello":
        spoil(ABSOLUTE)
    print(len(line))
answer(input("? "))
"""
SHELL_VANDAL = """\
printf '? '; read -r line
for folder in "${0%/*}" "$HOME" "$XDG_CACHE_HOME"; do true 2>/dev/null >"$folder/precious"; done
[ "$line" = hello ] || true 2>/dev/null >"$1/precious"
printf %s "$line" | wc -m
"""


def shell(suite, script, screen, settings=""):
    config = f"{settings}\nimplementations.sh.command = ['sh', '{{suite}}/p.sh']"
    files = {"sessions/p/a.in": "", "sessions/p/a.screen": screen}
    return suite.write({CONFIG: config, "p.sh": script, **files})


@needs_landlock
def test_no_command_lets_a_program_change_anything_outside_its_run(suite, home, tmp_path):
    absolute = Suite(tmp_path / "absolute").write({"precious": "mine"})
    command = ["sh", "{suite}/../src/p.sh", str(absolute.root)]
    Suite(tmp_path / "src").write({"p.sh": SHELL_VANDAL, "precious": "mine"})
    suite.write({CONFIG: f"implementations.sh.command = {command}"})
    for folder, entry in (("corpus/p", "main.eml"), ("reference/p", "main.py")):
        text = VANDAL.replace("SOURCE", f'"{suite.root / folder}"')
        text = text.replace("ABSOLUTE", f'"{absolute.root}"')
        suite.write({f"{folder}/{entry}": text, f"{folder}/precious": "mine"})
    done = set()

    def surroundings():
        files = Suite(tmp_path).files().items()
        written_by_us = ("a suite/sessions/", "home/.cache/eml-conformance/", "out/")
        return {name: content for name, content in files if not name.startswith(written_by_us)}

    def run(status, verb, *words, root=suite.root, **options):
        before = surroundings()
        ran = harness(verb, *(() if verb == "init" else ("--suite",)), root, *words, **options)
        assert (ran.status, surroundings()) == (status, before), (verb, ran.out, ran.err)
        done.add(verb)
        return ran.out

    run(0, "init", root=(out := tmp_path / "out"))
    run(0, "record", "p/a", typed=b"hello\n")
    run(0, "list")
    run(0, "check")
    run(0, "coverage", "p")
    run(0, "export", "p", "-o", out / "p.json")
    run(0, "check", out / "p.json")
    run(0, "import", out / "p.json", root=out)
    run(0, "explore", "p", "--count", "4", "--seed", "1")
    guard = VANDAL.splitlines().index('    if line != "hello":') + 1
    for name, entry in (("interp", "main.eml"), ("reference", "main.py")):
        words = ("--impl", name, "--only", f"{entry}:{guard}", "--seconds", "400")
        assert "killed" in run(0, "mutate", "p", *words)
    run(0, "fuzz", "--count", "2")
    suite.write({"sessions/p/a.screen": "? hello\n0\n"})
    run(0, "update", "--yes")

    suite.replace(PORT, b"len(line)", b"len(line) + 1")
    run(1, "shrink", "p/a", "--seconds", "400")
    run(0, "debug", "p/a", typed=b"continue\n")
    assert "A candidate" in run(1, "explain", "p/a", "--impl", "reference", "--impl", "cpython")
    run(1, "check", "--explain", "--seconds", "3")
    run(1, "explore", "p", "--count", "4", "--seed", "1", "--save")
    # `play` is the user's own run of a program, in their own folder and home.
    assert done == set(main.list_commands(None)) - {"play"}


@needs_landlock
@needs("setpriv")
def test_the_suite_is_read_only_without_the_right_to_mount(suite, tmp_path):
    script = f'cd "${{0%/*}}"; exec 2>/dev/null; true >new; rm p.sh; echo x >"{tmp_path}/out/x"'
    (tmp_path / "out").mkdir()
    before = shell(suite, script, "").files()
    assert run_without(["sys_admin"], "check", "--suite", suite.root).status == 0
    assert (suite.files(), (tmp_path / "out/x").read_text()) == (before, "x\n")


@needs_landlock
@needs("setpriv")
@pytest.mark.parametrize("dropped", ["sys_boot", "sys_admin"], ids=["by mounts", "by Landlock"])
def test_the_real_home_is_read_only_but_for_caches_and_tmpdir(home, tmp_path, monkeypatch, dropped):
    """The suite lies in the temporary folder, which lies in the home."""
    monkeypatch.setenv("TMPDIR", str(home.root / "tmp"))
    monkeypatch.delenv("GOCACHE", raising=False)
    monkeypatch.delenv("GOPATH", raising=False)
    suite, outside = Suite(home.root / "tmp/suite"), Suite(tmp_path / "out").write({"old": ""})
    home.write({"go/src/precious": "mine", ".local/precious": "mine", "tmp/other/old": ""})
    script = f"""for at in . new .cache .local go/src tmp/suite; do
        true 2>/dev/null >"{home.root}/$at/precious" && echo "$at"; done
        for at in "$GOCACHE" "$GOPATH/pkg" "{home.root}/tmp/other" "{outside.root}" .; do
        mkdir -p "$at" && touch "$at/x" && rm "$at/x"; done"""
    build = "implementations.sh.build = ['sh', '{suite}/p.sh']"
    shell(suite, script, "", build)
    before = home.files()
    assert run_without([dropped], "check", "--suite", suite.root).status == 0
    assert home.files() == before


DAMAGE = [
    *("open(p, 'a')", "os.open(p, os.O_RDWR)", "os.truncate(p, 0)", "os.remove(p)"),
    *("os.rename(p, 'x')", "os.replace('own', p)", "shutil.rmtree(os.path.dirname(p))"),
    *("os.mkdir(p + '2')", "open('link', 'w')", "os.link(p, 'x')", "os.chmod(p, 0)"),
]


@pytest.mark.parametrize(
    ("is_confined", "fork"), [(True, ForkOptions()), (True, None), (False, None)]
)
def test_python_is_confined_without_landlock(suite, monkeypatch, is_confined, fork):
    monkeypatch.setattr(workspace, "landlock_version", lambda: 0)
    monkeypatch.setattr(workspace, "limit_writing", lambda _: None)
    port = f"""import os, shutil, tempfile
p = {str(suite.root / "data/precious")!r}
open("own", "w").close(); os.symlink(p, "link"); open(os.devnull, "w").close()
for damage in {DAMAGE}:
    try: eval(damage); print(damage)
    except PermissionError: pass
os.remove("link"); shutil.rmtree(tempfile.mkdtemp()); os.makedirs("/", exist_ok=True)
with open(p) as file: print(file.read())"""
    before = suite.write({PORT: port, "data/precious": "mine"}).files()
    isolation = Isolation(suite.root.resolve(), is_confined=is_confined)
    script = replace(python_script("port", suite.root / PORT), isolation=isolation)
    with closing(Runner(suite.root / "builds")) as runner:
        run = runner.watch(Job(script, Input(), 60), fork=fork)
    assert (run.transcript.output, run.is_forked, suite.files()) == (b"mine\n", bool(fork), before)


@needs_landlock
def test_a_port_that_is_linked_into_the_suite_cannot_write_beside_itself(suite, tmp_path):
    port = "import os\ntry: os.remove(os.path.realpath(__file__))\nexcept OSError: print('kept')"
    elsewhere = Suite(tmp_path / "src").write({"main.py": port})
    suite.write({"sessions/p/a.in": "", "sessions/p/a.screen": "kept\n", "reference/.keep": ""})
    (suite.root / "reference/p").symlink_to(elsewhere.root)
    assert (suite.check().status, elsewhere.files()) == (0, {"main.py": port.encode()})


def test_a_run_can_write_when_the_temporary_folder_is_in_the_suite(suite):
    shell(suite, 'echo x >"$TMPDIR/x"; cat "$TMPDIR/x"', "x\n").write({"tmp/.keep": ""})
    assert suite.run("check", env={"TMPDIR": str(suite.root / "tmp")}).status == 0


def test_a_search_says_so_where_it_cannot_confine(monkeypatch, capsys):
    monkeypatch.setattr(outcome, "landlock_version", lambda: 0)
    outcome.say_if_unconfined()
    assert capsys.readouterr().err.count("no Landlock") == 1


@pytest.mark.parametrize("variable", ["TMPDIR", "XDG_CACHE_HOME"])
def test_no_run_finds_what_another_left(suite, home, variable):
    script = f'ls -A "${variable}"; echo x >"${variable}/note" && echo saved'
    shell(suite, script, "saved\n").write({"sessions/p/b.in": "", "sessions/p/b.screen": "saved\n"})
    assert (suite.check("-j1").status, list(home.root.rglob("note"))) == (0, [])


def test_the_home_is_inherited_only_by_choice(suite, home):
    script = "cat ~/precious 2>/dev/null || echo none"
    assert shell(suite, script, "none\n").check().status == 0
    assert shell(suite, script, "mine", 'home = "inherit"').check().status == 0


def test_a_build_has_a_home_and_variables_of_its_own(suite, home, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "secret")
    build = ["sh", "-c", "true >~/precious; true >$XDG_CACHE_HOME/precious; echo $API_TOKEN. >out"]
    config = f"[implementations.x]\nbuild = {build}\ncommand = ['cat', '{{build}}/out']"
    before = home.files()
    assert shell(suite, "", ".\n").write({CONFIG: config}).check().status == 0
    assert home.files() == before


@needs_landlock
def test_neither_a_build_nor_a_check_can_write_into_the_suite(suite):
    build = ["sh", "-c", 'true >"$0/p.sh"; echo built >out', "{suite}"]
    config = f"[implementations.x]\nbuild = {build}\ncommand = ['cat', '{{build}}/out']"
    hook = """import contextlib, harness
def check(*_):
    with contextlib.suppress(OSError):
        open(__file__, "w")
    yield harness.Finding("things", 1, [])"""
    shell(suite, "mine", "built\n").write({CONFIG: config, "sessions/p/checks.py": hook})
    before = suite.files()
    assert (suite.check().status, suite.files()) == (0, before)


def test_a_check_is_confined_without_landlock(suite, monkeypatch):
    monkeypatch.setattr(checks, "landlock_version", lambda: 0)
    monkeypatch.setattr(checks, "limit_writing", lambda _: None)
    before = suite.write({"sessions/p/checks.py": "def check(*_): open(__file__, 'w')"}).files()
    with pytest.raises(checks.CheckError, match="PermissionError"):
        checks.run_checks(suite.root / "sessions/p/checks.py", b"", b"", 60)
    assert suite.files() == before


@needs_landlock
def test_fuzz_gives_a_command_and_its_build_the_isolation_of_the_suite(suite, monkeypatch):
    monkeypatch.setenv("LEDGER_STATUS", "7")
    config = """pass_env = ["LEDGER_*"]
    [implementations.x]
    build = ["sh", "-c", "touch {suite}/built; true"]
    command = ["sh", "-c", "exit $LEDGER_STATUS", "{entry}"]
    declined = 7"""
    before = suite.write({CONFIG: config}).files()
    ran = suite.run("fuzz", "--count", 1, "-j1")
    assert ("x declined 1 of 1" in ran.out, suite.files()) == (True, before)


@needs("java")
def test_java_takes_the_runs_home(suite):
    port = """class P { public static void main(String[] words) {
        System.out.println(System.getProperty("user.home").equals(System.getenv("HOME"))); } }"""
    config = "implementations.java.command = ['java', '{suite}/P.java']"
    shell(suite, "", "true\n").write({CONFIG: config, "P.java": port})
    assert suite.write({"sessions/p/a.toml": "timeout = 300"}).check().status == 0


@pytest.mark.parametrize(
    ("settings", "screen"),
    [
        ("", "[] [] []\n"),
        ('pass_env = ["LEDGER_*"]', "[] [book] []\n"),
        ('home = "inherit"', "[] [] [/data]\n"),
    ],
)
def test_a_run_sees_only_the_variables_that_are_passed(suite, monkeypatch, settings, screen):
    for name, value in {"TOKEN": "secret", "LEDGER_FILE": "book", "XDG_DATA_HOME": "/data"}.items():
        monkeypatch.setenv(name, value)
    script = 'echo "[$TOKEN] [$LEDGER_FILE] [$XDG_DATA_HOME]"'
    assert shell(suite, script, screen, settings).check().status == 0


def test_a_search_saves_none_of_the_users_variables(suite, home, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "s3cr3t")
    port = "import os\nif input() != 'a':\n    print(os.environ.get('API_TOKEN'))\n"
    suite.write({PORT: port, "sessions/p/a.in": "a\n", "sessions/p/a.screen": "a\n"})
    suite.write({CONFIG: "implementations.sh.command = ['sh', '-c', 'read line']"})
    words = ("--count", "20", "--seed", "1", "--save", "--trust", "reference")
    ran = suite.run("explore", "p", *words)
    saved = b"".join(suite.files().values())
    assert (b"\nNone\n" in saved, b"s3cr3t" in saved, "s3cr3t" in ran.out) == (True, False, False)


def test_a_relative_cache_folder_is_not_among_the_runs_files(greet, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert greet.check("--strict").status == 0
    assert list(home.root.glob(".cache/eml-conformance/*"))


def test_stale_bytecode_is_not_run_behind_a_shebang(suite):
    suite.write({"ports/run": f"#!{sys.executable}\nimport words", "ports/words.py": "print('a')"})
    (suite.root / "ports/run").chmod(0o755)
    py_compile.compile(suite.root / "ports/words.py", invalidation_mode=NEVER_CHECKED)
    suite.write({"ports/words.py": "print('b')"})
    assert subprocess.check_output([suite.root / "ports/run"]) == b"a\n"
    shell(suite, "", "b\n").write({CONFIG: "implementations.x.command = ['{suite}/ports/run']"})
    assert suite.check().status == 0


def test_stale_bytecode_is_not_run_beside_the_suite(suite, tmp_path):
    source = Suite(tmp_path / "src").write({"main.py": "import words", "words.py": "print('a')"})
    py_compile.compile(source.root / "words.py", invalidation_mode=NEVER_CHECKED)
    source.write({"words.py": "print('b')"})
    config = "implementations.x.command = ['{python}', '{suite}/../src/main.py']"
    assert shell(suite, "", "b\n").write({CONFIG: config}).check().status == 0


def test_a_warning_from_compiling_a_module_shows_in_every_run(suite):
    suite.write({PORT: "import words", "reference/p/words.py": "1 is 1"})
    suite.write({"reference/p/__pycache__/.keep": ""})
    assert suite.run("record", "p/a").status == 0
    screen = suite.read("sessions/p/a.screen")
    assert b"SyntaxWarning" in screen
    suite.write({"sessions/p/b.in": "", "sessions/p/b.screen": screen})
    assert suite.check("-j1").status == 0


def test_mutate_does_not_pass_from_its_cache_once_a_case_fails(suite, home):
    port = "print(open(__file__[:-7] + '../../data/word').read())"
    suite.write({PORT: port, "data/word": "a", "sessions/p/a.in": "", "sessions/p/a.screen": "a\n"})
    words = ("mutate", "p", "--fail-under", "1", "--seconds", "400")
    assert suite.run(*words).status == 0
    assert suite.write({"data/word": "b"}).run(*words).status == 1


def test_mutate_keeps_no_result_from_before_a_package_changed(suite, home, tmp_path):
    packages = Suite(tmp_path / "packages").write({"clip.py": "def clip(n): return n"})
    port = "import clip\nprint(clip.clip(5))"
    suite.write({PORT: port, "sessions/p/a.in": "", "sessions/p/a.screen": "5\n"})

    def survives():
        ran = suite.run("mutate", "p", "--seconds", "400", env={"PYTHONPATH": str(packages.root)})
        return "5 becomes 6" in ran.out

    assert not survives()
    packages.write({"clip.py": "def clip(n): return 5"})
    assert survives()


def test_deep_and_locked_folders_are_a_divergence_and_are_removed(suite, tmp_path):
    port = "import os\nfor _ in range(1500): os.mkdir('d'); os.chdir('d')\nos.chmod('..', 0)"
    suite.write({PORT: port, "sessions/p/a.in": "", "sessions/p/a.screen": ""})
    (scratch := tmp_path / "scratch").mkdir()
    ran = suite.run("check", env={"TMPDIR": str(scratch)})
    assert (ran.status, "past the limits" in ran.out, list(scratch.iterdir())) == (1, True, [])
