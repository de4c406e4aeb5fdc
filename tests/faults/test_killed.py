"""What a command that writes would leave, if it were killed at each of its steps in turn."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.suite import folder
from tests.scaffolding import Suite

COPYING = Path(__file__).with_name("copying.py")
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

    def restore(copy):
        shutil.rmtree(suite.root)
        shutil.copytree(copy, suite.root, symlinks=True)

    old = visible(suite.write(SUITE))
    command = [sys.executable, COPYING, tmp_path / "steps", verb, "--suite", suite.root, *rest]
    subprocess.run(command, cwd=tmp_path, input=b"", capture_output=True, check=True)
    new, undone = visible(suite), []
    assert new != old

    for copy in sorted((tmp_path / "steps").iterdir()):
        restore(copy)
        left = visible(suite)
        assert left.keys() >= old.keys()
        assert all(content in (old.get(name), new.get(name)) for name, content in left.items())
        folder.Suite.open(suite.root)  # As every command does first.
        if visible(suite) != new:
            assert visible(suite) == old
            undone.append(copy)
    assert len(undone) > 3
    restore(undone[-1])
    assert (suite.run(verb, *rest, cwd=tmp_path).status, visible(suite)) == (0, new)
