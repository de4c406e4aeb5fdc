import gc
import importlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import eml_interp
from harness.cli import ending_cleanly
from harness.run.pool import Pool, cores
from tests.scaffolding import ROOT, Ran, Suite, greeter

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a timer, so each core takes two at a time."""
    return 2 * cores()


def pytest_configure(config):
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if not (worker := getattr(config, "workerinput", None)):
        # The session has a cache of its own, which xdist's workers inherit.
        os.environ["XDG_CACHE_HOME"] = cache = tempfile.mkdtemp(prefix="eml-tests-cache-")
        os.environ.pop("EML_CACHE_DIR", None)
        config.add_cleanup(lambda: shutil.rmtree(cache, ignore_errors=True))
    elif sys.platform == "linux":
        # On one core, a worker's harness starts one worker of its own, and not many.
        allowed = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [allowed[int(worker["workerid"][2:]) % len(allowed)]])


SLOW = (
    *(f"tests/search/test_{name}" for name in ("exploration", "steering", "fuzz", "mutation")),
    *(f"tests/debugging/test_{name}" for name in ("causes", "explain", "faults", "page", "shrink")),
    *(f"tests/pig/test_{name}" for name in ("change", "every_input", "proof")),
    *(f"tests/pipelines/test_{name}" for name in ("other_languages", "plugin")),
    *("tests/public/", "tests/faults/", "tests/released/", "tests/test_walkthroughs"),
    *("tests/checking/test_one_comparison", "tests/safety/test_isolation.py::test_no_command"),
    *("tests/determinism/test_runtimes", "tests/terminal/test_kinds"),
    "sessions/pig-strategies/full",
)
"""How the names begin of the tests that `make test` leaves to `make test-all`."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest test goes first, or the others would be over long before it."""
    items.sort(key=lambda item: not item.name.startswith("test_the_public_suite"))
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker("slow")


def pytest_runtest_setup():
    """Every EML run in this process looks through all objects for open files, but for these."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    """The folder with EML's public programs and the Pig bundle, which are read in place."""
    folder = ROOT / os.environ.get("EML_SHARED", "../shared")
    if not (folder / "eml-suite").is_dir():
        stop = pytest.fail if os.environ.get("EML_SHARED_REQUIRED") else pytest.skip
        stop(f"EML's public programs are not in {folder}; EML_SHARED names their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def bundle_file(shared):
    return shared / "pig" / "P035-pig-dice-game.json"


@pytest.fixture
def bundle(bundle_file):
    return json.loads(bundle_file.read_bytes())


@pytest.fixture(params=["interp", "cpython"])
def engine(request):
    return request.param


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs EML text as main.eml in this process; `modules` are its siblings."""
    monkeypatch.chdir(tmp_path)

    def run(text, *args, modules=None, **options):
        for name, content in {"main": text, **(modules or {})}.items():
            Path(f"{name}.eml").write_bytes(content.encode())
        status = eml_interp.run("main.eml", args, **options)
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def interp(tmp_path):
    """Runs the `eml-interp` command in `tmp_path`."""

    def interp(*words, typed="", env=None):
        done = subprocess.run(
            [sys.executable, "-m", "eml_interp", *words],
            cwd=tmp_path,
            input=typed.encode(),
            capture_output=True,
            env={**os.environ, **(env or {})},
            timeout=120,
        )
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    return interp


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path / "a suite")


@pytest.fixture
def notes(tmp_path):
    """A folder for runs to write to. Unless they are root's, they cannot write to `tmp_path`."""
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture(scope="session")
def pool():
    """Its fork servers keep the code that they have loaded, so give each program a new path."""
    with Pool(2) as pool:
        yield pool


@pytest.fixture
def _in_process(pool, monkeypatch, capsys):
    """Makes `Suite.run` and `check` call the command in this process, without -j on `pool`."""

    def run(suite, name, *words):
        module = importlib.import_module(f"harness.cli.commands.{name}")
        monkeypatch.setattr(module, "Pool", lambda jobs: Pool(jobs) if jobs else nullcontext(pool))
        with pytest.raises(SystemExit) as ending, ending_cleanly():
            module.command.main(["--suite", str(suite.root), *map(str, words)])
        return Ran(ending.value.code, *capsys.readouterr())

    monkeypatch.setattr(Suite, "run", run)


@pytest.fixture
def greet(suite):
    return greeter(suite)


@pytest.fixture(autouse=True)
def _not_the_hosts_pipeline(monkeypatch):
    """Or the faults that tests plant would be annotated, and their reports coloured."""
    for name in ("GITHUB_ACTIONS", "GITHUB_WORKSPACE", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
