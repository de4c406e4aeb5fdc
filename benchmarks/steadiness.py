"""Counts false verdicts on a loaded machine.

    python benchmarks/steadiness.py BUNDLE [--runs 200] [--pacing auto|recording]

Each of the bundle's own sessions is run RUNS times, its implementations taking turns, while busy
processes outnumber the cores. The bundle must conform, so every verdict but `equal` is false.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from harness.installation import shipped_suite
from harness.run.pool import Pool
from harness.suite.bundle import unpack
from harness.suite.folder import Suite
from harness.verdict.results import check_programs


def main() -> int:
    parser = argparse.ArgumentParser(description="Count false verdicts on a loaded machine.")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--runs", type=int, default=200, help="of each session")
    parser.add_argument("--pacing", choices=("auto", "recording"), default="auto")
    options = parser.parse_args()
    cores = os.cpu_count() or 1

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        program = unpack(options.bundle, Suite.open(shipped_suite()), scratch)
        program = replace(
            program,
            cases=tuple(c for c in program.cases if c.origin.startswith(str(options.bundle))),
            implementations=tuple(islice(cycle(program.implementations), options.runs)),
        )
        for _ in range(cores + 1):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        report = check_programs(stack.enter_context(Pool(cores)), [program], options.pacing)

    print(f"{cores + 1} busy processes on {cores} cores, pacing {options.pacing}")
    for row in report.rows:
        verdicts = Counter(result.verdict.value for result in row.results)
        false = verdicts.total() - verdicts["equal"]
        print(
            f"{row.case.name}: {false} false verdicts in {verdicts.total()} runs {dict(verdicts)}"
        )
    return 0 if report.conforms else 1


if __name__ == "__main__":
    sys.exit(main())
