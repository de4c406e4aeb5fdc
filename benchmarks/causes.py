"""Plants each fault of faults.toml, and reports where `explain` ranks the true line.

    python benchmarks/causes.py [--seconds S] [NAME]...

A NAME is a set (`development` or `held-out`), a program or a fault. Default: all. The case that is
explained is the first that fails, the long session first. Nothing is edited but a temporary copy.
"""

import argparse
import difflib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent


class Measured(NamedTuple):
    rank: int | None
    is_printing_line: bool
    has_candidate: bool
    seconds: float
    cpu_seconds: float
    """Far below `seconds` times the cores, it shows that the machine was busy."""


def harness(suite: Path, *words: str) -> Any:
    """Run a command, and return the JSON that it was told to write, if any."""
    command = [sys.executable, "-m", "harness", *words]
    done = subprocess.run(command, cwd=suite, capture_output=True, text=True)
    if done.returncode > 1 or "Traceback" in done.stderr:
        sys.exit(f"{' '.join(words)}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return json.loads((suite / "out.json").read_bytes()) if "--json" in words else None


def sound_suite(folder: Path, program: str, session: str) -> Path:
    origin = HERE / "programs" if (HERE / "programs/corpus" / program).is_dir() else HERE.parent
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(origin / part / program, folder / part / program)
    (folder / "typed").write_text(session.replace("|", "\n"), "utf-8")
    harness(folder, "record", f"{program}/long", "--input", "typed")
    return folder


def touched_lines(old: str, new: str) -> set[int]:
    """Return the new text's changed lines, or the two around a line that was deleted."""
    blocks = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), False).get_opcodes()
    changed = ((start, end) for tag, _, _, start, end in blocks if tag != "equal")
    return {n for start, end in changed for n in range(start + 1, end + 1) or (start, start + 1)}


def measure(suite: Path, program: str, fault: list[str], seconds: str) -> Measured:
    name, old, new = fault
    relative = f"{'corpus' if name.endswith('.eml') else 'reference'}/{program}/{name}"
    sound = (suite / relative).read_text("utf-8")
    if sound.count(old) != 1:
        sys.exit(f"{relative}: {old!r} must occur once")
    (suite / relative).write_text(sound.replace(old, new), "utf-8")
    truth = {(relative, line) for line in touched_lines(sound, sound.replace(old, new))}

    for case in ["long", *sorted(each.stem for each in suite.glob("sessions/*/*.in"))]:
        start, cpu = time.perf_counter(), sum(os.times()[2:4])
        options = ("--seconds", seconds, "--json", "out.json")
        report = harness(suite, "explain", f"{program}/{case}", *options)
        if report["failures"]:
            took, causes = time.perf_counter() - start, report["causes"]
            hits = [n for n, each in enumerate(causes, 1) if (each["file"], each["line"]) in truth]
            printed = tuple((report["failures"][0]["printed_by"] or {}).values())
            has_candidate = any(each["patch"] for each in causes)
            cpu = sum(os.times()[2:4]) - cpu
            return Measured(min(hits, default=None), printed in truth, has_candidate, took, cpu)
    sys.exit(f"{relative}: no case shows {new!r}")


def summary(title: str, results: list[Measured]) -> str:
    within = [sum(bool(each.rank and each.rank <= n) for each in results) for n in (1, 3, 5)]
    cells = [
        len(results),
        sum(each.is_printing_line for each in results),
        *(f"{count} ({count / len(results):.0%})" for count in within),
        sum(each.has_candidate for each in results),
        f"{statistics.median(each.seconds for each in results):.1f} s",
        f"{statistics.median(each.cpu_seconds for each in results):.1f} s",
    ]
    return f"| {title} | {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how well explain ranks causes.")
    parser.add_argument("names", nargs="*", help="sets, programs or faults; default: all")
    parser.add_argument("--seconds", default="15", help="the budget of each search")
    arguments = parser.parse_args()
    plan = tomllib.loads((HERE / "faults.toml").read_text("utf-8"))
    sessions = plan.pop("long")
    chosen = [
        (title, program, name, fault)
        for title, programs in plan.items()
        for program, faults in programs.items()
        for name, fault in faults.items()
        if not arguments.names or {title, program, name} & set(arguments.names)
    ]
    if not chosen:
        parser.error("no fault has such a name")

    results: dict[str, list[Measured]] = {}
    print("| Set | Fault | In | Rank | Candidate | Time | CPU |\n" + "| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for title, program, name, fault in chosen:
            if not (sound := Path(scratch, program)).exists():
                sound_suite(sound, program, sessions[program])
            suite = shutil.copytree(sound, Path(scratch, f"{program}-{name}"))
            found = measure(suite, program, fault, arguments.seconds)
            results.setdefault(title, []).append(found)
            cells = (fault[0], found.rank or "-", "yes" if found.has_candidate else "no")
            row = " | ".join(map(str, (title, f"{program}: {name}", *cells)))
            print(f"| {row} | {found.seconds:.1f} s | {found.cpu_seconds:.1f} s |", flush=True)
    print("\n| Set | Faults | Printing line | First | Top 3 | Top 5 | Candidate | Time | CPU |")
    print("| --- " * 9 + "|", *(summary(*each) for each in results.items()), sep="\n")


if __name__ == "__main__":
    main()
