"""A command that writes is killed at each of its steps in turn."""

import itertools
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.suite import folder
from tests.scaffolding import Suite

DYING = Path(__file__).with_name("dying.py")
SUITE = {
    "conformance.toml": 'implementations.sh.command = ["sh", "{suite}/main.sh"]',
    "main.sh": 'printf "? "; read name; echo "new $name"',
    "corpus/other/main.eml": '"old"^0\n',
    "sessions/p/a.in": "Ann\n",
    "sessions/p/a.screen": "? Ann\nold Ann\n",
}
BUNDLE = {"slug": "other", "modules": [{"name": "main.eml", "eml": '"new"^0\n'}]}


def visible(suite):
    return {name: content for name, content in suite.files().items() if "/." not in f"/{name}"}


@pytest.mark.parametrize(
    "words", ["record p/b --input typed -- arg", "update --yes", "import bundle.json --force"]
)
def test_each_file_is_whole_and_running_again_finishes_the_work(tmp_path, words):
    (tmp_path / "typed").write_text("Bo\n")
    (tmp_path / "bundle.json").write_text(json.dumps(BUNDLE))
    suite, (verb, *rest) = Suite(tmp_path / "suite"), words.split()

    def run(last_step):
        command = [sys.executable, DYING, str(last_step), verb, "--suite", suite.root, *rest]
        return subprocess.run(command, cwd=tmp_path, input=b"", capture_output=True).returncode

    old = visible(suite.write(SUITE))
    assert run(last_step=0) == 0
    new = visible(suite)
    assert new != old

    for step in itertools.count(1):
        shutil.rmtree(suite.root)
        suite.write(SUITE)
        if (status := run(step)) == 0:
            break
        assert status == -signal.SIGKILL
        left = visible(suite)
        assert left.keys() >= old.keys()
        assert all(content in (old.get(name), new.get(name)) for name, content in left.items())
        folder.Suite.open(suite.root)  # As every command does first.
        if visible(suite) != new:
            assert visible(suite) == old
            assert (run(last_step=0), visible(suite)) == (0, new)
    assert step > 4
