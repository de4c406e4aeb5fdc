"""Running the parser and every analysis on a module's text."""

from collections.abc import Iterable, Sequence

from eml_interp.analysis import Analysed, Support
from eml_interp.analysis.declarations import find_declarations
from eml_interp.analysis.decorator_checks import check_decorators
from eml_interp.analysis.decorators import TEMPORAL_NAMES, is_cached, temporal_arguments
from eml_interp.analysis.lookalikes import find_lookalikes
from eml_interp.analysis.placement import check_placement
from eml_interp.analysis.portability import check_portability
from eml_interp.analysis.variables import assigned_names, find_variables
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import Diagnostic, InternalErrors
from eml_interp.syntax.parser import parse
from eml_interp.syntax.source import Source


def analyse(source: Source, declared: Iterable[str] = (), portable: bool = False) -> Analysed:
    """Parse and analyse a module, raising `CompileError` only if it does not parse.

    `declared` holds the names that earlier input to the REPL has bound. `portable` adds the
    places that the upstream toolchain would reject or run differently.
    """
    with InternalErrors(source):
        tree, spelling = parse(source)
        nodes = list(n.walk(tree))
        declaring, issues = find_declarations(tree, declared)
        issues += [*check_placement(tree), *check_decorators(nodes)]
        issues += find_lookalikes(nodes, spelling)
        imports = tuple({node.module: None for node in nodes if isinstance(node, n.Import)})
        support = _needed_support(nodes)
        variables, assigned = find_variables(nodes), assigned_names(nodes)
        module = Analysed(source, tree, declaring, imports, support, (), variables, assigned)
        if portable:
            issues += check_portability(module, spelling)
    issues.sort(key=lambda issue: issue.at)
    return module.replacing(diagnostics=tuple(Diagnostic.at(source, *issue) for issue in issues))


def _needed_support(nodes: Sequence[n.Node]) -> Support:
    functions = [node for node in nodes if isinstance(node, n.Function)]
    return Support(
        functools=any(map(is_cached, functions)),
        numpy=next((node for node in nodes if isinstance(node, n.Matrix | n.Transpose)), None),
        temporal=any(temporal_arguments(each) is not None for each in functions)
        or any(isinstance(node, n.Name) and node.id in TEMPORAL_NAMES for node in nodes),
    )
