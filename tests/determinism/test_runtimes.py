"""Every covered runtime gets the same numbers and the same times."""

import sys
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest

from harness.run.determinism import libfaketime
from harness.run.model import ForkOptions, Job
from harness.run.pool import Pool
from harness.run.runner import Runner
from harness.suite.commands import engines, python_script
from harness.suite.model import Implementation, Input
from tests.scaffolding import linux_only, needs
from tests.terminal.test_driver import drive

PROGRAMS = Path(__file__).with_name("programs")
NINE = datetime(2026, 1, 1, 9, tzinfo=UTC)
# Stored cases rest on these. The first is `new SplittableRandom(7).nextLong() >>> 11` in Java.
DRAWS = b"3511274219185729 1 e\n4 5 1 0 2 3\n13 40 10 959\n"
TIMES = b"2026-01-01 09:00:00 2026-01-01\n10:00:01 3601500\n1767261603\n"
RUNTIMES = [
    "python",
    "interp",
    "cpython",
    *(pytest.param(name, marks=needs(name)) for name in ("node", "perl", "ruby", "java")),
]


def implementation(runtime, name):
    if runtime in ("interp", "cpython"):
        return engines(PROGRAMS / f"{name}.eml")[runtime == "cpython"]
    if runtime == "python":
        return python_script(runtime, PROGRAMS / f"{name}.py")
    files = {"node": f"{name}.js", "perl": f"{name}.pl", "ruby": f"{name}.rb"}
    file = files.get(runtime, f"{name.title()}.java")
    return Implementation(runtime, (runtime, str(PROGRAMS / file)))


def output(*command, **given):
    return drive(Job(Implementation("port", command), Input(**given), 60)).output


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_stream_is_the_same_everywhere_and_never_changes(runtime):
    run = drive(Job(implementation(runtime, "draws"), Input(seed=7), 60))
    assert run.output == DRAWS
    assert (run.usage.drawn, run.usage.is_covered, run.usage.is_clock_used) == (12, True, False)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_sleep_moves_the_clock_and_a_loop_on_it_ends(runtime):
    run = drive(Job(implementation(runtime, "times"), Input(clock=NINE), 60))
    assert (run.output, run.usage.is_clock_used, run.usage.drawn) == (TIMES, True, 0)


@pytest.mark.parametrize(
    "command",
    [
        (
            sys.executable,
            "-c",
            "from random import *; seed(5); print(random(), sample(range(99), 2))",
        ),
        pytest.param(("perl", "-e", "srand 5; print rand"), marks=needs("perl")),
        pytest.param(("ruby", "-e", "srand 5; p rand, [*1..9].shuffle"), marks=needs("ruby")),
    ],
    ids=["python", "perl", "ruby"],
)
def test_a_generator_with_a_constant_seed_is_left_alone(command):
    assert output(*command, seed=7) == output(*command)


def test_a_clock_alone_substitutes_no_number_and_a_seed_alone_no_time():
    command = sys.executable, "-c", "import random, time; print(random.random(), time.time())"
    first, again = (output(*command, clock=NINE).split() for _ in range(2))
    assert (first[0] == again[0], first[1] == again[1]) == (False, True)
    first, again = (output(*command, seed=0).split() for _ in range(2))
    assert (first[0] == again[0], first[1] == again[1]) == (True, False)


def test_the_processes_of_a_run_share_one_stream():
    draw = "import random; print(random.random())"
    apart = output("sh", "-c", '"$0" -c "$1"; "$0" -c "$1"', sys.executable, draw, seed=7)
    assert apart == output(sys.executable, "-c", f"{draw}; {draw}", seed=7)


def test_waits_for_a_child_a_socket_a_thread_or_a_signal_keep_their_outcome():
    run = drive(Job(implementation("python", "waits"), Input(clock=NINE), 60))
    assert run.output == b"child True\ntoo slow\nsocket True\nsilent\nempty\nalarm\n"


@needs("node")
def test_a_limit_on_an_answer_does_not_run_out_at_once():
    program = """const { stdin: input, stdout: output } = process;
        const lines = require("readline").createInterface({ input, output, terminal: false });
        const sleep = (delay) => new Promise((resolve) => setTimeout(resolve, delay));
        const answer = new Promise((resolve) => lines.question("? ", resolve));
        Promise.race([answer, sleep(9e6)]).then(async (line) => {
          await sleep(3e6), console.log(line), process.exit();
        });"""
    assert output("node", "-e", program, clock=NINE, keystrokes=(b"x\n",)) == b"? x\nx\n"


@linux_only
@pytest.mark.skipif(not libfaketime(), reason="libfaketime is not installed")
def test_a_compiled_program_gets_the_clock_and_leaves_no_shared_memory():
    script = "echo $FAKETIME_SHARED; date +%FT%H:%M; kill -9 $$"
    *shared, date = output("sh", "-c", script, clock=NINE).decode().split()
    assert date == "2026-01-01T09:00"
    assert not [name for name in shared if Path(f"/dev/shm{name}").exists()]


@pytest.mark.parametrize("is_persistent", [False, True])
def test_the_fork_server_draws_and_tells_the_time_as_a_fresh_process(tmp_path, is_persistent):
    (script := tmp_path / "main.py").write_text(
        "import datetime, random, time\n"
        "print(random.gauss(0, 1), datetime.datetime.now())\n"
        "time.sleep(3600)\n"
        "for _ in range(int(input())):\n"
        "    time.sleep(3600)\n"
        "    print(random.randint(1, 999), time.time())\n"
        "random.seed(5)\n"
    )
    first = Job(python_script("python", script), Input((b"2\n",), seed=7, clock=NINE), 60)
    changes = ({}, {"keystrokes": (b"3\n",)}, {"seed": 8}, {"seed": 0}, {})
    jobs = [replace(first, input=replace(first.input, **each)) for each in changes]
    fork = ForkOptions(is_persistent=is_persistent)
    with Pool(1) as pool:
        forked = pool.map([partial(Runner.watch, job=job, fork=fork) for job in jobs])
    assert all(each.is_forked for each in forked)
    runs = [(each.transcript.output, each.transcript.usage.drawn) for each in forked]
    assert runs == [(run.output, run.usage.drawn) for run in map(drive, jobs)]
    assert len(set(runs)) == 4
