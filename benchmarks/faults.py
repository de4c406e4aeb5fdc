"""Plants each fault of faults.toml, and measures how `explain` or `explore` does on it.

    python benchmarks/faults.py explain|explore [--seconds S] [NAME]...

A NAME is a set, such as `held-out`, a program or a fault. Default: all. `explain` gets the long
session, and must put the true line among its first three causes. `explore` gets only the short
session, which does not show the fault. Nothing is edited but a temporary copy.
"""

import argparse
import difflib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Measured(NamedTuple):
    is_found: bool
    remark: str
    seconds: float


def harness(suite: Path, *words: str) -> str:
    command = [sys.executable, "-m", "harness", *words]
    done = subprocess.run(command, cwd=suite, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(words)}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def touched_lines(old: str, new: str) -> set[int]:
    """Return the new text's changed lines, or the two around a line that was deleted."""
    blocks = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), False).get_opcodes()
    changed = ((start, end) for tag, _, _, start, end in blocks if tag != "equal")
    return {n for start, end in changed for n in range(start + 1, end + 1) or (start, start + 1)}


def plant(suite: Path, program: str, name: str, old: str, new: str) -> set[tuple[str, int]]:
    """Make a suite with one fault, and return its true lines."""
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(HERE / "programs" / part / program, suite / part / program)
    relative = f"{'corpus' if name.endswith('.eml') else 'reference'}/{program}/{name}"
    sound = (suite / relative).read_text("utf-8")
    if sound.count(old) != 1:
        sys.exit(f"{relative}: {old!r} must occur once")
    (suite / relative).write_text(sound.replace(old, new), "utf-8")
    return {(relative, line) for line in touched_lines(sound, sound.replace(old, new))}


def explain(
    suite: Path, program: str, truth: set[tuple[str, int]], *words: str
) -> tuple[bool, str]:
    report = json.loads(harness(suite, "explain", f"{program}/long", "--json", "-", *words))
    if not report["failures"]:
        sys.exit(f"{truth}: the long session does not show this fault")
    causes = report["causes"]
    rank = next((n for n, c in enumerate(causes, 1) if (c["file"], c["line"]) in truth), None)
    lines = report["failures"][0]["input"]
    remarks = [f"rank {rank or '-'}", "not shrunk" if lines is None else f"{len(lines)} lines"]
    if any(each["patch"] for each in causes):
        remarks.append("a candidate")
    return bool(rank and rank <= 3), ", ".join(remarks)


def explore(suite: Path, program: str, *words: str) -> tuple[bool, str]:
    options = ("--seed", "1", "--shrink-seconds", "0", *words)
    report = harness(suite, "explore", f"{program}/short", *options)
    return "these disagree" in report, "".join(re.findall(r"[\d,]+ new inputs?", report))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure explain or explore on planted faults.")
    parser.add_argument("tool", choices=["explain", "explore"])
    parser.add_argument("names", nargs="*", help="sets, programs or faults; default: all")
    parser.add_argument("--seconds", help="default: 30 for explain, and 15 for explore")
    arguments = parser.parse_args()
    budget = "--seconds", arguments.seconds or ("30" if arguments.tool == "explain" else "15")
    chosen = [
        (title, program, name, fault)
        for title, programs in tomllib.loads((HERE / "faults.toml").read_text("utf-8")).items()
        for program, faults in programs.items()
        for name, fault in faults.items()
        if not arguments.names or {title, program, name} & set(arguments.names)
    ]
    if not chosen:
        parser.error("no fault has such a name")

    results: dict[str, list[Measured]] = {}
    for title, program, name, fault in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            truth, start = plant(suite := Path(scratch), program, *fault), time.perf_counter()
            if arguments.tool == "explain":
                outcome = explain(suite, program, truth, *budget)
            else:
                outcome = explore(suite, program, *budget)
        found = Measured(*outcome, time.perf_counter() - start)
        results.setdefault(title, []).append(found)
        verdict = "found " if found.is_found else "MISSED"
        print(f"{verdict} {program}: {name}; {found.remark}; {found.seconds:.1f} s", flush=True)
    for title, measured in results.items():
        median = statistics.median(each.seconds for each in measured)
        hits = sum(each.is_found for each in measured)
        print(f"{title}: {hits} of {len(measured)}, in a median of {median:.1f} s")
    print(f"The load average was {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
