"""Every search here is bounded by a count, so a busy machine changes only how long it takes."""

import os
import re
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.scaffolding import HARNESS, ROOT, eventually, is_alive, linux_only, noted_pids

HERE = Path(__file__).parent
FAULTS = tomllib.loads((HERE / "faults.toml").read_text())
pytestmark = pytest.mark.usefixtures("_in_process")
ECHO = 'while True:\n    input("? ") => line\n    "<" + line + ">"^0\n'


def explore(suite, *words, count=60, program="p"):
    """Search from seed 0, unless `words` give another, so that the cache plays no part."""
    return suite.run("explore", program, "--count", count, "--seed", 0, *words)


def typed(report):
    return re.findall(r'(?m)^ +\d+  "(.*)"$', report)


def echo(suite, rule, eml=ECHO):
    """With a port that does `rule` before it echoes the line."""
    loop = ["while True:", "line = input('? ')", rule, "print(f'<{line}>')"]
    port = "import os, sys\n" + "\n    ".join(loop)
    return suite.write({"corpus/p/main.eml": eml, "reference/p/main.py": port})


def test_each_planted_fault_has_its_place():
    for program, faults in FAULTS.items():
        root = ROOT if (ROOT / "corpus" / program).exists() else HERE / "suite"
        for file, old, _ in faults.values():
            assert (root / file).read_text().count(old) == 1


@pytest.mark.parametrize(
    ("program", "fault", "lines"),
    [
        ("pig-dice-game", "names-of-13", "[12],a{13}"),
        ("grades", "distinction-from-86", "85"),
    ],
)
def test_a_planted_fault_is_found_with_no_session(suite, program, fault, lines):
    shutil.copytree(HERE / "suite", suite.root)
    for part in ("corpus", "reference"):
        shutil.copytree(ROOT / part / "pig-dice-game", suite.root / part / "pig-dice-game")
    file, old, new = FAULTS[program][fault]
    suite.replace(file, old.encode(), new.encode())
    ran = explore(suite, count=1000, program=program)
    assert ran.status == 1
    assert re.fullmatch(lines, ",".join(typed(ran.out)))


def test_the_inputs_follow_from_the_seed_and_not_from_the_workers(suite):
    echo(suite, "pass")
    first, again, other = (
        explore(suite, "--seed", seed, "-j", jobs, count=8).out
        for seed, jobs in ((1, 1), (1, 3), (3, 1))
    )
    lines = [re.search(r"([\d,]+) lines in all", each)[1] for each in (first, again, other)]
    assert lines[0] == lines[1] != lines[2]
    assert "Tried 0 sessions and 8 new inputs" in first
    assert "  reference ran 8, of which 2 on the terminal\n" in first
    assert first.endswith("No disagreement on these inputs, which says nothing of others\n")


def test_a_comparison_gives_away_what_no_literal_does(suite):
    eml = ECHO + '    if line == str(7919 * 104729):\n        "\x1b[2Jyes"^0\n'
    ran = explore(echo(suite, "pass", eml))
    assert (ran.status, typed(ran.out)) == (1, ["829348951"])
    assert "\x1b" not in ran.out


def test_what_only_a_fork_shows_is_no_finding(suite):
    ran = explore(echo(suite, "line += '!' * ('harness' in sys.modules)"), count=4)
    assert ran.status == 0
    assert "reference behaved otherwise without a terminal" in ran.out
    assert re.search(r"reference ran (\d), of which \1 on the terminal", ran.out)


def test_what_only_the_terminal_shows_is_found(suite):
    ran = explore(echo(suite, "line += '!' * ('harness' not in sys.modules)"))
    assert (ran.status, typed(ran.out)) == (1, [""])


def test_an_implementation_that_disagrees_with_itself(suite):
    ran = explore(echo(suite, "line += os.urandom(8).hex()"), "--save")
    assert ran.status == 1
    assert "reference disagrees with itself from run to run" in ran.out
    assert not (suite.root / "sessions").exists()


@pytest.mark.parametrize(
    ("rule", "status", "words"),
    [
        ("int(line)", 0, "all died alike, of ValueError"),
        ("{}[line] if not line.isdigit() else int(line)", 1, "KeyError"),
        ("line.isdigit() or sys.exit('no number')", 1, "no number"),
    ],
)
def test_only_the_text_of_a_traceback_is_excused(suite, rule, status, words):
    eml = ECHO.replace('    "<"', '    int(line)\n    "<"')
    ran = explore(echo(suite, rule, eml), count=8)
    assert (ran.status, words in ran.out) == (status, True)


def test_end_of_file_is_typed_to_a_program_that_expects_it(suite):
    eml, port = "import sys\nsys.stdin.read()\n", "import sys\nsys.exit(len(sys.stdin.read()) > 0)"
    ran = explore(suite.write({"corpus/p/main.eml": eml, "reference/p/main.py": port}))
    assert (ran.status, typed(ran.out)) == (1, [""])


