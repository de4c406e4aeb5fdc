"""The driver, on real processes. Nothing here asserts how long anything takes."""

import gc
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness.run.model import Cancelled, Ending
from harness.run.runner import Runner
from tests.scaffolding import is_alive, job, linux_only

ASK_TWICE = b"a? 1\nb? 2\n12\n"


def python(code):
    return (sys.executable, "-c", code)


def drive(job, is_cancelled=lambda: False):
    return Runner(Path("no builds"), is_cancelled).run(job)


def typed(command, *lines, recording=b"", **options):
    return drive(job(command, *lines, recording=recording, **options))


@pytest.fixture(params=[pytest.param("auto", marks=linux_only), "recording"])
def pacing(request):
    return request.param


@pytest.fixture(params=["by glibc", "by a fork"])
def _either_start(request, monkeypatch):
    if request.param == "by a fork":
        monkeypatch.setattr("harness.run.pty.session._spawn_settings", tuple)


either_start = pytest.mark.usefixtures("_either_start")

READERS = {
    "input": python("print(input('a? ') + input('b? '))"),
    "readline": python("import readline; print(input('a? ') + input('b? '))"),
    "slow": python(
        "import time\ndef ask(p): print(p[0], end='', flush=True); time.sleep(.3); "
        "return input(p[1:])\nprint(ask('a? ') + ask('b? '))"
    ),
    "thread": python(
        "import threading\n"
        "threading.Thread(target=lambda: print(input('a? ') + input('b? '))).start()"
    ),
    "poll": python(
        "import os, select\np = select.poll(); p.register(0, select.POLLIN)\n"
        "def ask(t): os.write(1, t); p.poll(); return os.read(0, 9)[:-1]\n"
        "os.write(1, ask(b'a? ') + ask(b'b? ') + b'\\n')"
    ),
    "epoll": python(
        "import os, selectors\ns = selectors.DefaultSelector(); s.register(0, 1)\n"
        "def ask(t): os.write(1, t); s.select(); return os.read(0, 9)[:-1]\n"
        "os.write(1, ask(b'a? ') + ask(b'b? ') + b'\\n')"
    ),
    "bash": ("bash", "-c", "read -p 'a? ' a; read -p 'b? ' b </dev/tty; echo $a$b"),
    "child": ("sh", "-c", "printf 'a? '; a=$(head -n1); printf 'b? '; b=$(head -n1); echo $a$b"),
    "pipe": ("sh", "-c", "(printf 'a? '; read a; printf 'b? '; read b; echo $a$b) | cat | cat"),
}


@linux_only
@pytest.mark.parametrize("reader", READERS)
def test_lines_are_typed_when_awaited_without_any_recording(reader):
    transcript = typed(READERS[reader], b"1", b"2")
    assert (transcript.output, transcript.status) == (ASK_TWICE, 0)
    assert (transcript.typed_at, transcript.pacing) == ((3, 8), "auto")


@pytest.mark.parametrize("reader", READERS)
def test_the_fallback_types_where_the_recording_has_the_line(reader):
    transcript = typed(READERS[reader], b"1", b"2", recording=ASK_TWICE, pacing="recording")
    assert (transcript.output, transcript.status, transcript.pacing) == (ASK_TWICE, 0, "recording")


@pytest.mark.parametrize("obstacle", ["no /proc", "unreadable /proc"])
def test_the_fallback_takes_over_by_itself(monkeypatch, obstacle):
    def refuse(*_):
        raise PermissionError

    if obstacle == "no /proc":
        monkeypatch.setattr("harness.run.pty.input_wait.can_see_processes", lambda: False)
    else:
        monkeypatch.setattr("harness.run.pty.syscalls.wait_of", refuse)
    transcript = typed(READERS["input"], b"1", b"2", recording=ASK_TWICE)
    assert (transcript.output, transcript.pacing) == (ASK_TWICE, "recording")


def test_the_fallback_goes_on_after_a_divergence():
    transcript = typed(
        READERS["bash"], b"1", b"2", recording=b"x? 1\nb? 2\n12\n", pacing="recording"
    )
    assert (transcript.ending, transcript.output[:2]) == (Ending.EXITED, b"a?")


def test_a_reader_that_is_early_does_not_get_its_line_before_the_prompt(pacing):
    command = ("sh", "-c", "head -n1 | (sleep 0.4; printf 'a? '; read a; echo $a)")
    assert typed(command, b"1", recording=b"a? 1\n1\n", pacing=pacing).output == b"a? 1\n1\n"


@linux_only
def test_an_orphan_that_reads_the_terminal_is_seen():
    """The program is then one thread with no children, as most are, yet it is not alone."""
    orphan = "(sleep 0.2; printf 'a? ' >&2; read a </dev/tty; echo $a) &"
    command = ("sh", "-c", f"a=$( {orphan}); echo $a")
    transcript = typed(command, b"1", recording=None)
    assert (transcript.output, transcript.pacing) == (b"a? 1\n1\n", "auto")


