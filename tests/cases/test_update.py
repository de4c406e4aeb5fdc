import re

import pytest

from tests.scaffolding import status_of

EML, PORT, SCREEN = "corpus/greet/main.eml", "reference/greet/main.py", "sessions/greet/ann.screen"
NEW = b"name? Ann\nHi, Ann!\n"


@pytest.fixture
def changed(greet):
    for file in (EML, PORT):
        greet.replace(file, b"Hello", b"Hi")
    return greet


def test_each_distinct_change_is_shown_and_asked_about_once(changed):
    for name, mark in (("bo", "?"), ("cy", "."), ("di", "")):
        old = f"name? {name}\nHello, {name}!\n{mark}"
        changed.write({f"sessions/greet/{name}.in": name, f"sessions/greet/{name}.screen": old})
    before = changed.files()
    with changed.at_a_terminal("update", env={"NO_COLOR": "1"}) as child:
        for cases, answers in (("4 cases", ["what", "a"]), ("bo", ["reject"]), ("cy", ["S"])):
            child.expect(f"CHANGED (greet/)?{cases}")
            for answer in answers:
                child.expect_exact("[s]kip? ")
                child.sendline(answer)
        child.expect_exact("4 screens: 2 accepted, 1 rejected, 1 skipped")
        assert status_of(child) == 1
    accepted = {SCREEN: NEW, "sessions/greet/di.screen": b"name? di\nHi, di!\n"}
    assert changed.files() == before | accepted


def test_ctrl_c_at_the_question_changes_nothing(changed):
    before = changed.files()
    with changed.at_a_terminal("update") as child:
        child.expect_exact("[s]kip? ")
        child.sendintr()
        assert status_of(child) == 130
    assert changed.files() == before


def test_yes_accepts_and_silence_does_not(changed):
    before = changed.files()
    assert (changed.run("update").status, changed.files()) == (1, before)
    assert (changed.run("update", "--yes").status, changed.read(SCREEN)) == (0, NEW)
    assert changed.run("update") == (0, "1 screen: 1 unchanged\n", "")