def test_end_of_file_is_typed_on_request(suite):
    port = "import sys\nwhile print(end='? ', flush=True) or (line := sys.stdin.readline()):\n"
    echo(suite, "").write({"reference/p/main.py": port + "    print(f'<{line[:-1]}>')"})
    ran = explore(suite, "--eof")
    assert (ran.status, typed(ran.out)) == (1, [])
    assert ", then end of file:" in ran.out


def test_work_that_a_number_asks_for_is_no_hang(suite):
    eml = ECHO + "    if line == '1000':\n        for i in [1:10^12]:\n            pass\n"
    echo(suite, "pass", eml).write(
        {"sessions/p/a.in": "", "sessions/p/a.screen": "? "}
        | {"sessions/p/a.toml": 'end = "waiting"'}
    )
    ran = explore(suite, "--impl", "interp", "--impl", "reference", count=2)
    assert ran.status == 0
    assert "a limit on time, output or memory ended the comparison early" in ran.out


def test_findings_are_saved_as_cases_that_fail(suite):
    echo(suite, "line = {'ab': 'x'}.get(line, line); assert line != 'cd'")
    ran = explore(suite, "--save", "--findings", 2, count=200)
    assert (ran.status, sorted(typed(ran.out))) == (1, ["ab", "cd"])
    checked = suite.check("p")
    failed = [key for key, verdict in checked.verdicts.items() if verdict != "equal"]
    assert [(case[:8], name) for case, name in failed] == [("finding-", "reference")] * 2


def test_inputs_that_add_coverage_are_saved_once(suite):
    eml = 'try:\n    if len(input()) == 3:\n        "three"^0\nexcept EOFError:\n    "none"^0\n'
    suite.write({"corpus/p/main.eml": eml})
    assert explore(suite, "--save", count=60).status == 0
    saved = suite.files()
    assert sorted(len(text) for name, text in saved.items() if name.endswith(".in")) == [0, 1, 4]
    assert sorted(Path(name).stem for name in saved if name.endswith(".in")) == [
        "explored-except-eoferror-true",
        "explored-if-len-input-3-false",
        "explored-if-len-input-3-true",
    ]
    assert suite.run("coverage", "p", "--fail-under", 100).status == 0
    assert explore(suite, "--save", count=1).out.endswith("Nothing to save\n")
    assert suite.files() == saved


def test_a_known_divergence_is_no_finding(greet):
    greet.replace("reference/greet/main.py", b"Hello", b"Howdy")
    known = '[[known]]\ncase = "greet/ann"\nimplementation = "reference"\nreason = "dialect"\n'
    ran = explore(greet.write({"conformance.toml": known}), count=4, program="greet")
    assert ran.status == 0
    assert "On 5 inputs they diverged in a way that is known already" in ran.out


def two_ports(suite, text, other, session, config=""):
    """Make the implementations a and b, and the case p/one from its files by suffix."""
    commands = "".join(
        f'[implementations.{name}]\ncommand = ["{{python}}", "{{suite}}/{name}.py"]\n'
        for name in "ab"
    )
    files = {"a.py": text, "b.py": other, "conformance.toml": commands + config}
    return suite.write(files | {f"sessions/p/one.{kind}": each for kind, each in session.items()})


def known_pair(suite, other):
    text = 'print("v1"); print(int(input("n? ")) * 2)'
    known = '[[known]]\ncase = "p/one"\nimplementation = "b"\nreason = "banner"\n'
    return two_ports(suite, text, other, {"in": "0\n", "screen": "v1\nn? 0\n0\n"}, known)


def test_a_known_divergence_does_not_hide_a_later_one(suite):
    ran = explore(known_pair(suite, 'print("v2"); print(int(input("n? ")) * 3)'))
    assert (ran.status, typed(ran.out)) == (1, ["1"])
    assert "v2" not in ran.out
    assert "steered by the branches and comparisons of a and b" in ran.out


def test_a_known_divergence_that_ends_every_comparison_is_an_error(suite):
    ran = explore(known_pair(suite, 'print("v1")'), count=3)
    assert ran.status == 2
    assert "a known divergence ended the comparison of every input" in ran.err


def test_a_search_goes_on_from_the_last_one_and_tries_its_finding_first(suite):
    def search(*words, count):
        return suite.run("explore", "p", "--count", count, "--shrink-seconds", 0, *words)

    echo(suite, "line += '!' * (line == str(7919 * 104729))")
    first = search("--fresh", count=100)
    assert (first.status, "went on from" in first.out) == (1, False)
    assert re.search(r"It took [\d.]+ s in all: [\d.]+ s searching and [\d.]+ s conf", first.out)
    assert "A simpler input may do too" in first.out
    again = search(count=1)
    assert (again.status, typed(again.out)) == (1, typed(first.out))
    assert "from seed 1.\n" in again.out
    assert "It went on from what 1 earlier run had learnt" in again.out
    assert "went on from" not in search("--seed", 1, count=1).out


def test_a_branch_of_the_port_alone_is_saved_under_its_name(suite):
    echo(suite, "if line == str(7919 * 104729): pass")
    ran = explore(suite, "--save", "--impl", "interp", "--impl", "reference", count=12)
    assert "1 line, which makes the test true at main.py:4: if line == str(7919" in ran.out
    assert suite.read("sessions/p/explored-if-line-str-7919-104729-true.in") == b"829348951\n"


