"""Times `explain`, `shrink`, the diff and the HTML report, each beside something to compare with.

    python benchmarks/debugging.py [faults] [diffs] [page]

`faults` plants each fault of tests/debugging/faults.toml in the port and in the EML, and fails if
`shrink`, with its default budget, does not reach the stated input. `page` needs Chromium.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from harness.report import html
from harness.report.console import diff_lines
from harness.report.diff import Diff, Screen
from harness.report.view import View
from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Expected, Input, Program
from harness.verdict.judge import judge
from harness.verdict.results import Report, Row

ROOT = Path(__file__).resolve().parent.parent
GAME = "pig-dice-game"
LARGE = 10**7


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def harness(suite: Path, status: int, *words: str) -> None:
    command = [sys.executable, "-m", "harness", *words]
    done = subprocess.run(command, cwd=suite, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{' '.join(words)}: status {done.returncode}\n{done.stdout}{done.stderr}")


def faults(scratch: Path) -> Iterator[str]:
    plan = tomllib.loads((ROOT / "tests/debugging/faults.toml").read_text("utf-8"))
    sound, case = scratch / "sound", f"{GAME}/long"
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(ROOT / part / GAME, sound / part / GAME)
    (sound / "typed").write_text("\n".join(plan["session"]))
    harness(sound, 0, "record", case, "--input", "typed")

    yield "| Fault | In | `check` | `explain --seconds 0` | `shrink` | Lines left of 60 |"
    yield "| --- | --- | --- | --- | --- | --- |"
    for name, fault in plan["faults"].items():
        for part, where in (("reference", "the port"), ("corpus", "the EML")):
            suite = shutil.copytree(sound, scratch / f"{name}-{part}")
            relative, old, new = fault[part]["plant"]
            file = suite / part / GAME / relative
            file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
            explain = ["explain", case, "--seconds", "0"]
            calls = (["check", case], explain, ["shrink", case, "--save", "small"])
            times = [f"{seconds(partial(harness, suite, 1, *call)):.1f} s" for call in calls]
            lines = (suite / "sessions" / GAME / "small.in").read_text().split("\n")[:-1]
            if lines != fault["minimal"]:
                sys.exit(f"{name} in {where}: shrunk to {lines}, not to {fault['minimal']}")
            yield f"| {name} | {where} | {' | '.join(times)} | {len(lines)} |"


def row(name: str, screen: bytes, *outputs: bytes) -> Row:
    program, case = Program("p", Path(), ()), Case(name, Input(), Expected(screen))
    runs = (
        Transcript(o, Ending.EXITED, 0, implementation=f"port{n}") for n, o in enumerate(outputs)
    )
    results = (judge(program, case, run) for run in runs)
    return Row(program, case, tuple(results))


def as_html(*rows: Row) -> str:
    return html.render(View.of(Report(rows, ())))


def diffs(_scratch: Path) -> Iterator[str]:
    def noise(seed: int, alphabet: bytes) -> bytes:
        table = bytes(alphabet[index % len(alphabet)] for index in range(256))
        return random.Random(seed).randbytes(LARGE).translate(table)

    def console(old: bytes, new: bytes, *shown: int) -> object:
        return list(diff_lines(Diff(Screen("", old, old), Screen("", new, new)), *shown))

    yield "| Two texts of 10 MB | Splitting both into lines | `check` | `update` | `--html` |"
    yield "| --- | --- | --- | --- | --- |"
    alphabets = {
        "random words": b"abcdefghijklmnopqrstuvwxyz      \n",
        "short lines of two letters": b"ab\n",
        "long lines of two letters": b"ab" * 100 + b"\n",
        "one line each": b"ab",
    }
    for kind, alphabet in alphabets.items():
        old, new = b"<" + noise(1, alphabet), b">" + noise(2, alphabet)
        actions: list[Callable[[], object]] = [
            partial(list, map(bytes.splitlines, (old, new))),
            partial(console, old, new),
            partial(console, old, new, 400),
            partial(as_html, row("c", old, new)),
        ]
        yield f"| {kind} | {' | '.join(f'{seconds(action):.2f} s' for action in actions)} |"


def page(scratch: Path) -> Iterator[str]:
    from playwright.sync_api import sync_playwright

    screen = (ROOT / "sessions" / GAME / "basic.screen").read_bytes()
    wrong, file = screen.replace(b"rolls 4", b"rolls 3"), scratch / "report.html"
    painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
    yield "| Failures in 1,000 results | Size | Writing | Opening | Filtering |"
    yield "| --- | --- | --- | --- | --- |"
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def until_painted(action: Callable[[], object]) -> float:
            return seconds(action) + seconds(partial(tab.evaluate, painted))

        for failures in (0, 100, 1000):
            rows = [row(f"c{n}", screen, wrong if n < failures else screen) for n in range(1000)]
            start = time.perf_counter()
            size = file.write_text(as_html(*rows), "utf-8")
            times = [
                time.perf_counter() - start,
                until_painted(partial(tab.goto, file.as_uri())),
                until_painted(partial(tab.fill, "#name", "c9")),
            ]
            shown = " | ".join(f"{each:.2f} s" for each in times)
            yield f"| {failures:,} | {size / 1e6:.1f} MB | {shown} |"


def main() -> None:
    tables = {table.__name__: table for table in (faults, diffs, page)}
    parser = argparse.ArgumentParser(description="Time the debugging tools.")
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; default: all")
    names = parser.parse_args().tables or list(tables)
    if unknown := set(names) - set(tables):
        parser.error(f"there is no table {unknown.pop()}")
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            print(*tables[name](Path(scratch)), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
