import re
from dataclasses import dataclass

import pytest

from harness.search import store


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_damaged_entry_is_no_entry():
    store.write("key", {"killed": 1})
    assert (store.read("key"), store.read("other")) == ({"killed": 1}, None)
    [file] = store.folder().iterdir()
    file.write_text(file.read_text().replace(": 1", ": 2"))
    assert store.read("key") is None


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "cache").write_text("a file in its place")
    store.write("key", 1)
    assert store.read("key") is None


def test_a_fingerprint_sees_into_folders_and_to_the_end_of_long_patterns(tmp_path):
    @dataclass
    class Holder:
        content: object

    (data := tmp_path / "folder/inner/data").parent.mkdir(parents=True)
    prints = []
    for text in ("a", "b", "a"):
        data.write_text(text)
        prints.append(store.fingerprint(Holder(tmp_path / "folder")))
    assert prints[0] == prints[2] != prints[1]
    assert len({store.fingerprint(Holder(re.compile("x" * 300 + end))) for end in "ab"}) == 2
