"""Runs the harness, or pytest, in a fork of a process that has imported it: half of a short run.

Its workers are forks of it in turn. The programs that they run are fresh processes as always.
"""

import gc
import multiprocessing
import os
import runpy
import site
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from harness.cli import commands
from harness.run import pool
from harness.run.environment import FIXED

_COMMANDS = [f"{commands.__name__}.{each.stem}" for each in Path(*commands.__path__).glob("[a-z]*")]
_COMMANDS.remove("harness.cli.commands.fuzz")  # Hypothesis would make every fork larger.
_LATE_IMPORTS = [
    *("harness.run.forkserver.server", "harness.api.diagnosis", "eml_interp.analysis.passes"),
    *(f"harness.report.{name}" for name in ("json", "junit", "html", "markdown")),
    *("eml_interp.api", "eml_interp.python.engine", "importlib.metadata"),
]
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, *_COMMANDS, *_LATE_IMPORTS, "harness.plugin.suites"])


def run_preloaded(module, words, cwd, env, typed, timeout):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        for file, content in zip(streams, (typed, b"", b""), strict=True):
            file.write_bytes(content)
        process = _FORKS.Process(target=_main, args=(module, words, cwd, env, streams))
        with mock.patch.dict(os.environ, FIXED):  # What a worker's Python reads as it starts.
            process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(words, timeout)
        out, err = (file.read_bytes() for file in streams[1:])
        return subprocess.CompletedProcess(words, process.exitcode, out, err)


def _main(module, words, cwd, env, streams):
    gc.freeze()  # Or the collector would make the fork copy every page.
    os.chdir(cwd)
    tempfile.tempdir = None
    os.environ.clear()
    os.environ.update(env)
    for descriptor, file in enumerate(streams):
        os.dup2(os.open(file, os.O_WRONLY if descriptor else os.O_RDONLY), descriptor)
    sys.stdin, sys.argv[1:] = os.fdopen(0, closefd=False), words
    pool.subprocess = SimpleNamespace(Popen=_forked_worker, DEVNULL=None)
    runpy.run_module(module, run_name="__main__")


def _forked_worker(command, pass_fds, env, **_):
    if pid := os.fork():
        return SimpleNamespace(wait=lambda: os.waitpid(pid, 0))
    try:
        gc.freeze()
        os.setsid()
        site.USER_BASE = None  # A new Python would look at HOME again.
        os.environ.clear()
        os.environ.update(env)
        for descriptor in (0, 1):
            os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
        [kept] = pass_fds
        os.closerange(3, kept)
        os.closerange(kept + 1, 1024)
        module, *sys.argv[1:] = command[command.index("-m") + 1 :]
        runpy.run_module(module, run_name="__main__")
    finally:
        os._exit(0)
