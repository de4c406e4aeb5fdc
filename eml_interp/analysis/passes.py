"""Text to an `Analysed` module: the parser, then every analysis."""

from collections.abc import Iterable, Sequence

from eml_interp.analysis import Analysed, Support
from eml_interp.analysis.declarations import find_declarations
from eml_interp.analysis.decorator_checks import check_decorators
from eml_interp.analysis.decorators import TEMPORAL_NAMES, is_cached, temporal_arguments
from eml_interp.analysis.lookalikes import find_lookalikes
from eml_interp.analysis.placement import check_placement
from eml_interp.diagnostics import Diagnostic, OwnFaults
from eml_interp.source import Source
from eml_interp.syntax import nodes as n
from eml_interp.syntax.parser import parse


def analyse(source: Source, declared: Iterable[str] = ()) -> Analysed:
    """Raises `CompileError` only if there is no tree. `declared` is what earlier input bound."""
    with OwnFaults(source):
        tree = parse(source)
        nodes = list(n.walk(tree))
        declaring, findings = find_declarations(tree, declared)
        findings += [*check_placement(tree), *check_decorators(nodes), *find_lookalikes(nodes)]
        support = _needed_support(nodes)
    findings.sort(key=lambda finding: finding.at)
    diagnostics = tuple(Diagnostic.at(source, *finding) for finding in findings)
    imports = tuple({node.module: None for node in nodes if isinstance(node, n.Import)})
    return Analysed(source, tree, declaring, imports, support, diagnostics)


def _needed_support(nodes: Sequence[n.Node]) -> Support:
    functions = [node for node in nodes if isinstance(node, n.Function)]
    return Support(
        functools=any(map(is_cached, functions)),
        numpy=next((node for node in nodes if isinstance(node, n.Matrix | n.Transpose)), None),
        temporal=any(temporal_arguments(each) is not None for each in functions)
        or any(isinstance(node, n.Name) and node.id in TEMPORAL_NAMES for node in nodes),
    )
