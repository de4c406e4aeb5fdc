"""`check` and its portability warnings, against what upstream is recorded to do."""

import json
from collections import defaultdict
from pathlib import Path

import eml_interp


def records(shared, name):
    return [json.loads(line) for line in (shared / "eml-suite" / name).read_bytes().splitlines()]


def prediction(text):
    codes = {each.code for each in eml_interp.check(text, portable=True)}
    if any(code.startswith("E_") for code in codes):
        return "invalid"
    if "W_UPSTREAM_REJECTS" in codes:
        return "rejected"
    return "differs" if "W_UPSTREAM_DIFFERS" in codes else "same"


def test_the_recorded_runs_of_upstreams_transpiler(shared, run, engine):
    cases = records(shared, "portability.jsonl")
    assert len(cases) == 52
    for case in cases:
        ran = run(case["eml"], engine=engine)
        raised = ran.err.splitlines()[-1].partition(":")[0] if ran.status else None
        expected = "rejected"
        if case["upstream"] == "runs":
            is_same = (ran.out, raised) == (case["stdout"], case.get("raises"))
            expected = "same" if is_same else "differs"
        assert prediction(case["eml"]) == expected, case["eml"]


def test_the_edge_cases(shared):
    for case in records(shared, "edge-cases.jsonl"):
        note = case.get("upstream", "")
        expected = "invalid" if "error" in case else "same"
        if note.startswith(("rejects", "its transpiled Python")):
            expected = "rejected" if note.startswith("rejects") else "differs"
        assert prediction(case["eml"]) == expected, case["name"]


def test_the_public_programs_get_their_own_warnings_and_no_hint(shared, interp):
    ran = interp("check", "--portable", "--json", shared / "eml-suite" / "corpus")
    found = defaultdict(list)
    for each in json.loads(ran.out)["diagnostics"]:
        assert each["severity"] == "warning", each
        found[Path(each["file"]).parent.name].append(each["code"])
    for each in records(shared, "expansions.jsonl"):
        codes = found.pop(each["name"], [])
        warnings = [code for code in codes if code != "W_UPSTREAM_DIFFERS"]
        assert warnings == each["warnings"], each["name"]
        assert (codes != warnings) == ("upstream_drops_grouping" in each), each["name"]
    assert not found


def test_the_published_bundle_is_portable(interp, bundle_file):
    assert interp("check", "--portable", "--strict", bundle_file) == (0, "", "")
