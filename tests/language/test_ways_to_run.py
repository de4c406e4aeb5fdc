"""A program may be a file, a folder, a bundle, standard input or a word of the command line."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

MODULES = {"main.eml": "import sys\nimport m\n(m.x, sys.argv[1:])^0\n", "m.eml": "5 => x\n"}
BUNDLE = {"slug": "p", "modules": [{"name": name, "eml": text} for name, text in MODULES.items()]}


@pytest.fixture(autouse=True)
def _program(tmp_path):
    (tmp_path / "p").mkdir()
    for name, text in MODULES.items():
        (tmp_path / "p" / name).write_text(text)
    (tmp_path / "m.eml").write_text(MODULES["m.eml"])
    (tmp_path / "p.json").write_text(json.dumps(BUNDLE), encoding="utf-8-sig")


@pytest.mark.parametrize(
    "words",
    [
        ["p/main.eml"],
        ["run", "p"],
        ["p.json"],
        ["--engine", "cpython", "p.json"],
        ["-"],
        ["run", "-c", MODULES["main.eml"]],
        ["run", "--engine", "cpython", "-c", MODULES["main.eml"]],
    ],
    ids=lambda words: " ".join(words)[:24],
)
def test_every_way_runs_it_with_its_imports_and_arguments(interp, words):
    ran = interp(*words, "-h", "--", "x", typed=MODULES["main.eml"])
    assert ran == (0, "(5, ['-h', '--', 'x'])\n", "")


def test_the_text_may_start_with_a_dash(interp):
    assert interp("-c", "-1^0") == (0, "-1\n", "")


def test_a_script_with_a_shebang_runs(tmp_path):
    script = tmp_path / "check"
    script.write_text("#!/usr/bin/env eml-interp\nimport sys\nsys.argv^0")
    script.chmod(0o755)
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["./check", "--version"], cwd=tmp_path, env=env)
    assert printed == b"['./check', '--version']\n"


def test_no_arguments_open_the_repl(interp):
    assert interp(typed="6 * 7\n") == (0, "42\n", "")


def test_version(interp):
    assert interp("--version") == (0, f"eml-interp {version('eml-conformance')}\n", "")


def test_a_traceback_shows_the_lines_of_a_bundle(interp, tmp_path):
    bundle = {"entry": "a.eml", "modules": [{"name": "a.eml", "eml": "\n[][0]"}]}
    (tmp_path / "p.json").write_text(json.dumps(bundle))
    assert 'File "p.json/a.eml", line 2, in <module>\n    [][0]\n' in interp("p.json").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON: Expecting property name enclosed in double quotes: line 1"),
        ('{"a": 1}', "not an EML bundle"),
        ('{"modules": [{"name": "main.eml"}]}', "modules[0].eml: missing"),
        (
            '{"modules": [{"name": "../a.eml", "eml": ""}]}',
            "modules[0].name: '../a.eml' is not a plain file name",
        ),
        ('{"modules": [{"name": "a.eml", "eml": ""}]}', "entry: the bundle has no module 'main"),
    ],
)
def test_a_damaged_bundle_is_explained(interp, tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    ran = interp("run", "p.json")
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith(f"eml-interp: p.json: {cause}")


@pytest.mark.parametrize("program", ["p", "p.json"])
def test_a_whole_program_is_transpiled_to_a_folder(interp, tmp_path, program):
    assert interp("transpile", program, "-o", "out/py") == (0, "", "")
    assert subprocess.check_output([sys.executable, tmp_path / "out/py/main.py"]) == b"(5, [])\n"
