"""Programs that only look as if they were waiting, or wait in ways that are hard to see."""

import os
import platform
import socket
import subprocess

import pytest

from harness.run import environment
from harness.run.model import Ending
from harness.run.pty import driver, syscalls, terminal
from tests.scaffolding import linux_only, needs
from tests.terminal.test_driver import ASK_TWICE, READERS, python, typed

pytestmark = linux_only

LATE = {
    "select": "import select; input(); select.select([0], [], [], 1); print('late'); input()",
    "poll": "import select; input(); p = select.poll(); p.register(0, 1); p.poll(1000)\n"
    "print('late'); input()",
    "thread": "import threading; input(); threading.Timer(1, print, ['late']).start(); input()",
    "child": "import os; input(); os.system('(sleep 1; echo late) &'); input()",
}


@pytest.mark.parametrize("kind", LATE)
def test_a_timer_that_is_longer_than_settle_is_waited_out(kind):
    transcript = typed(python(LATE[kind]), b"1", recording=None, settle=0.1)
    assert (transcript.output, transcript.pacing) == (b"1\nlate\n", "auto")


@pytest.mark.parametrize("script", ["trap : ALRM; read", "trap : EXIT; read", "read -e"])
def test_a_handler_for_an_alarm_that_is_never_set_is_no_doubt(script):
    assert typed(("bash", "-c", script), recording=None, settle=0.1).pacing == "auto"


# Like Go, Ruby and GNU readline, it catches every signal.
ALARMED = r"""
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
void late(int number) { write(1, "late\n", 5); }
int main(int count, char **words) {
    timer_t timer;
    char line[9];
    for (int number = 1; number < 32; number++) signal(number, late);
    if (*words[1] == 'a') alarm(1);
    if (*words[1] == 's') setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0, 200000}}, 0);
    if (*words[1] == 't' && !timer_create(CLOCK_MONOTONIC, 0, &timer))
        timer_settime(timer, 0, &(struct itimerspec){{0}, {0, 200000000}}, 0);
    read(0, line, 9);
}"""


@needs("cc")
def test_an_alarm_is_seen_however_it_is_set(tmp_path):
    program = str(tmp_path / "alarmed")
    subprocess.run(["cc", "-xc", "-", "-o", program], input=ALARMED.encode(), check=True)
    for way in ("alarm", "setitimer", "timer_settime"):
        assert typed((program, way), b"1", recording=b"late\n1\n").output == b"late\n1\n", way
    assert typed((program, "alarm"), recording=None, settle=0.1).pacing == "timer"
    assert typed((program, "never"), recording=None, settle=0.1).pacing == "auto"


class TestWithoutInterception:
    @pytest.fixture(autouse=True)
    def _refused(self, monkeypatch):
        monkeypatch.setattr(terminal, "interceptor", lambda **_: lambda: None)

    def test_a_handler_for_an_alarm_is_a_doubt(self):
        assert typed(("bash", "-c", "read -e"), recording=None, settle=0.1).pacing == "timer"

    def test_a_flush_is_noted_and_no_output_is_lost(self):
        code = f"import select, termios; print(1); {DISCARDING['flushed']}; print(2)"
        run = typed(python(code), b"yes")
        assert (run.output, run.has_unseen_flush) == (b"1\nyes\n2\n", True)
        assert not typed(READERS["bash"], b"1", b"2").has_unseen_flush


def test_a_line_is_typed_after_what_an_alarm_prints():
    code = "from signal import *\nsignal(SIGALRM, lambda *_: print('late'))\n"
    code += "setitimer(ITIMER_REAL, .2); input()"
    assert typed(python(code), b"1", recording=b"late\n1\n").output == b"late\n1\n"


def test_a_prompt_with_a_time_limit_is_answered_before_that():
    command = ("bash", "-c", "read -t 15 -p 'a? ' a; echo $a")
    assert typed(command, b"1", recording=None, settle=0.1).output == b"a? 1\n1\n"


def test_a_timer_that_cannot_go_off_during_the_run_is_no_doubt():
    transcript = typed(python("import select; select.select([0], [], [], 999)"), recording=None)
    assert (transcript.ending, transcript.pacing) == (Ending.WAITING, "auto")


TICKING = "import select\nwhile not select.select([0], [], [], .02)[0]: pass\n"


def test_where_only_silence_can_decide_the_run_is_marked():
    transcript = typed(python(f"{TICKING}input()"), b"1", recording=None, settle=0.2)
    assert (transcript.output, transcript.status, transcript.pacing) == (b"1\n", 0, "timer")


