"""Finds where the interpreter, on any host, differs from CPython 3.14 on the expansion.

    python scripts/compare_hosts.py PYTHON314 [PYTHON...]

Each argument is a Python that has this project installed. Every operator, and the common built-in
functions and methods, are tried on a spread of values. What is found belongs in
`eml_interp/runtime/cpython314/` or, failing that, in `docs/compatibility.md`.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

PREAMBLE = """\
import math
import collections
class A:
    def f(self, x):
        return x
def g(a, b, c):
    return a
@cold
def c(a):
    return a
"""
FEW = ["0", "-1", "0.0", '"a"', "None", "[]", "[[1]]", "(1, [2])", "{1: [2]}", "A()"]
MANY = [
    *FEW,
    *["3", "True", "2.5", "-0.5", "(10^400)", "1e308", 'float("nan")', 'float("inf")', '""'],
    *['"%d"', '"12"', "complex(1, 2)", "complex(0)", "[3, 1]", "()", "{1}", "{}", "[1:3]", "g"],
    *["[([1], 2)]", "zip([[1]], [2])", "iter([(1, [2])])", "{1: [2]}.items()", "{1: 2}.keys()"],
    *["collections.OrderedDict()", "collections.defaultdict(int)", "collections.Counter()"],
]
OPERATORS = ["+", "-", "*", "/", "%", "<", "<=", "==", "in"]
FUNCTIONS = """
    abs all any bin bool chr complex dict divmod enumerate float format frozenset getattr hex
    int isinstance iter len list max min next ord pow range repr reversed round set sorted str
    sum tuple zip g c A A().f dict.fromkeys collections.OrderedDict collections.deque
    collections.Counter math.sqrt math.log math.log2 math.log10 math.log1p math.asin math.acos
    math.acosh math.atanh math.sin math.tan math.exp math.pow math.floor math.ceil math.fmod
    math.gamma math.lgamma math.isqrt math.gcd math.fsum math.prod math.hypot
"""
RECEIVERS = {
    "[3, 1]": "append count extend index insert pop remove sort",
    "(3, 1)": "count index",
    "[1:3]": "count index",
    '"a b"': "center count endswith find format index join replace split startswith strip zfill",
    "{1: 2}": "get pop popitem setdefault update fromkeys",
    "collections.defaultdict(int)": "get pop setdefault",
    "{1: 2}.keys()": "isdisjoint",
    "{1}": "add discard remove update union intersection difference symmetric_difference issubset "
    "issuperset isdisjoint difference_update intersection_update symmetric_difference_update",
}


def probes() -> Iterator[str]:
    """Statements, with `;` between their lines."""
    for a in MANY:
        yield from (f"show({form})" for form in (f"({a})^0.5", f"{{{a}}}", f"{{{a}: 1}}"))
        yield from (f"show(({a}).nothing)", f"{a} => x;1 => x.x", f"show(({a})())", f"raise {a}")
        yield from (f"with {a}:;    pass", f"for i in {a}:;    pass", f"show(Σ({a}, i in [1:3]))")
    for a, b in product(MANY, repeat=2):
        yield from (f"show({a} {operator} {b})" for operator in OPERATORS)
        yield from (f"{a} => x;x {operator}= {b};show(x)" for operator in OPERATORS[:5])
        yield from (f"show(({a})[{b}])", f"show(({a})[{b}:])", f"{a} => x;{b} => y;show([x:y])")
        yield from (f"{a} => x;1 => x[{b}]", f"{a} => x;x[{b}] += 1")
    methods = [f"{owner}.{name}" for owner, names in RECEIVERS.items() for name in names.split()]
    for function in (*FUNCTIONS.split(), *methods):
        for arguments in ["", *MANY, *map(", ".join, product(FEW, repeat=2)), "1, 2, 3, 4"]:
            yield f"show({function}({arguments}))"

    chance = random.Random(314)
    terms = ["0.1", "1e16", "-1e16", "3", "True", "(2^63)", "(2^53 + 1)", "complex(0.1, 0.3)"]
    for _ in range(1500):
        yield f"show(sum([{', '.join(chance.choices(terms, k=chance.randint(1, 7)))}]))"
        numbers = ", ".join(str(chance.randint(-9, 200)) for _ in range(chance.randint(1, 34)))
        yield f"show({{{numbers}}})"
        yield f"show([x for x in {{{numbers}}}])"


def program(statements: list[str]) -> str:
    parts = [PREAMBLE, 'def show(value):\n    ascii(value)^0("")\n']
    for statement in statements:
        body = statement.replace(";", "\n    ")
        parts.append(
            f"try:\n    {body}\n"
            'except Exception as e:\n    (type(e).__name__ + ": " + ascii(str(e)))^0("")\n""^0\n'
        )
    return "".join(parts)


def results(python: str, engine: str, files: list[Path]) -> list[str]:
    lines = []
    for file in files:
        command = [python, "-W", "ignore", "-m", "eml_interp", "run", "--engine", engine, str(file)]
        environment = {**os.environ, "PYTHONHASHSEED": "0"}
        output = subprocess.check_output(command, text=True, env=environment)
        lines += re.sub(r"0x[0-9a-f]{8,}", "0x…", output).splitlines()
    return lines


def main(oracle: str, *hosts: str) -> None:
    statements = list(probes())
    with tempfile.TemporaryDirectory() as folder:
        files = []
        for start in range(0, len(statements), 2000):
            files.append(Path(folder, f"probes{start}.eml"))
            files[-1].write_text(program(statements[start : start + 2000]), encoding="utf-8")
        expected = results(oracle, "cpython", files)
        for host in (*hosts, oracle):
            counts: Counter[str] = Counter()
            examples: dict[str, str] = {}
            actual = results(host, "interp", files)
            for statement, want, got in zip(statements, expected, actual, strict=True):
                if want != got:
                    kind = re.sub(r"(?<!: )'[^']*'|[\d.]+|, not .*", "_", want + got)
                    counts[kind] += 1
                    examples.setdefault(
                        kind, f"{statement[:70]}\n    3.14 {want:.130}\n    here {got:.130}"
                    )
            print(f"{host}: {counts.total()} of {len(statements)} probes differ")
            for kind, count in counts.most_common():
                print(f"  {count} like {examples[kind]}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
