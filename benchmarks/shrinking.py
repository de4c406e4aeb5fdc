"""Plants each fault of tests/debugging/faults.toml in Pig's port and in its EML, and shrinks it.

    python benchmarks/shrinking.py

It fails if `shrink`, with its default budget, does not reach the stated input.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GAME = "pig-dice-game"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def harness(suite: Path, status: int, *words: str) -> None:
    command = [sys.executable, "-m", "harness", *words]
    done = subprocess.run(command, cwd=suite, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(words)}: status {done.returncode}\n{done.stdout}{done.stderr}")


def faults(scratch: Path) -> Iterator[str]:
    plan = tomllib.loads((ROOT / "tests/debugging/faults.toml").read_text("utf-8"))
    sound, case = scratch / "sound", f"{GAME}/long"
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(ROOT / part / GAME, sound / part / GAME)
    (sound / "typed").write_text("\n".join(plan["session"]))
    harness(sound, 0, "record", case, "--input", "typed")

    yield "| Fault | In | `check` | `shrink` | Lines left of 60 |"
    yield "| --- | --- | --- | --- | --- |"
    for name, fault in plan["faults"].items():
        for part, where in (("reference", "the port"), ("corpus", "the EML")):
            suite = shutil.copytree(sound, scratch / f"{name}-{part}")
            relative, old, new = fault[part]["plant"]
            file = suite / part / GAME / relative
            file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
            calls = (["check", case], ["shrink", case, "--save", "small"])
            times = [f"{seconds(partial(harness, suite, 1, *call)):.1f} s" for call in calls]
            lines = (suite / "sessions" / GAME / "small.in").read_text().split("\n")[:-1]
            if lines != fault["minimal"]:
                sys.exit(f"{name} in {where}: shrunk to {lines}, not to {fault['minimal']}")
            yield f"| {name} | {where} | {' | '.join(times)} | {len(lines)} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in faults(Path(folder)):
            print(row, flush=True)
