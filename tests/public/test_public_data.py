"""EML's public programs and fixtures, read in place."""

import json
import sys
from functools import lru_cache

import pytest

import eml_interp
from eml_interp.analysis import passes
from eml_interp.cli.commands import run_command
from eml_interp.python.engine import compiled
from eml_interp.python.transpiler import expand
from tests.scaffolding import Suite


def records(shared, name):
    lines = (shared / "eml-suite" / name).read_bytes().splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.usefixtures("_in_process")
def test_the_public_suite_expands_warns_and_conforms_as_published(shared, monkeypatch, capsys):
    """One test, so that each program is parsed once. That also fills the cache for its runs."""
    monkeypatch.setattr(passes, "parse", lru_cache(1)(passes.parse))
    expansions = {each["name"]: each for each in records(shared, "expansions.jsonl")}
    assert len(expansions) == 405
    for file in shared.glob("eml-suite/corpus/*/main.eml"):
        each = expansions.pop(file.parent.name, {"warnings": []})
        module = eml_interp.load(file).entry
        compiled(module)
        assert "python" not in each or expand(module).text == each["python"], file

        run_command(["check", "--portable", "--json", str(file.parent)])
        found = json.loads(capsys.readouterr().out)["diagnostics"]
        assert {diagnostic["severity"] for diagnostic in found} <= {"warning"}, found
        codes = [d["code"] for d in found if d["code"] != "W_UPSTREAM_DIFFERS"]
        assert codes == each["warnings"], file
        assert (len(codes) < len(found)) == ("upstream_drops_grouping" in each), file
    assert not expansions

    checked = Suite(shared / "eml-suite").check()
    results = checked.report["results"]
    others = [(r["implementation"], r["verdict"]) for r in results if r["verdict"] != "equal"]
    known = {(3, 11): 7, (3, 12): 2, (3, 13): 2}.get(sys.version_info[:2], 0)
    assert checked.status == 0, checked.out[-5000:]
    assert len(results) == 2 * 406
    assert others == [("cpython", "known")] * known


def test_mappings(shared):
    mappings = records(shared, "mappings.jsonl")
    assert len(mappings) == 29
    assert [eml_interp.transpile(m["eml"]) for m in mappings] == [m["python"] for m in mappings]


def test_the_pig_modules_expand_to_their_published_python(bundle):
    modules = bundle["modules"]
    assert len(modules) == 4
    assert [eml_interp.transpile(m["eml"]) for m in modules] == [m["python"] for m in modules]


def test_edge_cases(shared, run, engine):
    cases = records(shared, "edge-cases.jsonl")
    assert len(cases) == 82
    for case in cases:
        try:
            ran = run(case["eml"], engine=engine)
        except eml_interp.CompileError as error:
            actual = {"error": error.diagnostics[0].code}
        else:
            warnings = [d.code for d in eml_interp.check(case["eml"]) if d.code != "HINT"]
            raised = ran.status and ran.err.splitlines()[-1].partition(":")[0]
            optional = {"raises": raised, "warnings": warnings}
            actual = {"stdout": ran.out} | {key: value for key, value in optional.items() if value}
        expected = {k: v for k, v in case.items() if k not in ("name", "eml", "upstream")}
        assert actual == expected, case["name"]
