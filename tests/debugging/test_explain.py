"""`explain` in use. test_origin.py has the ways of printing, test_causes.py the search."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scaffolding import HARNESS, is_alive, linux_only, noted_pids

pytestmark = linux_only
EXPLAIN = ("explain", "echo/c", "--seconds", "0")


def pasted(out, purpose, cwd):
    [command] = re.findall(f"^ *{purpose}[^:]*: (.*)$", out, re.MULTILINE)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path}
    return subprocess.run(["bash", "-c", command], cwd=cwd, env=env, capture_output=True, text=True)


def test_the_whole_explanation(echo):
    suite = echo("print('GOT', line)")
    status, out, _ = suite.run(*EXPLAIN, cwd=suite.root)
    assert status == 1
    assert out.replace(f"{suite.root}/", "").split("\n\n")[1:4] == [
        '  Typed before it, 2 of 4 lines:\n    "one" "a 17 b"',
        "  reference printed it\n"
        "    at reference/echo/main.py:4, in <module>\n"
        "      | print('GOT', line)\n"
        "        line = 'a 17 b'",
        "  twin printed what is recorded\n"
        "    at twin.py:4, in <module>\n"
        '      | print("got", line)  # fault\n'
        "        line = 'a 17 b'",
    ]
    assert "reference: diverged" in pasted(out, "To reproduce", suite.root).stdout
    assert "GOT a 17 b" in pasted(out, "To run reference alone", suite.root).stdout


@pytest.mark.parametrize("name", ["it's $a case", "-c\N{NO-BREAK SPACE}é"])
def test_the_command_at_the_end_of_a_failure_works_as_printed(suite, name):
    suite.write(
        {
            f"reference/{name}/main.py": 'print("b")',
            f"sessions/{name}/{name}.in": "",
            f"sessions/{name}/{name}.screen": "a\n",
        }
    )
    elsewhere = suite.root.parent
    _, out, _ = suite.run("check", "--impl", "reference", cwd=elsewhere)
    done = pasted(out, "To see why", elsewhere)
    assert (done.returncode, done.stderr) == (1, "")
    assert "/main.py:1, in <module>" in done.stdout


def test_it_works_for_a_bundle_and_names_its_modules(greet, tmp_path):
    file = tmp_path / "a bundle.json"
    assert greet.run("export", "greet", "-o", file).status == 0
    text = json.dumps(json.loads(file.read_bytes()))
    file.write_text(re.sub(r"(print\([^)]*)Hello", r"\1Hullo", text))
    _, out, _ = greet.run("check", file.name, "--impl", "published", cwd=tmp_path)
    explained = pasted(out, "To see why", tmp_path).stdout
    assert re.search(
        r"published printed it\n    at a bundle.json: main.py:\d+, .*\n.*Hullo", explained
    )
    assert "interp printed what is recorded\n    at a bundle.json: main.eml:1, " in explained


def test_an_equal_case(echo):
    status, out, _ = echo('print("got", line)').run(*EXPLAIN)
    assert (status, out.splitlines()[-1]) == (0, "  There is nothing to explain.")


def test_a_known_divergence_is_explained_and_is_no_failure(echo):
    known = '[[known]]\ncase = "echo/c"\nimplementation = "reference"\nreason = "it shouts"\n'
    suite = echo("print('GOT')", known + 'screen = "shouts.screen"')
    suite.write({"shouts.screen": "> one\ngot one\n> a 17 b\nGOT\n> three\ngot three\n> quit\n"})
    status, out, _ = suite.run(*EXPLAIN)
    assert status == 0
    assert "known: it shouts" in out
    assert "main.py:4, in" in out


def test_redacted_text_of_any_length_does_not_shift_the_place(echo):
    suite = echo("print('GOT')", "[[redact]]\nprogram = 'echo'\npattern = '#+'\n")
    suite.replace("sessions/echo/c.screen", b"> ", b"#\n> ")
    suite.replace("twin.py", b"\n", b"; print('#' * 999)\n")
    suite.replace("reference/echo/main.py", b"\n", b"; print('#' * (500 + os.getpid() % 99))\n")
    _, out, _ = suite.run(*EXPLAIN)
    assert re.findall(r"(\w+\.py:\d+), in", out) == ["main.py:4", "twin.py:4"]


def test_where_only_a_check_objects_its_line_is_explained(echo):
    checks = 'from harness import Finding\ncheck = lambda *_: [Finding("sums", 6, ["it is odd"])]'
    suite = echo('print("got", line)').write({"sessions/echo/checks.py": checks})
    status, out, _ = suite.run(*EXPLAIN, "--impl", "reference")
    assert status == 1
    assert "sums, line 6: it is odd" in out
    assert re.search(r"printed line 6 \(sums\)\n    at .*main.py:6, ", out)


def test_another_language_gets_what_is_known_without_source(echo):
    other = '[implementations.sh]\ncommand = ["sh", "-c", "printf \'> \'; read x; exit 3"]\n'
    _, out, _ = echo("", other).run(*EXPLAIN, "--impl", "sh", "--impl", "twin")
    assert "sh printed nothing more: it exited with status 3\n    No line is named" in out
    assert "twin.py:6, in" in out


def test_no_escape_sequence_reaches_the_console(echo):
    fault = 'odd = type("\\x1b[2J", (), {})(); line += "\\x9b"; os.write(1, b"\\x1b[H")  # \x1b[5m'
    _, out, _ = echo(fault).run(*EXPLAIN)
    assert r"odd = <\x1b[2J>" in out
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize("command", ["explain", "shrink"])
def test_ctrl_c_leaves_no_process_and_no_file(echo, tmp_path, notes, command):
    """The first run ends. A later one, observed or in a search, notes its number and hangs."""
    (scratch := tmp_path / "scratch").mkdir()
    suite = echo(
        f"if os.path.exists({str(notes / 'seen')!r}):\n"
        f"            open(f'pid-{{os.getpid()}}', 'w'); time.sleep(500)\n"
        f"        open({str(notes / 'seen')!r}, 'w'); print('GOT')"
    )
    with subprocess.Popen(
        [*HARNESS, command, "echo/c", "--suite", suite.root],
        env={**os.environ, "TMPDIR": str(scratch)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        pids = noted_pids(scratch)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.wait()) == (b"eml-harness: interrupted\n", 130)
    assert not any(map(is_alive, pids))
    assert not list(scratch.iterdir())


def test_the_json_names_the_printing_line(echo):
    suite = echo("print('GOT', line)")
    [failure] = json.loads(suite.run(*EXPLAIN, "--json", "-").out)["failures"]
    assert failure["printed_by"] == {"file": f"{suite.root}/reference/echo/main.py", "line": 4}


def test_why_lists_the_writes_up_to_the_difference(suite):
    suite.write(
        {
            "corpus/p/main.eml": "[] => seen\nwhile True:\n"
            "    seen.append(input())\n    len(seen)^0",
            "reference/p/main.py": "box = {'seen': []}\nwhile line := input():\n"
            "    box['seen'].append(line)\n    print(1)",
            "sessions/p/c.in": "a\nb\nc\n",
            "sessions/p/c.screen": "a\n1\nb\n2\nc\n3\n",
            "sessions/p/c.toml": 'end = "waiting"',
        }
    )
    out = suite.run("explain", "p/c", "--seconds", "0", "--why", "seen").out
    assert re.findall(r"main\.(\w+:\d), (?:before|after) .*\n.*\n +seen = (.*)", out) == [
        *(("py:1", "[]"), ("py:3", "['a']"), ("py:3", "['a', 'b']")),
        *(("eml:1", "[]"), ("eml:3", "['a']"), ("eml:3", "['a', 'b']")),
    ]


def test_a_piped_case_is_traced_past_its_standard_error(echo):
    suite = echo("print('GOT', file=sys.stderr); 1 / 0")
    suite.write({"sessions/echo/c.toml": "terminal = false"})
    suite.write({"sessions/echo/c.screen": "> got one\n> got a 17 b\n"})
    out = suite.run(*EXPLAIN, "--impl", "reference").out
    assert re.search(r"nothing more: it raised ZeroDivisionError.*\n.*main.py:4, ", out)
