"""The session leader: the parent that a program has on its terminal, as a shell would be.

When a session's leader exits, the kernel hangs up on the foreground group. Were the program the
leader, whatever its children had still to print would be lost.

The leader also learns what /proc does not show: that the program discards its input, or sets an
alarm. From Linux 5.7 on, a seccomp filter holds up those calls until it has looked.
"""

import ctypes
import fcntl
import os
import select
import signal
import struct
import sys
import termios
import time
from _thread import start_new_thread
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NoReturn, TypeAlias

from harness.run.processes import forgo_privileges, libc, set_subreaper, syscall
from harness.run.pty.syscalls import DEV_TTY

Interceptor: TypeAlias = Callable[[], int | None]

_MOST_DESCRIPTORS = 2**20
_NEW_GROUP_AND_PLAIN_SIGNALS = 2 | 4 | 8  # POSIX_SPAWN_SETPGROUP, _SETSIGDEF and _SETSIGMASK

# The numbers of seccomp, ioctl, setitimer and alarm, which only x86 has.
_GENERIC = 277, 29, 103, 103
_NUMBERS = {"x86_64": (317, 16, 38, 37), "aarch64": _GENERIC, "riscv64": _GENERIC}
_FLUSHING = (0x540B, 0x5404, 0x5408, 0x402C542D)  # TCFLSH, and TCSAFLUSH in its three forms
_LOAD, _IF_EQUAL, _RETURN, _ALLOW, _NOTIFY = 0x20, 0x15, 0x06, 0x7FFF0000, 0x7FC00000
_NUMBER, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 16, 24
_SET_FILTER = 1
_FLAGS = 4 | 8 | 16  # SPEC_ALLOW, NEW_LISTENER, and TSYNC_ESRCH, which too old a kernel refuses
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_CALL, _ANSWER = struct.Struct("=QI4xi12xi4xI4xI28x"), struct.Struct("=Q12xI")


def foreground_job(file: str, command: Sequence[str], env: Mapping[str, str]) -> Callable[[], int]:
    """Return what the leader calls to start the program, and to learn its number.

    A second fork of Python is a fifth of a small run's cost, so glibc does it where it can.
    `os.posix_spawn` cannot hand over the terminal before the program begins.
    """
    if not (settings := _spawn_settings()):
        return partial(_fork, file, list(command), env)
    arrays = _c_strings(command), _c_strings([f"{name}={value}" for name, value in env.items()])
    pid = ctypes.c_int()
    spawn = partial(libc().posix_spawn, ctypes.byref(pid), os.fsencode(file), *settings, *arrays)

    def start() -> int:
        if number := spawn():
            raise OSError(number, os.strerror(number))
        return pid.value

    return start


def _c_strings(words: Sequence[str]) -> object:
    if len(parts := os.fsencode("\0".join(words)).split(b"\0")) > len(words):
        raise ValueError("embedded null byte")
    return (ctypes.c_char_p * (len(parts) + 1))(*parts)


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
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.execve(file, command, env)
    return program


def lead(start: Callable[[], int], intercept: Interceptor, messages: Path) -> NoReturn:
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
            start_new_thread(_report_calls, (os.dup2(listener, 2),))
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


@cache
def interceptor(*, flushes: bool, alarms: bool) -> Interceptor:
    """Return what sets the filter for its caller's children, and gives its descriptor if it can."""
    if not ((flushes or alarms) and sys.platform == "linux" and os.uname().machine in _NUMBERS):
        return lambda: None
    seccomp, ioctl, setitimer, alarm = _NUMBERS[os.uname().machine]
    rules = [(ioctl, _SECOND_ARGUMENT, each, True) for each in _FLUSHING if flushes]
    if alarms:  # The real-time timer is number 0, and an alarm in 0 seconds is none.
        rules += [(setitimer, _FIRST_ARGUMENT, 0, True)]
        rules += [(alarm, _FIRST_ARGUMENT, 0, False)] if alarm != setitimer else []
    steps = []
    for number, argument, value, if_equal in rules:
        steps += [(_LOAD, 0, 0, _NUMBER), (_IF_EQUAL, 0, 3, number), (_LOAD, 0, 0, argument)]
        steps += [(_IF_EQUAL, not if_equal, if_equal, value), (_RETURN, 0, 0, _NOTIFY)]
    steps.append((_RETURN, 0, 0, _ALLOW))
    code = b"".join(struct.pack("HBBI", *step) for step in steps)
    return partial(_install, seccomp, _Filter(len(steps), code))


def _report_calls(listener: int) -> None:
    """Report each call before it is let through. Our standard input is the terminal."""
    ioctl = _NUMBERS[os.uname().machine][1]
    while True:
        with suppress(FileNotFoundError, InterruptedError):  # A signal has reached one of us.
            call = fcntl.ioctl(listener, _RECEIVE, bytes(_CALL.size))
            identity, thread, number, descriptor, request, queue = _CALL.unpack(call)
            is_of_output = (request, queue) == (termios.TCFLSH, termios.TCOFLUSH)
            if number != ioctl:
                _report("alarm")
            elif not is_of_output and _has_input(thread, descriptor):
                _report("flush discards")
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, _CONTINUE))


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


def _install(seccomp: int, program: _Filter) -> int | None:
    forgo_privileges()
    with suppress(OSError):  # An outer filter may have the one listener that there can be.
        return syscall(seccomp, _SET_FILTER, _FLAGS, ctypes.addressof(program))
    return None


def _has_input(thread: int, descriptor: int) -> bool:
    with suppress(OSError):
        device = os.stat(f"/proc/{thread}/fd/{descriptor}").st_rdev  # noqa: PTH116
        if device not in (os.fstat(0).st_rdev, DEV_TTY):
            return False
    return bool(select.select([0], [], [], 0)[0])
