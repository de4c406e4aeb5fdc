"""`harness.check` and `harness.record`."""

import re

import pytest

import harness
from tests.scaffolding import ROOT
from tests.scaffolding import harness as command


def test_the_manuals_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command("init", "demo", cwd=tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text())[1], {})
    assert (tmp_path / "demo/sessions/greet/bo.screen").read_bytes() == b"name? Bo\nHello, Bo!\n"
    assert capsys.readouterr().out.splitlines()[3:5] == [
        "greet/bo interp equal",
        "greet/bo reference equal",
    ]


def test_a_divergence_is_a_typed_result(greet):
    greet.replace("reference/greet/main.py", b"Hello", b"Hullo")
    report = harness.check(greet.root, implementations=["reference"])
    [result] = report.results
    assert (report.conforms, result.verdict) == (False, harness.Verdict.DIVERGED)
    assert (result.divergence.line, result.divergence.column) == (2, 2)
    assert result.transcript.output == b"name? Ann\nHullo, Ann!\n"


def test_faults_are_exceptions(greet):
    with pytest.raises(harness.SuiteError, match="did you mean 'greet'"):
        harness.check(greet.root, targets=["gret"])
    greet.write({"reference/greet/main.py": "import os; os.abort()"})
    with pytest.raises(harness.RefusedError, match="SIGABRT"):
        harness.record(greet.root, "greet/new", implementation="reference")
    assert not list(greet.root.glob("sessions/greet/new*"))


def test_every_public_name_exists():
    assert [getattr(harness, name).__name__ for name in harness.__all__] == harness.__all__