@linux_only
def test_a_recording_cannot_make_the_driver_type_early():
    command = python("import time; print('a'); time.sleep(1); print('b'); input()")
    assert typed(command, b"1", recording=b"a\n1\nb\n").output == b"a\nb\n1\n"


MISLEADING = {
    "has more before the first line": b"a? more 1\nb? 2\n12\n",
    "has more before the last line": b"a? 1\nb? more 2\n12\n",
    "has the lines sooner": b"1\n2\na? b? 12\n",
    "has no echoes": b"a? b? 12\n",
    "stops short": b"a? 1\n",
    "goes on": ASK_TWICE + b"more\n",
}


@linux_only
@pytest.mark.parametrize("reader", ["input", "readline", "thread", "pipe"])
@pytest.mark.parametrize("recording", MISLEADING)
def test_a_recording_does_not_change_what_a_watched_program_shows(reader, recording):
    transcript = typed(READERS[reader], b"1", b"2", recording=MISLEADING[recording])
    assert (transcript.output, transcript.typed_at, transcript.status) == (ASK_TWICE, (3, 8), 0)


@linux_only
def test_a_thread_that_starts_after_the_first_line_is_waited_for():
    command = python(
        "import threading\ninput('a? ')\n"
        "threading.Thread(target=lambda: print(sum(range(3 * 10**6)) % 2)).start(); input()"
    )
    assert typed(command, b"1", b"2", recording=None).output == b"a? 1\n0\n2\n"


@linux_only
@pytest.mark.parametrize(
    ("rest", "output", "ending"),
    [
        ("print('x' * 4094)", b"x" * 4094 + b"\n", Ending.EXITED),
        ("print('x' * 10**5)", b"x" * 10**5 + b"\n", Ending.EXITED),
        ("input('x' * 9)", b"x" * 9, Ending.WAITING),
        ("input()", b"", Ending.WAITING),
    ],
    ids=["as recorded", "more than a terminal holds", "asks again", "asks in silence"],
)
def test_all_that_follows_the_last_line_is_seen(rest, output, ending):
    recording = b"1\n" + b"x" * 4094 + b"\n"
    transcript = typed(python(f"input(); {rest}"), b"1", recording=recording)
    assert (transcript.output, transcript.ending) == (b"1\n" + output, ending)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_program_with_a_timer(pacing):
    code = """setInterval(() => {}, 20); process.stdin.on('data', line => {
        process.stdout.write('got ' + line); process.exit() });
        setTimeout(() => process.stdout.write('a? '), 300)"""
    recording = b"a? 1\ngot 1\n"
    assert typed(("node", "-e", code), b"1", recording=recording, pacing=pacing).output == recording


def test_every_byte_is_kept_in_both_directions(pacing):
    line = bytes(byte for byte in range(256) if byte not in b"\n\x04") * 16
    command = python("import os; os.write(2, b'\\r\\n\\xff\\t>'); os.write(1, os.read(0, 5000))")
    expected = b"\r\n\xff\t>" + (line + b"\n") * 2
    assert typed(command, line, recording=expected, pacing=pacing).output == expected


@linux_only
def test_the_echo_is_the_terminals_own():
    command = python("import getpass; print(len(getpass.getpass('key: ')))")
    assert typed(command, b"secret").output == b"key: \n6\n"


@linux_only
def test_readline_does_not_wrap_a_long_line():
    line = b"x" * 3000
    assert typed(python("import readline; input('> ')"), line).output == b"> " + line + b"\n"


def test_the_last_output_is_never_lost():
    for _ in range(30):
        assert typed(("head", "-c", "200000", "/dev/zero")).output == bytes(200_000)


def test_each_run_gets_the_same_surroundings(monkeypatch):
    for name in ("FORCE_COLOR", "COLUMNS", "PYTHONUNBUFFERED", "LC_TIME", "TERM"):
        monkeypatch.setenv(name, "1")
    script = (
        'echo "$FORCE_COLOR$COLUMNS$PYTHONUNBUFFERED$LC_TIME" $TERM $PYTHONHASHSEED $OWN; ls -A'
    )
    transcript = typed(("sh", "-c", f"{script}; yes | head -n1; pwd"), env={"OWN": "x"})
    *lines, folder = transcript.output.decode().splitlines()
    assert lines == [" dumb 0 x", "y"]
    assert not Path(folder).exists()


@either_start
def test_a_program_starts_with_its_terminal_and_nothing_else_of_ours(monkeypatch, tmp_path):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    with (tmp_path / "ours").open("w") as ours:
        os.dup2(ours.fileno(), 200)
        code = (
            "from os import *\nprint(tcgetpgrp(open('/dev/tty', 0)) == getpid() != getsid(0))\n"
            "print(path.exists('/dev/fd/200'), *get_terminal_size(2))"
        )
        try:
            assert typed(python(code)).output == b"True\nFalse 8192 24\n"
        finally:
            os.close(200)
    assert typed(("sh", "-c", "kill -PIPE $$")).status == signal.SIGPIPE


