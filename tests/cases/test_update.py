import pytest

from tests.scaffolding import status_of

EML, PORT, SCREEN = "corpus/greet/main.eml", "reference/greet/main.py", "sessions/greet/ann.screen"
NEW = b"name? Ann\nHi, Ann!\n"


@pytest.fixture
def changed(greet):
    for file in (EML, PORT):
        greet.replace(file, b"Hello", b"Hi")
    return greet


def test_each_changed_screen_is_shown_and_asked_about(changed):
    for name in ("bo", "cy"):
        old = f"name? {name}\nHello, {name}!\n"
        changed.write({f"sessions/greet/{name}.in": name, f"sessions/greet/{name}.screen": old})
    before = changed.files()
    with changed.at_a_terminal("update", env={"NO_COLOR": "1"}) as child:
        for name, answers in (("Ann", ["what", "a"]), ("bo", ["reject"]), ("cy", ["S"])):
            child.expect_exact(f"Hello, {name}!")
            child.expect_exact(f"Hi, {name}!")
            for answer in answers:
                child.expect_exact("[s]kip? ")
                child.sendline(answer)
        child.expect_exact("3 screens: 1 accepted, 1 rejected, 1 skipped")
        assert status_of(child) == 1
    assert changed.files() == before | {SCREEN: NEW}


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
    old = "".join(f"{n}{'' if n % 100 else ' old'}\n" for n in range(2000))
    port = "for n in range(2000): print(n if n % 100 else f'{n} new')"
    suite.write({"reference/p/main.py": port, "sessions/p/a.in": "", "sessions/p/a.screen": old})
    assert suite.run("update", "--yes").out.count("0 new\n") == 20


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
