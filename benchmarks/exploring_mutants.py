"""Counts how many faults that nobody chose `explore` finds.

    python benchmarks/exploring_mutants.py [NAME...] [--harness EML-HARNESS]...

The faults are mutants of the Python ports of Pig and of three in benchmarks/programs. For each, a
seeded sample is drawn from the mutants that its first two sessions miss. Those that
benchmarks/programs/equivalent.toml shows to be equivalent are set aside, and `explore` gets
--seconds for each of the others. A NAME selects the mutants whose names start with it. With
several --harness, each mutant is given to one after the other.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness.source.edits import MUTATIONS, edits
from harness.source.python import python_tree

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "benchmarks" / "programs"
SUITES = {"pig-dice-game": ROOT, "bank": PROGRAMS, "cipher": PROGRAMS, "rooms": PROGRAMS}
SESSIONS = 2
"""In the order of their names. Pig's first two are the published ones."""


class Mutant(NamedTuple):
    name: str
    program: str
    file: str
    text: str


def mutants(program: str) -> Iterator[Mutant]:
    for file in sorted((SUITES[program] / "reference" / program).glob("*.py")):
        text = file.read_text()
        for change in edits(python_tree(text), MUTATIONS):
            column = change.start - text.rfind("\n", 0, change.start)
            name = f"{program}/{file.name}:{change.line}:{column} {change.description}"
            yield Mutant(name, program, file.name, change.applied(text))


def make_suite(suite: Path, program: str, mutant: Mutant | None) -> None:
    """Copy a program with its first sessions, and put a mutant in its port."""
    for part in ("corpus", "reference"):
        shutil.copytree(SUITES[program] / part / program, suite / part / program)
    (sessions := suite / "sessions" / program).mkdir(parents=True)
    for typed in sorted((SUITES[program] / "sessions" / program).glob("*.in"))[:SESSIONS]:
        for file in typed.parent.glob(f"{typed.stem}.*"):
            shutil.copy(file, sessions)
    if mutant:
        (suite / "reference" / program / mutant.file).write_text(mutant.text)


def outputs(program: str, mutant: Mutant | None) -> Iterator[tuple[int, bytes] | None]:
    """Yield the port's status and output for each session, piped in; `None` if it hangs."""
    with tempfile.TemporaryDirectory() as scratch:
        make_suite(suite := Path(scratch), program, mutant)
        command = [sys.executable, "-BS", str(suite / "reference" / program / "main.py")]
        for typed in sorted(suite.glob("sessions/*/*.in")):
            with typed.open("rb") as lines, tempfile.TemporaryFile() as output:
                try:
                    ran = subprocess.run(
                        command, stdin=lines, stdout=output, stderr=output, timeout=3
                    )
                except subprocess.TimeoutExpired:
                    yield None
                    return
                output.seek(0)
                yield ran.returncode, output.read()


def survivors(program: str, draw: int) -> Iterator[Mutant]:
    """Yield the mutants that the sessions miss, in an order that other mutants do not affect."""
    expected = list(outputs(program, None))
    for mutant in sorted(
        mutants(program), key=lambda each: hashlib.sha256(f"{draw} {each.name}".encode()).digest()
    ):
        if all(got == own for got, own in zip(outputs(program, mutant), expected, strict=True)):
            yield mutant


def is_found(mutant: Mutant, harness: str, options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        make_suite(suite := Path(scratch, "suite"), mutant.program, mutant)
        command = [
            harness,
            "explore",
            mutant.program,
            "--suite",
            str(suite),
            "--shrink-seconds",
            "0",
        ]
        command += ["--seconds", str(options.seconds), "--seed", options.seed, "-j", options.jobs]
        ran = subprocess.run(command, capture_output=True, text=True)
    if ran.returncode not in (0, 1):
        sys.exit(f"{mutant.name}: {ran.stderr}")
    return "these disagree" in ran.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description="Count the mutants of ports that explore finds.")
    parser.add_argument("only", nargs="*", metavar="NAME")
    parser.add_argument("--harness", action="append", help="default: this Python's")
    parser.add_argument("--sample", type=int, default=20, help="mutants of each program")
    parser.add_argument("--draw", type=int, default=0, help="the seed of the sample")
    parser.add_argument("--seed", default="1", help="the seed of each search")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("-j", "--jobs", default="2")
    options = parser.parse_args()

    equivalent = tomllib.loads((PROGRAMS / "equivalent.toml").read_text())
    harnesses = options.harness or [str(Path(sys.executable).with_name("eml-harness"))]
    rows = []
    for program in SUITES:
        if options.only and program not in {name.partition("/")[0] for name in options.only}:
            continue
        for mutant in islice(survivors(program, options.draw), options.sample):
            if not mutant.name.startswith(tuple(options.only) or ""):
                continue
            if mutant.name in equivalent:
                print(f"equivalent  {mutant.name}", flush=True)
                continue
            rows.append(row := [is_found(mutant, harness, options) for harness in harnesses])
            print(*("found " if each else "MISSED" for each in row), mutant.name, flush=True)
    for harness, column in zip(harnesses, zip(*rows, strict=True), strict=False):
        print(f"{harness} found {sum(column)} of {len(column)}")
    print(f"The load average was {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