def test_a_program_with_a_space_in_its_path_and_no_arguments(tmp_path):
    program = tmp_path / "it's a program"
    program.write_text("#!/bin/sh\necho $#")
    program.chmod(0o755)
    assert typed((str(program),)).output == b"0\n"


class TestEndings:
    def test_exit_status(self):
        transcript = typed(("sh", "-c", "exit 7"))
        assert (transcript.ending, transcript.status) == (Ending.EXITED, 7)

    def test_crash(self):
        transcript = typed(("sh", "-c", "echo x; kill -SEGV $$"))
        assert (transcript.ending, transcript.status) == (Ending.CRASHED, signal.SIGSEGV)
        assert transcript.output == b"x\n"

    @pytest.mark.parametrize("code", ["sleep 99", "while :; do :; done", "kill -STOP $$"])
    def test_timeout(self, code, pacing):
        assert typed(("sh", "-c", code), timeout=1, pacing=pacing).ending is Ending.TIMED_OUT

    def test_endless_output(self):
        assert typed(("yes",)).ending is Ending.FLOODED

    def test_a_line_that_is_never_read_does_not_count_as_typed(self, pacing):
        command = ("sh", "-c", "read a; sleep 0.3")
        assert typed(command, b"1", b"2", recording=b"1\n2\n", pacing=pacing).typed_at == (0,)

    def test_nor_does_one_that_is_awaited_and_then_ignored(self, pacing):
        command = python("import select; select.select([0], [], [])")
        assert typed(command, b"1", recording=b"1\n", pacing=pacing).typed_at == ()

    def test_a_line_that_is_read_in_part_is_marked(self, pacing):
        transcript = typed(
            python("import os; os.read(0, 1)"), b"yes", recording=b"yes\n", pacing=pacing
        )
        assert (transcript.typed_at, transcript.discarded_line) == ((0,), 1)

    @pytest.mark.parametrize("end", ["exit", "waiting"])
    def test_waiting_for_more(self, end, pacing):
        transcript = typed(READERS["bash"], b"1", recording=b"a? 1\nb? ", end=end, pacing=pacing)
        assert transcript.ending is Ending.WAITING
        assert transcript.output.startswith(b"a? 1\nb? ")

    def test_output_that_comes_late_is_not_cut_off_by_taking_silence_for_waiting(self, pacing):
        command = ("sh", "-c", "printf a; sleep 2; printf b; read x")
        assert typed(command, recording=b"a", end="waiting", pacing=pacing).output == b"ab"

    def test_a_slow_exit_is_not_taken_for_waiting(self, pacing):
        assert typed(("sleep", "1.2"), pacing=pacing).ending is Ending.EXITED

    def test_end_of_file(self, pacing):
        transcript = typed(("cat",), b"1", recording=b"1\n1\n", end="eof", pacing=pacing)
        assert (transcript.output, transcript.status) == (b"1\n1\n", 0)

    @either_start
    def test_a_command_that_cannot_start(self, tmp_path):
        (tmp_path / "junk").write_bytes(b"\0")
        (tmp_path / "junk").chmod(0o755)
        for program in ("no-such-program", str(tmp_path / "junk")):
            transcript = typed((program,))
            assert transcript.ending is Ending.NOT_RUN
            assert program in transcript.reason
        assert transcript.reason.endswith("junk: Exec format error")
        assert "null byte" in typed(("echo", "a\0b")).reason


@linux_only
@pytest.mark.parametrize("ending", ["exit", "sleep 99", "read a", "yes", "cancel"])
def test_no_process_outlives_a_run(tmp_path, ending):
    """Neither one that ignores hangups, nor a daemon in a session of its own."""
    pids = tmp_path / "pids"
    code = f"""trap '' HUP TERM; sleep 99 & a=$!; b=$(setsid sleep 99 >/dev/null 2>&1 & echo $!)
        echo $$ $a $b >{pids}.new; mv {pids}.new {pids}; {ending.replace("cancel", "sleep 99")}"""
    script = job(("sh", "-c", code), recording=b"", timeout=3)
    gc.collect()
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    if ending == "cancel":
        with pytest.raises(Cancelled):
            drive(script, pids.exists)
    else:
        drive(script)
    assert [is_alive(int(pid)) for pid in pids.read_text().split()] == [False] * 3
    assert len(list(Path("/proc/self/fd").iterdir())) == descriptors


@either_start
def test_a_command_keeps_the_name_that_it_was_given():
    assert typed(("sh", "-c", "echo $0")).output == b"sh\n"


@either_start
def test_a_program_leads_its_own_group_in_a_session_that_has_the_terminal():
    code = "import os; print(os.getpgrp() == os.getpid(), os.getsid(0) == os.getppid())"
    script = f"read line </dev/tty; echo $line$line; exec '{sys.executable}' -c '{code}'"
    assert typed(("sh", "-c", script), b"a").output == b"a\naa\nTrue True\n"
