"""Values are released in the host's order, which shows in `__del__` and in unclosed files."""

import subprocess
import sys
from pathlib import Path
from types import CodeType

import pytest

import eml_interp
from eml_interp.analysis.passes import analyse
from eml_interp.syntax.source import Source
from tests.language.test_programs import PROGRAMS

SITUATIONS = Path(__file__).with_name("release_order.eml")
RELEASED = "class R:\n    def __init__(self, n):\n        n => self.n\n"
RELEASED += "    def __del__(self):\n        self.n^0\n"


def test_variables_are_released_as_python_releases_them(interp):
    expansion = eml_interp.transpile(SITUATIONS.read_bytes())
    expected = subprocess.check_output([sys.executable, "-c", expansion], text=True)
    assert f"locals: {'a b c' if sys.version_info < (3, 14) else 'c b a'}" in expected
    assert interp("run", SITUATIONS).out.splitlines() == expected.splitlines()


def code_objects(code):
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from code_objects(each)


@pytest.mark.parametrize(
    "file",
    [SITUATIONS, *(f for f in PROGRAMS if f.parent.name == "functions")],
    ids=lambda f: f.stem,
)
def test_variables_are_in_the_order_of_pythons_frames(file):
    compiled = compile(eml_interp.transpile(file.read_bytes()), file.name, "exec")
    frames = [
        (c.co_name, dict.fromkeys(c.co_varnames + c.co_cellvars)) for c in code_objects(compiled)
    ]
    for each in analyse(Source.read(str(file))).variables:
        orders = [
            tuple(name for name in names if name in each.own)
            for function, names in frames
            if function == each.function.name
        ]
        assert each.own in orders


def test_globals_are_released_in_order_at_exit(interp, tmp_path, engine):
    (tmp_path / "m.eml").write_text(RELEASED + 'R("m") => r\nopen("log", "a") => f\nf.write("m")')
    (tmp_path / "main.eml").write_text("""\
None => late
open("log", "a") => first
import m
m.R("main") => r
[[i] for i in [1:20000]] => enough_for_a_collection
open("log", "a") => second
open("log", "a") => late
first.write("1")
second.write("2")
late.write("L")
""")
    assert interp("run", "--engine", engine, "main.eml") == (0, "main\nm\n", "")
    assert (tmp_path / "log").read_text() == "L12m"
