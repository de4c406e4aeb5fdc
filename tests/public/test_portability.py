"""`check` and its portability warnings, against what upstream is recorded to do."""

import eml_interp
from tests.public.test_public_data import records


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


def test_the_published_bundle_is_portable(interp, bundle_file):
    assert interp("check", "--portable", "--strict", bundle_file) == (0, "", "")
