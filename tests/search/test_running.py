"""The fork server against the terminal, and the workers that use both."""

import os
import signal
import subprocess
import sys
from operator import methodcaller
from pathlib import Path

import pytest

from harness.instrument.script import Script
from harness.run.model import Ending, ForkOptions, Job
from harness.run.pool import OutOfTime, Pool
from harness.run.processes import ProcessTree, kill_child
from harness.run.runner import Runner
from harness.search.budget import Budget
from harness.suite.commands import engines, python_script
from harness.suite.errors import SuiteError
from harness.suite.model import Input
from tests.scaffolding import eventually, is_alive, linux_only


def typing(*lines, eof=False):
    return Input().with_lines(lines, eof=eof)


@pytest.fixture
def runs(pool):
    """Does the tasks one after another, and so in one worker, with its fork servers."""
    return lambda *tasks: [pool.map([each])[0] for each in tasks]


@pytest.fixture
def script(tmp_path):
    def script(text):
        (tmp_path / "main.py").write_text(text)
        return python_script("reference", tmp_path / "main.py")

    return script


def forked(implementation, given, cpu_seconds=0, **limits):
    job = Job(implementation, given, 30, **limits)
    return methodcaller("watch", job, fork=ForkOptions(cpu_seconds))


def fresh(implementation, given):
    return methodcaller("watch", Job(implementation, given, 30))


def essence(run):
    transcript = run.transcript
    return transcript.output, transcript.ending, transcript.status, transcript.typed_at


@pytest.mark.parametrize(
    "text",
    [
        "for _ in range(3): print(ascii(input('? ')))",
        "import sys\nfor line in sys.stdin: print(ascii(line), file=sys.stderr)",
        "import sys\nprint('a', end='', flush=True); sys.exit(input())",
        "import sys, urllib\nprint(hasattr(urllib, 'parse'), input(), hasattr(urllib, 'parse'))",
        "import sys\ninput(); print([m in sys.modules for m in ('os', 'pathlib', 'pickle')])",
        "import pathlib, pickle\ninput(); print(pickle.loads(pickle.dumps(pathlib.Path('a'))))",
        "import __main__\nx = input(); print(ascii(__main__.x))",
        "import random\nrandom.seed(1); input(); print(random.random(), hash('a'))",
    ],
)
def test_a_forked_run_gives_the_terminals_transcript(runs, script, text):
    port = script(text)
    for each in (typing(b"x"), typing(b"\xff\t", b"a\r", "é".encode(), eof=True)):
        quick, real = runs(forked(port, each), fresh(port, each))
        assert (quick.is_forked, real.is_forked) == (True, False)
        assert essence(quick) == essence(real)


def test_one_job_leaves_no_trace_on_the_next(runs, tmp_path):
    (entry := tmp_path / "main.eml").write_text("[] => seen\nseen.append(input())\nseen^0\n")
    for engine in engines(entry):
        found = runs(*(forked(engine, typing(line)) for line in (b"a", b"b")))
        assert [run.transcript.output for run in found] == [b"a\n['a']\n", b"b\n['b']\n"]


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
def test_what_only_a_terminal_shows_is_not_forked(runs, script, text):
    assert [run.is_forked for run in runs(forked(script(text), typing(eof=True)))] == [False]


@pytest.mark.parametrize("engine", [0, 1], ids=["interp", "cpython"])
def test_an_eml_program_that_runs_to_its_end_is_forked(runs, tmp_path, engine):
    (entry := tmp_path / "main.eml").write_text("2^0\n")
    [run] = runs(forked(engines(entry)[engine], typing()))
    assert (run.transcript.output, run.transcript.status, run.is_forked) == (b"2\n", 0, True)


@pytest.mark.parametrize(("text", "is_forked"), [("file.close()", True), ("", False)])
def test_each_fork_starts_from_the_same_files(runs, script, text, is_forked):
    port = script(f"line = input()\nfile = open('d/a', 'a')\nfile.write(line)\n{text}")
    given = Input(files={"d/a": b"0"})
    found = runs(*(forked(port, given.with_lines([line])) for line in (b"1", b"2")))
    assert [(run.transcript.files, run.is_forked) for run in found] == [
        ({"d/a": b"01"}, is_forked),
        ({"d/a": b"02"}, is_forked),
    ]


