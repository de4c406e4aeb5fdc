"""The interpreter's time as a multiple of CPython's on the expansion, for whole processes.

    python benchmarks/speed.py

The commands take turns, so that they meet the same machine, and each one's best time counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import eml_interp

PROGRAM = Path(__file__).with_name("dice_loop.eml")
ROUNDS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        expansion, empty = Path(folder, "expansion.py"), Path(folder, "empty.eml")
        expansion.write_text(eml_interp.transpile(PROGRAM.read_bytes()), encoding="utf-8")
        empty.touch()
        run = ["-m", "eml_interp", "run"]
        commands = {
            "CPython on the expansion": [str(expansion)],
            "interp": [*run, str(PROGRAM)],
            "interp --max-steps": [*run, "--max-steps", "999999999", str(PROGRAM)],
            "interp --trace": [*run, "--trace", os.devnull, str(PROGRAM)],
            "interp on an empty program": [*run, str(empty)],
        }
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, words in commands.items():
                started = time.perf_counter()
                subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.perf_counter() - started)

    baseline = min(times["CPython on the expansion"])
    for name, seconds in times.items():
        print(f"{name:28} {min(seconds) / baseline:6.1f}x  {min(seconds):.3f} s")


if __name__ == "__main__":
    main()
