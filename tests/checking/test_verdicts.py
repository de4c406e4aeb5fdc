"""`eml-harness check` on small suites with planted faults."""

import os
import signal
import subprocess
import sys

import pexpect
import pytest

from tests.scaffolding import HARNESS, eventually, greeter, harness, is_alive, linux_only

PORT, SCREEN = "reference/greet/main.py", "sessions/greet/ann.screen"
GREETS = 'print("Hello, " + input("name? ") + "!")\n'


@pytest.fixture
def suite(suite):
    return greeter(suite)


def test_a_sound_suite_passes_and_is_left_untouched(suite):
    suite.write({PORT: "import words", "reference/greet/words.py": GREETS})
    before = sorted(suite.root.rglob("*"))
    checked = suite.check()
    assert (checked.status, checked.err) == (0, "")
    assert checked.out == (
        "case       interp  cpython  reference\n"
        "greet/ann  equal   equal    equal\n"
        "\n"
        "PASS 3 runs: 3 equal\n"
    )
    assert checked.report["version"] == 1
    assert checked.result("interp")["program"] == "greet"
    assert sorted(suite.root.rglob("*")) == before


def test_the_report_of_one_implementation_against_the_rest(suite):
    suite.replace(PORT, b"Hello", b"Hullo")
    checked = suite.check()
    assert checked.status == 1
    assert checked.out.replace(str(suite.root), "SUITE").split("\n")[1:] == [
        "greet/ann  equal   equal    diverged",
        "",
        "FAIL greet/ann",
        "  Odd one out: reference. The recording agrees with interp and cpython.",
        "  reference: diverged",
        '    first difference at byte 11 (line 2, column 2), after typed line 1, "Ann"',
        "    --- recording (SUITE/sessions/greet/ann.screen)",
        "    +++ reference",
        "         1 | name? Ann",
        "    -    2 | Hello, Ann!",
        "              ^",
        "    +    2 | Hullo, Ann!",
        "              ^",
        "  To see why: eml-harness explain greet/ann --suite 'SUITE'",
        "",
        "FAIL 3 runs: 2 equal, 1 diverged",
        "",
    ]


def test_the_recording_against_all_is_reported_once(suite):
    suite.replace(SCREEN, b"!", b".")
    checked = suite.check()
    assert "Odd one out: the recording." in checked.out
    assert checked.out.count("first difference") == 1
    assert checked.result("cpython")["odd_ones_out"] == ["recording"]


def test_the_two_engines_are_one_voice_against_the_recording(suite):
    suite.replace(SCREEN, b"!", b".")
    checked = suite.check("--impl", "interp", "--impl", "cpython")
    assert "Only the EML ran, so either it or the recording may be wrong." in checked.out
    assert checked.result("cpython")["odd_ones_out"] == []


def test_a_recording_that_the_eml_has_just_made_is_no_voice_of_its_own(suite):
    suite.replace("corpus/greet/main.eml", b"Hello", b"Hullo")
    out = suite.run("record", "greet/bo", typed=b"Bo\n").out
    assert "either the EML or reference may be wrong" in out
    assert "Odd one" not in out
    twin = '[implementations.twin]\ncommand = ["{python}", "{suite}/reference/greet/main.py"]'
    out = suite.write({"conformance.toml": twin}).run("record", "greet/cy", typed=b"Cy\n").out
    assert "Odd one out: the EML, which made the recording. reference and twin agree" in out


def test_nobody_is_blamed_without_evidence(suite):
    suite.replace(SCREEN, b"!", b".")
    assert "either it or the recording" in suite.check("--impl", "interp").out
    suite.replace(PORT, b"!", b"?")
    assert suite.check().result("reference")["odd_ones_out"] == []


