"""What looks checked, and is not, fails."""

import shutil

import pytest

import harness as api
from tests.scaffolding import harness, needs, run_without

CHECKS = "sessions/greet/checks.py"


@pytest.mark.parametrize(
    "words",
    [
        "check",
        "check pig-dice-game",
        "coverage pig-dice-game",
        "explain pig-dice-game/basic",
        "explore pig-dice-game",
        "fuzz",
        "mutate pig-dice-game",
        "shrink pig-dice-game/basic",
    ],
)
def test_outside_a_suite_there_is_no_verdict(tmp_path, words):
    ran = harness(*words.split(), cwd=tmp_path)
    assert (ran.status, ran.out, "--shipped" in ran.err) == (2, "", True)


def test_the_shipped_suite_is_checked_by_name_and_never_written_to(greet):
    words = ("pig-dice-game/basic", "--shipped")
    ran = harness("check", *words, "--impl", "reference", cwd=greet.root)
    assert (ran.status, "PASS 1 run: 1 equal" in ran.out) == (0, True)
    ran = harness("update", *words, "--yes", cwd=greet.root)
    assert (ran.status, "is not written to" in ran.err) == (2, True)


@pytest.mark.parametrize("targets", [(), ("greet",)], ids=["whole", "named"])
@pytest.mark.parametrize(
    "name",
    [
        "reference/greet/greet.py",
        "reference/greet/Main.py",
        "reference/Greet/main.py",
        "reference/gret/main.py",
        "reference/greet_py/greet.py",
        "reference/main.py",
        "references/greet/main.py",
        "Conformance.toml",
        "conformance.toml.txt",
        "sessions/conformance.toml",
        "sessions/greet/conformance.py",
        "sessions/greet/ann.TOML",
        "sessions/greet/ann.toml.txt",
        "sessions/greet/ann.After/file",
        "sessions/greet/bob.scren",
    ],
)
def test_a_misnamed_file_fails_the_check(greet, name, targets):
    shutil.rmtree(greet.root / "reference")
    checked = greet.write({name: ""}).check("--impl", "interp", *targets)
    assert (checked.status, checked.verdicts) == (2, {("ann", "interp"): "equal"})
    assert (checked.report["conforms"], bool(checked.report["errors"])) == (False, True)


@pytest.mark.parametrize(
    "name",
    [
        "reference/common/words.py",
        "reference/README.md",
        "reference/ruff.toml",
        "sessions/greet/README.md",
        "sessions/greet/ann.md",
        "sessions/greet/words.ini",
        "sessions/greet/ann.screen.orig",
        "conformance.html",
        "conformance.toml.bak",
    ],
)
def test_other_files_are_no_mistake(greet, name):
    checked = greet.write({name: ""}).check("--strict", "--impl", "reference")
    assert (checked.status, checked.err) == (0, "")


@needs("setpriv")
@pytest.mark.parametrize("folder", ["reference", "reference/greet"])
def test_a_port_in_a_folder_that_cannot_be_searched(greet, folder):
    (greet.root / folder).chmod(0o644)
    ran = run_without(["dac_override", "dac_read_search"], "check", "--suite", greet.root)
    (greet.root / folder).chmod(0o755)
    assert (ran.status, "Permission denied" in ran.err) == (2, True)


def test_a_named_program_whose_port_is_a_link_that_leads_nowhere(greet):
    shutil.rmtree(greet.root / "reference/greet")
    (greet.root / "reference/greet").symlink_to("nowhere")
    checked = greet.check("greet")
    assert (checked.status, "reference/greet has no main.py" in checked.err) == (2, True)


MISTAKES = {
    "has no sessions": {"reference/other/main.py": ""},
    "other/a.screen: missing": {"reference/other/main.py": "", "sessions/other/a.in": ""},
    "verifies nothing": {CHECKS: "def check(*_): return []"},
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_fails_the_shards_the_api_and_the_plugin(greet, cause):
    for suffix in ("in", "screen"):  # A case for the other shard.
        greet.write({f"sessions/greet/cy.{suffix}": greet.read(f"sessions/greet/ann.{suffix}")})
    greet.write(MISTAKES[cause])
    shards = [greet.check("--impl", "reference", "--shard", f"{n}/2") for n in (1, 2)]
    assert [(each.status, cause in each.err) for each in shards] == [(2, True)] * 2
    assert [list(each.verdicts.values()) for each in shards] == [["equal"]] * 2

    try:
        report = api.check(greet.root, implementations=["reference"])
        faults = () if report.conforms else report.errors
    except api.SuiteError as error:
        faults = error.args
    assert cause in "".join(faults)

    ran = greet.pytest("--eml-suite=.", "-k", "ann and reference")
    assert (ran.status, cause in ran.out) == (1, True)


@pytest.mark.parametrize("files", [{"a.toml": "args = ["}, {"checks.py": "def check("}], ids=str)
def test_a_mistake_in_one_program_does_not_stop_the_check_of_another(greet, files):
    files = {"a.in": "", "a.screen": "", **files}
    greet.write({f"sessions/other/{name}": text for name, text in files.items()})
    greet.write({"reference/other/main.py": ""})
    whole, named = (greet.check("--impl", "reference", *words) for words in ((), ("greet",)))
    assert (whole.status, named.status) == (2, 0)
    assert whole.verdicts == named.verdicts == {("ann", "reference"): "equal"}
