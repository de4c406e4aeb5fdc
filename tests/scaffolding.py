"""Building suites with planted faults, and running the harness on them as a user does."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pexpect
import pytest

from harness.run.model import Job
from harness.suite.model import Expected, Implementation, Input
from tests.preloaded import run_preloaded

ROOT = Path(__file__).resolve().parent.parent
HARNESS = (sys.executable, "-m", "harness")

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@dataclass
class Checked:
    status: int
    out: str
    err: str
    report: dict | None

    @property
    def verdicts(self):
        return {(r["case"], r["implementation"]): r["verdict"] for r in self.report["results"]}

    def result(self, implementation):
        [found] = [r for r in self.report["results"] if r["implementation"] == implementation]
        return found


def _run(module, words, cwd, typed, env):
    """Starts a new Python only if `env` has a variable that Python reads as it starts."""
    words, options = [*map(str, words)], {"cwd": cwd, "timeout": 500}
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("PYTEST_")}
    if any(name.startswith("PYTHON") for name in env):
        command = [sys.executable, "-m", module, *words]
        options |= {"input": typed, "capture_output": True}
        done = subprocess.run(command, env=inherited | env, **options)
    else:
        done = run_preloaded(module, words, env=inherited | env, typed=typed, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())


def harness(*words, cwd=ROOT, typed=b"", env=None):
    return _run("harness", words, cwd, typed, env or {})


def check(*words, run=harness, **options):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        ran = run("check", *words, "--json", file, **options)
        return Checked(*ran, json.loads(file.read_bytes()) if file.exists() else None)


@dataclass
class Suite:
    root: Path

    def write(self, files):
        for name, content in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def replace(self, name, old, new):
        """Plants a fault at the first `old`, and gives that offset."""
        content = (self.root / name).read_bytes()
        self.write({name: content.replace(old, new, 1)})
        return content.index(old)

    def check(self, *words):
        return check(*words, run=self.run)

    def run(self, command, *words, **options):
        return harness(command, "--suite", self.root, *words, **options)

    def pytest(self, *words, env=None):
        unneeded = ("--assert=plain", "-p", "no:hypothesispytest")
        return _run("pytest", (*unneeded, *words), self.root, b"", env or {})

    def read(self, name):
        return (self.root / name).read_bytes()

    def files(self):
        found = filter(Path.is_file, self.root.rglob("*"))
        return {str(file.relative_to(self.root)): file.read_bytes() for file in found}

    @contextmanager
    def at_a_terminal(self, command, *words, env=None):
        words = [*HARNESS[1:], command, "--suite", str(self.root), *words]
        env = {**os.environ, "TERM": "xterm", **(env or {})}
        with pexpect.spawn(HARNESS[0], words, cwd=ROOT, env=env, timeout=120) as child:
            child.delaybeforesend = None
            yield child


def status_of(child):
    child.expect(pexpect.EOF)
    assert b"Traceback" not in child.before
    return child.wait()


def needs(tool):
    """Skips by the tool's name, except where all tools are required."""
    is_missing = not shutil.which(tool) and not os.environ.get("EML_TOOLS_REQUIRED")
    return pytest.mark.skipif(is_missing, reason=f"{tool} is not installed")


def greeter(suite):
    """A small sound suite: one program, three implementations, one case."""
    return suite.write(
        {
            "corpus/greet/main.eml": '"Hello, " + input("name? ") + "!"^0\n',
            "reference/greet/main.py": 'print("Hello, " + input("name? ") + "!")\n',
            "sessions/greet/ann.in": "Ann\n",
            "sessions/greet/ann.screen": "name? Ann\nHello, Ann!\n",
        }
    )


def is_alive(pid):
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def noted_pids(folder):
    """Waits until a run has left a file named `pid-N` in its own folder, somewhere below this."""
    pids = []

    def look():
        names = (name for _, _, files in os.walk(folder) for name in files)
        pids.extend(int(name[4:]) for name in names if name.startswith("pid-"))
        return pids

    eventually(look)
    return pids


def job(command, *lines, recording=None, timeout=60, end="exit", env=None, **options):
    """A job for a bare command. `recording` and `end` say what is expected of it."""
    given = Input(env=env or {}).with_lines(lines, eof=end == "eof")
    expected = None if recording is None else Expected(recording, is_waiting=end == "waiting")
    options.setdefault("settle", 0.7)
    return Job(Implementation("test", tuple(command)), given, timeout, expected, **options)


def run_without(capabilities, *words):
    """Runs the harness as an ordinary user would meet it: root first gives up these rights."""
    dropped = ",".join(f"-{each}" for each in capabilities)
    prefix = ["setpriv", f"--bounding-set={dropped}"] if os.getuid() == 0 else []
    done = subprocess.run([*prefix, *HARNESS, *map(str, words)], input=b"", capture_output=True)
    assert b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())
