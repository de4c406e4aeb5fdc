"""Shows that the cost of a check is linear in the session, the transcript and the suite.

    python benchmarks/scale.py [WORK...]

Each kind of work is checked at a tenth of its size and at its full size, as a whole process, with
every report written. Linear cost is a ratio of at most 10; start-up makes it less.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

Files: TypeAlias = Iterator[tuple[str, str]]

_ECHO = 'for i in [1:{count}]:\n    input("? ").upper()^0\n'
_FLOOD = 'for i in [1:{count}]:\n    "%099d" % i^0\n'


def _case(name: str, typed: str, screen: str) -> Files:
    yield f"sessions/{name}.in", typed
    yield f"sessions/{name}.screen", screen


def _session(lines: int) -> Files:
    yield "corpus/p/main.eml", _ECHO.format(count=lines)
    yield from _case("p/a", "a\n" * lines, "? a\nA\n" * lines)


def _transcript(size: int, first: int = 1) -> Files:
    yield "corpus/p/main.eml", _FLOOD.format(count=size // 100)
    yield from _case("p/a", "", "".join(f"{i + first:099d}\n" for i in range(size // 100)))


def _cases(count: int) -> Files:
    yield "corpus/p/main.eml", _ECHO.format(count=1)
    for number in range(count):
        yield from _case(f"p/{number}", f"{number}\n", f"? {number}\n{number}\n")


def _programs(count: int) -> Files:
    for number in range(count):
        yield f"corpus/{number}/main.eml", _ECHO.format(count=1)
        yield from _case(f"{number}/a", "a\n", "? a\nA\n")


class Work(NamedTuple):
    files: Callable[[int], Files]
    size: int
    status: int = 0


WORK = {
    "typed-lines": Work(_session, 10_000),
    "equal-bytes": Work(_transcript, 50_000_000),
    "differing-bytes": Work(lambda size: _transcript(size, first=10**7), 50_000_000, status=1),
    "cases": Work(_cases, 5_000),
    "programs": Work(_programs, 5_000),
}


def measure(work: Work, size: int) -> tuple[float, float]:
    """Seconds, and the MiB of the largest process."""
    with tempfile.TemporaryDirectory() as suite:
        if not (writer := os.fork()):  # Or its memory would count as the next child's.
            for name, text in work.files(size):
                (file := Path(suite, name)).parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
            os._exit(0)
        os.waitpid(writer, 0)
        reports = [f"--{kind}=report.{kind}" for kind in ("json", "junit", "html")]
        command = [sys.executable, "-m", "harness", "check", "--impl=interp", *reports]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=suite, stdout=subprocess.DEVNULL) as check:
            _, status, usage = os.wait4(check.pid, 0)
        seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != work.status:
        sys.exit(f"the check ended with status {os.waitstatus_to_exitcode(status)}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print(f"{'work':16}{'size':>12}{'a tenth':>10}{'whole':>10}{'ratio':>7}{'memory':>10}")
    for name in sys.argv[1:] or WORK:
        work = WORK[name]
        (tenth, _), (whole, memory) = measure(work, work.size // 10), measure(work, work.size)
        times = f"{tenth:8.2f} s{whole:8.2f} s{whole / tenth:7.1f}"
        print(f"{name:16}{work.size:12,}{times}{memory:6.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
