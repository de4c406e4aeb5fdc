import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from xml.etree import ElementTree

import pytest

from tests.scaffolding import harness, linux_only

PORT = "reference/greet/main.py"
IDS = [f"sessions/greet/ann.screen::{name}" for name in ("interp", "cpython", "reference")]
NEW_PYTHON = {"PYTHONPATH": "."}
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


def run_pytest(suite, *words, env=None):
    done = suite.pytest("-rA", *words, env=env)
    outcomes = re.findall(r"^(PASSED|FAILED|XFAIL) (\S+)", done.out, re.MULTILINE)
    return done, {test: outcome for outcome, test in outcomes}


@pytest.fixture
def broken(greet):
    greet.replace(PORT, b"Hello", b"Hi")
    return greet.write({"pytest.ini": "[pytest]\neml_suites = ."})


BROKEN = dict(zip(IDS, ["PASSED", "PASSED", "FAILED"], strict=True))


def test_it_does_nothing_and_loads_nothing_until_asked(greet):
    test = "import sys\ndef test_light(): assert not {'pexpect', 'rich', 'lark'} & set(sys.modules)"
    _, outcomes = run_pytest(greet.write({"test_mine.py": test}), env=NEW_PYTHON)
    assert outcomes == {"test_mine.py::test_light": "PASSED"}
    _, outcomes = run_pytest(greet, "--eml-suite=.", "test_mine.py", "-m", "eml")
    assert outcomes == dict.fromkeys(IDS, "PASSED")


def test_a_failure_is_explained_as_on_the_command_line_and_can_be_rerun(broken):
    done, outcomes = run_pytest(broken)
    assert outcomes == BROKEN
    explanation = harness("check", cwd=broken.root).out.split("\n\n")[1]
    assert "Odd one out: reference" in explanation
    assert explanation in done.out
    assert run_pytest(broken, "--lf")[1] == {IDS[2]: "FAILED"}


@pytest.mark.parametrize("words", [["-k", "greet/ann and cpython"], [IDS[1]]])
def test_selecting(broken, words):
    assert run_pytest(broken, *words)[1] == {IDS[1]: "PASSED"}


def test_two_workers(broken):
    assert run_pytest(broken, "-n", "2")[1] == BROKEN


