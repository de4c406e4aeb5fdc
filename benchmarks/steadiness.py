"""Counts false verdicts on a loaded machine.

    python benchmarks/steadiness.py [--runs 5000] [--busy 3] [--jobs 4] [--clock]

Each kind of program in `kinds/` has a right version, which must be `equal` every time, and a
subtly wrong one, which must be `diverged` every time. They share the runs evenly.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from harness.run.determinism import with_defaults
from harness.run.pool import Pool
from harness.suite.folder import Suite
from harness.verdict.judge import Result, Verdict
from harness.verdict.results import Report, check_programs

KINDS = Path(__file__).with_name("kinds")


@contextmanager
def greeting_server() -> Iterator[None]:
    """Answer each connection after a moment. This is outside the run, and so unseen."""

    def answer(connection: socket.socket) -> None:
        with connection, suppress(OSError):
            time.sleep(0.05)
            connection.sendall(b"Hello")

    def serve() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=answer, args=[server.accept()[0]], daemon=True).start()

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(path := f"{folder}/socket")
        server.listen()
        os.environ["GREETING_SOCKET"] = path
        threading.Thread(target=serve, daemon=True).start()
        yield
        server.shutdown(socket.SHUT_RDWR)


def check_kinds(repeats: int, jobs: int, has_clock: bool = False) -> Report:
    suite = Suite.open(KINDS)
    selections = []
    for each in map(suite.selection, suite.names):
        timed = tuple(replace(case, input=with_defaults(case.input)) for case in each.cases)
        selections.append(replace(each, cases=(timed if has_clock else each.cases) * repeats))
    with greeting_server(), Pool(jobs) as pool:
        return check_programs(pool, selections)


def is_false(result: Result) -> bool:
    is_right = result.implementation.startswith("right")
    return result.verdict is not (Verdict.EQUAL if is_right else Verdict.DIVERGED)


def main() -> int:
    parser = argparse.ArgumentParser(description="Count false verdicts on a loaded machine.")
    parser.add_argument("--runs", type=int, default=5000, help="at least so many in all")
    parser.add_argument("--busy", type=int, default=3, help="processes that only spin")
    parser.add_argument("--jobs", type=int, default=4)
    parser.add_argument("--clock", action="store_true", help="give each case a clock and a seed")
    options = parser.parse_args()
    with ExitStack() as stack:
        for _ in range(options.busy):
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        repeats = -(-options.runs // (2 * len(Suite.open(KINDS).names)))
        report = check_kinds(repeats, options.jobs, options.clock)

    runs, false, timed = Counter[str](), Counter[str](), Counter[str]()
    for row in report.rows:
        for result in row.results:
            runs[kind := row.program.name] += 1
            timed[kind] += result.transcript.pacing != "auto"
            if is_false(result):
                false[kind] += 1
                print(kind, result.implementation, result.problems, result.transcript.output)
    print("| Kind | Runs | False verdicts | Paced by a timer |\n" + "| --- " * 4 + "|")
    for kind in runs:
        print(f"| {kind} | {runs[kind]} | {false[kind]} | {timed[kind]} |")
    print(f"| All | {runs.total()} | {false.total()} | {timed.total()} |")
    return 1 if false.total() else 0


if __name__ == "__main__":
    sys.exit(main())