def persistent(implementation, given, cpu_seconds=0):
    files = sorted(implementation.source.parent.glob("*.py"))
    script = Script(tuple((each.name, each.read_text()) for each in files))
    options = ForkOptions(cpu_seconds, is_persistent=True)
    return methodcaller("watch", Job(implementation, given, 30), script, options)


@linux_only
def test_a_persistent_process_reads_the_script_and_its_modules_anew(runs, script, tmp_path):
    port = script("import os, part\npart.seen.append(input())\nprint(part.seen, os.getpid())\n")
    lines = []
    for start, line in ((1, b"a"), (22, b"b")):
        (tmp_path / "part.py").write_text(f"seen = [{start}]")
        [run] = runs(persistent(port, typing(line)))
        lines.append(run.transcript.output.splitlines()[1].rpartition(b" "))
    assert [each[0] for each in lines] == [b"[1, 'a']", b"[22, 'b']"]
    assert lines[0][2] == lines[1][2]


@linux_only
@pytest.mark.parametrize(
    "before",
    [
        "try: input(); input()\nfinally: print('late')",
        "import atexit; atexit.register(print, 'late'); input(); input()",
        "class A:\n def __del__(self): print('late')\na = A(); input(); input()",
        "import os; open('f', 'w').close(); os.chdir('/'); input()",
        "kept = open('f', 'w'); input(); input()",
        "input(); 1 / 0",
        "while True: pass",
    ],
)
def test_a_persistent_run_leaves_no_trace_on_the_next(runs, script, before):
    runs(persistent(script(before), typing(b"x"), cpu_seconds=0.2))
    port = script("import gc, os\ngc.collect()\nprint(input(), os.listdir())\n")
    quick, real = runs(persistent(port, typing(b"y")), fresh(port, typing(b"y")))
    assert (quick.is_forked, essence(quick)) == (True, essence(real))


def test_a_forked_run_is_bounded_in_time_output_and_memory(runs, script):
    port = script("exec(input())")
    spins, floods, grows = (
        runs(forked(port, typing(line), cpu_seconds=0.1, output_limit=9000))[0].transcript
        for line in (b"while 1: pass", b"while 1: print(1)", b"bytes(2**32)")
    )
    assert spins.ending is Ending.TIMED_OUT
    assert floods.ending is Ending.FLOODED
    assert grows.ending is Ending.EXHAUSTED or sys.platform != "linux"


@linux_only
def test_memory_is_bounded_on_the_terminal(script):
    port = script("import time; big = b'x' * 2**26; time.sleep(99)")
    job = Job(port, typing(), 30, memory_limit=2**25)
    assert Runner(Path()).run(job).ending is Ending.EXHAUSTED


def test_the_deadline_ends_a_run_under_way(script):
    with Pool(1) as pool, pytest.raises(OutOfTime):
        pool.map([fresh(script("import time; time.sleep(99)"), typing())], Budget(0.2).deadline)


GRANDPARENT = "int(open(f'/proc/{os.getppid()}/stat').read().split()[3])"
WORKER = {"pool": GRANDPARENT, "terminal": GRANDPARENT, "fork": "os.getppid()"}


@linux_only
@pytest.mark.parametrize("way", ["pool", "terminal", "fork"])
def test_a_killed_worker_leaves_no_process_and_no_folder(script, tmp_path, way):
    port = script(
        "import os, time\n"
        f"open({str(tmp_path / 'facts')!r}, 'w').write(f'{{os.getpid()}} {{os.getcwd()}}')\n"
        "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)\n"
        f"os.kill({WORKER[way]}, 9); time.sleep(99)\n"
    )
    if way == "pool":
        with Pool(1) as pool:
            assert pool.run([Job(port, typing(), 30)])[0].ending is Ending.NOT_RUN
    else:
        with Pool(1) as pool, pytest.raises(SuiteError, match="worker process died"):
            pool.map([(fresh if way == "terminal" else forked)(port, typing())])
    pid, folder = (tmp_path / "facts").read_text().split(" ", 1)
    eventually(lambda: not is_alive(int(pid)))
    assert not Path(folder).exists()


@linux_only
def test_a_leaders_number_that_has_changed_hands_is_left_alone():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        ProcessTree().kill(leader=stranger.pid)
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
