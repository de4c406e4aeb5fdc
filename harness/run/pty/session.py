"""The session leader: the parent that a program has on its terminal, as a shell would be.

When a session's leader exits, the kernel hangs up on the foreground group. Were the program the
leader, whatever its children had still to print would be lost.
"""

import ctypes
import os
import signal
import time
from _thread import start_new_thread
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NoReturn

from harness.run.processes import libc, set_subreaper
from harness.run.pty.interception import report_calls

_MOST_DESCRIPTORS = 2**20
_INHERITED_SIGNALS = (
    *(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM),
    *(signal.SIGTTOU, signal.SIGTTIN, signal.SIGTSTP, signal.SIGCHLD),
)
_NEW_GROUP_AND_PLAIN_SIGNALS = 2 | 4 | 8  # POSIX_SPAWN_SETPGROUP, _SETSIGDEF and _SETSIGMASK


def foreground_job(file: str, command: Sequence[str], env: Mapping[str, str]) -> Callable[[], int]:
    """Return what the leader calls to start the program, and to learn its number.

    A second fork of Python is a fifth of a small run's cost, so glibc does it where it can.
    `os.posix_spawn` cannot hand over the terminal before the program begins.
    """
    if not (settings := _spawn_settings()):
        return partial(_fork, file, list(command), env)
    lists = [*map(os.fsencode, command)], [os.fsencode(f"{k}={v}") for k, v in env.items()]
    if any(b"\0" in word for words in lists for word in words):
        raise ValueError("embedded null byte")
    arrays = [(ctypes.c_char_p * (len(words) + 1))(*words) for words in lists]
    pid = ctypes.c_int()
    spawn = partial(libc().posix_spawn, ctypes.byref(pid), os.fsencode(file), *settings, *arrays)

    def start() -> int:
        if number := spawn():
            raise OSError(number, os.strerror(number))
        return pid.value

    return start


@cache
def _spawn_settings() -> tuple[object, ...]:
    """Return the file actions and the attributes, or nothing unless this is glibc 2.35 or later."""
    if not hasattr(libc(), "posix_spawn_file_actions_addtcsetpgrp_np"):
        return ()
    actions, attributes = (ctypes.create_string_buffer(1024) for _ in range(2))
    libc().posix_spawn_file_actions_init(actions)
    libc().posix_spawn_file_actions_addtcsetpgrp_np(actions, 0)
    libc().posix_spawnattr_init(attributes)
    libc().posix_spawnattr_setsigdefault(attributes, b"\xff" * 128)
    libc().posix_spawnattr_setflags(attributes, _NEW_GROUP_AND_PLAIN_SIGNALS)
    return actions, attributes


def _fork(file: str, command: list[str], env: Mapping[str, str]) -> int:
    if not (program := os.fork()):
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        for number in _INHERITED_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.execve(file, command, env)
    return program


def lead(start: Callable[[], int], intercept: Callable[[], int | None], messages: str) -> NoReturn:
    """Start the program, in the new session, and report on it to the named pipe `messages`.

    Each line is a word, and perhaps a value. The pipe stays open until the last descendant ends.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    set_subreaper(1)
    listener = intercept()
    program = start()
    try:
        terminal = os.ttyname(0)
        os.dup2(os.open(messages, os.O_WRONLY), 1)
        _report(f"terminal {terminal}\nprogram {program}" + ("\nintercepting" if listener else ""))
        if listener:
            start_new_thread(report_calls, (os.dup2(listener, 2), _report))
        # pexpect waits until its own pipe is closed, which it takes to mean that the exec worked.
        os.closerange(3 if listener else 2, min(os.sysconf("SC_OPEN_MAX"), _MOST_DESCRIPTORS))
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == program:
                    _report(f"status {status}")
        with suppress(OSError):  # Only Linux makes orphans our children.
            while True:
                os.killpg(program, 0)  # This raises once the group is empty.
                time.sleep(0.01)
    finally:
        os._exit(0)


def _report(lines: str) -> None:
    os.write(1, f"{lines}\n".encode())