@contextmanager
def socket_worker(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Accept" in line for line in server.stdout)
            yield f"--tx=socket={address}//chdir={folder}"
        finally:
            server.kill()


def test_socket_workers(broken):
    with ExitStack() as stack:
        workers = [stack.enter_context(socket_worker(broken.root)) for _ in range(2)]
        done, outcomes = run_pytest(broken, "--dist=load", *workers)
    assert outcomes == BROKEN, done.out + done.err
    assert "2 workers" in done.out


def test_known_and_redacted_runs_are_not_plain_passes(broken):
    config = """
        known = [{case = "greet/ann", implementation = "reference", reason = "curt", screen = "hi"}]
        redact = [{program = "greet", pattern = '[?!]$'}]
    """
    broken.write({"hi": "name? Ann\nHi, Ann!\n"})
    broken.write({"conformance.toml": config}).replace("sessions/greet/ann.screen", b"!", b"?")
    done, outcomes = run_pytest(broken)
    assert (done.status, list(outcomes.values())) == (0, ["PASSED", "PASSED", "XFAIL"])
    assert f"{IDS[0]}: redacted: text that matches [?!]$" in done.out


def test_a_program_named_like_a_build_folder_is_not_passed_over(suite):
    files = {"sessions/build/a.in": "", "sessions/build/a.screen": "x"}
    suite.write({"reference/build/main.py": "", **files})
    assert run_pytest(suite, "--eml-suite=.")[1] == {"sessions/build/a.screen::reference": "FAILED"}


@pytest.mark.parametrize("words", [[], ["-n", "1"]])
def test_a_wrong_suite_is_an_error_and_never_a_skip(broken, words):
    done, outcomes = run_pytest(broken.write({"sessions/greet/bo.in": ""}), *words)
    assert (done.status, outcomes) == (pytest.ExitCode.USAGE_ERROR, {})
    assert "bo.screen: missing" in done.err


def one_case(program="p", case="a", root="."):
    """The files of a suite with one failing case, which starts no interpreter."""
    return {
        f"{root}/conformance.toml": 'implementations.x.command = ["true"]',
        f"{root}/sessions/{program}/{case}.in": "",
        f"{root}/sessions/{program}/{case}.screen": "x",
    }


def test_a_suite_is_found_in_a_folder_that_pytest_skips_and_nothing_else_is(suite):
    stray = dict.fromkeys(["build/test_a.py", "build/s/sessions/test_b.py"], "def test(): pass")
    if pytest.version_tuple < (9,):  # It takes the sessions for a folder that the user has named.
        del stray["build/s/sessions/test_b.py"]
    ini = {"pytest.ini": "[pytest]\neml_suites = .hidden"}
    suite.write(one_case(root="build/s") | one_case(root=".hidden") | stray | ini)
    assert run_pytest(suite, "--eml-suite=build/s", ".")[1] == {
        ".hidden/sessions/p/a.screen::x": "FAILED",
        "build/s/sessions/p/a.screen::x": "FAILED",
    }


def test_what_the_user_ignores_is_not_run(suite):
    for program in ("build", "dist", "old", "kept", "listed"):
        suite.write(one_case(program))
    suite.write({"conftest.py": "collect_ignore = ['sessions/listed']"})
    words = ["--ignore-glob=*/buil?", "--ignore-glob=*/old", "--ignore=sessions/dist"]
    assert list(run_pytest(suite, "--eml-suite=.", *words)[1]) == ["sessions/kept/a.screen::x"]


@linux_only
def test_names_that_are_not_utf8_reach_junitxml_through_xdist(suite):
    suite.write(one_case(os.fsdecode(b"p\xff"), os.fsdecode(b"caf\xe9")))
    done, _ = run_pytest(suite, "--eml-suite=.", "-n1", "--junitxml=out.xml")
    [test] = ElementTree.parse(suite.root / "out.xml").iter("testcase")
    assert (done.status, test.get("classname")) == (1, r"sessions.p\xff.caf\xe9.screen")


IDLE_PATTERN = {
    "conformance.toml": """
        implementations.x.command = ["true"]
        redact = [{program = "idle", pattern = "a"}]
    """
}


@pytest.mark.parametrize("words", [[], ["-n", "1"]])
def test_a_mistake_is_a_failing_test_and_a_warning_a_pytest_warning(suite, words):
    suite.write(one_case() | IDLE_PATTERN | {"corpus/bare/main.eml": "1^0"})
    done, outcomes = run_pytest(suite, "--eml-suite=.", *words)
    assert outcomes == {"sessions/p/a.screen::x": "FAILED", "sessions::mistake-1": "FAILED"}
    assert "bare has no sessions" in done.out
    assert "SuiteWarning: conformance.toml: redact[0].program: no program 'idle'" in done.out
    assert "2 failed, 1 warning in" in done.out


def test_warnings_can_be_made_errors(suite):
    suite.write(one_case() | IDLE_PATTERN)
    done, _ = run_pytest(suite, "--eml-suite=.", "-Werror::harness.plugin.SuiteWarning")
    assert done.status == pytest.ExitCode.USAGE_ERROR
    assert "no program 'idle'" in done.err


def test_an_old_pytest_is_told_so_only_when_it_is_given_a_suite(suite):
    old = "import pytest\npytest.__version__ = '6.2.5'\ndel pytest.Parser, pytest.version_tuple"
    suite.write(one_case() | {"old.py": old, "test_mine.py": "def test(): pass"})
    words = ["-p", "old", "-p", "no:xdist", "-p", "no:xdist.looponfail"]
    assert run_pytest(suite, *words, env=NEW_PYTHON)[1] == {"test_mine.py::test": "PASSED"}
    done, _ = run_pytest(suite, *words, "--eml-suite=.", env=NEW_PYTHON)
    assert done.status == pytest.ExitCode.USAGE_ERROR
    assert "needs pytest 8.4 or later, and this is pytest 6.2.5" in done.err


def test_checks_that_find_nothing_in_any_case_fail_every_run_of_their_program(suite):
    check = "from harness import Finding\ncheck = lambda seen, _: [Finding('x', 1)] * len(seen)"
    suite.write({"conformance.toml": 'implementations.x.command = ["printf", "%s"]'})
    for program, texts in {"idle": ["", ""], "used": ["", "x"]}.items():
        suite.write({f"sessions/{program}/checks.py": check})
        for number, text in enumerate(texts):
            case = {".in": "", ".screen": text, ".toml": f'args = ["{text}"]'}
            suite.write({f"sessions/{program}/{number}{end}": each for end, each in case.items()})
    done, outcomes = run_pytest(suite, "--eml-suite=.", "-n2")
    assert set(re.findall(r"(\S+) yields no", done.out)) == {"sessions/idle/checks.py"}
    assert [outcomes[test] for test in sorted(outcomes)] == ["FAILED"] * 2 + ["PASSED"] * 2
    selections = (run_pytest(suite, "--eml-suite=.", "-k", k)[0] for k in ("idle/0", "used/0"))
    assert [each.status for each in selections] == [1, 0]
