"""Rehearsals against the terminal, and the workers that carry out both."""

import os
import signal
import subprocess
import sys
from operator import methodcaller
from pathlib import Path

import pytest

from harness.playing import unguided
from harness.rehearsing import bench as bench_module
from harness.rehearsing.bench import TOO_LARGE, Bench
from harness.rehearsing.crew import Crew, OutOfTime
from harness.rehearsing.rehearsal import Take, part_for
from harness.suite.commands import engines, python_script
from harness.suite.model import Case, SuiteError
from harness.terminal.family import Family, kill_child
from harness.terminal.pool import Pool
from harness.terminal.script import Ending
from tests.scaffolding import eventually, is_alive, linux_only


def case(*lines, end="waiting"):
    return Case("", lines, b"", "", end=end)


@pytest.fixture(scope="module")
def crew():
    with Crew(1) as crew:
        yield crew


@pytest.fixture
def script(tmp_path):
    def script(text):
        (tmp_path / "main.py").write_text(text)
        return python_script("reference", tmp_path / "main.py")

    return script


def rehearsal(implementation, case, **limits):
    take = Take(unguided(case, implementation).keystrokes, case.timeout, **limits)
    return methodcaller("rehearse", part_for(case, implementation), take)


def playing(implementation, case):
    return methodcaller("play", unguided(case, implementation))


def essence(transcript):
    return transcript.output, transcript.ending, transcript.status, transcript.typed_at


@pytest.mark.parametrize(
    "text",
    [
        "for _ in range(3): print(ascii(input('? ')))",
        "import sys\nfor line in sys.stdin: print(ascii(line), file=sys.stderr)",
        "import sys\nprint('a', end='', flush=True); sys.exit(input())",
        "import random\nrandom.seed(1); input(); print(random.random(), hash('a'))",
    ],
)
def test_a_rehearsal_gives_the_terminals_transcript(crew, script, text):
    port = script(text)
    for each in (case(b"x"), case(b"\xff\t", b"a\r", "é".encode(), end="eof")):
        rehearsed, played = crew.all([rehearsal(port, each), playing(port, each)])
        assert essence(rehearsed.transcript) == essence(played)


def test_one_take_leaves_no_trace_on_the_next(crew, tmp_path):
    (entry := tmp_path / "main.eml").write_text("[] => seen\nseen.append(input())\nseen^0\n")
    for engine in engines(entry):
        runs = crew.all(rehearsal(engine, case(line)) for line in (b"a", b"b"))
        assert [run.transcript.output for run in runs] == [b"a\n['a']\n", b"b\n['b']\n"]


@pytest.mark.parametrize(
    "text",
    [
        "import os; os.write(1, b'x')",
        "import os; os.read(0, 1)",
        "import os; os.isatty(0)",
        "import os; os.system('echo x')",
        "import os; os.abort()",
        "import sys; sys.stdin.fileno()",
    ],
)
def test_what_only_a_terminal_shows_is_not_rehearsed(crew, script, text):
    assert crew.all([rehearsal(script(text), case())]) == [None]


def test_a_rehearsal_is_bounded_in_time_output_and_memory(crew, script):
    port = script("exec(input())")
    spins, floods, grows = crew.all(
        rehearsal(port, case(line), cpu_seconds=0.1, output_limit=9000)
        for line in (b"while 1: pass", b"while 1: print(1)", b"bytes(2**32)")
    )
    assert spins.transcript.ending is Ending.TIMED_OUT
    assert floods.transcript.ending is Ending.FLOODED
    assert grows.exhausted or sys.platform != "linux"


@linux_only
def test_memory_is_bounded_on_the_terminal(script, monkeypatch):
    monkeypatch.setattr(bench_module, "MOST_MEMORY", 2**25)
    port = script("import time; big = b'x' * 2**26; time.sleep(99)")
    assert playing(port, case())(Bench(lambda: False)) == TOO_LARGE


def test_the_deadline_ends_a_run_under_way(script):
    with Crew(1, seconds=0.2) as crew, pytest.raises(OutOfTime):
        crew.all([playing(script("import time; time.sleep(99)"), case())])


@linux_only
@pytest.mark.parametrize("way", ["pool", "terminal", "rehearsal"])
def test_a_killed_worker_leaves_no_process_and_no_folder(script, tmp_path, way):
    port = script(
        "import os, time\n"
        f"open({str(tmp_path / 'facts')!r}, 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')\n"
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        "os.kill(os.getppid(), 9); time.sleep(99)\n"
    )
    if way == "pool":
        with Pool(1) as pool:
            assert pool.drive([unguided(case(), port)])[0].ending is Ending.NOT_RUN
    else:
        with Crew(1) as crew, pytest.raises(SuiteError, match="worker process died"):
            crew.all([(playing if way == "terminal" else rehearsal)(port, case())])
    pid, folder = (tmp_path / "facts").read_text().split(" ", 1)
    eventually(lambda: not is_alive(int(pid)))
    assert not Path(folder).exists()


@linux_only
def test_a_leaders_number_that_has_changed_hands_is_left_alone():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        Family().kill(leader=stranger.pid)
    assert stranger.returncode == 0


@pytest.mark.parametrize("pid", [0, -1])
def test_no_signal_goes_to_a_number_that_means_many(pid, monkeypatch):
    sent = []
    for name in ("kill", "killpg"):
        monkeypatch.setattr(os, name, lambda *call: sent.append(call))
    with pytest.raises(ValueError, match="no process"):
        kill_child(pid)
    kill_child(7)
    assert sent == [(7, signal.SIGKILL)] * 2
