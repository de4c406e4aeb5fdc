"""The fork server: a process that runs a program up to its first read, and forks there.

What a program does before it first reads is the same for every input, so it is done once. Each
fork sends its transcript, and then the server sends `None` to say that it takes another job. A
persistent server sends the same, but does every run itself.
"""

import atexit
import gc
import os
import resource
import signal
import sys
import tempfile
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import NoReturn, cast

import eml_interp
from harness.run.forkserver.client import ForkJob
from harness.run.forkserver.execution import flush_streams, run_script
from harness.run.forkserver.fake_terminal import FakeTerminal
from harness.run.forkserver.modules import HiddenModules
from harness.run.forkserver.persistence import Persistence
from harness.run.model import SEARCH_MEMORY, Ending, ForkableInstrument, Transcript, Typist, Watched
from harness.run.processes import children
from harness.run.shims.python.sitecustomize import start_shims
from harness.run.workspace import Workspace

_ALARMS = (signal.SIGPROF, signal.SIGALRM)
_LONGEST_ALARM = 10**8
_WARMING = 1
"""More seconds for the first run of a persistent server, which compiles and imports for all."""
_DESCRIPTORS = Path("/dev/fd")


def _has_threads() -> bool:
    return len(sys._current_frames()) > 1  # The program has a `threading` of its own.


