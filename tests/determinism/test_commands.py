"""What `record` saves by itself, and what reports and bundles make of it."""

import json
import tomllib
from datetime import UTC, datetime

import pytest

from harness.run.determinism import DEFAULT_CLOCK, libfaketime
from tests.scaffolding import check, harness

ROLL = 'import random\ninput("? ")\nprint(random.randint(1, 10**6))\ninput("? ")\nrandom.random()\n'
has_libfaketime = pytest.mark.skipif(not libfaketime(), reason="libfaketime is not installed")


def port(*command, name="port"):
    return f'[implementations.{name}]\ncommand = {json.dumps(command)}\nprograms = ["p"]\n'


def settings(suite):
    return tomllib.loads(suite.files().get("sessions/p/c.toml", b"").decode())


@pytest.mark.parametrize(
    ("program", "words", "saved"),
    [
        ("import random; random.random()", (), {"seed": 1}),
        ("import time; time.sleep(600)", (), {"clock": DEFAULT_CLOCK}),
        (
            "import logging; logging.basicConfig(format='%(asctime)s'); logging.error('')",
            (),
            {"clock": DEFAULT_CLOCK},
        ),
        (
            "import asyncio, logging, random, tempfile; random.seed(5); print(random.random())\n"
            "tempfile.mkdtemp(); logging.error('x'); asyncio.run(asyncio.sleep(0))",
            (),
            {},
        ),
        (
            "print()",
            ("--seed", "0", "--clock", "2026-01-01"),
            {"seed": 0, "clock": datetime(2026, 1, 1, tzinfo=UTC)},
        ),
    ],
    ids=["draws", "sleeps", "a library shows the time", "neither", "given"],
)
def test_record_saves_what_the_program_needs_and_no_more(suite, program, words, saved):
    suite.write({"reference/p/main.py": program})
    assert suite.run("record", "p/c", *words).status == 0
    assert settings(suite) == saved


@has_libfaketime
def test_record_gives_a_clock_to_a_compiled_program_that_shows_the_time(suite):
    suite.write({"conformance.toml": port("date", "+%F")})
    assert suite.run("record", "p/c").status == 0
    assert suite.read("sessions/p/c.screen") == b"2025-02-03\n"


@pytest.mark.parametrize(("form", "reason"), [("+%s", "disagrees"), ("+%F", "today's date")])
def test_record_refuses_a_program_that_shows_a_time_which_it_cannot_set(suite, form, reason):
    suite.write({"conformance.toml": port("env", "-u", "LD_PRELOAD", "date", form)})
    ran = suite.run("record", "p/c")
    assert (ran.status, list(suite.files())) == (1, ["conformance.toml"])
    assert reason in ran.err


def test_a_divergence_says_how_much_was_drawn_and_spares_what_is_not_covered(suite):
    early = port("{python}", "{suite}/early.py", name="early")
    shell = port("sh", "-c", 'printf "? "; read x; echo 4', name="shell")
    suite.write(
        {
            "reference/p/main.py": ROLL,
            "early.py": "import random\nrandom.random()\n" + ROLL,
            "conformance.toml": early + shell,
        }
    )
    suite.run("record", "p/c", "--seed", "7", typed=b"a\nb\n")
    checked = suite.check()
    assert "equal (seeded)" in checked.out
    assert "early had drawn 2 numbers, and reference 1." in checked.out
    assert "The seed did not reach shell" in checked.result("shell")["notes"][0]
    assert checked.result("shell")["odd_ones_out"] == ["early"]
    assert [checked.result("reference")[key] for key in ("seed", "drawn")] == [7, 2]


def test_a_bundle_carries_both(suite, tmp_path):
    program = "import random\nimport time\nrandom.random()^0\ntime.time()^0\n"
    suite.write({"corpus/p/main.eml": program})
    suite.run("record", "p/c", "--seed", "7", "--clock", "2026-01-01T10:00:00+01:00")
    assert suite.read("sessions/p/c.screen") == b"0.3898297483912715\n1767258000.0\n"
    assert suite.run("export", "p", "-o", bundle := tmp_path / "p.json").status == 0
    (other := tmp_path / "other").mkdir()
    assert harness("import", bundle, "--suite", other).status == 0
    assert (other / "sessions/p/c.toml").read_bytes() == suite.read("sessions/p/c.toml")
    assert check(bundle, "--suite", other).status == 0


@pytest.mark.parametrize("line", ["seed = -1", "seed = true", "clock = 7", "clock = 1969-01-01"])
def test_a_bad_value_is_named(greet, line):
    ran = greet.write({"sessions/greet/ann.toml": line}).run("list")
    assert ran.status == 2
    assert f"ann.toml: {line.split()[0]}: " in ran.err
