"""The options of `eml-interp check`, and the modules that it reads."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def write(folder, **texts):
    for name, text in texts.items():
        (folder / f"{name}.eml").write_bytes(text.encode())


def places(ran):
    return [(d["file"], d["line"], d["code"]) for d in json.loads(ran.out)["diagnostics"]]


@pytest.mark.parametrize(
    ("text", "flag", "status"),
    [
        ("1^0", "--strict", 0),
        ("nowhere^0", "--portable", 0),
        ("nowhere^0", "--strict", 1),
        ("@odd\ndef f():\n  pass", "--strict", 1),
        ("1e3^0", "--strict", 0),
        ("1e3^0", "--portable", 1),
        ("1e3^0\nbreak", "--portable", 2),
    ],
)
def test_the_exit_status(interp, tmp_path, text, flag, status):
    write(tmp_path, a=text)
    assert interp("check", flag, "a.eml").status == status


def test_a_byte_order_mark_is_not_hidden_by_the_cache(interp, tmp_path):
    write(tmp_path, a="1^0", b="\ufeff1^0", c="1^0")
    assert places(interp("check", "--portable", "--json", ".")) == [
        ("b.eml", 1, "W_UPSTREAM_REJECTS")
    ]


def test_the_imports_of_a_broken_module_are_checked_too(interp, tmp_path):
    write(tmp_path, a="1 2\nimport b\n3 4", b="import c\nimport a\n$", c="nowhere\nbreak")
    assert places(interp("check", "--json", "a.eml")) == [
        ("a.eml", 1, "E_PARSE"),
        ("a.eml", 3, "E_PARSE"),
        ("b.eml", 3, "E_LEX"),
        ("c.eml", 1, "HINT"),
        ("c.eml", 2, "E_BREAK_OUTSIDE_LOOP"),
    ]


def test_each_subfolder_and_bundle_has_modules_of_its_own(interp, tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        write(tmp_path / name, main="import m\nm.one", m=f"1 => {name}")
    modules = [{"name": "main.eml", "eml": "import m\n\nm.one"}, {"name": "m.eml", "eml": ""}]
    (tmp_path / "b.json").write_text(json.dumps({"modules": modules}))
    assert places(interp("check", "--json", ".", "two/main.eml", "b.json")) == [
        ("two/main.eml", 2, "HINT"),
        ("b.json/main.eml", 3, "HINT"),
    ]


def test_an_import_is_sought_among_files_that_are_not_checked(interp, tmp_path):
    folder = tmp_path / "game"  # Not the working folder, where Python would look too.
    (folder / "package").mkdir(parents=True)
    write(
        folder, a="import mony\nimport script\nimport package\nimport broken", money="", broken="$"
    )
    (folder / "script.py").write_text("raise SystemExit(9)")
    found = json.loads(interp("check", "--json", "game/a.eml").out)["diagnostics"]
    assert [(d["line"], d["hint"]) for d in found if d["code"] == "HINT"] == [
        (1, "did you mean `money`?")
    ]


def test_json_is_all_that_goes_to_stdout(interp, tmp_path):
    write(tmp_path, a="1 => total\n'é' + totl")
    ran = interp("check", "--json", "missing.eml", "a.eml")
    assert (ran.status, "missing.eml: No such file" in ran.err) == (2, True)
    assert json.loads(ran.out) == {
        "version": 1,
        "ok": False,
        "diagnostics": [
            {
                "file": "a.eml",
                "line": 2,
                "column": 7,
                "code": "HINT",
                "severity": "hint",
                "message": "'totl' is not defined",
                "hint": "did you mean `total`?",
            }
        ],
    }


def test_the_benchmarks_get_no_hint(interp):
    assert interp("check", "--strict", ROOT / "benchmarks" / "programs") == (0, "", "")


def test_the_corpus_the_examples_and_a_new_suite_are_portable(interp, tmp_path):
    subprocess.run([sys.executable, "-m", "harness", "init", "new"], cwd=tmp_path, check=True)
    examples = sorted(ROOT.glob("examples/**/*.eml"))
    assert interp("check", "--portable", "--strict", "new", ROOT / "corpus", *examples) == (
        0,
        "",
        "",
    )
