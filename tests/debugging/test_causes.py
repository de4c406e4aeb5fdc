"""The search for causes. Budgets are ample: each search ends when it has nothing left to try."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
from harness.explain import diagnosis, repair
from harness.explain.evidence import Evidence
from harness.explain.expansion import expanded_edit
from harness.explain.explanation import explanations
from harness.explain.proposals import proposals
from harness.explain.ranking import rank
from harness.explain.samples import Sampler
from harness.explain.traced import Target
from harness.mutate.change import Edit

import eml_interp
from harness.run.model import BoundedInput
from harness.suite.folder import Suite
from harness.verdict.results import check_programs
from tests.scaffolding import ROOT, linux_only

pytestmark = linux_only

EML, PORT = "corpus/till/main.eml", "reference/till/main.py"
TILL = {
    EML: """\
class Till:
    def __init__(self):
        7 => self.seed
        99 => self.least
        [] => self.sales
        [] => self.saved

    def sell(self, price):
        self.seed * 5 % 31 => self.seed
        self.sales.append(price)
        if price < self.least:
            price => self.least

Till() => till
while True:
    input("> ") => line
    if line == "save":
        list(till.sales) => till.saved
    elif line == "show":
        "%s %s %d %d" % (till.sales, till.saved, till.least, till.seed)^0
    elif line.isdigit():
        till.sell(int(line))
""",
    PORT: """\
book = {"prices": [], "copy": [], "low": 99, "luck": 7}

def add(amount):
    book["prices"].append(amount)
    book["low"] = min(book["low"], amount)
    book["luck"] = 5 * book["luck"] % 31

while True:
    match input("> "):
        case "save":
            book["copy"] = book["prices"][:]
        case "show":
            print(book["prices"], book["copy"], book["low"], book["luck"])
        case word if word.isdigit():
            add(int(word))
""",
    "sessions/till/c.in": "30\n20\nsave\n25\n10\nx\nshow\n",
    "sessions/till/c.screen": "> 30\n> 20\n> save\n> 25\n> 10\n> x\n> show\n"
    "[30, 20, 25, 10] [30, 20] 10 4\n> ",
    "sessions/till/c.toml": 'end = "waiting"',
}


def explained(suite, target, *words):
    ran = suite.run("explain", target, "--seconds", "300", "--json", "-", *words)
    assert ran.status == 1
    return json.loads(ran.out), " ".join(ran.err.replace(f"{suite.root}/", "").split())


def evidence_of(suite, pool, name, sides):
    """Rank by the one case alone, without other inputs or edits."""
    program = Suite.open(suite.root).program(name)
    suspect, baseline = (Target.of(program, side) for side in sides)
    sampler, [case] = Sampler(replace(program, cases=()), suspect, baseline), program.cases
    samples = pool.map([partial(sampler.take, BoundedInput.of(case), case)])
    return Evidence(program, suspect, baseline, rank(samples))


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "words"),
    [
        (
            EML,
            "        list(till.sales) => till.saved",
            "        till.sales => till.saved",
            18,
            'after typed line 4, "25": interp has till.saved[2] = 25, last written by '
            "corpus/till/main.eml:10; reference has no such value in book['copy'][]",
        ),
        (
            EML,
            "price < self.least",
            "price < self.least and price > 10",
            11,
            'after typed line 5, "10": interp has till.least = 20, last written by '
            "corpus/till/main.eml:12 after typed line 2; reference has book['low'] = 10, "
            "last written by reference/till/main.py:5",
        ),
        (
            PORT,
            'book["prices"][:]',
            'book["prices"][:]; book["prices"].sort()',
            11,
            "after typed line 3, \"save\": reference has book['prices'][0] = 20, last written by "
            "reference/till/main.py:11; interp has till.sales[0] = 30",
        ),
    ],
    ids=["shared list", "minimum not updated", "sorted in place"],
)
def test_data_of_other_names_and_shapes_is_paired_by_its_history(
    suite, pool, file, old, new, line, words
):
    suite.write({**TILL, file: TILL[file].replace(old, new)})
    evidence = evidence_of(
        suite, pool, "till", ["interp", "reference"][:: 1 if file == EML else -1]
    )
    ranking = evidence.ranking
    told = evidence.state_difference()
    assert words in told.replace(f"{suite.root}/", "")
    scores = ranking.scores
    assert line in [each.line for each in sorted(scores, key=scores.get, reverse=True)[:3]]


def test_a_crash_is_followed_from_the_statement_that_raised(suite, pool):
    fault = TILL[EML].replace(
        "            price => self.least", "            str(price) => self.least"
    )
    ranking = evidence_of(
        suite.write({**TILL, EML: fault}), pool, "till", ["interp", "reference"]
    ).ranking
    likeliest = sorted(ranking.scores, key=ranking.scores.get, reverse=True)[:3]
    assert 12 in [each.line for each in likeliest]
    assert ranking.samples[0].suspect.events[max(ranking.first.near)].place.line == 11


def test_a_random_generator_that_is_stepped_once_too_often(suite, pool):
    script = """import random
