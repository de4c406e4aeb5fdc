"""`python dying.py N WORD...` is `eml-harness WORD...`, killed at its Nth change to the suite."""

import os
import signal
import sys

from harness.cli import main

CHANGES = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.chmod"}


def count_down(event, args):
    if event not in CHANGES or not isinstance(args[0], str | os.PathLike):
        return
    is_reading = event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR)
    if os.fspath(args[0]).startswith(root) and not is_reading:
        step()


def step():
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)


def fsync(descriptor, fsync=os.fsync):
    """Dying here is dying with the file half written."""
    if left == 1:
        os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
    step()
    fsync(descriptor)


left, words = int(sys.argv[1]), sys.argv[2:]
root = words[words.index("--suite") + 1]
os.fsync = fsync
sys.addaudithook(count_down)
main(words, prog_name="eml-harness")
