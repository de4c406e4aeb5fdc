"""The search for causes. Budgets are ample: each search ends when it has nothing left to try."""

import json
import re
import shutil

import pytest

from harness.tools.explain import causes, samples
from tests.scaffolding import ROOT, linux_only

pytestmark = [linux_only, pytest.mark.usefixtures("_in_process")]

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


@pytest.fixture(autouse=True)
def _few_samples(monkeypatch):
    monkeypatch.setattr(samples, "_VARIATIONS", 32)
    monkeypatch.setattr(samples, "_FURTHER", 8)
    monkeypatch.setattr(causes, "_ROUNDS_AFTER_A_REPAIR", 1)


def explained(suite, target, *words):
    ran = suite.run("explain", target, "--seconds", "300", "--json", "-", *words)
    assert ran.status == 1
    return json.loads(ran.out), " ".join(ran.err.replace(f"{suite.root}/", "").split())


def planted(suite, file, old, new):
    assert TILL[file].count(old) == 1
    return suite.write({**TILL, file: TILL[file].replace(old, new)})


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "typed"),
    [
        (EML, "list(till.sales) =>", "till.sales =>", 18, ["save", "0", "show"]),
        (EML, "  price => self.least", "  str(price) => self.least", 12, ["0", "0"]),
    ],
    ids=["shared list", "crash"],
)
def test_the_smallest_input_and_the_cause(suite, file, old, new, line, typed):
    report, _ = explained(planted(suite, file, old, new), "till/c")
    assert report["failures"][0]["input"] == typed
    first = report["causes"][0]
    assert (first["file"], first["line"]) == (f"{suite.root}/{file}", line)


def test_the_parts_come_in_the_order_in_which_they_help(suite):
    fault = "price < self.least and price != 25"
    suite.write(TILL | {"sessions/till/c.in": "30\nx\n25\nshow\n"})
    suite.write({"sessions/till/c.screen": "> 30\n> x\n> 25\n> show\n[30, 25] [] 25 20\n> "})
    suite.replace(EML, b"price < self.least", fault.encode())
    report, console = explained(suite, "till/c")
    [failure] = report["failures"]
    number, query = failure["passing_input"]
    assert (failure["input"], number.isdigit(), query) == (["25", "show"], True, "show")
    parts = ("The smallest input", "[25] [] 25", "[25] [] 99", "The nearest input", "Likely causes")
    places = [console.index(each) for each in (*parts, "variations of it", "To reproduce")]
    assert places == sorted(places)
    assert "equal for interp and cpython" in report["causes"][0]["evidence"]


def test_a_fix_for_one_of_two_faults_is_judged_by_the_recordings(suite):
    planted(suite, PORT, '"low": 99', '"low": 9').replace(PORT, b'"][:]', b'"]')
    suite.write({"sessions/till/d.in": "show\n", "sessions/till/d.toml": 'end = "waiting"'})
    suite.write({"sessions/till/d.screen": "> show\n[] [] 99 7\n> "})
    first = explained(suite, "till/d")[0]["causes"][0]
    assert (first["line"], '"low": 99' in first["patch"]) == (1, True)
    assert "For reference, a small change here mends this difference" in first["evidence"]
    assert "makes 1 of 2 failing cases equal" in first["evidence"]


def test_a_repair_is_shown_as_a_candidate_and_the_source_is_left_alone(suite):
    suite.write({**TILL, EML: TILL[EML].replace("* 5 % 31", "* 5 % 37")})
    before = suite.files()
    report, console = explained(suite, "till/c")
    first, *others = report["causes"]
    assert (report["version"], len(others) < 4) == (1, True)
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


MISSING = {EML: "        0 => self.count\n", PORT: '    day["sold"] = 0\n'}


@pytest.mark.parametrize(("file", "lines"), [(EML, (8, 9)), (PORT, (4, 5))], ids=["EML", "Python"])
def test_a_missing_reset_is_shown_by_the_line_that_the_other_side_has(suite, file, lines):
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
    before, _, after = sources[file].rpartition(MISSING[file])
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
    first, *_, last = explained(suite, "till/c")[0]["causes"]
    [theirs] = [text.strip() for name, text in MISSING.items() if name != file]
    assert first["line"] in lines
    assert "goes wrong in the same way" in first["evidence"]
    assert f"when this line does: {theirs}" in first["evidence"]
    # Had the recording been made by the failing side, the other would be the one to change.
    assert (last["text"], last["patch"]) == (theirs, None)
    assert "only if the recording is wrong too" in last["evidence"]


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
    assert re.search(r"The evidence is thin: [^.]*only the recordings say what is right", console)


def test_a_difference_only_in_a_saved_file_is_followed_to_its_writing(suite):
    for part in ("corpus", "reference", "sessions"):
        shutil.copytree(ROOT / "examples" / part / "todo", suite.root / part / "todo")
    suite.replace("reference/todo/main.py", b"in items)", b"in reversed(items))")
    case = min(suite.root.glob("sessions/todo/*.in")).stem
    first = explained(suite, f"todo/{case}")[0]["causes"][0]
    assert first["text"].startswith("FILE.write_text(")
    assert "makes all 3 cases equal" in first["evidence"]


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
    assert not report["causes"]
    assert "Lines are named only for EML and Python" in console
    assert report["failures"][0]["input"] == ["up", "n"]
    assert report["failures"][0]["passing_input"][-1] == "n"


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


def test_a_docstring_is_never_a_cause(suite):
    port = '"""A till."""\n' + TILL[PORT].replace("99", "9")
    listed = explained(suite.write({**TILL, PORT: port}), "till/c")[0]["causes"]
    assert min(each["line"] for each in listed) == 2


def test_what_is_left_of_a_password_is_not_shown(suite, monkeypatch):
    monkeypatch.setattr(samples, "_VARIATIONS", 4)
    monkeypatch.setattr(causes.CauseSearch, "rank", lambda *_: None)  # Slow on a terminal.
    text = "import getpass\nprint('ok' if %r in getpass.getpass('pw: ') else 'no')\n"
    twin = '[implementations.twin]\ncommand = ["{python}", "{suite}/twin.py"]\n'
    files = {"reference/p/main.py": text % "~", "twin.py": text.replace("%r", "chr(113) * 3")}
    suite.write(files | {"conformance.toml": twin, "sessions/p/c.in": "qqqq\n"})
    report, console = explained(suite.write({"sessions/p/c.screen": "pw: \nok\n"}), "p/c")
    assert report["failures"][0]["input"] == ["***"]
    assert "qq" not in console + json.dumps(report)


def test_when_time_is_up_it_says_so(suite):
    ran = planted(suite, PORT, "99", "9").run("explain", "till/c", "--seconds", "1e-9")
    assert (ran.status, "Time ran out before the causes were ranked" in ran.out) == (1, True)