rng = random.Random(1)
while (line := input()) != "go":
    rng.random()
    if line == "x":
        %s
print(rng.random())
"""
    suite.write(
        {
            "reference/p/main.py": script % "rng.random()",
            "twin.py": script % "pass",
            "conformance.toml": '[implementations.twin]\ncommand = ["{python}", "{suite}/twin.py"]',
            "sessions/p/c.in": "a\nb\nx\nc\ngo\n",
            "sessions/p/c.screen": "",
        }
    )
    ranking = evidence_of(suite, pool, "p", ["reference", "twin"]).ranking
    found = ranking.first.difference
    assert (found.step, found.suspect.path) == (3, "rng.state")
    assert max(ranking.scores, key=ranking.scores.get).line == 6


def test_a_repair_is_shown_as_a_candidate_and_the_source_is_left_alone(suite):
    suite.write({**TILL, EML: TILL[EML].replace("* 5 % 31", "* 5 % 37")})
    before = suite.files()
    report, console = explained(suite, "till/c")
    first, *others = report["causes"]
    assert (report["version"], len(others)) == (1, 4)
    assert (first["implementation"], first["file"], first["line"]) == (
        "interp",
        f"{suite.root}/{EML}",
        9,
    )
    assert "makes the case equal" in first["evidence"]
    assert "\n+        self.seed * 5 % 31 => self.seed\n" in first["patch"]
    assert report["failures"][0]["printed_by"]["line"] == 20
    assert console.index("printed it") < console.index("A candidate, which was not applied")
    assert suite.files() == before
    # Had the recording been made by this EML, the port would be the one to change.
    [other] = [each for each in others if each["implementation"] == "reference"]
    assert (other["line"], other["patch"]) == (6, None)
    assert "only if the recording is wrong too" in other["evidence"]


@pytest.mark.parametrize(
    ("file", "missing", "lines"),
    [(EML, "        0 => self.count\n", (8, 9)), (PORT, '    day["sold"] = 0\n', (4, 5))],
    ids=["EML", "Python"],
)
def test_a_missing_reset_is_put_back_beside_the_others(suite, file, missing, lines):
    sources = {
        EML: """\
class Day:
    def __init__(self):
        0 => self.count
        0 => self.total

    def close(self):
        "closed"^0
        0 => self.total
        0 => self.count

Day() => day
while True:
    input() => line
    if line == "close":
        day.close()
    elif line == "show":
        "%d %d" % (day.count, day.total)^0
    else:
        day.count += 1
        day.total += len(line)
""",
        PORT: """\
day = {"sold": 0, "sum": 0}
def close():
    print("closed")
    day["sum"] = 0
    day["sold"] = 0
def sell(name):
    day["sold"] += 1
    day["sum"] += len(name)
day["sold"] = 0
while True:
    if (name := input()) == "close":
        close()
    elif name == "show":
        print(day["sold"], day["sum"])
    else:
        sell(name)
