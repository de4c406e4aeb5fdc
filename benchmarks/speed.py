"""The speed figures of docs/measurements.md, each beside its baseline, as whole processes.

    python benchmarks/speed.py [--rounds N] [--clock wall|cpu] [SECTION...]

The commands of a row take turns, so that they meet the same machine, and each one's best time
counts, or in `suite` its mean. They must print the same. The status is 1 if a figure misses its
limit.
"""

import argparse
import compileall
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import NamedTuple

import eml_interp
from harness.run.environment import worker_environment
from harness.run.model import Job
from harness.run.runner import Runner
from harness.suite import commands
from harness.suite.folder import Suite
from harness.suite.model import Expected, Input
from harness.verdict.results import job_for

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT / os.environ.get("EML_SHARED", "../shared")
SIMULATOR = ROOT / "corpus" / "pig-strategies"
WORKLOADS = Path(__file__).with_name("workloads")
RUN = (str(Path(sys.executable).with_name("eml-interp")), "run")
SIZES = {"calls": 300, "objects": 200, "strings": 120, "dicts": 200}
ASTEVAL_SIZES = {"dice": 1500, "calls": 40, "strings": 20, "dicts": 30}
ASTEVAL = """import asteval, sys
sys.argv.pop(0)
asteval.Interpreter(with_import=True).eval(open(sys.argv[0]).read(), raise_errors=True)"""
SMALL_CASES = 300
GREETERS = {
    "sh": (["sh"], 'printf "name? "; read name; printf "age? "; read age; echo "$name is $age"'),
    "Python": ([sys.executable], 'print(input("name? "), "is", input("age? "))'),
}
PEXPECT = """import pexpect, sys
for age in range(int(sys.argv[1])):
    with pexpect.spawn(sys.argv[2], sys.argv[3:]) as child:
        for prompt, line in (("name? ", "Ann"), ("age? ", str(age))):
            child.expect_exact(prompt)
            child.sendline(line)
        assert child.read() == b"%d\\r\\nAnn is %d\\r\\n" % (age, age)"""

Work = Callable[[], bytes]


class Row(NamedTuple):
    work: str
    baseline: str
    figure: float
    detail: str = ""
    at_most: float | None = None
    at_least: float | None = None
    unit: str = "×"

    @property
    def holds(self) -> bool:
        return (self.at_least or 0) <= self.figure <= (self.at_most or self.figure)

    def __str__(self) -> str:
        limit = f"≤ {self.at_most:g}" if self.at_most else self.at_least and f"≥ {self.at_least:g}"
        verdict = f"{limit}{self.unit}{'' if self.holds else ', MISSED'}" if limit else ""
        cells = (self.work, self.baseline, f"{self.figure:.3g}{self.unit}", self.detail, verdict)
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Bench:
    scratch: Path
    rounds: int
    clock: Callable[[], float]

    def best(self, *works: Work, rounds: int = 0) -> list[float]:
        return [min(seconds) for seconds in self.times(*works, rounds=rounds)]

    def times(self, *works: Work, rounds: int = 0) -> list[list[float]]:
        times: list[list[float]] = [[] for _ in works]
        for _ in range(rounds or self.rounds):
            outputs = set()
            for work, seconds in zip(works, times, strict=True):
                started = self.clock()
                outputs.add(work())
                seconds.append(self.clock() - started)
            if len(outputs) > 1:
                sys.exit("the commands of the next row print different things")
        return times

    def expanded(self, *modules: Path) -> Path:
        """The folder with their expansions. Reading them also warms the cache."""
        for module in modules:
            eml_interp.load(module)
            expansion = eml_interp.transpile(module.read_bytes())
            (self.scratch / f"{module.stem}.py").write_text(expansion, encoding="utf-8")
        return self.scratch


def command(*words: object, typed: bytes = b"", env: dict[str, str] | None = None) -> Work:
    return lambda: subprocess.check_output(list(map(str, words)), input=typed, env=env)


def unprinted(work: Work) -> Work:
    """For work whose exit status alone says that it was right."""
    return lambda: work()[:0]


def compared(work: str, baseline: str, times: Sequence[float], at_most: float | None = None) -> Row:
    ours, theirs = times
    return Row(work, baseline, ours / theirs, f"{ours:.3g} s, {theirs:.3g} s", at_most)


