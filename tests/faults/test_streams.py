"""Standard streams that are closed or full never turn one exit status into another's."""

import os
import subprocess

import pytest

from tests.scaffolding import HARNESS, linux_only

COMMANDS = ["check --impl reference", "list", "export greet -o -"]


def run(suite, words, redirection="", **options):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *HARNESS, *words.split()]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run(command, cwd=suite.root, env=env, stderr=subprocess.PIPE, **options)
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize("colour", ["", "1"])
@pytest.mark.parametrize("words", COMMANDS)
def test_a_reader_that_has_gone(greet, monkeypatch, words, colour):
    monkeypatch.setenv("FORCE_COLOR", colour)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert run(greet, words, stdout=pipe) == (141, "")


@linux_only
@pytest.mark.parametrize("words", [*COMMANDS, "--help"])
def test_a_full_disk(greet, words):
    message = "eml-harness: standard output: No space left on device\n"
    assert run(greet, words, ">/dev/full") == (2, message)


@linux_only
@pytest.mark.parametrize("words", ["check nothing", "check --unknown"])
def test_an_error_that_cannot_be_told_keeps_its_status(greet, words):
    assert run(greet, words, "2>/dev/full") == (2, "")


def test_no_streams_at_all(greet):
    assert run(greet, "check", "<&- >&- 2>&-") == (0, "")
    greet.replace("sessions/greet/ann.screen", b"Hello", b"Hallo")
    assert run(greet, "check", "<&- >&- 2>&-") == (1, "")
