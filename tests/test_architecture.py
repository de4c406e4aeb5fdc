"""The boundaries that make agreement between implementations mean something."""

import ast
import pickle
import re
import sys
from collections import Counter

import pytest

import eml_interp
from harness.suite.folder import Suite
from tests.scaffolding import ROOT


def imports(place):
    """Return what a package, or a module that is named without its suffix, imports."""
    found = set()
    for file in list((ROOT / place).rglob("*.py")) or [ROOT / f"{place}.py"]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file}: a relative import would escape these tests"
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert found
    return found


def test_ports_use_only_the_standard_library():
    own = {file.stem for file in (ROOT / "reference").rglob("*.py")}
    assert {
        name.partition(".")[0] for name in imports("reference")
    } <= sys.stdlib_module_names | own


def test_the_language_knows_nothing_of_the_harness():
    assert not [name for name in imports("eml_interp") if name.startswith("harness")]


def test_the_interpreter_knows_nothing_of_the_transpiler():
    assert not [
        name for name in imports("eml_interp/runtime") if name.startswith("eml_interp.python")
    ]


def test_nothing_that_is_cached_depends_on_the_interpreter():
    """So the cache need not look at the interpreter's files."""
    makers = [imports(f"eml_interp/{folder}") for folder in ("syntax", "analysis", "python")]
    assert not [name for name in set().union(*makers) if name.startswith("eml_interp.runtime")]


def test_the_harness_uses_only_the_public_api():
    used = {name for name in imports("harness") if name.startswith("eml_interp.")}
    assert used <= {f"eml_interp.{name}" for name in eml_interp.__all__}


def test_neither_package_knows_about_pig():
    files = [*(ROOT / "eml_interp").rglob("*.py"), *(ROOT / "harness").rglob("*.py")]
    assert not [file for file in files if re.search(rb"(?i)\b(pig|dice)\b", file.read_bytes())]


LAYERS = [
    {"text"},
    *({name} for name in ("suite", "run", "verdict", "source", "instrument", "search")),
    *({name} for name in ("tools", "report", "api")),
    {"cli", "plugin"},
]
TOOLS = sorted(each.stem for each in (ROOT / "harness/tools").glob("[a-z]*"))


def test_every_folder_of_the_harness_has_a_layer():
    modules = (each.relative_to(ROOT / "harness") for each in (ROOT / "harness").rglob("[a-z]*.py"))
    assert {each.parts[0].removesuffix(".py") for each in modules} == set().union(*LAYERS)


@pytest.mark.parametrize("folder", sorted(set().union(*LAYERS)))
def test_a_layer_imports_only_from_those_before_it(folder):
    position = next(index for index, layer in enumerate(LAYERS) if folder in layer)
    used = {n.split(".")[1] for n in imports(f"harness/{folder}") if n.startswith("harness.")}
    assert used <= {folder}.union(*LAYERS[:position])


@pytest.mark.parametrize("tool", TOOLS)
def test_no_tool_imports_another(tool):
    used = (name.split(".") for name in imports(f"harness/tools/{tool}"))
    assert {parts[2] for parts in used if parts[:2] == ["harness", "tools"]} <= {tool}


def test_the_architecture_page_has_the_layers_in_order():
    page = (ROOT / "docs/architecture.md").read_text().partition("\nharness/")[2]
    rows = re.findall(r"(?m)^  ((?:\w+/ +)+)", page.partition("```")[0])
    assert [set(row.replace("/", "").split()) for row in rows] == LAYERS[1:]


def test_a_program_is_sent_to_a_worker_without_its_cases():
    selection = Suite.open(ROOT).selection("pig-dice-game")
    sent = pickle.dumps(selection.program)
    assert {case.expected.screen in sent for case in selection.cases} == {False}


def test_no_two_classes_of_the_harness_share_a_name():
    trees = (ast.parse(file.read_bytes()) for file in (ROOT / "harness").rglob("*.py"))
    names = Counter(n.name for tree in trees for n in tree.body if isinstance(n, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