def engines(bench: Bench) -> Iterator[Row]:
    baseline, entry = "CPython on the expansion", SIMULATOR / "main.eml"
    script = bench.expanded(*SIMULATOR.glob("*.eml")) / "main.py"
    python, interp, cpython = bench.best(
        command(sys.executable, script),
        command(*RUN, entry),
        command(*RUN, "--engine", "cpython", entry),
    )
    rows = [compared("`interp` on the simulator", baseline, (interp, python), 6)]
    for name, size in SIZES.items():
        file = WORKLOADS / f"{name}.eml"
        script = bench.expanded(file) / f"{name}.py"
        times = bench.best(command(*RUN, file, size), command(sys.executable, script, size))
        rows.append(compared(f"`interp` on `{name}`", baseline, times))
    yield from rows
    yield Row("Their geometric mean", baseline, geometric_mean(r.figure for r in rows), "", 6)
    yield compared("`--engine cpython` on the simulator", baseline, (cpython, python), 1.1)


def asteval(bench: Bench) -> Iterator[Row]:
    rows = []
    for name, size in ASTEVAL_SIZES.items():
        file = WORKLOADS / f"{name}.eml"
        script = bench.expanded(file) / f"{name}.py"
        works = (
            command(sys.executable, "-P", "-c", ASTEVAL, script, size),
            command(*RUN, file, size),
        )
        rows.append(compared(f"asteval on `{name}`", "`interp`", bench.best(*works, rounds=1)))
    yield from rows
    mean = geometric_mean(row.figure for row in rows)
    yield Row("Their geometric mean", "`interp`", mean, at_least=30)


def instruments(bench: Bench) -> Iterator[Row]:
    for options, games in ((("--max-steps", 10**12), 3000), (("--trace", os.devnull), 300)):
        program = (WORKLOADS / "dice.eml", games)
        times = bench.best(command(*RUN, *options, *program), command(*RUN, *program))
        yield compared(f"`dice` under `{options[0]}`", "`interp` without it", times)


def session(bench: Bench) -> Iterator[Row]:
    bundle = json.loads((SHARED / "pig" / "P035-pig-dice-game.json").read_bytes())
    for module in bundle["modules"]:
        (bench.scratch / module["name"]).write_bytes(module["eml"].encode())
        (bench.scratch / module["name"]).with_suffix(".py").write_bytes(module["python"].encode())
    [basic] = [each for each in bundle["sessions"] if each["name"] == "basic"]
    typed, screen = basic["input"].encode(), basic["screen"].encode()
    piped = command(*RUN, bench.scratch / "main.eml", typed=typed)
    published = command(sys.executable, bench.scratch / "main.py", typed=typed)
    times = bench.best(piped, published, rounds=10 * bench.rounds)
    yield compared("Pig's `basic`, piped and warm", "`python` on the bundle's Python", times, 4)

    # A terminal's screen has echoes that a pipe's lacks, so each of these checks its own output.
    [interp, _] = commands.engines(bench.scratch / "main.eml")
    job = Job(interp, Input().with_lines(typed.splitlines()), 60, Expected(screen))
    piped = command(*interp.command, typed=typed)

    def driven() -> bytes:
        assert Runner(bench.scratch).run(job).output == screen
        return b""

    ours, pipe = bench.best(driven, unprinted(piped), rounds=10 * bench.rounds)
    yield compared("`basic` through the terminal driver", "the same, piped", (ours, pipe), 2)


def suite(bench: Bench) -> Iterator[Row]:
    folder = SHARED / "eml-suite"
    public = Suite.open(folder)
    jobs = [
        job_for(each.program, case, implementation)
        for each in map(public.selection, public.names)
        for case in each.cases
        for implementation in each.program.implementations
    ]
    words = ((*job.implementation.command[1:], *job.input.args) for job in jobs)
    lines = "".join(f"{shlex.join(each)}\n" for each in words).encode()
    env = {**worker_environment(), **jobs[0].implementation.env}
    xargs = command("xargs", "-P2", "-L1", sys.executable, typed=lines, env=env)
    check = command(sys.executable, "-m", "harness", "check", "-j2", "--suite", folder)
    xargs()  # Warms the cache.
    # No run this long is undisturbed, so its best time shows luck, not the machine at rest.
    times = bench.times(unprinted(check), unprinted(xargs))
    work = f"`check` of the public suite, {len(jobs)} runs, two workers"
    yield compared(work, "the same under `xargs -P2`", [*map(fmean, times)], 1.4)


