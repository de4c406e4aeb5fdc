"""Whatever a verdict rests on, and whatever went wrong, shows in every kind of report."""

import html
import importlib
import json
import re
import sys
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.report.console import print_report
from harness.report.github import annotating
from harness.report.view import View
from harness.run.model import Ending, Transcript
from harness.suite.model import Case, Expected, Input, Program
from harness.suite.rules import Normalization, Rules
from harness.verdict.differences import first_divergence
from harness.verdict.judge import Verdict, judge
from harness.verdict.results import ExpansionResult, Report, Row
from tests.debugging.test_page import row
from tests.pipelines.test_plugin import run_pytest
from tests.scaffolding import Suite, linux_only

CONFIG = r"""
[implementations.sh]
command = ["sh", "{suite}/p.sh"]
programs = ["p"]

[implementations.c]
build = ["sh", "-c", "seq -f 'q.c:%g: error' 30; exit 1"]
command = ["{build}/q"]
programs = ["q"]

[[normalize]]
pattern = '\x1b\[[0-9;]*m'
replace = ""

[[known]]
case = "p/curt"
implementation = "sh"
screen = "curt.screen"
reason = "says less"
"""
SCRIPT = r"""
case $1 in
  colour) printf '\033[1mhello\033[0m\n' ;;
  curt) echo hi ;;
  files) echo hello; echo bread > list.txt; printf 'a\0c' > data.bin; echo more > extra.txt ;;
  litter) echo hello; touch litter.tmp ;;
  mute) echo hello; stty -echo ;;
  quiet) echo hello; exec "$2" -c 'import select; select.select([0], [], [], 200)' ;;
esac
"""
FILES = {"list.txt": "milk\n", "data.bin": "a\0b", "gone.txt": "lost\n"}
SHOWN = {
    "normalized": ["normalized"],
    "timer": ["timer"],
    "what was excused": ["says less", "hi"],
    "a different file": ["list.txt differs", "milk", "bread"],
    "a binary file": ["61 00 62", "61 00 63"],
    "missing and extra files": ["gone.txt is missing", "lost", "extra.txt is extra"],
    "a file that a case without .after left": ["litter.tmp is extra"],
    "the terminal": ["left the terminal"],
    "the compiler's output": ["q.c:1: error", "q.c:30: error"],
}

pytestmark = linux_only


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    suite = Suite(tmp_path_factory.mktemp("mixed"))
    suite.write({"conformance.toml": CONFIG, "p.sh": SCRIPT, "curt.screen": "hi\n"})
    for name in ("p/colour", "p/curt", "p/files", "p/litter", "p/mute", "p/quiet", "q/a", "q/b"):
        settings = (
            f'args = ["{name[2:]}", "{sys.executable}"]\n'
            + 'end = "waiting"\nsettle = 0.2\ntimeout = 300' * (name == "p/quiet")
        )
        case = {".in": "", ".screen": "hello\n", ".toml": settings}
        suite.write({f"sessions/{name}{suffix}": text for suffix, text in case.items()})
    suite.write({f"sessions/p/files.after/{name}": text for name, text in FILES.items()})

    files = {kind: suite.root / f"{kind}.out" for kind in ("json", "junit", "html", "markdown")}
    words = [f"--{kind}={file}" for kind, file in files.items()]
    ran = suite.run("check", *words, env={"GITHUB_ACTIONS": "true"})
    annotations, _, console = ran.out.partition("::stop-commands::")
    return {kind: file.read_text() for kind, file in files.items()} | {
        "console": ran.err + console,
        "annotations": annotations.replace("%0A", "\n"),
        "pytest": run_pytest(suite, "--eml-suite=.", "-n1")[0].out,
    }


@pytest.mark.parametrize(
    "kind", ["console", "json", "junit", "html", "markdown", "annotations", "pytest"]
)
def test_it_shows_everything(reports, kind):
    text = reports[kind]
    if kind == "html":
        text = html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|</?span.*?>|(<td)", r"\2", text))
    absent = {
        what: words
        for what, all_words in SHOWN.items()
        for words in all_words
        if not re.search(rf"(?<![\w/]){re.escape(words)}\b", text)
    }
    assert absent == {}


def test_the_summary_counts_normalized_and_timed_runs_apart(reports):
    totals = "8 runs: 2 equal, 1 equal once normalized, 1 known, 2 diverged, 2 error; 1 run paced"
    assert all(totals in reports[kind] for kind in ("console", "html", "markdown", "annotations"))
    assert re.search(r"p/quiet +equal \(timer\)", reports["console"])
    assert json.loads(reports["json"])["counts"]["equal once normalized"] == 1


def test_a_failed_build_is_shown_once_but_fails_each_run(reports):
    for kind in ("console", "markdown", "annotations"):
        assert reports[kind].count("q.c:30: error") == 1
        assert "1 more case with the same error: b" in reports[kind]
    assert ElementTree.fromstring(reports["junit"]).get("errors") == "2"


