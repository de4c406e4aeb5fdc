"""The shell completes programs and cases."""

import os
import re
import sys
from pathlib import Path

import pexpect
import pytest
from click.shell_completion import ShellComplete

from harness.cli import main
from tests.scaffolding import ROOT, needs


@pytest.fixture
def planted(greet, monkeypatch):
    """A suite whose files would fail if they were read, or leave a mark if they were run."""
    mark = f"open({str(greet.root / 'ran')!r}, 'w')\n"
    files = {"conformance.toml": "not TOML", "sessions/greet/checks.py": mark}
    files |= {"reference/grep/main.py": mark, "sessions/greet/bob.screen": ""}
    monkeypatch.chdir(greet.write({**files, "sessions/greet/$(date).screen": ""}).root)
    yield greet
    assert not (greet.root / "ran").exists()


def offered(*words):
    items = ShellComplete(main, {}, "eml-harness", "").get_completions([*words[:-1]], words[-1])
    return [each.value if each.type == "plain" else each.type for each in items]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("check ", "greet grep"),
        ("check grep gree", "greet greet/ann greet/bob"),
        ("explain greet/", "greet/ann greet/bob"),
        ("mutate greet/b", "greet/bob"),
        ("play gree", "greet"),
        ("check ./bun", "file"),
        ("check --suite absent gr", "file"),
    ],
)
def test_what_is_offered(planted, line, expected):
    assert offered(*line.split(" ")) == expected.split()


def test_the_suite_is_the_one_that_the_command_would_use(planted, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    assert offered("play", "pig-d") == ["pig-dice-game"]
    assert offered("play", "--suite", str(planted.root), "") == ["greet", "grep"]


@needs("bash")
@pytest.mark.skipif(sys.platform != "linux", reason="macOS has a bash older than click supports")
def test_the_documented_line_in_bash(planted):
    [set_up] = re.findall(r"(?m)^eval .*bash_source.*", (ROOT / "docs/checking.md").read_text())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "PS1": "ready> ", "TERM": "dumb", "HISTFILE": os.devnull}
    with pexpect.spawn("bash", ["--norc"], env=env, timeout=120) as bash:
        for keys in (f"{set_up}\n", "eml-harness shrink greet/a\t"):
            bash.expect_exact("ready> ")
            bash.send(keys)
        bash.expect_exact("greet/ann ")
