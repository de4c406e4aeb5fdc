"""A module comes out of the cache as it went in."""

import pytest

from eml_interp import load
from eml_interp.analysis.passes import analyse
from eml_interp.cache.packing import pack, unpack
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Source
from tests.scaffolding import ROOT

FILES = sorted(ROOT.glob("tests/language/programs/*/*.eml"))


def outline(module):
    """Nodes compare by identity, so this tells which are the same one."""
    nodes = list(n.walk(module.tree))
    declaring = sorted(map(nodes.index, module.declaring))
    first_matrix = module.support.numpy and nodes.index(module.support.numpy)
    return repr(module.replacing(declaring=None)), declaring, first_matrix


def test_every_construct_is_unpacked_as_it_was():
    modules = [analyse(Source.read(str(file))) for file in FILES]
    assert [outline(unpack(pack(each))) for each in modules] == list(map(outline, modules))
    assert any(module.declaring for module in modules)
    assert any(module.support.numpy for module in modules)


@pytest.mark.parametrize("text", ["(1, 1.0, True, '1')", "'\\ud800'", "1e999", "9" * 400, ""])
def test_values_that_are_equal_or_odd_stay_what_they_are(text):
    module = analyse(Source.of(text, "a.eml"))
    assert outline(unpack(pack(module))) == outline(module)


def test_the_deepest_tree_is_cached(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "a.eml").write_text("+".join("1" * 1300))
    load(tmp_path / "a.eml")
    monkeypatch.setattr("eml_interp.analysis.passes.analyse", None)
    assert len(list(n.walk(load(tmp_path / "a.eml").modules[0].tree))) == 2 + 1300 + 1299


def test_a_deep_tree_is_packed():
    module = analyse(Source.of("+".join("1" * 900), "a.eml"))
    assert len(list(n.walk(unpack(pack(module)).tree))) == 2 + 900 + 899
