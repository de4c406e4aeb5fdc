"""Each kind of program in benchmarks/kinds, in its right and its subtly wrong version."""

import runpy

from tests.scaffolding import ROOT, linux_only, needs


@linux_only
@needs("node")
@needs("javac")
def test_no_verdict_is_false_and_none_rests_on_a_timer_unless_it_has_diverged(monkeypatch):
    monkeypatch.setenv("GREETING_SOCKET", "")
    steadiness = runpy.run_path(ROOT / "benchmarks" / "steadiness.py")
    report = steadiness["check_kinds"](repeats=1, jobs=3)
    runs = [(row.label, result) for row in report.rows for result in row.results]
    assert len(runs) == 24
    assert [label for label, result in runs if steadiness["is_false"](result)] == []
    assert {r.transcript.pacing for _, r in runs if r.matches_recording} == {"auto"}