REFUSALS = {
    "the implementations disagree: interp and cpython against reference": {PORT: "input()"},
    "fails the program's checks": {
        "sessions/greet/checks.py": "from harness import Finding\n"
        "def check(out, _): yield Finding('greetings', 2, ['curt'] * (b'Hi' in out))"
    },
    "exit status: recorded 3, got 0": {"sessions/greet/ann.toml": "exit = 3"},
    "lines untyped": {"sessions/greet/ann.in": "Ann\nBo\n"},
    "asks for more input": {"sessions/greet/ann.in": ""},
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_screen_is_refused(changed, reason):
    before = changed.write(REFUSALS[reason]).files()
    ran = changed.run("update", "--yes")
    assert (ran.status, changed.files()) == (1, before)
    assert "REFUSED greet/ann" in ran.out
    assert reason in ran.out


def test_changes_that_lie_far_apart_are_all_shown(suite):
    old = "".join(f"{n}\n" if n % 100 else f"{n} old{n}\n" for n in range(2000))
    port = "for n in range(2000): print(n if n % 100 else f'{n} new{n}')"
    suite.write({"reference/p/main.py": port, "sessions/p/a.in": "", "sessions/p/a.screen": old})
    assert suite.run("update", "--yes").out.count("0 new") == 20


def test_a_program_that_never_prints_the_same_is_refused(suite):
    port = "import os\nprint(os.urandom(16).hex())"
    suite.write({"reference/p/main.py": port, "sessions/p/a.in": "", "sessions/p/a.screen": ""})
    assert "from run to run" in suite.run("update", "--yes").out
    assert suite.read("sessions/p/a.screen") == b""


def test_a_compile_error_does_not_become_the_screen(suite):
    files = {"sessions/p/a.in": "", "sessions/p/a.screen": "", "sessions/p/a.toml": "exit = 2"}
    ran = suite.write({"corpus/p/main.eml": "(", **files}).run("update", "--yes")
    assert (ran.status, suite.read("sessions/p/a.screen")) == (2, b"")


def test_a_known_divergence_has_no_say(changed):
    known = '[[known]]\ncase = "greet/ann"\nimplementation = "reference"\nreason = "r"'
    changed.write({"conformance.toml": known, PORT: "input()"})
    assert (changed.run("update", "--yes").status, changed.read(SCREEN)) == (0, NEW)


def test_checks_compare_the_new_screen_with_itself_and_not_with_the_old(changed):
    hook = "from harness import Finding\ndef check(a, b): yield Finding('x', 1, ['no'] * (a != b))"
    assert changed.write({"sessions/greet/checks.py": hook}).run("update", "--yes").status == 0


def python_suite(suite, port, **screens):
    """Each screen marks what was typed as <<this>>."""
    suite.write({"reference/p/main.py": port})
    for name, screen in screens.items():
        typed = "".join(f"{line}\n" for line in re.findall("<<(.*?)>>\n", screen))
        screen = re.sub("<<(.*?)>>\n", r"\1\n", screen)
        suite.write({f"sessions/p/{name}.in": typed, f"sessions/p/{name}.screen": screen})
    return suite


LIST = """\
while (word := input("> ")) != "quit":
    if word != "clear" or input("Sure (y/n)? ") == "y":
        print(word, "done")
"""
CLEARED = {
    "a": "> <<clear>>\nclear done\n> <<list>>\nlist done\n> <<quit>>\n",
    "b": "> <<list>>\nlist done\n> <<clear>>\nclear done\n> <<quit>>\n",
}


def test_a_new_prompt_without_an_answer_leaves_the_cases_alone(suite):
    before = python_suite(suite, LIST, **CLEARED).files()
    ran = suite.run("update", "--yes")
    assert (ran.status, suite.files()) == (1, before)
    assert 'REFUSED 2 cases: p/a and p/b\n  the prompt "Sure (y/n)?" is new' in ran.out


def test_the_line_for_a_new_prompt_is_asked_for_once(suite):
    ran = python_suite(suite, LIST, **CLEARED).run("update", typed=b"y\na\n")
    assert (ran.status, ran.out.count("What should every case type")) == (0, 1)
    assert suite.read("sessions/p/a.in") == b"clear\ny\nlist\nquit\n"
    assert suite.read("sessions/p/b.in") == b"list\nclear\ny\nquit\n"


def test_an_answer_that_was_written_into_the_case_by_hand_is_kept(suite):
    python_suite(suite, LIST, a=CLEARED["a"]).write({"sessions/p/a.in": "clear\ny\nlist\nquit\n"})
    assert suite.run("update", "--yes").status == 0
    assert b"Sure (y/n)? y\nclear done\n> list\n" in suite.read("sessions/p/a.screen")


def test_trust_takes_one_screen_and_names_who_has_yet_to_follow(greet):
    greet.replace(EML, b"Hello", b"Hi")
    assert "--trust nobody: no selected" in greet.run("update", "--trust", "nobody").err
    ran = greet.run("update", "--yes", "--trust", "interp")
    assert (ran.status, greet.read(SCREEN)) == (1, NEW)
    assert re.findall(r".* now diverges .*", ran.out) == ["reference now diverges in greet/ann"]


def test_cases_without_a_screen_are_recorded_each_after_its_source(suite):
    port = "import sys\nprint(open('n', 'a').write('x') and open('n').read(), *sys.argv[1:])\n"
    drafts = {"b.in": "", "a.toml": "from = 'b'  # why\nargs = ['z']\n", "b.before/n": "n"}
    suite.write({"reference/p/main.py": port, **{f"sessions/p/{n}": t for n, t in drafts.items()}})
    assert "`update` makes it" in suite.check().err
    assert (suite.run("update", "--yes").status, suite.check().status) == (0, 0)
    saved = [suite.read(f"sessions/p/{name}") for name in ("b.screen", "a.screen", "a.after/n")]
    assert saved == [b"nx\n", b"nxx z\n", b"nxx"]
    assert suite.read("sessions/p/a.toml").decode() == drafts["a.toml"]


def test_a_draft_that_raises_or_leaves_lines_unread_is_not_recorded(suite):
    files = {"sessions/p/a.in": "x\n", "sessions/p/b.in": "1\n2\n"}
    before = suite.write({"reference/p/main.py": "int(input())", **files}).files()
    ran = suite.run("update", "--yes")
    assert ("2 refused" in ran.out, suite.files()) == (True, before)


def test_redacted_text_and_ignored_files_stay_as_they_are(suite):
    port = "import os\nprint('Hi, pid', os.getpid())\nopen('log', 'w')\nopen('n', 'w').write('2')"
    files = {"a.toml": "ignore = ['log']", "a.after/log": "kept", "a.after/n": "1"}
    python_suite(suite, port, a="Hello, pid 0\n")
    suite.write({f"sessions/p/{name}": text for name, text in files.items()})
    suite.write({"conformance.toml": "redact = [{pattern = 'pid [0-9]+'}]"})
    assert suite.run("update", "--yes").status == 0
    saved = [suite.read(f"sessions/p/a.{part}") for part in ("screen", "after/log", "after/n")]
    assert saved == [b"Hi, pid 0\n", b"kept", b"2"]


def test_a_missing_after_is_added_without_what_varies(suite):
    port = "import os\nopen('n', 'w').write('1')\nopen('id', 'w').write(os.urandom(8).hex())"
    assert python_suite(suite, port, a="").check().status == 1
    assert (suite.run("update", "--yes").status, suite.check().status) == (0, 0)
    assert suite.read("sessions/p/a.after/n") == b"1"
    assert suite.read("sessions/p/a.toml") == b'ignore = ["id"]\n'


KNOWN = """\
# Above.
[[known]]
case = "{}"  # Beside.
implementation = "reference"
reason = "is curt"
"""


def test_a_known_entry_is_pinned_and_keeps_its_comments(greet):
    greet.write({"conformance.toml": (entry := KNOWN.format("greet/ann"))})
    greet.replace(PORT, b"Hello", b"Hi")
    assert (greet.check().status, greet.run("update", "--yes").status) == (1, 0)
    pin = "known/greet-ann-reference.screen"
    assert greet.read("conformance.toml").decode() == f'{entry}screen = "{pin}"\n'
    assert (greet.read(pin), greet.check().result("reference")["verdict"]) == (NEW, "known")
    greet.replace(PORT, b"Hi", b"Yo")
    assert (greet.run("update", "--yes").status, greet.read(pin)) == (1, NEW)


def test_a_known_pattern_gets_a_pin_for_each_case_that_diverges(suite):
    python_suite(suite, "print(input().lower())", a="<<A>>\nA\n", b="<<b>>\nb\n", c="<<C>>\nC\n")
    suite.write({"conformance.toml": KNOWN.format("p/*")})
    assert suite.run("update", "--yes").status == 0
    assert list(suite.check().verdicts.values()) == ["known", "equal", "known"]
    assert suite.read("known/reference/p/c.screen") == b"C\nc\n"
    checked = suite.write({"reference/p/main.py": "print(input().replace('C', '?'))"}).check()
    assert list(checked.verdicts.values()) == ["unexpectedly-equal", "equal", "diverged"]
