"""How much Pig's sessions pin down. All of `mutate` is too long for a test; see docs/proof.md."""

import re
import shutil

import pytest

from tests.scaffolding import ROOT, harness


@pytest.mark.parametrize(("edition", "port"), [("ours", "reference"), ("original", None)])
def test_they_run_every_statement_and_branch(edition, port, request):
    target = "pig-dice-game" if edition == "ours" else request.getfixturevalue("bundle_file")
    names = ["--impl", "interp", *(["--impl", port] if port else [])]
    ran = harness("coverage", target, *names, "--fail-under", 100)
    assert (ran.status, ran.out.count("(100.0%)")) == (0, 4 if port else 2)


def test_the_simulators_short_sessions_miss_only_the_branches_that_the_full_one_takes(suite):
    for part in ("reference/pig-strategies", "sessions/pig-strategies"):
        shutil.copytree(ROOT / part, suite.root / part, ignore=shutil.ignore_patterns("full.*"))
    ran = suite.run("coverage", "pig-strategies", "--impl", "reference")
    missed = re.findall(r"never went on to line \d+: (.*)", ran.out)
    assert (ran.status, ran.out.count("(100.0%)")) == (0, 1)
    assert missed == ["if arguments:", "if len(arguments) == 2:"]
