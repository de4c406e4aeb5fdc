"""Nothing passes in silence for not having been run."""

import json
import os
import py_compile
import re
import shutil
import signal
import subprocess

import pytest

from harness import SuiteError
from harness.suite.rules import Rules
from tests.scaffolding import HARNESS

PORT, CHECKS, CONFIG = "reference/greet/main.py", "sessions/greet/checks.py", "conformance.toml"
KNOWN = '[[known]]\ncase = "greet/ann"\nimplementation = "reference"\nreason = "spacing"\n'

MISTAKES = {
    "greet.py is not run": {"reference/greet.py": ""},
    "greet.eml is not run": {"corpus/greet.eml": ""},
    "reference/greet has no main.py": {"reference/greet/src/main.py": ""},
    "greet has no main.py": {"reference/greet/main.PY": ""},
    "greet/check.py is not run": {"sessions/greet/check.py": ""},
    "greet/checks.py.txt is not run": {"sessions/greet/checks.py.txt": ""},
    "sessions/checks.py is not run": {"sessions/checks.py": ""},
    "yields no finding on any case": {CHECKS: "def check(*_): return []"},
    "it names none": {CONFIG: "implementations.x = {command = ['false'], programs = []}"},
}
WARNINGS = {
    "greet has no implementation 'reference'": {CONFIG: KNOWN},
    "so write {suite}/p.sh": {"p.sh": "", CONFIG: "implementations.x.command = ['sh', 'p.sh']"},
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_fails_the_check(greet, mistake):
    shutil.rmtree(greet.root / "reference")
    checked = greet.write(MISTAKES[mistake]).check("--impl", "interp")
    assert (checked.status, set(checked.verdicts.values())) == (2, {"equal"})
    assert mistake in checked.err


@pytest.mark.parametrize("warning", WARNINGS)
def test_a_warning_fails_a_strict_check(greet, warning):
    shutil.rmtree(greet.root / "reference")
    checked = greet.write(WARNINGS[warning]).check("--strict", "--impl", "interp")
    assert (checked.status, set(checked.verdicts.values())) == (1, {"equal"})
    assert warning in checked.err


def test_a_sound_suite_has_no_warning(greet):
    config = "implementations.js.command = ['true', '{suite}/reference/other/main.js']"
    greet.write({"reference/other/main.js": "", "sessions/other/a.in": "", CONFIG: config})
    checked = greet.write({"sessions/other/a.screen": ""}).check("--strict", "other")
    assert (checked.status, checked.err) == (0, "")


def test_a_dangling_port_and_a_target_without_the_implementation_are_mistakes(greet):
    shutil.copytree(greet.root / "corpus/greet", greet.root / "corpus/bare")
    shutil.copytree(greet.root / "sessions/greet", greet.root / "sessions/bare")
    (greet.root / "reference/bare").symlink_to("nowhere")
    checked = greet.check("greet", "bare", "--impl", "reference")
    assert checked.status == 2
    assert "reference/bare has no main.py" in checked.err
    assert "bare is not checked: it has no reference implementation" in checked.err


@pytest.mark.parametrize("name", ["reference", "script"])
def test_stale_bytecode_is_not_run(greet, name):
    config = "implementations.script.command = ['{python}', '{suite}/reference/greet/main.py']"
    greet.write(
        {"reference/greet/words.py": greet.read(PORT), PORT: "import words", CONFIG: config}
    )
    before = (module := greet.root / "reference/greet/words.py").stat()
    py_compile.compile(module)
    greet.replace("reference/greet/words.py", b"Hello", b"Hullo")
    os.utime(module, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert greet.check("--impl", name).result(name)["verdict"] == "diverged"


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ("import os; os._exit(0)", "its process ended before it had finished"),
        ("import time; time.sleep(999)", "no answer within the case's timeout of 4 s"),
        ("assert not transcript", "checks.py:2: AssertionError"),
        ("import beside; beside.verify(transcript)", "checks.py:2: AssertionError"),
    ],
)
def test_a_check_that_does_not_finish_is_an_error(greet, monkeypatch, body, problem):
    monkeypatch.setenv("PYTHONOPTIMIZE", "1")
    greet.write({CHECKS: f"def check(transcript, _):\n    {body}\n    return []"})
    greet.write({"sessions/greet/beside.py": "def verify(text): assert not text"})
    result = greet.write({"sessions/greet/ann.toml": "timeout = 4"}).check("--impl", "reference")
    assert result.result("reference")["verdict"] == "error"
    assert problem in result.out


def test_a_pattern_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr("harness.suite.rules._SECONDS", 0.1)
    with pytest.raises(SuiteError, match=r"\[\[redact\]\] pattern '\(a\+\)\+b' took over"):
        Rules((re.compile("(a+)+b"),)).reconcile(b"a" * 99, b"")


@pytest.mark.parametrize(
    ("port", "verdict"),
    [
        ('print("Hello, " + input("name? ") + "! ")', "known"),
        ('print("Hello, " + input("name? ") + "!  ")', "diverged"),
        ('print("Hello, " + input("name? ") + "! "); exit(1)', "diverged"),
        ("print(", "diverged"),
    ],
)
def test_a_known_screen_excuses_only_itself(greet, port, verdict):
    config = KNOWN + 'screen = "known/ann.screen"'
    greet.write({CONFIG: config, "known/ann.screen": "name? Ann\nHello, Ann! \n", PORT: port})
    assert greet.check("--impl", "reference").result("reference")["verdict"] == verdict


def test_a_parent_that_ignores_sigchld(greet):
    greet.write({PORT: "input('name? '); print('Hello, Ann!'); exit(3)"})
    done = subprocess.run(
        [*HARNESS, "check", "--suite", greet.root, "--json", "-"],
        preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
        capture_output=True,
    )
    assert [each["status"] for each in json.loads(done.stdout)["results"]] == [0, 0, 3]


def test_a_relative_command_points_to_the_placeholder(greet):
    greet.write({CONFIG: "implementations.x.command = ['./run']", "run": "#!/bin/sh"})
    (greet.root / "run").chmod(0o755)
    ran = greet.run("check", "--impl", "x", cwd=greet.root)
    assert "./run is a relative path" in ran.out
    assert "must begin with {suite}" in ran.out


@pytest.mark.parametrize(
    "text", ["a" + ".a" * 10**5 + " = 1", "[" + "'a'." * 10**5 + "a]"], ids="12"
)
def test_a_huge_dotted_key_is_refused_before_it_is_parsed(greet, text):
    checked = greet.write({CONFIG: text}).check()
    assert (checked.status, "conformance.toml:1: nested too deeply" in checked.err) == (2, True)


def test_a_huge_key_is_cut_in_the_message(greet):
    checked = greet.write({CONFIG: "k" * 200_000 + " = 1"}).check()
    assert (checked.status, "unknown key" in checked.err, len(checked.err) < 999) == (2, True, True)
