"""Tree to facts and diagnostics. Both engines start from an `Analysed` module."""

from collections.abc import Iterable
from dataclasses import dataclass

from eml_interp.analysis.declarations import find_declarations
from eml_interp.analysis.decorators import check_decorators
from eml_interp.analysis.lookalikes import find_lookalikes
from eml_interp.analysis.placement import check_placement
from eml_interp.analysis.support import Support, needed_support
from eml_interp.diagnostics import CompileError, Diagnostic, reporting_own_faults
from eml_interp.source import Source
from eml_interp.syntax import nodes as n
from eml_interp.syntax.parser import parse


@dataclass(frozen=True)
class Analysed:
    source: Source
    tree: n.Module
    declaring: frozenset[n.Node]
    """The assignments that are the first to their name in its scope."""
    imports: tuple[str, ...]
    support: Support
    diagnostics: tuple[Diagnostic, ...]

    def assigns(self, overlay: n.Overlay) -> bool:
        """Whether `x^+e` stands for `x = e` rather than for `x += e`."""
        is_list = isinstance(overlay.value, n.List | n.Range | n.Comprehension)
        return overlay.operator == "+" and (is_list or overlay in self.declaring)

    def require_valid(self) -> "Analysed":
        if errors := [each for each in self.diagnostics if each.is_error]:
            raise CompileError(errors)
        return self


def analyse(source: Source, declared: Iterable[str] = ()) -> Analysed:
    """Raises `CompileError` only if there is no tree. `declared` is what earlier input bound."""
    with reporting_own_faults(source):
        tree = parse(source)
        nodes = list(n.walk(tree))
        declaring, findings = find_declarations(tree, declared)
        findings += [*check_placement(tree), *check_decorators(nodes), *find_lookalikes(nodes)]
        support = needed_support(nodes)
    findings.sort(key=lambda finding: finding.at)
    diagnostics = tuple(Diagnostic.at(source, *finding) for finding in findings)
    imports = tuple(node.module for node in nodes if isinstance(node, n.Import))
    return Analysed(source, tree, declaring, imports, support, diagnostics)
