"""Holds the rate at which `explore` types lines against that of both sides on a pipe.

    python benchmarks/exploring.py [PROGRAM]...

The expansion and then the port each read the long session 20 times over in one process, whose
start is not timed. `explore` has all the cores, and its start counts.
"""

import io
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from pathlib import Path

import eml_interp

PROGRAMS = Path(__file__).resolve().parent / "programs"
SECONDS = 15


def seconds_for_a_line(script: Path, typed: str) -> float:
    code, rounds = compile(script.read_text("utf-8"), script, "exec"), 20
    sys.path.insert(0, str(script.parent))
    times = []
    for _ in range(rounds):
        sys.stdin, start = io.StringIO(typed), time.perf_counter()
        with redirect_stdout(io.StringIO()), suppress(SystemExit):
            exec(code, {"__name__": "__main__"})
        times.append(time.perf_counter() - start)
    return sum(times[1:]) / (rounds - 1) / typed.count("\n")


def main() -> None:
    for program in sys.argv[1:] or ["exchange", "orchard"]:
        typed = (PROGRAMS / "sessions" / program / "long.in").read_text("utf-8")
        with tempfile.TemporaryDirectory() as scratch:
            for module in (PROGRAMS / "corpus" / program).glob("*.eml"):
                python = eml_interp.transpile(module.read_text("utf-8"))
                Path(scratch, f"{module.stem}.py").write_text(python, "utf-8")
            scripts = Path(scratch, "main.py"), PROGRAMS / "reference" / program / "main.py"
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
                piped = 1 / sum(pool.map(seconds_for_a_line, scripts, [typed] * 2))
        command = [sys.executable, "-m", "harness", "explore", f"{program}/short", "--seed", "1"]
        command += ["--seconds", str(SECONDS), "--suite", str(PROGRAMS)]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        [lines] = re.findall(r"([\d,]+) lines in all", report)
        rate = int(lines.replace(",", "")) / SECONDS
        print(f"{program}: {rate:,.0f} lines a second, {rate / piped:.0%} of {piped:,.0f} piped")


if __name__ == "__main__":
    main()
