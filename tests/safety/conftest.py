import pytest

from tests.scaffolding import Suite


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Stands in for the user's own home, with a cache in it."""
    folder = tmp_path / "home"
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
    monkeypatch.delenv("EML_CACHE_DIR", raising=False)
    return Suite(folder).write({"precious": "mine", ".cache/precious": "mine"})
