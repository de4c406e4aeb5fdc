"""What a pipeline reads: shards, JUnit, annotations and logs."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.cli.destinations import vet
from harness.suite.errors import SuiteError
from harness.suite.model import Case, Expected, Input, Program, Selection
from harness.suite.selection import Shard
from tests.scaffolding import status_of

PORT = "reference/greet/main.py"
HOSTILE = r"""import sys
input("name? ")
sys.stdout.buffer.write(b"Hello\0\x1b[2J\x9b\xff\xef\xbf\xbe<&]]>50% ##[error]x\r\n::warning::y\n")
"""


def program_of(*names):
    return Selection(Program("p", Path(), ()), tuple(Case(n, Input(), Expected()) for n in names))


def names_in(shard, *names):
    return [case.name for each in shard.of([program_of(*names)]) for case in each.cases]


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
        [[known]]
        case = "greet/ann"
        implementation = "odd"
        reason = "\\u001b<b>"
        screen = "odd.screen"
    """
    ending = 'ending = {how = "exited", status = 0, keystrokes = 0}'
    greet.write({"odd.screen": "", "odd.screen.toml": ending})
    greet.write({PORT: HOSTILE, "conformance.toml": config})
    ran = greet.run("check", "--junit", tmp_path / "junit.xml")
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    counts = [root[0].get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert (ran.status, counts) == (1, ["5", "1", "1", "1"])
    # Jenkins's junit-10.xsd allows no other attribute on the root.
    assert root.attrib.keys() == {"name", "time", "tests", "failures", "errors"}
    assert [root.get(key) for key in ("tests", "failures", "errors")] == counts[:3]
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


@pytest.mark.parametrize(
    ("option", "name", "parse"),
    [
        ("--json", "-", json.loads),
        ("--junit", "-", ElementTree.fromstring),
        ("--json", "/dev/stdout", json.loads),
    ],
)
def test_a_report_on_standard_output_has_it_to_itself(greet, option, name, parse):
    greet.write({PORT: HOSTILE})
    ran = greet.run("check", "--impl=reference", option, name, env={"GITHUB_ACTIONS": "true"})
    assert len(parse(ran.out)) > 0
    assert ran.err.startswith("::error ")
    assert "\nFAIL 1 run: 1 diverged\n" in ran.err


@pytest.mark.parametrize(
    "name",
    [
        "sessions/greet/ann.screen",
        "sessions/greet/ann.after/saved.json",
        "reference/greet/main.py",
        "reference/greet/words.txt",
        "ports/greet.C",
    ],
)
def test_a_report_replaces_no_part_of_a_suite_even_through_a_link(greet, tmp_path, name):
    file = greet.write({name: "kept"}).root / name
    (tmp_path / "link.json").symlink_to(file)
    (tmp_path / "folder").symlink_to(file.parent)
    for path in (file, tmp_path / "link.json", tmp_path / "folder" / file.name):
        with pytest.raises(FileExistsError, match="will not be overwritten"):
            vet(path, "json")


def test_an_earlier_report_is_replaced_and_a_hard_link_is_not_written_through(greet):
    earlier = b'{"version": 1, "conforms": false}'
    (report := greet.root / "report.json").write_bytes(earlier)
    (greet.root / "kept.json").hardlink_to(report)
    assert greet.run("check", "--impl=reference", "--json", report).status == 0
    assert json.loads(report.read_bytes())["conforms"]
    assert greet.read("kept.json") == earlier


def test_strict_makes_a_warning_a_failure_in_every_report(greet, tmp_path):
    greet.write({"conformance.toml": 'redact = [{program = "idle", pattern = "x"}]'})
    lenient = greet.check("--impl=reference")
    [warning] = lenient.report["warnings"]
    assert (lenient.status, lenient.report["conforms"]) == (0, True)
    assert "no program 'idle'" in warning

    words = ["--impl=reference", "--strict", "--json", "-", "--junit", tmp_path / "junit.xml"]
    ran = greet.run("check", *words, env={"GITHUB_ACTIONS": "true"})
    assert (ran.status, json.loads(ran.out)["conforms"]) == (1, False)
    assert "FAIL 1 run: 1 equal; 1 warning, which --strict makes a failure" in ran.err
    assert f"::error title=1 warning::{warning}" in ran.err
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text == warning


def test_annotations_past_the_ten_that_github_shows_are_counted(suite):
    suite.write({"conformance.toml": 'implementations.x.command = ["true"]'})
    for number in range(13):
        suite.write({f"sessions/p/{number}.in": "", f"sessions/p/{number}.screen": str(number)})
    out = suite.run("check", env={"GITHUB_ACTIONS": "true"}).out
    assert out.count("::error ") == 10
    assert "::notice title=13 failures::3 more failures in the log" in out
