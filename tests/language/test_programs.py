"""Small programs by feature. Each `.out` is what CPython 3.14 prints for the expansion."""

import subprocess
import sys
from pathlib import Path

import pytest

import eml_interp

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*/*.eml"))
# These print something that an older CPython words, orders or limits differently.
NEED_3_14 = {"collections", "closures", "recursion", "recursion-limit", "truth", "unbound", "with"}


@pytest.mark.parametrize("file", PROGRAMS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_program_prints_what_cpython_3_14_prints(file, engine, interp):
    is_host_specific = file.parent.name == "hosts" or file.stem in NEED_3_14
    if engine == "cpython" and is_host_specific and sys.version_info < (3, 14):
        pytest.skip("this CPython differs from 3.14 here")
    expected = file.with_suffix(".out").read_bytes().decode()
    assert interp("run", "--engine", engine, file) == (0, expected, "")


def test_an_expansion_runs_where_this_package_is_not_installed(tmp_path):
    [file] = [file for file in PROGRAMS if file.stem == "temporal"]
    script = tmp_path / "expansion.py"
    script.write_bytes(eml_interp.transpile(file.read_bytes()).encode())
    output = subprocess.check_output([sys.executable, "-I", "-S", script])
    assert output == file.with_suffix(".out").read_bytes()
