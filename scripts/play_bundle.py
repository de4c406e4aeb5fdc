"""Plays a bundle's own `.eml` modules in the interpreter.

python scripts/play_bundle.py BUNDLE
"""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.installation import shipped_suite
from harness.suite.bundle import unpack
from harness.suite.folder import Suite
from harness.suite.model import SuiteError


def play(bundle: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        program = unpack(bundle, Suite.open(shipped_suite()), Path(scratch))
        [interp] = [each for each in program.implementations if each.name == "interp"]
        with subprocess.Popen(interp.command) as process:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the program.
            return process.wait()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        sys.exit(play(Path(sys.argv[1])))
    except SuiteError as error:
        sys.exit("\n".join(error.args))
