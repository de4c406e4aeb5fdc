"""Learning of what /proc does not show: that a program discards its input, or sets an alarm.

A seccomp filter holds up those calls until the session's leader has looked, from Linux 5.7 on.
"""

import ctypes
import fcntl
import os
import select
import struct
import sys
import termios
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from harness.run.processes import forgo_privileges, syscall
from harness.run.pty.syscalls import DEV_TTY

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


@cache
def interceptor(*, flushes: bool, alarms: bool) -> Callable[[], int | None]:
    """Return what sets the filter for its caller's children, and gives its descriptor if it can."""
    if sys.platform != "linux" or os.uname().machine not in _NUMBERS:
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


def report_calls(listener: int, report: Callable[[str], None]) -> None:
    """Report each call before it is let through. Our standard input is the terminal."""
    ioctl = _NUMBERS[os.uname().machine][1]
    while True:
        with suppress(FileNotFoundError, InterruptedError):  # A signal has reached one of us.
            call = fcntl.ioctl(listener, _RECEIVE, bytes(_CALL.size))
            identity, thread, number, descriptor, request, queue = _CALL.unpack(call)
            if number != ioctl:
                report("alarm")
            elif (request, queue) != (_FLUSHING[0], termios.TCOFLUSH) and _has_input(
                thread, descriptor
            ):
                report("flush discards")
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(identity, _CONTINUE))


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("code", ctypes.c_char_p))


def _install(seccomp: int, program: _Filter) -> int | None:
    forgo_privileges()
    with suppress(OSError):  # As under WSL, which has the one listener that there can be.
        return syscall(seccomp, _SET_FILTER, _FLAGS, ctypes.addressof(program))
    return None


def _has_input(thread: int, descriptor: int) -> bool:
    with suppress(OSError):
        device = os.stat(f"/proc/{thread}/fd/{descriptor}").st_rdev  # noqa: PTH116
        if device not in (os.fstat(0).st_rdev, DEV_TTY):
            return False
    return bool(select.select([0], [], [], 0)[0])