def peers(bench: Bench) -> Iterator[Row]:
    """prysk uses no terminal, and neither it nor pexpect isolates a run."""
    one_core = ("taskset", "-c", min(os.sched_getaffinity(0)), sys.executable)
    for language, (runtime, source) in GREETERS.items():
        (folder := bench.scratch / language).mkdir()
        (script := folder / "greet").write_text(source)
        words = [*runtime, str(script)]
        write_small_cases(folder, words)
        works = (
            command(*one_core, "-m", "harness", "check", "--suite", folder / "pipes"),
            command(*one_core, "-m", "harness", "check", "--suite", folder / "terminal"),
            command(*one_core, "-m", "prysk", folder / "prysk"),
        )
        pipes, terminal, prysk = bench.best(*map(unprinted, works))
        [pexpect] = bench.best(command(*one_core, "-c", PEXPECT, SMALL_CASES, *words), rounds=1)
        work = f"`check` of {SMALL_CASES} small cases in {language}, one core"
        yield compared(f"{work}, on pipes", "prysk", (pipes, prysk), 1.3)
        yield compared("The same on a terminal", "prysk", (terminal, prysk), 1.7)
        yield compared("The same on a terminal", "pexpect's defaults", (terminal, pexpect))


def write_small_cases(folder: Path, words: list[str]) -> None:
    config = f"implementations.port.commands.greet = {json.dumps(words)}"
    files = {f"{kind}/conformance.toml": config for kind in ("pipes", "terminal")}
    for age in range(SMALL_CASES):
        typed, output = f"Ann\n{age}\n", f"name? age? Ann is {age}\n"
        files |= {
            f"pipes/sessions/greet/{age}.in": typed,
            f"pipes/sessions/greet/{age}.screen": output,
            f"pipes/sessions/greet/{age}.toml": "terminal = false",
            f"terminal/sessions/greet/{age}.in": typed,
            f"terminal/sessions/greet/{age}.screen": f"name? Ann\nage? {age}\nAnn is {age}\n",
            f"prysk/{age}.t": f"  $ printf {typed!r} | {shlex.join(words)}\n  {output}",
        }
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def memory(bench: Bench) -> Iterator[Row]:
    # A child's peak starts at its parent's size, so a small parent reports it.
    measure = (
        "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def peak(games: int) -> float:
        words = (*RUN, SIMULATOR / "main.eml", 615853, games)
        reported = int(command(sys.executable, "-S", "-c", measure, *words)())
        return reported / (2**20 if sys.platform == "darwin" else 2**10)

    cold, few, many = peak(100), peak(100), peak(10_000)
    yield Row("The simulator's peak memory, cold", "", cold, at_most=60, unit=" MiB")
    detail = f"{many:.1f} MiB, {few:.1f} MiB"
    yield Row("The same with 10,000 games, warm", "with 100 games", many / few, detail, 1.05)


def parsing(bench: Bench) -> Iterator[Row]:
    lines = (SIMULATOR / "pig.eml").read_text(encoding="utf-8").splitlines(keepends=True)
    file = bench.scratch / "long.eml"

    def checked(length: int) -> bytes:
        copies = "".join(lines) * -(-length // len(lines))
        file.write_text(f"# In no cache: {time.time_ns()}\n{copies}", encoding="utf-8")
        return command(RUN[0], "check", file)()[:0]

    empty, short, long = bench.best(*(partial(checked, length) for length in (0, 5000, 50_000)))
    work, baseline = "`check` of 50,000 lines, less start-up", "ten times 5,000 lines"
    yield compared(work, baseline, (long - empty, 10 * (short - empty)), 1.3)


SECTIONS = {
    section.__name__: section
    for section in (engines, asteval, instruments, session, suite, peers, memory, parsing)
}


def cpu_seconds() -> float:
    from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

    return sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    options = parser.parse_args(words)
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}")

    # As after an installation, and on a machine that has no opinion about bytecode or buffers.
    for package in ("eml_interp", "harness"):
        compileall.compile_dir(ROOT / package, quiet=1)
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)

    clock, holds = time.perf_counter if options.clock == "wall" else cpu_seconds, True
    print("| Work | Baseline | Figure | Work, baseline | Limit |\n" + "| --- " * 5 + "|")
    for name in options.sections or SECTIONS:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = scratch
            for row in SECTIONS[name](Bench(Path(scratch), options.rounds, clock)):
                print(row, flush=True)
                holds &= row.holds
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
