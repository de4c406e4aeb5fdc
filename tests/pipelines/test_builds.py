"""`build`, `env` and `commands`, and the example suite."""

import re

import pytest

from tests.scaffolding import ROOT, check, needs, status_of

CONFIG = """[implementations.sh]
build = ["sh", "{suite}/build.sh", "{suite}", "{build}"]
command = ["sh", "{build}/main"]
env = { WORD = "hi from {program}" }
"""
BUILD = 'echo >> "$1/../notes/builds"; sh -n "$1/main.sh" && cp "$1/main.sh" "$2/main"'


@pytest.fixture
def port(suite, notes):
    for name in "abcd":
        suite.write({f"sessions/p/{name}.in": "", f"sessions/p/{name}.screen": "hi from p\n"})
    return suite.write({"conformance.toml": CONFIG, "build.sh": BUILD, "main.sh": "echo $WORD"})


def builds(suite):
    return len(suite.read("../notes/builds"))


def test_the_build_runs_once_and_outside_the_suite(port):
    before = port.files()
    assert (port.run("list").status, (port.root / "../notes/builds").exists()) == (0, False)
    assert (port.check("-j3").status, builds(port), port.files()) == (0, 1, before)
    assert port.run("play", "p").out == "hi from p\n"


def test_it_runs_once_under_xdist(port):
    assert ("4 passed" in port.pytest("-n2", "--eml-suite", ".").out, builds(port)) == (True, 1)


def test_after_a_failed_build_nothing_stale_is_run(port):
    with port.at_a_terminal("check", "--watch", env={"NO_COLOR": "1"}) as child:
        child.expect_exact("PASS 4 runs")
        child.expect_exact("Watching")
        port.write({"main.sh": "echo ("})
        child.expect_exact("FAIL 4 runs: 4 error")
        assert re.search(rb"(?s)its build failed with status 2.*main.sh.*rror", child.before)
        child.sendintr()
        assert status_of(child) == 130
    assert builds(port) == 2


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("command = ['{build}/x']", "x.build: missing, although a command uses {build}"),
        ("commands.p = []", "x.commands.p: expected a program and its arguments"),
        ("commands.q = ['true']", "x.commands: no program 'q'"),
        ("command = ['true']\nenv.A = 1", "x.env.A: expected a string"),
    ],
)
def test_a_wrong_table(port, config, message):
    checked = port.write({"conformance.toml": f"[implementations.x]\n{config}"}).check()
    assert (checked.status, message in checked.err) == (2, True)


@needs("cc")
@needs("node")
@needs("perl")
def test_the_examples_conform():
    checked = check("--suite", ROOT / "examples", "--strict")
    assert (checked.status, len(checked.verdicts), checked.err) == (0, 24, "")


def test_advice_on_a_built_port_can_be_followed(port):
    wrong = port.write({"main.sh": "echo no"}).run("explain", "p/a", "--seconds", 0)
    assert ("To reproduce" in wrong.out, "{build}" in wrong.out) == (True, False)
    unbuilt = port.write({"main.sh": "if"}).run("check", "p/a")
    assert ("could not be run" in unbuilt.out, "To see why" in unbuilt.out) == (True, False)
    port.write({"main.sh": ""}).replace("conformance.toml", b'"sh", "{build}/main"', b'"./main"')
    assert "one that the build step made with {build}" in port.run("check", "p/a").out
