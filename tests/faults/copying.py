"""`python copying.py FOLDER WORD...` is `eml-harness WORD...`, with the suite copied at each step.

The Nth copy in FOLDER is what a kill just before the Nth change to the suite would have left.
"""

import itertools
import os
import shutil
import sys
from pathlib import Path

from harness.cli import main

CHANGES = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.chmod"}


def note(event, args):
    if event not in CHANGES or not isinstance(args[0], str | os.PathLike):
        return
    is_reading = event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR)
    if os.fspath(args[0]).startswith(root) and not is_reading:
        copy()


def copy():
    return shutil.copytree(root, next(copies), symlinks=True)


def fsync(descriptor, fsync=os.fsync):
    """A kill here may leave the file half written."""
    kept, written = copy(), os.fstat(descriptor)
    for file in filter(Path.is_file, Path(root).rglob("*")):
        if os.path.samestat(file.stat(), written):
            os.truncate(kept / file.relative_to(root), written.st_size // 2)
    fsync(descriptor)


copies, words = (Path(sys.argv[1], f"{n:03}") for n in itertools.count()), sys.argv[2:]
root = words[words.index("--suite") + 1]
os.fsync = fsync
sys.addaudithook(note)
main(words, prog_name="eml-harness")