def test_settling_is_not_held_against_the_timeout():
    transcript = typed(python(f"{TICKING}input()"), b"1", recording=None, settle=6, timeout=5)
    assert transcript.ending is Ending.EXITED


def test_output_that_the_recording_has_to_come_is_waited_for_past_settle():
    code = "import select\nfor _ in range(40): select.select([0], [], [], .02)\ninput('a? ')"
    transcript = typed(python(code), b"1", recording=b"a? 1\n", settle=0.05)
    assert (transcript.output, transcript.pacing) == (b"a? 1\n", "auto")


def test_a_program_that_plainly_blocks_settles_once_and_not_for_every_line(monkeypatch):
    code = """import threading
threading.Thread(target=threading.Event().wait, args=[50], daemon=True).start()
print(input() + input() + input())"""
    settled, is_over = set(), driver._Driver._is_over

    def noting(self, patience):
        if (answer := is_over(self, patience)) and self._upcoming():
            settled.add(len(self._typed_at))
        return answer

    monkeypatch.setattr(driver._Driver, "_is_over", noting)
    transcript = typed(python(code), b"1", b"2", b"3", recording=None, settle=0.1)
    assert (transcript.output, transcript.pacing, settled) == (b"1\n2\n3\n123\n", "timer", {0})


def test_a_watched_socket_is_a_doubt_and_an_event_loops_own_pair_is_not(tmp_path):
    watch = "import select, socket\n{}\nselect.select([0, s], [], [])".format
    pair = watch("s, other = socket.socketpair()")
    server = watch(f"s = socket.socket(socket.AF_UNIX); s.bind('{tmp_path}/s'); s.listen()")
    runs = [typed(python(code), recording=None, settle=0.1) for code in (pair, server)]
    assert [run.pacing for run in runs] == ["auto", "timer"]


def test_the_client_of_a_named_socket_is_no_pair(tmp_path):
    def is_pair(end):
        return syscalls._is_socket_pair(os.fstat(end.fileno()).st_ino)

    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind(f"{tmp_path}/s")
        server.listen()
        client.connect(f"{tmp_path}/s")
        assert not is_pair(client)
        with server.accept()[0] as accepted, socket.socket() as other:
            assert not any(map(is_pair, (client, accepted, other)))


@pytest.mark.parametrize(("own_read", "poll"), [(b"0 0x3", 271), (b"63 0x3", 73), (b"3 0x3", None)])
def test_the_call_numbers_are_the_kernel_s_whatever_the_machine_is_called(
    monkeypatch, own_read, poll
):
    monkeypatch.setattr(syscalls, "read_proc", lambda _: own_read)
    numbers = {call: number for number, call in syscalls.known_calls.__wrapped__().items()}
    assert numbers.get("ppoll") == poll


UNUSUAL_READERS = {
    "POLLRDNORM": "p = select.poll(); p.register(0, select.POLLRDNORM); p.poll()",
    "nested epoll": "e = select.epoll(); e.register(0, 1); select.select([e], [], [])",
}


@pytest.mark.parametrize("reader", UNUSUAL_READERS)
def test_unusual_readers_are_seen(reader):
    transcript = typed(python(f"import select; {UNUSUAL_READERS[reader]}; input()"), b"1")
    assert (transcript.output, transcript.status, transcript.pacing) == (b"1\n", 0, "auto")


# It reads a line and prints it again, through the system calls of a 32-bit program.
ECHO_32 = r"""
static char line[9];
void _start(void) {
    int size;
    __asm__ volatile("int $0x80" : "=a"(size) : "a"(3), "b"(0), "c"(line), "d"(9) : "memory");
    __asm__ volatile("int $0x80" : "=a"(size) : "a"(4), "b"(1), "c"(line), "d"(size));
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}"""


@needs("cc")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86")
def test_a_32_bit_program_is_paced_by_the_recording(tmp_path):
    flags = ["-m32", "-static", "-nostdlib", "-fno-pic", "-xc", "-", "-o", tmp_path / "echo"]
    subprocess.run(["cc", *flags], input=ECHO_32.encode(), check=True)
    transcript = typed([str(tmp_path / "echo")], b"1", recording=b"1\n1\n")
    if "Exec format error" in transcript.reason:
        pytest.skip("this kernel runs no 32-bit programs")
    assert (transcript.output, transcript.pacing) == (b"1\n1\n", "recording")


