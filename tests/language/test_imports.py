"""The shape of the package's imports, counting those inside functions and `TYPE_CHECKING`."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import eml_interp

PACKAGE = Path(eml_interp.__file__).parent
LAYERS = [
    *(
        "records",
        "folders",
        "files",
        "bundles",
        "cache",
        "syntax",
        "analysis",
        "host",
        "python",
        "runtime",
    ),
    *("program", "execution", "api", "cli", "__main__"),
]


def import_graph():
    files = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in PACKAGE.rglob("*.py")
    }
    graph = {}
    for module, file in files.items():
        imported = set()
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                names = {f"{node.module}.{alias.name}" for alias in node.names}
                imported |= {name if name in files else node.module for name in names}
        graph[module] = imported & files.keys()
    return graph


def test_no_modules_import_each_other():
    graph = import_graph()
    order = list(TopologicalSorter(graph).static_order())  # Raises, and names a cycle.
    assert order.index("eml_interp.cli.commands") < order.index("eml_interp.cli")


def test_a_layer_imports_only_the_layers_before_it():
    def layer(module):
        return LAYERS.index(module.split(".")[1])

    graph = import_graph()
    del graph["eml_interp"]
    assert not [(a, b) for a, imported in graph.items() for b in imported if layer(b) > layer(a)]