@pytest.mark.parametrize(
    ("port", "settings", "verdict", "words"),
    [
        (GREETS + "exit(3)", "", "diverged", "exit status: recorded 0, got 3"),
        (GREETS, "exit = 2", "diverged", "exit status: recorded 2, got 0"),
        (GREETS + "input()", "", "diverged", "asks for more input"),
        ('print("name? Ann\\nHello, Ann!")', "", "diverged", "1 of 1 lines untyped"),
        (GREETS + "while True: pass", "timeout = 2", "timeout", "timed out after 2 s"),
        (GREETS + "import os; os.kill(os.getpid(), 9)", "", "error", "crashed: killed by SIGKILL"),
        ("while True: print('y' * 999)", "", "error", "endless output"),
        (GREETS, 'end = "waiting"', "diverged", "should be waiting"),
        (GREETS, 'end = "eof"', "diverged", "without reading to end of file"),
        (
            GREETS + "import os\nwhile 1: os.read(0, 1)",
            'end = "eof"',
            "diverged",
            "after end of file",
        ),
    ],
)
@linux_only
def test_each_wrong_ending_has_its_own_words(suite, port, settings, verdict, words):
    suite.write({PORT: port, "sessions/greet/ann.toml": settings})
    checked = suite.check("--impl", "reference")
    assert (checked.status, checked.result("reference")["verdict"]) == (1, verdict)
    [problem] = checked.result("reference")["problems"]
    assert words in problem
    assert problem in checked.out
    assert len(checked.out) < 10_000


def test_the_end_of_a_long_traceback_is_shown(suite):
    checked = suite.write({PORT: "import json; json.loads('')"}).check()
    assert 'its last output: "json.decoder.JSONDecodeError: Expecting value' in checked.out


def test_case_settings_reach_every_implementation(suite):
    facts = '(sys.argv[1:], os.environ["A"], sys.stdin.read())'
    settings = '\ufeffargs = ["-h", "$A b"]\r\nexit = 4\nend = "eof"\nenv.A = "é"'
    checked = suite.write(
        {
            "corpus/greet/main.eml": f"import sys\nimport os\n{facts}^0\nexit(4)",
            PORT: f"import sys, os; print({facts}); exit(4)",
            "sessions/greet/ann.toml": settings,
            "sessions/greet/ann.in": "no newline",
            SCREEN: "no newline\n(['-h', '$A b'], 'é', 'no newline\\n')\n",
        }
    ).check()
    assert list(checked.verdicts.values()) == ["equal"] * 3


def test_all_failures_come_in_one_run_in_a_fixed_order(suite):
    names = ["a", "b", "c", "d"]
    for name in names:
        suite.write({f"sessions/greet/{name}.in": name, f"sessions/greet/{name}.screen": ""})
    checked = suite.check("--impl", "reference", "-j", "3", *[f"greet/{name}" for name in names])
    assert list(checked.verdicts.items()) == [((name, "reference"), "diverged") for name in names]


def test_the_longest_runs_start_first_and_the_report_keeps_its_order(suite, notes):
    log = notes / "started"
    command = ["sh", "-c", f'echo "$0" >> {log}; echo "$0"']
    suite.write({"conformance.toml": f"implementations.sh.command = {command!r}"})
    for name, timeout in (("a", 30), ("b-prints-more", 30), ("c", 60)):
        settings = f"args = [{name!r}]\ntimeout = {timeout}"
        parts = {"in": "", "screen": f"{name}\n", "toml": settings}
        suite.write({f"sessions/p/{name}.{suffix}": text for suffix, text in parts.items()})
    checked = suite.check("p", "-j1")
    assert (checked.status, log.read_text().split()) == (0, ["c", "b-prints-more", "a"])
    assert [case for case, _ in checked.verdicts] == ["a", "b-prints-more", "c"]


def test_any_command_is_an_implementation_and_needs_no_eml(tmp_path, suite):
    config = """
        [implementations]
        shell = {command = ["sh", "{suite}/{program}.sh", "{x}"], programs = ["say"]}
        absent = {command = ["no-such-program"], programs = ["say"]}"""
    files = {"say.sh": "echo $1", "sessions/say/a.in": "", "sessions/say/a.screen": "{x}\n"}
    checked = suite.write({"conformance.toml": config, **files}).check("say")
    assert checked.verdicts == {("a", "shell"): "equal", ("a", "absent"): "error"}
    assert "no-such-program was not found" in checked.out


def test_the_fallback_can_be_forced_and_is_declared(suite):
    checked = suite.check("--pacing", "recording")
    assert checked.status == 0
    assert "3 runs paced by the recording" in checked.out


def test_text_from_a_program_stays_text(suite):
    checked = suite.write({PORT: r'print("\x1b[2J[bold red]:smile:[/]")'}).check()
    assert r"\x1b[2J[bold red]:smile:[/]" in checked.out
    assert "\x1b" not in checked.out


