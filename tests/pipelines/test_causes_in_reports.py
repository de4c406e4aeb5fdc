"""`check --explain`, the grouping of failures, and the Markdown summary."""

import json
import re
from dataclasses import replace
from xml.etree import ElementTree

from markdown_it import MarkdownIt

from harness.report import markdown
from harness.report.view import View
from harness.verdict.causes import Cause, Diagnosis, SourceLine
from harness.verdict.results import Report, run_key
from tests.debugging.test_page import row

PORT = "reference/sum/main.py"
PROGRAM = """total = 0
while line := input("> "):
    total = total + int(line)
print("total", total)
"""


def test_the_cause_is_named_in_every_report_once_for_all_its_cases(suite, tmp_path):
    config = 'implementations.right.command = ["{python}", "{suite}/right.py"]'
    wrong = PROGRAM.replace("+ int", "- int")
    suite.write({"conformance.toml": config, "right.py": PROGRAM, PORT: wrong})
    for name, numbers in {"long": [1, 2, 3], "medium": [4, 5], "short": [7]}.items():
        screen = "".join(f"> {each}\n" for each in [*numbers, ""]) + f"total {sum(numbers)}\n"
        typed = "".join(f"{each}\n" for each in [*numbers, ""])
        suite.write({f"sessions/sum/{name}.in": typed, f"sessions/sum/{name}.screen": screen})
    files = {kind: tmp_path / kind for kind in ("json", "junit", "html", "markdown")}
    words = ["--explain", "--seconds=400", *(f"--{kind}={file}" for kind, file in files.items())]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(suite.root)}
    ran = suite.run("check", *words, env=env)
    cause, printing = (f"{suite.root / PORT}:{line}" for line in (3, 4))

    assert ran.status == 1
    assert re.findall(r"(?m)^FAIL (sum/\w+)", ran.out) == ["sum/short"]
    assert f"    printed by {printing}\n    likeliest cause: {cause}\n" in ran.out
    assert re.search(r"\n    2 more cases with the same [\w ]+: medium and long\n", ran.out)
    annotations = re.findall(r"(?m)^::(\w+) file=(.*?),line=(\d+)", ran.out)
    assert annotations == [("error", PORT, "3"), ("notice", PORT, "4")]

    long, _, short = ElementTree.parse(files["junit"]).iter("failure")
    assert short.get("message").endswith(f"; likeliest cause: {cause}")
    assert f"printed by {printing}" in long.text
    assert "Start with sum/short" in long.text
    results = json.loads(files["json"].read_bytes())["results"]
    [result] = [each for each in results if each["case"] == "short" and "causes" in each]
    assert (result["printed_by"]["line"], result["causes"][0]["line"]) == (4, 3)
    assert f"**Likeliest cause:** `{cause}`" in files["markdown"].read_text()
    page = files["html"].read_text()
    assert f"Likeliest cause:</b> <code>{cause}</code>" in page
    assert re.findall(r'class="case failing" id="sum/(\w+)', page) == ["short", "medium", "long"]


def test_no_line_is_said_to_have_printed_a_wrong_file(suite):
    suite.write({"reference/p/main.py": "print('hi')\nopen('saved', 'w').write('wrong')"})
    for name in "ab":
        case = {".in": "", ".screen": "hi\n", ".after/saved": name}
        suite.write({f"sessions/p/{name}{end}": text for end, text in case.items()})
    out = suite.run("check", "--explain", "--seconds=400").out
    assert "1 more case with the same wrong file: b" in out
    assert "printed by" not in out


def test_failures_that_there_was_no_time_for_say_so(greet):
    greet.replace("reference/greet/main.py", b"Hello", b"Hi")
    ran = greet.run("check", "--impl=reference", "--explain", "--seconds=1e-9")
    assert (ran.status, ran.out.count("Time ran out before this failure was explained")) == (1, 1)


def test_failures_are_grouped_by_the_best_that_is_known_of_each():
    def diagnosis(printed_at, cause_at):
        causes = (Cause("port", "f.py", cause_at, "", ""),) if cause_at else ()
        return Diagnosis((), SourceLine("f.py", printed_at), causes)

    found = {"a": (9, 1), "b": (8, 1), "c": (9, 2), "d": (8, None), "e": None, "f": None, "g": None}
    rows = [row(name, b"x\n" * (size + 1), b"y\n") for size, name in enumerate(found)]
    rows[-2:] = [row(name, b"x\n" * 9, b"z\n") for name in "fg"]
    diagnoses = {
        run_key(each.program, each.case, "port"): diagnosis(*lines)
        for each in rows
        if (lines := found[each.case.name])
    }

    def names(diagnoses):
        firsts = View.of(Report(tuple(rows[::-1]), ()), diagnoses=diagnoses).failures
        return ["".join(each.label[2:] for each in (first, *first.others)) for first in firsts]

    assert names(diagnoses) == ["abde", "c", "gf"]
    assert names(None) == ["gf", "edcb", "a"]


def test_a_suites_text_is_never_markdown():
    name = "a|b`*c*`<img>[d](e)@f#1"
    failing = row(name, b"a\n", b"```\n# heading <b>\n")
    failing = replace(failing, case=replace(failing.case, origin="x"))
    text = markdown.render(View.of(Report((failing,), (), warnings=("````",))))
    page = MarkdownIt("commonmark").enable("table").render(text)
    tags = set(re.findall(r"<(\w+)", page))
    assert tags == {
        "h2",
        "h3",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "strong",
        "pre",
        "code",
    }
    assert "<td>p/a|b`*c*`&lt;img&gt;[d](e)@<!-- -->f#<!-- -->1</td>" in page
    assert page.count("<pre>") == 2


def test_an_address_in_markdown_stays_whole():
    address = "https://example.org/my_port/issues/12#note_3"
    failing = row(f"see {address}.", b"a\n", b"b\n")
    page = MarkdownIt("commonmark").render(markdown.render(View.of(Report((failing,), ()))))
    assert f'see <a href="{address}">{address}</a>. under port' in page


def test_a_summary_fits_in_a_comment_and_says_what_it_leaves_out():
    rows = [row(f"c{n}", b"a" * 99 + b"\n", b"%099d\n" % n) for n in range(200)]
    text = markdown.render(View.of(Report(tuple(rows), ())))
    left_out = int(re.search(r"Left out for lack of room: (\d+) differences", text)[1])
    assert len(text) < 65_536
    assert text.count("### p/c") + left_out == 200
    assert "The table leaves out 170 such cases." in text


def test_full_diff_shows_every_difference(suite):
    screen = "".join(f"{number}x\n" for number in range(1, 701))
    suite.write({"conformance.toml": 'implementations.x.command = ["seq", "700"]'})
    suite.write({"sessions/p/a.in": "", "sessions/p/a.screen": screen})
    for words, is_whole in (([], False), (["--full-diff"], True)):
        ran = suite.run("check", "--html", "-", *words)
        assert ("700 | 700x" in ran.err, '"n old">700<' in ran.out) == (is_whole, is_whole)
