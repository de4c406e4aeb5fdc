"""The tutorial and the recipes are run as they are written.

A block with a `title` is added to that file. In a `console` block each `$` line is run, and every
line under it, except `...`, must be in its output.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scaffolding import ROOT, linux_only, needs

BLOCK = re.compile(r'(?ms)^```(\w+)(?: title="(.*?)")?\n(.*?)^```')
MARK = "@@@ "


def script_and_expectations(page):
    script, expectations = [], []
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            script.append(f"mkdir -p $(dirname {title}); cat >> {title} <<'END'\n{body}END")
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", body):
            assert language == "console"
            script.append(f"echo '{MARK}'; {command}")
            expectations.append((command, shown))
    return "\n".join(script), expectations


@linux_only
@needs("node")
@pytest.mark.parametrize("name", ["tutorial", "implementations"])
def test_every_command_prints_what_the_page_shows(name, tmp_path):
    script, expectations = script_and_expectations(ROOT / "docs" / f"{name}.md")
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-c", f"exec 2>&1\n{script}"],
        cwd=tmp_path,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    outputs = done.stdout.split(MARK)[1:]
    assert expectations
    for (command, shown), output in zip(expectations, outputs, strict=True):
        missing = [line for line in shown.splitlines() if line != "..." and line not in output]
        assert not missing, f"$ {command}{output}"
        assert "Traceback" not in output