""",
    }
    before, _, after = sources[file].rpartition(missing)
    typed = "tea\nshow\nclose\ncake\nbun\nshow\n"
    suite.write(
        {
            **sources,
            file: before + after,
            "sessions/till/c.in": typed,
            "sessions/till/c.screen": "tea\nshow\n1 3\nclose\nclosed\ncake\nbun\nshow\n2 7\n",
            "sessions/till/c.toml": 'end = "waiting"',
        }
    )
    first = explained(suite, "till/c")[0]["causes"][0]
    assert first["line"] in lines
    assert f"\n+{missing}" in first["patch"]


def test_an_else_that_should_have_a_test_is_named_though_no_trace_has_its_line(suite):
    port = "n = int(input())\nif n > 5:\n    n += 10\nelse:\n    n -= 10\nprint(n)\n"
    files = {"reference/p/main.py": port}
    for typed, shown in ((4, -6), (5, 5), (6, 16)):
        files[f"sessions/p/{typed}.in"] = f"{typed}"
        files[f"sessions/p/{typed}.screen"] = f"{typed}\n{shown}\n"
    first = explained(suite.write(files), "p/5")[0]["causes"][0]
    assert (first["line"], first["text"]) == (4, "else:")
    assert "\n+elif n " in first["patch"]


def test_a_change_that_breaks_another_case_is_no_candidate_and_thin_evidence_is_said(suite):
    suite.write(
        {
            "reference/p/main.py": "n = int(input()) + 1\nprint(n)\n",
            "sessions/p/a.in": "1",
            "sessions/p/a.screen": "1\n3\n",
            "sessions/p/b.in": "5",
            "sessions/p/b.screen": "5\n6\n",
        }
    )
    report, console = explained(suite, "p/a")
    assert [(each["line"], each["patch"]) for each in report["causes"]] == [(1, None), (2, None)]
    assert "The evidence is thin: only the recordings say what is right." in console


def test_a_difference_only_in_a_saved_file_is_followed_from_its_writing(suite, pool, monkeypatch):
    monkeypatch.setattr(repair, "_AFTER_A_REPAIR", 0)
    monkeypatch.setattr(diagnosis, "_OTHER_SIDE_EDITS", 0)
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(ROOT / "examples" / part / "todo", suite.root / part / "todo")
    suite.write({"conformance.toml": 'home = "fresh"'})
    suite.replace("reference/todo/main.py", b"in items)", b"in reversed(items))")
    program = Suite.open(suite.root).program("todo").only(["cpython", "reference"])
    [row] = check_programs(pool, [replace(program, cases=program.cases[:1])]).rows
    assert row.results[1].transcript.output == row.case.expected.screen
    row = replace(row, program=program)
    [found] = diagnosis.find_causes(pool, row, list(explanations(pool, row)), 300)
    assert found.causes[0].text.startswith("FILE.write_text(")
    assert "makes all 3 cases equal" in found.causes[0].evidence


def test_another_language_gets_the_typed_lines_that_matter(suite):
    script = 'n=0; while read x; do [ "$x" = up ] && n=$((n + %d)); [ "$x" = n ] && echo $n; done'
    settings = "".join(
        f"[implementations.{name}]\ncommand = ['sh', '-c', '{script % step}']\n"
        for name, step in (("right", 1), ("wrong", 2))
    )
    suite.write(
        {
            "conformance.toml": settings,
            "sessions/p/c.in": "a\nup\nb\nn\n",
            "sessions/p/c.screen": "a\nup\nb\nn\n1\n",
            "sessions/p/c.toml": 'end = "waiting"',
        }
    )
    report, console = explained(suite, "p/c")
    assert report["causes"] == []
    assert "Lines are named only for EML and Python" in console
    assert 'It depends on typed line 2, "up"; typed line 4, "n": those alone show it.' in console


def test_why_lists_the_writes_on_both_sides_and_full_cuts_no_value(suite):
    long = "[30, 20, 25, 10" + ", 0" * 99 + "]"
    fault = '        case "x":\n            book["prices"] += [0] * 99\n        case "show"'
    suite.write({**TILL, PORT: TILL[PORT].replace('        case "show"', fault)})
    words = ("explain", "till/c", "--seconds", "0", "--why", 'book["prices"]')
    out = suite.run(*words).out.replace(f"{suite.root}/", "")
    assert (
        '    reference/till/main.py:4, after typed line 2, "20"\n'
        '      | book["prices"].append(amount)\n'
        "        prices = [30, 20]\n"
    ) in out
    assert "reference wrote to prices 6 times" in out
    assert "interp had not written to prices" in out
    assert f"prices = {long}" not in out
    full = suite.run(*words, "--full").out
    assert f"prices = {long}" in full
    assert f"book = {{'prices': {long}, " in full


def test_a_value_that_is_no_literal_goes_into_no_edit(suite, pool):
    port = "import pathlib\nfile = pathlib.PurePath('a (')\n" + TILL[PORT].replace("99", "9")
    found = evidence_of(suite.write({**TILL, PORT: port}), pool, "till", ["reference", "interp"])
    added = {each.inserted for _, each in proposals(found.target.subject, None, found.ranking)}
    assert 'book["low"] = 9' in added
    assert not [text for text in added if text.startswith("file = a")]


def test_the_most_suspect_statements_get_their_edits_first(suite, pool):
    suite.write({**TILL, PORT: TILL[PORT].replace("5 * book", "6 * book")})
    found = evidence_of(suite, pool, "till", ["reference", "interp"])
    edits = proposals(found.target.subject, None, found.ranking)
    scores = [score for score, each in edits if not each.inserted]
    assert len(set(scores)) > 3
    assert scores == sorted(scores, reverse=True)


def test_a_docstring_is_never_a_cause(suite, pool):
    port = '"""A till."""\n' + TILL[PORT].replace("99", "9")
    found = evidence_of(suite.write({**TILL, PORT: port}), pool, "till", ["reference", "interp"])
    assert min(place.line for place in found.ranking.scores) == 2


def test_when_time_is_up_it_says_so(suite):
    suite.write({**TILL, PORT: TILL[PORT].replace("99", "9")})
    ran = suite.run("explain", "till/c", "--seconds", "1e-9")
    assert (ran.status, "Time ran out before the case was traced" in ran.out) == (1, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x > 1", "x > 2"),
        ("x < 0", "x < 9"),
        ("t^+x", "t^+2"),
        ("2 => y\nx", "3 => y\nx"),
        ("t^+x", "0 => x\n    t^+x"),
        ("    t^+x", "    pass\nt^+x"),
        ("t^+x\n2", "t^+x\n    2"),
    ],
)
def test_an_edit_of_the_expansion_gives_the_expansion_of_the_edit(old, new):
    text = "1 => x\nt^+1\nif x > 1:\n    2 => y\nelif x < 0:\n    t^+x\n2 => y\nx^0\n"
    start, python = text.index(old), eml_interp.transpile(text)
    edit = Edit(start, start + len(old), new)
    assert expanded_edit(text, python, edit).applied(python) == eml_interp.transpile(
        text.replace(old, new)
    )