def test_json_has_a_field_for_each(reports):
    results = {each["case"]: each for each in json.loads(reports["json"])["results"]}
    assert [(each["name"], each["kind"]) for each in results["files"]["files"]] == [
        ("data.bin", "different"),
        ("extra.txt", "extra"),
        ("gone.txt", "missing"),
        ("list.txt", "different"),
    ]
    assert (results["quiet"]["pacing"], results["colour"]["pacing"]) == ("timer", "auto")
    assert results["colour"]["normalizations"] == [r"\x1b\[[0-9;]*m"]
    assert results["a"]["build_output"].endswith("q.c:30: error\n")
    assert len(results["mute"]["warnings"]) == 1


screens = st.lists(st.sampled_from([b"a", b"12", b"7", b" ", b"\n", b"\xff", "é".encode(), b"<"]))
RULES = Rules(
    (re.compile(r"\d+\n?"),),
    (Normalization(re.compile(r" +"), ""), Normalization(re.compile(r"\n\n"), "\n")),
)


@settings(max_examples=10)
@given(st.lists(st.tuples(screens, screens), min_size=10, max_size=10))
def test_any_screens_can_be_reported_whatever_the_rules_excuse(pairs):
    program, rows = Program("p", Path(), (), rules=RULES), []
    for number, (screen, output) in enumerate(pairs):
        case = Case(str(number), Input(), Expected(b"".join(screen)))
        transcript = Transcript(b"".join(output), Ending.EXITED, 0, implementation="x")
        rows.append(Row(program, case, (judge(program, case, transcript),)))
    view, failures = View.of(Report(tuple(rows), ())), sum(bool(each.failures) for each in rows)
    assert rendered("html", view).count('class="case failing"') == failures
    assert rendered("markdown", view).count("\n### p/") == len(view.failures)
    assert sum(1 + len(each.others) for each in view.failures) == failures
    assert len(ElementTree.fromstring(rendered("junit", view)).findall(".//failure")) == failures
    assert sum(bool(r["diff"]) for r in json.loads(rendered("json", view))["results"]) == failures


def rendered(kind, view):
    return importlib.import_module(f"harness.report.{kind}").render(view)


def test_failures_with_the_same_change_are_shown_once_in_every_format(capsys, monkeypatch):
    screens = {name: f"{name}\n== Pig to {len(name)} ==\n".encode() for name in ("a", "bb", "ccc")}
    rows = [row(name, screen, screen.replace(b"Pig", b"Hog")) for name, screen in screens.items()]
    rows.append(row("other", b"Pig\n", b"Sow\n"))
    view = View.of(report := Report(tuple(rows), ()))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    with annotating(view):
        print_report(view)
    texts = capsys.readouterr().out.split("::stop-commands::")
    texts += (rendered(kind, view) for kind in ("markdown", "junit", "html"))
    for text in (re.sub("</?span.*?>", "", text) for text in texts):
        assert (text.count("Hog"), text.count("Sow"), "ccc" in text) == (1, 1, True)
    results = [each for each in json.loads(rendered("json", view))["results"] if each["diff"]]
    first = {"target": "p/a", "implementation": "port"}
    assert [each["same_as"] for each in results] == [None, first, first, None]
    assert rendered("markdown", View.of(report, is_whole=True)).count("Hog") == 3


def test_a_further_change_or_another_number_makes_a_failure_of_its_own():
    outputs = (b"Hog 1\nend\n", b"Hog 1\nEnd\n", b"Pig 2\nend\n", b"Pig 3\nend\n")
    rows = [row(str(n), b"Pig 1\nend\n", output) for n, output in enumerate(outputs)]
    rows += (
        row("status", b"Pig 1\nend\n", outputs[0], status=3),
        row("line", b"Cow 1\n", b"Cow 2\n"),
    )
    failures = View.of(Report(tuple(rows), ())).failures
    assert [each.same_as for each in failures] == [None] * 6


@pytest.mark.parametrize("kind", ["html", "junit", "markdown"])
def test_an_expansion_that_differs_has_a_diff(kind):
    published, ours = b"x = 1\n", b"x = 2\n"
    divergence = first_divergence(published, ours)
    result = ExpansionResult("main", Verdict.DIVERGED, published, ours, divergence)
    view = View.of(Report((), ((Program("p", Path(), ()), result),)))
    text = re.sub("</?span.*?>", "", rendered(kind, view))
    assert re.search(r"(?s)expansion of main.*published Python.*x = 1.*x = 2", text)


def test_a_long_annotation_keeps_its_start_and_its_end(capsys, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    wide = row("c", ("é" * 110 + "\n").encode() * 9, ("ü" * 110 + "\n").encode() * 9)
    with annotating(View.of(Report((wide,), ()))):
        message = unquote(capsys.readouterr().out.splitlines()[0].split("::")[2])
    assert len(message) <= 4096
    assert re.fullmatch(r"(?s)FAIL p/c\n.*the log has the rest.*To see why: .*", message)
