"""Counts the inputs that `explore` gets through on a Java and a Node program, with no EML.

    python benchmarks/exploring_commands.py [EML-HARNESS...] [--seconds 20]

Each `eml-harness` that is named is measured in turn, after this one.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SUITE = Path(__file__).resolve().parent / "commands"


def main() -> None:
    parser = argparse.ArgumentParser(description="Count explore's inputs on configured commands.")
    parser.add_argument("others", nargs="*", type=Path, metavar="EML-HARNESS")
    parser.add_argument("--seconds", default="20")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(SUITE, suite := Path(scratch, "suite"))
        subprocess.run(["javac", suite / "ports" / "Total.java"], check=True)
        for harness in (Path(sys.executable).with_name("eml-harness"), *options.others):
            command = [str(harness), "explore", "total", "--suite", str(suite), "-j", "2"]
            command += ["--seed", "1", "--seconds", options.seconds]
            report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            print(harness, *re.findall(r"(?m)^Tried .*|^  \w+ ran .*", report), sep="\n  ")
    print(f"The load average was {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