@pytest.mark.parametrize("gap", ["a call that is not known", "no syscall file"])
def test_what_cannot_be_seen_falls_back_on_the_recording(monkeypatch, gap):
    def missing(*_):
        raise FileNotFoundError

    if gap == "no syscall file":
        monkeypatch.setattr("harness.run.pty.syscalls.wait_of", missing)
    else:
        monkeypatch.delitem(calls := syscalls.known_calls(), next(iter(calls)))
    transcript = typed(READERS["input"], b"1", b"2", recording=ASK_TWICE)
    assert (transcript.output, transcript.pacing) == (ASK_TWICE, "recording")


DISCARDING = {
    "read in part": "os.read(0, 1)",
    "flushed": "select.select([0], [], []); termios.tcflush(0, termios.TCIFLUSH)",
    "read in part, then flushed": "os.read(0, 1); termios.tcflush(0, termios.TCIFLUSH)",
    "flushed before another": "select.select([0], [], []); termios.tcflush(0, 0); input()",
    "flushed before a file is read": "os.read(0, 1); termios.tcflush(0, 0); import json; input()",
    "flushed with new modes": "import tty; os.read(0, 1); tty.setraw(0); import json",
}


@pytest.mark.parametrize("way", DISCARDING)
def test_a_line_that_is_not_read_whole_is_noted(way):
    transcript = typed(python(f"import os, select, termios; {DISCARDING[way]}"), b"yes", b"no")
    assert transcript.discarded_line == 1


@pytest.mark.parametrize("reader", READERS)
def test_a_line_that_is_read_whole_is_not(reader):
    assert typed(READERS[reader], b"1", b"2").discarded_line is None


def test_a_flush_that_discards_no_typed_line_is_harmless():
    code = """from termios import *; import os, select
select.select([0], [], []); tcflush(0, TCOFLUSH); tcflush(os.openpty()[1], TCIFLUSH)
while os.read(0, 1) != b"\\n": pass
tcflush(0, TCIFLUSH)"""
    run = typed(python(code), b"yes")
    assert (run.status, run.discarded_line, run.has_unseen_flush) == (0, None, False)


def test_enter_is_cr_for_a_program_in_raw_mode_and_lf_in_cbreak_mode():
    code = "import os, tty; tty.set{}(0); print(os.read(0, 9))".format
    assert typed(python(code("raw")), b"a").output == b"b'a\\r'\x1bD"
    cbreak = "import os, termios as t; m = t.tcgetattr(0); m[3] = 0; t.tcsetattr(0, 0, m)"
    assert typed(python(f"{cbreak}; print(os.read(0, 9))"), b"a").output == b"b'a\\n'\n"


def test_a_daemon_that_has_let_go_of_the_terminal_is_waited_for_since_it_may_write_a_file():
    daemon = "(sleep 0.2; echo late >file) >/dev/null 2>&1 </dev/null &"
    transcript = typed(("sh", "-c", daemon), settle=99)
    assert (transcript.status, transcript.pacing) == (0, "auto")
    assert (transcript.files, transcript.left_processes) == ({"file": b"late\n"}, False)


def test_a_silent_child_that_holds_the_terminal_is_given_settle_seconds():
    transcript = typed(("sh", "-c", "sleep 99 &"), settle=0.1)
    assert (transcript.status, transcript.pacing) == (0, "timer")


class TestAsOnMacOS:
    """Linux is made to act as XNU's source says that macOS does. No Mac has run these."""

    @pytest.fixture(autouse=True)
    def _macos(self, monkeypatch):
        monkeypatch.setattr(terminal, "_IS_MACOS", True)

    def test_before_version_15_the_locale_is_one_that_it_has(self, monkeypatch):
        monkeypatch.setattr(environment.sys, "platform", "darwin")
        monkeypatch.setattr(environment.Path, "is_dir", lambda _: False)
        assert environment._locale() == {"LANG": "C", "LC_CTYPE": "en_US.UTF-8", "LC_ALL": ""}

    def test_the_echo_of_end_of_file_is_dropped(self):
        code = r"import os; os.read(0, 9); os.write(1, b'^D\b\bend')"
        assert typed(python(code), end="eof").output == b"end"

    def test_a_line_that_would_be_cut_is_refused(self):
        transcript = typed(("cat",), b"x" * 1024)
        assert (transcript.ending, "1023 bytes" in transcript.reason) == (Ending.NOT_RUN, True)
