"""Times `explore` on planted faults.

    python benchmarks/exploring.py [PROGRAM[/FAULT]...] [--seeds 5] [--sessions] [-j N]
    python benchmarks/exploring.py --bundle BUNDLE [--minutes 5] [-j N]

Each fault of tests/search/faults.toml is planted alone. The search starts with no session, unless
--sessions keeps Pig's. The seconds are those of the whole command, with confirming and shrinking.

With --bundle nothing is planted: the bundle's EML is held against our port and our EML edition.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "search"
EXPLORE = (sys.executable, "-m", "harness", "explore")
SECONDS = 30


def plant(suite: Path, program: str, fault: list[str], *, with_sessions: bool) -> None:
    if (ROOT / "corpus" / program).exists():
        for part in ("corpus", "reference", *["sessions"] * with_sessions):
            shutil.copytree(ROOT / part / program, suite / part / program)
    else:
        shutil.copytree(FIXTURES / "suite", suite)
    name, old, new = fault
    (suite / name).write_text((suite / name).read_text().replace(old, new, 1))


def explore(*words: str) -> tuple[float, int, int] | None:
    """The seconds, the inputs tried and the lines left, if it finds something."""
    started = time.monotonic()
    command = [*EXPLORE, "--seconds", str(SECONDS), *words]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    found = re.search(r"(?s)after (\d+) typed line.* and ([\d,]+) new input", report)
    if not found:
        return None
    return time.monotonic() - started, int(found[2].replace(",", "")), int(found[1])


def against_ours(bundle: Path, minutes: float, jobs: str) -> int:
    document = json.loads(bundle.read_bytes())
    program = document["slug"]
    edition = ["{python}", "-m", "eml_interp", "run", str(ROOT / "corpus" / program / "main.eml")]
    with tempfile.TemporaryDirectory() as scratch:
        for part in ("reference", "sessions"):
            shutil.copytree(ROOT / part / program, Path(scratch, part, program))
        (corpus := Path(scratch, "corpus", program)).mkdir(parents=True)
        for module in document["modules"]:
            (corpus / module["name"]).write_bytes(module["eml"].encode())
        config = f"[implementations.edition]\ncommand = {json.dumps(edition)}\n"
        Path(scratch, "conformance.toml").write_text(config)
        words = (program, "--suite", scratch, "--seconds", str(60 * minutes), "-j", jobs, "--eof")
        return subprocess.run([*EXPLORE, *words]).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description="Time explore on planted faults.")
    parser.add_argument("only", nargs="*", metavar="PROGRAM[/FAULT]")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--sessions", action="store_true")
    parser.add_argument("-j", "--jobs", default="2")
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    options = parser.parse_args()
    if options.bundle:
        return against_ours(options.bundle, options.minutes, options.jobs)

    print(f"| Fault | Found in {SECONDS} s | Median s | Worst s | Most inputs | Most lines left |")
    print("| --- | --- | --- | --- | --- | --- |")
    missed = 0
    for program, faults in tomllib.loads((FIXTURES / "faults.toml").read_text()).items():
        for name, fault in faults.items():
            if options.only and not {program, f"{program}/{name}"} & set(options.only):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                plant(suite := Path(scratch, "s"), program, fault, with_sessions=options.sessions)
                words = (program, "--suite", str(suite), "-j", options.jobs, "--seed")
                runs = [explore(*words, str(seed)) for seed in range(options.seeds)]
            found = [run for run in runs if run and run[0] <= SECONDS]
            missed += len(runs) - len(found)
            cells = [f"{program}/{name}", f"{len(found)} of {len(runs)}"]
            if found:
                seconds, inputs, lines = zip(*found, strict=True)
                cells += [f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}"]
                cells += [str(max(inputs)), str(max(lines))]
            print(f"| {' | '.join(cells)} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