class TestKnown:
    @pytest.fixture
    def verdict(self, suite):
        def verdict(port, extra=""):
            known = (
                f'[[known]]\ncase="greet/ann"\nimplementation="reference"\nreason="why"\n{extra}'
            )
            known += '\nscreen = "known/ann.screen"'
            suite.write({"known/ann.screen": suite.read("sessions/greet/ann.screen") + b"\n"})
            checked = suite.write({PORT: port, "conformance.toml": known}).check(
                "--impl", "reference"
            )
            return checked.result("reference")["verdict"], checked.status

        return verdict

    def test_excuses_a_divergence(self, verdict):
        assert verdict(GREETS + "print()") == ("known", 0)

    def test_fails_once_it_stops_diverging(self, verdict):
        assert verdict(GREETS) == ("unexpectedly-equal", 1)

    def test_holds_on_the_pythons_that_it_names(self, verdict):
        assert verdict(GREETS + "print()", 'python = ">=3.11"') == ("known", 0)
        assert verdict(GREETS + "print()", 'python = "<3.11"') == ("diverged", 1)

    def test_excuses_no_crash(self, verdict):
        assert verdict("import os; os.kill(os.getpid(), 9)") == ("error", 1)


class TestChecks:
    def check(self, suite, body):
        hook = f"from harness import Finding\ndef check(transcript, recording):\n    {body}"
        return suite.write({"sessions/greet/checks.py": hook}).check("--impl", "reference")

    def test_counts_what_was_verified(self, suite):
        checked = self.check(suite, "yield Finding('greetings', 2)")
        assert checked.out.endswith("1 equal; greetings: 1 verified\n")

    def test_fails_a_run_whose_bytes_are_equal(self, suite):
        checked = self.check(
            suite, "yield Finding('greetings', 2, 'too ' + transcript[:4].decode())"
        )
        assert checked.result("reference")["problems"] == ["greetings, line 2: too name"]
        assert (checked.status, checked.report["verified"]) == (1, {})

    @pytest.mark.parametrize("body", ["1 / 0", "exit(0)", "return ['fine']", "return None"])
    def test_a_broken_check_is_no_pass(self, suite, body):
        checked = self.check(suite, body)
        assert (checked.status, checked.result("reference")["verdict"]) == (1, "error")
        assert "checks.py" in checked.out

    def test_listing_runs_no_code(self, suite):
        suite.write({"sessions/greet/checks.py": "raise SystemExit(9)"})
        listing = "greet (interp, cpython, reference; with checks.py)\n  greet/ann  1 typed line\n"
        assert harness("list", "--suite", suite.root) == (0, listing, "")


def test_progress_shows_on_a_terminal(suite):
    words = ["-m", "harness", "check", "--suite", str(suite.root)]
    screen = pexpect.run(
        sys.executable + " " + subprocess.list2cmdline(words), env={"TERM": "xterm"}
    )
    assert b"0/3" in screen
    assert b"PASS" in screen


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_an_interrupted_check(suite, notes, number):
    pids = notes / "pids"
    port = f"""import os, signal, time
signal.signal(signal.SIGHUP, signal.SIG_IGN)
if child := os.fork():
    print(child, os.getpid(), os.getppid(), file=open({str(pids)!r} + "~", "w"), flush=True)
    os.replace({str(pids)!r} + "~", {str(pids)!r})
os.setsid() if not child else None
time.sleep(99)"""
    suite.write({PORT: port})
    command = [*HARNESS, "check", "--suite", suite.root, "--impl", "reference"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        eventually(pids.exists)
        os.killpg(process.pid, number)
        process.wait()
        if number != signal.SIGKILL:
            assert process.returncode == 130
            assert not any(is_alive(int(pid)) for pid in pids.read_text().split())
            assert process.stderr.read() == b"eml-harness: interrupted\n"
    eventually(lambda: not any(is_alive(int(pid)) for pid in pids.read_text().split()))


@pytest.mark.parametrize(
    ("path", "cases"),
    [("corpus/greet/", 2), ("sessions/greet", 2), ("sessions/greet/ann.screen", 1)],
)
def test_a_path_in_the_suite_names_its_program_or_case(greet, path, cases):
    greet.write({"sessions/greet/bo.in": "Bo\n", "sessions/greet/bo.screen": "stale"})
    ran = harness("list", path, cwd=greet.root)
    assert (ran.status, "greet/ann" in ran.out, "greet/bo" in ran.out) == (0, True, cases == 2)
