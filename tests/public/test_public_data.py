"""EML's public programs and fixtures, read in place."""

import json
import sys

import eml_interp
from eml_interp.python.transpiler import expand
from tests.scaffolding import check


def records(shared, name):
    lines = (shared / "eml-suite" / name).read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def test_the_public_suite_expands_as_published_and_conforms_on_both_engines(shared):
    """One test, as loading a program also fills the cache, which halves the time of its runs."""
    expansions = records(shared, "expansions.jsonl")
    assert len(expansions) == 405
    for each in expansions:
        program = eml_interp.load(shared / "eml-suite/corpus" / each["name"] / "main.eml")
        assert expand(program.entry).text == each["python"], each["name"]

    checked = check("--suite", shared / "eml-suite", env={})  # A small worker forks sooner.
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
