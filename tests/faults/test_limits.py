"""Past a limit there is a refusal, within little memory and processor time."""

import os
import subprocess

import pytest

from harness.suite.keystrokes import LONGEST_LINE
from tests.scaffolding import HARNESS, linux_only

pytestmark = linux_only


def capped(suite, *words):
    caps = ["sh", "-c", 'ulimit -v 1000000; ulimit -t 30; exec "$@"', "sh"]
    done = subprocess.run([*caps, *HARNESS, *words], cwd=suite.root, input=b"", capture_output=True)
    assert b"Traceback" not in done.stderr
    return done.returncode, (done.stderr + done.stdout).decode()


@pytest.mark.parametrize(
    ("file", "limit"),
    [
        ("sessions/greet/ann.screen", 128),
        ("sessions/greet/ann.in", 128),
        ("bundle.json", 128),
        ("sessions/greet/ann.toml", 4),
        ("conformance.toml", 4),
    ],
)
def test_a_file_that_is_too_large(greet, file, limit):
    greet.write({file: ""})
    os.truncate(greet.root / file, 5 * 2**30)
    refusal = f"eml-harness: {file}: larger than the limit of {limit} MiB\n"
    assert capped(greet, "check", file if "bundle" in file else "greet") == (2, refusal)


def test_too_many_typed_lines(greet):
    greet.write({"sessions/greet/ann.in": b"a\n" * 20_000_000})
    refusal = "eml-harness: sessions/greet/ann.in: more than the limit of 1,000,000 typed lines\n"
    assert capped(greet, "check") == (2, refusal)


def test_input_without_end(greet):
    refusal = "eml-harness: /dev/zero: larger than the limit of 128 MiB\n"
    assert capped(greet, "record", "greet/new", "--input", "/dev/zero") == (2, refusal)


def test_a_file_that_would_never_be_read_to_its_end(greet):
    os.mkfifo(greet.root / "conformance.toml")
    refusal = "eml-harness: conformance.toml: a pipe or a device, not a file\n"
    assert capped(greet, "check") == (2, refusal)


def test_output_without_end_is_not_recorded(suite):
    suite.write({"conformance.toml": f"implementations.yes.command = ['yes', '{'y' * 999}']"})
    status, said = capped(suite, "record", "new/case", "--timeout", "200")
    assert (status, list(suite.files())) == (1, ["conformance.toml"])
    assert "endless output: stopped after 134," in said


def test_the_longest_line_arrives_whole(suite):
    suite.write({"reference/p/main.py": "print(len(input()))"})
    assert suite.run("record", "p/long", typed=b"x" * LONGEST_LINE).status == 0
    assert suite.read("sessions/p/long.screen").endswith(b"x\n4095\n")
