"""The forked process in which a program is rehearsed.

What a program does before it first reads is the same for every input. So the process stops there,
and forks again for each take. The fork sends what happened, and then its parent that it is over.
"""

import atexit
import gc
import os
import resource
import runpy
import signal
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import eml_interp
from harness.rehearsing.imitation import Imitation
from harness.rehearsing.rehearsal import MOST_MEMORY, NoteTaker, Part, Rehearsed, Take
from harness.terminal.script import Ending, Transcript

_ALARMS = (signal.SIGPROF, signal.SIGALRM)
_LONGEST_ALARM = 10**8
_DESCRIPTORS = Path("/dev/fd")


class Performer:
    def __init__(
        self, part: Part, program: eml_interp.Program | None, take: Take, line: Connection
    ) -> None:
        self._part = part
        self._program = program
        self._line = line
        self._terminal = Imitation(take, self._next_keys, self._finish)
        self._probes = part.probes(program) if part.probes and program else None
        self._typist: NoteTaker | None = None
        self._shown = 0

    def perform(self, folder: Path) -> NoReturn:
        self._move_in(folder)
        self._folder, self._descriptors = folder, len(list(_DESCRIPTORS.iterdir()))
        self._terminal.install()
        self._start_clock()
        if self._program is None:
            ending = _run_python(self._part.source, self._part.args)
        else:
            ending = eml_interp.execute(
                self._program,
                self._part.args,
                engine="cpython" if self._part.engine == "cpython" else "interp",
                max_steps=self._part.max_steps,
                probes=self._probes,
            )
        atexit._run_exitfuncs()
        _flush()
        self._finish(Ending.EXITED, ending)

    def _move_in(self, folder: Path) -> None:
        os.setsid()
        os.chdir(folder)
        os.environ.update({"PWD": str(folder), **dict(self._part.env)})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        for number in _ALARMS:
            signal.signal(number, lambda *_: self._finish(Ending.TIMED_OUT))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
        atexit._clear()
        gc.freeze()

        # The real descriptors are a tripwire: to read or write one moves this file's position.
        with tempfile.TemporaryFile(buffering=0) as tripwire:
            tripwire.write(b"\n")
            tripwire.seek(0)
            for descriptor in range(3):
                os.dup2(tripwire.fileno(), descriptor)
        tempfile.tempdir = None
        for descriptor in [int(each.name) for each in _DESCRIPTORS.iterdir()]:
            if descriptor > 2 and descriptor != self._line.fileno():
                with suppress(OSError):
                    os.close(descriptor)

    def _start_clock(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._terminal.take.cpu_seconds)
        signal.setitimer(signal.ITIMER_REAL, min(self._terminal.take.timeout, _LONGEST_ALARM))

    def _next_keys(self) -> bytes:
        """None are left if they are empty."""
        typed = len(self._terminal.typed_at)
        if not (typed or self._terminal.take.is_last) and self._can_fork():
            self._fork_for_each_take()
        if typist := self._briefed_typist():
            return b"" if typist.is_finished else typist.keys()
        return b"".join(self._terminal.take.keystrokes[typed : typed + 1])

    def _briefed_typist(self) -> NoteTaker | None:
        if hire := self._terminal.take.typist:
            self._typist = self._typist or hire(self._probes)
            self._typist.show(bytes(self._terminal.screen[self._shown :]))
            self._shown = len(self._terminal.screen)
        return self._typist

    def _can_fork(self) -> bool:
        """Forks would share files, and have no threads."""
        descriptors = len(list(_DESCRIPTORS.iterdir()))
        has_files = descriptors != self._descriptors or any(self._folder.iterdir())
        return not has_files and threading.active_count() == 1

    def _fork_for_each_take(self) -> None:
        """Returns only in the forks."""
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)
        gc.freeze()
        random = sys.modules.get("random")  # It seeds itself anew in a fork.
        state = random.getstate() if random and hasattr(random, "getstate") else None
        try:
            while child := os.fork():
                os.waitpid(child, 0)
                self._line.send(None)
                self._terminal.take = self._line.recv()
        except BaseException:  # The program must not see it, and go on.
            os._exit(1)
        if random and state:
            random.setstate(state)
        self._start_clock()

    def _finish(self, how: Ending, ending: eml_interp.Ending | None = None) -> NoReturn:
        try:
            signal.pthread_sigmask(signal.SIG_BLOCK, _ALARMS)
            terminal = self._terminal
            is_tripped = os.lseek(0, 0, os.SEEK_CUR) != 0 or os.fstat(0).st_size != 1
            if not (is_tripped or terminal.is_bypassed or threading.active_count() > 1):
                self._line.send(self._report(how, ending))
        finally:
            os._exit(0)

    def _report(self, how: Ending, ending: eml_interp.Ending | None) -> Rehearsed:
        typed_at = tuple(self._terminal.typed_at)
        status = ending.status % 256 if ending else None
        transcript = Transcript(bytes(self._terminal.screen), how, status, typed_at)
        error, steps = (ending.error, ending.steps) if ending else (None, None)
        exhausted = isinstance(error, eml_interp.StepLimitExceeded | MemoryError)
        typist = self._briefed_typist()
        return Rehearsed(transcript, steps, exhausted, typist and typist.notes())


def _run_python(script: Path, args: tuple[str, ...]) -> eml_interp.Ending:
    folder = script.resolve().parent
    sys.path.insert(0, str(folder))
    sys.argv = [str(script), *args]
    for name in {each.stem for each in folder.iterdir()} & sys.modules.keys():
        del sys.modules[name]  # The script's own comes first, as it would in a new process.
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return eml_interp.Ending(request.code or 0, None, None)
        _flush()
        print(request.code, file=sys.stderr)
        return eml_interp.Ending(1, None, None)
    except BaseException as error:
        _flush()
        traceback.print_exc()
        return eml_interp.Ending(1, error, None)
    return eml_interp.Ending(0, None, None)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
