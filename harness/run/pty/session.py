"""The session leader: the parent that a program has on its terminal, as a shell would be.

When a session's leader exits, the kernel hangs up on the foreground group. Were the program the
leader, whatever its children had still to print would be lost.
"""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from harness.run.processes import bytes_read, set_subreaper

_MOST_DESCRIPTORS = 2**20
_INHERITED_SIGNALS = (
    *(signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM),
    *(signal.SIGTTOU, signal.SIGTTIN, signal.SIGTSTP, signal.SIGCHLD),
)


def become_foreground_job(messages: Path) -> None:
    """Fork, in the new session just before it runs the program. Only the child returns.

    The parent writes a line to the named pipe `messages` with the terminal's name and the
    program's number, and later one with its wait status. After its last descendant has ended, it
    writes how many bytes they have all read, which only root could ask afterwards, and exits.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    set_subreaper(1)
    if program := os.fork():
        _lead(program, messages)
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpid())
    for number in _INHERITED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _lead(program: int, messages: Path) -> NoReturn:
    try:
        pipe = os.open(messages, os.O_WRONLY)
        os.write(pipe, f"{os.ttyname(0)} {program}\n".encode())
        # pexpect waits until its own pipe is closed, which it takes to mean that the exec worked.
        os.dup2(pipe, 1)
        os.closerange(2, min(os.sysconf("SC_OPEN_MAX"), _MOST_DESCRIPTORS))
        with suppress(ChildProcessError):
            while True:
                pid, status = os.wait()
                if pid == program:
                    os.write(1, b"%d\n" % status)
        with suppress(OSError):  # Only Linux makes orphans our children.
            while True:
                os.killpg(program, 0)  # This raises once the group is empty.
                time.sleep(0.01)
        os.write(1, b"%d\n" % bytes_read(os.getpid()))
    finally:
        os._exit(0)
