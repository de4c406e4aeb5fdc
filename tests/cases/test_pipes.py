"""`terminal = false`: exact bytes on standard input, and standard error apart."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from harness.run.model import Cancelled, Ending, ForkOptions
from harness.run.runner import Runner
from harness.suite import commands
from harness.suite.keystrokes import typed_text, with_typed
from harness.suite.model import Input
from harness.suite.rules import Rules
from harness.verdict.compare import raised, same
from tests.scaffolding import Suite, harness, is_alive, job, linux_only
from tests.terminal.test_driver import drive

PIPED = Input(is_piped=True)
AWKWARD = b"\xff\xfe\r\n" + bytes(range(256)) + b"x" * 5000 + b"\n\x04"


def piped_job(script, given=b"", **options):
    return replace(job(("sh", "-c", script), **options), input=with_typed(PIPED, given, "given"))


def piped(script, given=b"", **options):
    return drive(piped_job(script, given, **options))


def scripts(suite, more="", **by_name):
    table = "[implementations.{}.commands]\np = ['sh', '-c', {}]\n".format
    tables = "".join(table(name, json.dumps(script)) for name, script in by_name.items())
    return suite.write({"conformance.toml": tables + more})


def case(typed="", screen="", stderr=None, settings=""):
    parts = {
        "in": typed,
        "screen": screen,
        "stderr": stderr,
        "toml": f"terminal = false\n{settings}",
    }
    return {f"sessions/p/a.{suffix}": each for suffix, each in parts.items() if each is not None}


class TestRuns:
    def test_more_than_a_pipe_holds_passes_unchanged_on_all_three(self):
        run = piped("tee /dev/stderr", given := AWKWARD * 100)
        assert (run.output == given, run.stderr == given, run.status) == (True, True, 0)

    def test_input_may_be_left_unread(self):
        run = piped("head -c1; test -t 0 || test -t 1 || test -t 2 || exit 3", b"y\n" * 10**5)
        assert (run.output, run.stderr, run.status) == (b"y", b"", 3)

    @pytest.mark.parametrize(
        ("script", "ending"),
        [
            ("sleep 99", Ending.TIMED_OUT),
            ("exec >&- 2>&-; sleep 99", Ending.TIMED_OUT),
            ("yes", Ending.FLOODED),
            ("yes >&2", Ending.FLOODED),
            ("yes >&2 &", Ending.FLOODED),
            ("kill -PIPE $$", Ending.CRASHED),
        ],
    )
    def test_limits(self, script, ending):
        timeout = 0.3 if ending is Ending.TIMED_OUT else 60
        assert piped(script, recording=b"", timeout=timeout).ending is ending

    @linux_only
    def test_children_are_waited_for_even_if_they_let_go_of_the_pipes(self):
        run = piped("(sleep .1; echo a >&2; exec >f 2>&-; sleep .1; echo b) &", settle=99)
        assert (run.stderr, run.files, run.pacing) == (b"a\n", {"f": b"b\n"}, "auto")

    @linux_only
    def test_one_that_stays_silent_is_killed_and_the_run_is_marked(self):
        run = piped("setsid sleep 99 & echo $!", settle=0.1)
        assert (run.status, run.pacing, run.left_processes) == (0, "timer", True)
        assert not is_alive(int(run.output))

    @linux_only
    def test_no_process_outlives_a_cancelled_run(self, tmp_path):
        pids = tmp_path / "pids"
        script = f"setsid sleep 99 & echo $$ $! >{pids}.new; mv {pids}.new {pids}; wait"
        with pytest.raises(Cancelled):
            drive(piped_job(script), pids.exists)
        assert [is_alive(int(pid)) for pid in pids.read_text().split()] == [False, False]

    def test_a_command_that_cannot_start(self, tmp_path):
        (script := tmp_path / "script").write_text("#!/no/such/shell")
        script.chmod(0o755)
        for given in (PIPED, Input()):
            run = drive(replace(job([str(script)]), input=given))
            assert (run.ending, "its #! line" in run.reason) == (Ending.NOT_RUN, True)

    def test_the_fork_server_declines(self, tmp_path):
        (script := tmp_path / "main.py").write_text("import sys; sys.exit(input('a? '))")
        asked = replace(piped_job("", b"b"), implementation=commands.python_script("p", script))
        watched = Runner(tmp_path / "builds").watch(asked, fork=ForkOptions())
        run = watched.transcript
        assert (watched.is_forked, run.output, run.stderr) == (False, b"a? ", b"b\n")

    def test_runs_are_compared_on_standard_error_but_not_on_a_traceback_s_wording(self):
        assert not same(piped("echo a >&2"), piped("echo b >&2"), Rules())
        first, second, other = (
            piped(f"{sys.executable} -c '{code}'") for code in ("1 / 0", "1 % 0", "name")
        )
        assert raised(first) == "ZeroDivisionError"
        assert (same(first, second, Rules()), same(first, other, Rules())) == (True, False)


def test_fewer_lines_still_end_without_a_newline():
    given = with_typed(PIPED, b"a\nb\nc", "given")
    assert typed_text(given.with_lines(given.lines[:2])) == b"a\nb"
    assert given.with_lines([b""]).lines == (b"",)


def test_record_saves_exact_bytes_and_from_goes_on_with_them(suite):
    scripts(suite, sh="wc -c | tr -d ' '; echo done >&2")
    assert suite.run("record", "p/a", "--pipe", typed=AWKWARD).status == 0
    saved = case(AWKWARD, b"%d\n" % len(AWKWARD), b"done\n") | {
        "sessions/p/a.toml": b"terminal = false\n"
    }
    assert {name: suite.read(name) for name in saved} == saved
    assert suite.run("record", "p/b", "--from", "a:1", typed=b"a b").status == 0
    assert suite.read("sessions/p/b.in") == b"\xff\xfe\r\na b"
    assert suite.run("record", "p/a", "--force", "--end", "eof", typed=b"a\n").status == 0
    assert "sessions/p/a.stderr" not in suite.files()


def test_a_run_that_fails_without_reading_is_no_recording(suite):
    scripts(suite, one='test "$0" = sh || read line; echo cannot load >&2; exit 3')
    refused = suite.run("record", "p/a", "--pipe", typed=b"x\n")
    assert (refused.status, "before it read any of its input" in refused.err) == (1, True)
    assert suite.run("record", "p/a", "--pipe", "--", "reads", typed=b"x\n").status == 0
    suite.write({"sessions/p/b.in": "x\n", "sessions/p/b.toml": "terminal = false"})
    assert "exit status: recorded 0, got 3" in suite.run("update", "--yes").out
    assert not (suite.root / "sessions/p/b.screen").exists()


def test_record_refuses_what_varies_on_standard_error_or_needs_a_terminal(suite):
    scripts(suite, sh="echo $$ >&2")
    varying = suite.run("record", "p/a", "--pipe")
    assert (varying.status, "standard error differs" in varying.err) == (1, True)
    assert suite.run("record", "p/a", "--pipe", "--keys").status == 2
    assert list(suite.files()) == ["conformance.toml"]


def test_a_message_on_the_wrong_stream_is_shown_in_every_report(suite, tmp_path):
    scripts(suite, right="cat >&2", wrong="cat", other="echo careless >&2")
    files = {option: tmp_path / option for option in ("junit", "markdown", "html")}
    options = (word for option, file in files.items() for word in (f"--{option}", file))
    checked = suite.write(case("careful\n", "", "careful\n")).check(*options)
    assert list(checked.verdicts.values()) == ["equal", "diverged", "diverged"]
    assert "| careless" in checked.result("other")["files"][0]["diff"]
    for text in (checked.out, *(file.read_text() for file in files.values())):
        assert "standard error differs at byte 4" in text
        assert "was typed" not in text


def test_without_its_file_standard_error_must_be_empty(suite):
    assert scripts(suite, sh="echo >&2").write(case()).check().verdicts == {("a", "sh"): "diverged"}


def test_redactions_hold_on_standard_error_and_hide_it(suite):
    rule = "[[redact]]\npattern = 'key \\w+'"
    scripts(suite, rule, right="echo key $0x1y2 >&2", wrong="echo key $0x1y2 and more >&2")
    checked = suite.write(case(stderr="key old\n")).check()
    assert list(checked.verdicts.values()) == ["equal", "diverged"]
    assert checked.result("right")["redactions"]
    assert ("and more" in checked.out, "shx1y2" in checked.out) == (True, False)


@linux_only
def test_a_piped_run_is_isolated_as_any_other(suite):
    script = "echo >{suite}/damage; echo $SECRET; : </dev/tty"
    scripts(suite, sh=f"exec 2>&-; ({script}) || echo none").write(case("", "\nnone\n"))
    assert suite.run("check", env={"SECRET": "1"}).status == 0
    assert "damage" not in suite.files()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (case(settings="end = 'waiting'"), "a.toml: end: this needs a terminal"),
        (case(settings="size = [1, 1]"), "a.toml: size: this needs a terminal"),
        (case(stderr="x") | {"sessions/p/a.toml": ""}, "a.stderr: only a case with terminal"),
    ],
)
def test_a_contradiction_is_refused(suite, files, message):
    checked = scripts(suite, sh="true").write(files).check()
    assert (checked.status, message in checked.err) == (2, True)


def test_update_renews_standard_error_and_pins_it(suite):
    known = "[[known]]\ncase = 'p/a'\nimplementation = 'odd'\nreason = 'its own words'"
    scripts(suite, known, sh="cat >&2", odd="echo odd >&2").write(case("a b", "", "old"))
    updated = suite.run("update", "--yes")
    assert (updated.status, "| a b" in updated.out) == (0, True)
    assert (suite.read("sessions/p/a.in"), suite.read("sessions/p/a.stderr")) == (b"a b", b"a b")
    assert list(suite.check().verdicts.values()) == ["equal", "known"]
    suite.replace("conformance.toml", b"echo odd", b"echo odder")
    assert suite.check().verdicts["a", "odd"] == "diverged"


def test_a_bundle_carries_the_case_and_git_keeps_its_bytes(suite, tmp_path):
    parts = case("\ufeffa\r\nb", "\ufeffa\r\n", "b\r\n")
    source = (
        'import sys\nsys.stdout.write(sys.stdin.readline())\nsys.stderr.write(input() + "\\r\\n")\n'
    )
    suite.write(parts | {"corpus/p/main.eml": source})
    assert suite.run("export", "p", "-o", bundle := tmp_path / "p.json").status == 0
    other = Suite(tmp_path / "other")
    assert harness("import", bundle, "--suite", other.root).status == 0
    assert {name: other.read(name).decode() for name in parts} == parts
    assert other.check(bundle).status == 0
    subprocess.run(["git", "init", "-q"], cwd=other.root, check=True)
    asked = ["git", "check-attr", "text", "sessions/p/a.stderr"]
    assert subprocess.check_output(asked, cwd=other.root).endswith(b"unset\n")


def test_the_protection_of_an_older_suite_is_extended(suite):
    scripts(suite, sh="echo >&2").write({"sessions/.gitattributes": "*.screen -text\n"})
    assert suite.run("record", "p/a", "--pipe").status == 0
    assert b"\n*.stderr -text" in suite.read("sessions/.gitattributes")
