"""The faults of faults.toml, from a session of 60 lines to the guilty line and the least input."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.scaffolding import ROOT, Suite, linux_only

pytestmark = linux_only

PLAN = tomllib.loads(Path(__file__).with_name("faults.toml").read_text("utf-8"))
FAULTS, GAME = PLAN["faults"], "pig-dice-game"
OTHER = {"reference": "corpus", "corpus": "reference"}
RUNS = {"reference": "reference", "corpus": "interp"}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("sound"))
    for part in OTHER:
        shutil.copytree(ROOT / part / GAME, suite.root / part / GAME)
    suite.write(
        {f"sessions/{GAME}/checks.py": (ROOT / "sessions" / GAME / "checks.py").read_bytes()}
    )
    typed = "".join(f"{line}\n" for line in PLAN["session"]).encode()
    assert typed.count(b"\n") == 60
    suite.write({"typed": typed})
    assert suite.run("record", f"{GAME}/long", "--input", suite.root / "typed").status == 0
    return suite


@pytest.fixture
def plant(sound, suite):
    def plant(fault, part):
        file, old, new = FAULTS[fault][part]["plant"]
        suite.write(sound.files()).replace(f"{part}/{GAME}/{file}", old.encode(), new.encode())

    return plant


@pytest.mark.parametrize("part", OTHER)
@pytest.mark.parametrize("fault", FAULTS)
def test_explain_names_the_line_on_both_sides(suite, plant, fault, part):
    def place(part, state):
        file, text = FAULTS[fault][part][state]
        before, found, _ = suite.read(f"{part}/{GAME}/{file}").rpartition(text.encode())
        assert found
        return f"{suite.root}/{part}/{GAME}/{file}", str(before.count(b"\n") + 1)

    plant(fault, part)
    status, out, _ = suite.run("explain", f"{GAME}/long", "--seconds", "0")
    named = re.findall(r"^  (\w+) printed .*\n    at (.+?):(\d+), in ", out, re.MULTILINE)
    suspects = ["interp", "cpython"] if part == "corpus" else ["reference"]
    assert status == 1
    assert sorted(named) == sorted(
        [
            *((name, *place(part, "faulty")) for name in suspects),
            (RUNS[OTHER[part]], *place(OTHER[part], "sound")),
        ]
    )
    assert ("most frequent face: recorded 2, got 4" in out) == (fault == "tie-to-highest")


# benchmarks/shrinking.py requires the same of all ten.
@pytest.mark.parametrize(
    ("fault", "part"), [("tie-to-highest", "corpus"), ("name-length", "reference")]
)
def test_shrink_reaches_the_minimal_input(suite, plant, fault, part):
    plant(fault, part)
    status, out, _ = suite.run("shrink", f"{GAME}/long", "--seconds", "400", "--save", "small")
    assert status == 1
    assert (
        suite.read(f"sessions/{GAME}/small.in").decode().split("\n")[:-1]
        == FAULTS[fault]["minimal"]
    )
    assert f"with the screen of {RUNS[OTHER[part]]}:" in out