def test_a_hang_of_only_one_port_is_a_finding(suite):
    text = "line = input('? ')\nwhile line == 'never': pass"
    session = {"in": "x\n", "screen": "? x\n", "toml": "timeout = 8"}
    two_ports(suite, text, text.replace("never", "1000"), session)
    ran = explore(suite, "--shrink-seconds", 0)
    assert (ran.status, typed(ran.out)) in ((1, ["1000"]), (1, ["never"]))


def test_a_difference_in_files_is_found_past_a_normalization_and_saved(suite):
    text = "from pathlib import Path\nline = input('? ')\n"
    text += "Path('log').write_text(Path('log').read_text() + line)"
    session = {"in": "b\n", "screen": "? b\n", "before/log": "a", "after/log": "ab"}
    config = "[[normalize]]\npattern = ' +'\nreplace = ' '\n"
    two_ports(suite, text, text.replace("'? ')", "'?  ').replace('7', '1')"), session, config)
    ran = explore(suite, "--save")
    assert (ran.status, typed(ran.out)) == (1, ["7"])
    assert re.search(r"b ran \d+, of which 1 on the terminal", ran.out)
    assert suite.read("sessions/p/finding-log.before/log") == b"a"
    assert suite.read("sessions/p/finding-log.after/log") == b"a7"


def test_keys_are_searched_one_at_a_time(suite):
    text = "import os, tty\ntty.setcbreak(0)\nprint('go')\n"
    text += "while (key := os.read(0, 9)) != b'q': print(len(key))"
    toml = 'input = "keys"\nend = "waiting"\n'
    session = {"in": "x\n", "screen": "go\n1\n", "toml": toml}
    two_ports(suite, text, text.replace("len(key)", "len(key) + (key[-1] == 66)"), session)
    ran = explore(suite, "--shrink-seconds", 0)
    assert ran.status == 1
    assert re.fullmatch(r"(\\x1b\[)?B", typed(ran.out)[-1])


DICE = "import random\ninput('? ')\nroll = random.randint(1, 20)\nprint(%s)\n"


def test_the_seed_is_varied_and_made_simple_and_saved(suite):
    session = {"in": "x\n", "screen": "? x\nFalse\n", "toml": "seed = 1"}
    two_ports(suite, DICE % "roll % 4 == 1", DICE % "False", session)
    assert suite.check().status == 0
    ran = explore(suite, "--save", "--trust", "a", count=300)
    [saved] = suite.root.glob("sessions/p/finding-*.toml")
    seed = tomllib.loads(saved.read_text())["seed"]
    assert (ran.status, 1 < seed < 25, f"with seed {seed}" in ran.out) == (1, True, True)
    assert suite.check().verdicts[saved.stem, "b"] == "diverged"


def test_with_no_session_dice_are_seeded_and_nothing_else_is_pinned(suite):
    two_ports(suite, DICE % "roll", DICE % "min(roll, 19)", {})
    ran = explore(suite.write({"reference/p/main.py": DICE % "roll"}), "--save", count=300)
    assert (ran.status, "disagrees with itself" in ran.out) == (1, False)
    [saved] = suite.root.glob("sessions/p/finding-*.toml")
    assert {"seed", "clock"} & tomllib.loads(saved.read_text()).keys() == {"seed"}


def test_an_input_that_fails_the_checks_is_a_finding(suite):
    checks = """from harness import Finding
def check(output, recording):
    yield Finding("echo", 1, ("a seven",) if b"<7" in output else ())
"""
    ran = explore(echo(suite, "pass").write({"sessions/p/checks.py": checks}), count=300)
    assert (ran.status, typed(ran.out), "a seven" in ran.out) == (1, ["7"], True)


def test_a_program_that_reads_nothing(suite):
    ran = explore(suite.write({"corpus/p/main.eml": "1^0\n"}))
    assert (ran.status, "the program asked for no input" in ran.out) == (0, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--impl", "interp"], "it takes two implementations to disagree; there is only interp"),
        (["--impl", "referense"], "--impl referense: p has no such implementation"),
        (["--trust", "me"], "--trust me: p has no such implementation"),
        (["--seconds", "0.001"], "time ran out before any input was tried"),
        ([], "implementation 'absent' cannot start"),
    ],
)
def test_wrong_calls(suite, words, cause):
    config = '[implementations.absent]\ncommand = ["{suite}/absent"]\n'
    ran = explore(echo(suite, "pass").write({"conformance.toml": config}), *words)
    assert (ran.status, cause in ran.err) == (2, True)


@linux_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_search_leaves_nothing_behind(suite, tmp_path, number):
    (scratch := tmp_path / "scratch").mkdir()
    echo(suite, "open(f'pid-{os.getpid()}', 'w'); __import__('time').sleep(99)")
    command = [*HARNESS, "explore", "p", "--suite", suite.root]
    env = {**os.environ, "TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as process:
        pids = noted_pids(scratch)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    eventually(lambda: not any(map(is_alive, pids)))
    eventually(lambda: not any(scratch.glob("eml-worker-*")))
