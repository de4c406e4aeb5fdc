"""What a pipeline reads: shards, JUnit, annotations and logs."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.suite.model import Case, Expected, Input, Program, SuiteError
from harness.suite.selection import Shard
from tests.scaffolding import status_of

PORT = "reference/greet/main.py"
HOSTILE = r"""import sys
input("name? ")
sys.stdout.buffer.write(b"Hello\0\x1b[2J\x9b\xff\xef\xbf\xbe<&]]>50% ##[error]x\r\n::warning::y\n")
"""


def program_of(*names):
    return Program("p", Path(), (), tuple(Case(name, Input(), Expected()) for name in names))


def names_in(shard, *names):
    return [case.name for program in shard.of([program_of(*names)]) for case in program.cases]


class TestShards:
    @pytest.mark.parametrize("count", [1, 2, 7])
    def test_they_are_disjoint_complete_and_even(self, count):
        names = [f"case-{number}" for number in range(700)]
        parts = [names_in(Shard(index + 1, count), *names) for index in range(count)]
        assert sorted(name for part in parts for name in part) == sorted(names)
        assert min(map(len, parts)) > 0.75 * 700 / count

    def test_a_case_stays_in_its_shard_whatever_else_is_added(self):
        assert names_in(Shard(2, 3), *"abcdefghijkl") == [*"abcjkl"]
        assert names_in(Shard(2, 3), *"lcd") == [*"lc"]

    def test_an_empty_one_is_an_error_only_if_there_are_more_shards_than_cases(self):
        assert names_in(Shard(1, 3), *"abc") == []
        with pytest.raises(SuiteError, match="3 shards are too many for 2 cases"):
            names_in(Shard(1, 3), *"ab")

    def test_on_the_command_line(self, greet):
        greet.write({"sessions/greet/bo.in": "Ann", "sessions/greet/bo.screen": "other"})
        first, second = (greet.check("--shard", f"{index}/2") for index in (1, 2))
        assert (
            len(first.verdicts | second.verdicts) == len(first.verdicts) + len(second.verdicts) == 6
        )
        assert sorted([first.status, second.status]) == [0, 1]


def test_junit_is_valid_whatever_a_screen_holds(greet, tmp_path):
    config = """
        implementations.gone.command = ["no-such-command"]
        implementations.odd.command = ["true"]
        known = [{case = "greet/ann", implementation = "odd", reason = "\\u001b<b>"}]
    """
    greet.write({PORT: HOSTILE, "conformance.toml": config})
    ran = greet.run("check", "--junit", tmp_path / "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    counts = [root.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert (ran.status, counts) == (1, ["5", "1", "1", "1"])
    outcomes = {test.get("name"): [each.tag for each in test][:1] for test in root.iter("testcase")}
    assert outcomes == {
        "ann[interp]": [],
        "ann[cpython]": [],
        "ann[reference]": ["failure"],
        "ann[gone]": ["error"],
        "ann[odd]": ["skipped"],
    }
    failure = root.find(".//failure")
    assert failure.get("message") == "first difference at byte 15 (line 2, column 6)"
    assert r"Hello\x00\x1b[2J\x9b\xff\ufffe<&]]>" in failure.text
    assert "no-such-command" in root.find(".//error").get("message")


def test_an_annotation_points_at_the_line_of_the_screen(greet):
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(greet.root.parent)}
    assert "::" not in greet.run("check", env=env).out
    annotation, stop, *report, resume = (
        greet.write({PORT: HOSTILE}).run("check", env=env).out.splitlines()
    )
    assert annotation.startswith(
        "::error file=a suite/sessions/greet/ann.screen,line=2,col=6,"
        "title=greet/ann%3A reference%3A diverged::FAIL greet/ann%0A"
    )
    assert "50%25" in annotation
    assert resume == f"::{stop.removeprefix('::stop-commands::')}::"
    assert report == greet.run("check").out.splitlines()


def test_colour_is_for_terminals_that_want_it_and_a_screens_escapes_for_none(greet):
    greet.write({PORT: HOSTILE})
    styles = {}
    for no_color in ("", "1"):
        with greet.at_a_terminal("check", env={"NO_COLOR": no_color}) as child:
            assert status_of(child) == 1
        styles[no_color] = bool(re.search(rb"\x1b\[[\d;]*m", child.before))
        assert b"\x1b[2J" not in child.before
    assert styles == {"": True, "1": False}
    ran = greet.run("check")
    assert (ran.out + ran.err).replace("\n", "").isprintable()
