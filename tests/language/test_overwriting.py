"""Neither a trace nor an expansion replaces source code or a part of a suite."""

import pytest

from eml_interp.cli import _status

KEPT = {
    "corpus/p/main.eml": "1^0",
    "sessions/p/a.screen": "1",
    "sessions/p/a.in": "typed",
    "sessions/p/a.after/log.txt": "logged",
    "sessions/p/checks.py": "checks",
    "reference/p/main.py": "print(1)",
    "conformance.toml": "timeout = 1",
    "p.json": '{"modules": [{"name": "main.eml", "eml": ""}]}',
}
WRITERS = ["run --trace {} corpus/p/main.eml", "transpile corpus/p/main.eml -o {}"]


@pytest.fixture(autouse=True)
def _suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in KEPT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    yield
    assert {name: (tmp_path / name).read_text() for name in KEPT} == KEPT


@pytest.mark.parametrize("words", WRITERS)
@pytest.mark.parametrize("name", KEPT)
def test_it_is_refused_directly_and_through_links(tmp_path, capsys, words, name):
    (tmp_path / "link").symlink_to(name)
    (tmp_path / "folder").symlink_to((tmp_path / name).parent)
    for output in (name, "link", f"folder/{(tmp_path / name).name}"):
        assert _status(words.format(output).split()) == 2
        assert capsys.readouterr().err.endswith("and will not be overwritten\n")


@pytest.mark.parametrize("words", WRITERS)
def test_a_hard_link_is_replaced_and_not_written_through(interp, tmp_path, words):
    assert interp(*words.format("earlier").split()).status == 0
    earlier = (tmp_path / "earlier").read_bytes()
    (tmp_path / "kept").hardlink_to("earlier")
    (tmp_path / "other.eml").write_text("2^0")
    other = words.replace("corpus/p/main.eml", "other.eml")
    assert interp(*other.format("earlier").split()).status == 0
    assert (tmp_path / "kept").read_bytes() == earlier != (tmp_path / "earlier").read_bytes()


def test_a_folder_is_not_transpiled_over_the_ports(capsys):
    assert _status(["transpile", "corpus", "-o", "reference"]) == 2
    assert "reference/p/main.py: this is not an expansion that" in capsys.readouterr().err


def test_an_earlier_trace_in_a_suite_is_replaced(interp):
    words = WRITERS[0].format("corpus/p/trace.jsonl").split()
    assert [interp(*words).status for _ in range(2)] == [0, 0]