class ForkServer:
    def __init__(
        self,
        task: ForkJob,
        program: eml_interp.Program | None,
        workspace: Workspace,
        client: Connection,
    ) -> None:
        self._program = program
        self._workspace = workspace
        self._client = client
        self._modules = HiddenModules()
        self._persistence: Persistence | None = None
        self._is_spoilt = False
        self._begin(task)

    def serve(self) -> NoReturn:
        source = self._terminal.job.implementation.source
        assert source
        source = source.absolute()
        self._folder = str(source.parent)
        self._isolate()
        own = {each.stem for each in source.parent.iterdir()}
        self._modules.hide(only=own if self._options.is_persistent else None)
        restarts = list(filter(callable, start_shims(self._workspace.hooks)))
        self._descriptors = len(list(_DESCRIPTORS.iterdir()))
        if not self._options.is_persistent:
            self._run(source)
        self._persistence = Persistence(own)
        while True:
            self._persistence.run(partial(self._run, source))
            self._begin(self._next_job())
            if shared := self._workspace.seed_and_clock:
                shared.restart(self._terminal.job.input)
            for restart in restarts:
                restart()

    def _begin(self, task: ForkJob) -> None:
        self._terminal = FakeTerminal(task.job, self._next_keys, self._finish)
        self._typist: Typist | None = None
        self._shown = 0
        self._log: list[object] = []
        self._take(task)

    def _take(self, task: ForkJob) -> None:
        self._terminal.job, self._options, instrument = task
        self._terminal.stops_at_divergence = self._options.stops_at_divergence
        self._instrument = cast(ForkableInstrument | None, instrument)

    def _run(self, source: Path) -> NoReturn:
        self._terminal.install()
        self._start_clock()
        args, engine = self._terminal.job.input.args, self._terminal.job.implementation.engine
        if self._instrument:
            ending = self._instrument.run(source, args)
        elif self._program and engine:
            max_steps = self._options.max_steps
            ending = eml_interp.execute(self._program, args, engine=engine, max_steps=max_steps)
        else:
            ending = run_script(source, args)
        atexit._run_exitfuncs()
        flush_streams()
        self._finish(Ending.EXITED, ending)

    def _isolate(self) -> None:
        os.setsid()
        os.chdir(self._workspace.folder)
        os.environ.clear()
        os.environ.update(self._workspace.env)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        for number in _ALARMS:
            signal.signal(number, self._time_out)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (SEARCH_MEMORY, SEARCH_MEMORY))
        atexit._clear()
        gc.freeze()

        # The real descriptors are all one file: to read or write one moves this file's position.
        with tempfile.TemporaryFile(buffering=0) as sentinel:
            sentinel.write(b"\n")
            sentinel.seek(0)
            for descriptor in range(3):
                os.dup2(sentinel.fileno(), descriptor)
        tempfile.tempdir = None
        self._workspace.confine()
        for descriptor in [int(each.name) for each in _DESCRIPTORS.iterdir()]:
            if descriptor > 2 and descriptor != self._client.fileno():
                with suppress(OSError):
                    os.close(descriptor)

    def _time_out(self, number: int, frame: FrameType | None) -> NoReturn:
        """Leaving the program's own code does no harm. Leaving a library's might."""
        self._is_spoilt = not (frame and frame.f_code.co_filename.startswith(self._folder))
        self._finish(Ending.TIMED_OUT)

    def _start_clock(self) -> None:
        seconds = self._options.cpu_seconds
        if seconds and self._persistence and self._persistence.is_new:
            seconds += _WARMING
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.setitimer(signal.ITIMER_REAL, min(self._terminal.job.timeout, _LONGEST_ALARM))

    def _stop_clock(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _next_job(self) -> ForkJob:
        self._client.send(None)
        task: ForkJob = self._modules.loads(self._client.recv_bytes())
        return task

    def _next_keys(self) -> bytes:
        """Return the next keystrokes, or `b""` when there are no more."""
        typed = len(self._terminal.typed_at)
        if not (typed or self._options.is_last or self._persistence) and self._can_fork():
            self._fork_for_each_job()
        if self._instrument:
            self._log += self._instrument.end_step(typed)
        if keys := b"".join(self._terminal.job.input.keystrokes[typed : typed + 1]):
            return keys
        typist = self._updated_typist()
        return typist.keys() if typist and not typist.is_finished else b""

    def _updated_typist(self) -> Typist | None:
        """Return the job's typist, after showing it the output that it has not seen."""
        if make := self._terminal.job.typist:
            self._typist = self._typist or make()
            self._typist.show(bytes(self._terminal.screen[self._shown :]))
            self._shown = len(self._terminal.screen)
        return self._typist

    def _can_fork(self) -> bool:
        """Say whether there are no files, which forks would share, or threads, which they lack."""
        if self._workspace.folder.resolve() in Path.cwd().parents:  # A reset would remove it.
            return False
        return self._workspace.is_unchanged() and not (self._has_open_files() or _has_threads())

    def _has_open_files(self) -> bool:
        return len(list(_DESCRIPTORS.iterdir())) != self._descriptors

    def _fork_for_each_job(self) -> None:
        """Fork once for each job that the client sends. This returns only in the forks."""
        self._stop_clock()
        gc.freeze()
        random = sys.modules.get("random")  # It seeds itself anew in a fork.
        state = random.getstate() if random and hasattr(random, "getstate") else None
        shared = self._workspace.seed_and_clock
        cells = shared.read() if shared else None
        try:
            while child := os.fork():
                os.waitpid(child, 0)
                self._take(self._next_job())
        except BaseException:  # The program must not see it, and go on.
            os._exit(1)
        if random and state:
            random.setstate(state)
        if shared and cells:
            shared.write(cells._replace(owner=os.getpid()))
        self._start_clock()

    def _finish(self, how: Ending, ending: eml_interp.Ending | None = None) -> NoReturn:
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, _ALARMS)
            terminal = self._terminal
            is_touched = os.lseek(0, 0, os.SEEK_CUR) != 0 or os.fstat(0).st_size != 1
            # Only Python's own exit would write out a file that the program has left open.
            is_unsaved = ending and self._has_open_files()
            if not (is_touched or is_unsaved or terminal.is_bypassed or _has_threads()):
                self._client.send_bytes(self._modules.dumps(self._watched(how, ending)))
                if self._persistence and not self._persistence.is_full and self._is_clean():
                    self._stop_clock()
                    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ALARMS)
                    self._persistence.leave()
        finally:
            os._exit(0)

    def _is_clean(self) -> bool:
        """Say whether the process can do another run."""
        is_last = self._options.is_last or self._is_spoilt
        return not (is_last or self._has_open_files() or children(os.getpid()))

    def _watched(self, how: Ending, ending: eml_interp.Ending | None) -> Watched:
        if ending and isinstance(ending.error, eml_interp.StepLimitExceeded | MemoryError):
            how = Ending.EXHAUSTED
        typist, typed_at = self._updated_typist(), tuple(self._terminal.typed_at)
        if self._instrument:
            self._log += self._instrument.end_step(len(typed_at))
        status = ending.status % 256 if ending and how is Ending.EXITED else None
        transcript = Transcript(bytes(self._terminal.screen), how, status, typed_at)
        return Watched(
            transcript, self._log, typist and typist.log(), True, ending.steps if ending else None
        )
