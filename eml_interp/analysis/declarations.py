"""Finding where each name is declared, which decides whether `x^+e` assigns or adds."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from eml_interp.analysis.issue import Issue
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position

_ALIASES = {"list": "lst", "lst": "list"}


def find_declarations(
    module: n.Module, declared: Iterable[str]
) -> tuple[frozenset[n.Node], list[Issue]]:
    """The assignments that declare their name, and what is wrong with the declarations."""
    scope = _Declarations(set(), [], dict.fromkeys(declared))
    scope.block(module.body)
    return frozenset(scope.declaring), scope.issues


@dataclass
class _Declarations:
    declaring: set[n.Node]
    issues: list[Issue]
    declared: dict[str, None] = field(default_factory=dict)
    """The names declared on the way to the current statement, in order."""
    spellings: set[str] = field(default_factory=set)
    """Which of `list` and `lst` are declared anywhere in the scope so far."""

    def block(self, body: n.Block) -> None:
        for statement in body:
            self._statement(statement)

    def _statement(self, node: n.Stmt) -> None:
        match node:
            case n.Assign(target=n.Name() as name) | n.Overlay(target=name, operator="+"):
                self._assign(node, name)
            case n.Overlay(target=name, operator=operator) if name.written not in self.declared:
                message = f"'{name.written}^{operator}' changes a name that is not declared"
                self.issues.append(Issue(node.at, "W_AUG_UNDECLARED", message))
            case n.While():
                self.block(node.body)
            case n.For() | n.With():
                if node.variable:
                    self._declare(node.variable.written, node.variable.at)
                self.block(node.body)
            case n.If():
                bodies = [*(arm.body for arm in node.arms), node.otherwise]
                self._merge([self._arm(body) for body in bodies])
            case n.Try():
                arms = [self._arm(node.body)]
                arms += [self._arm(handler.body, handler.variable) for handler in node.handlers]
                self._merge(arms)
                self.block(node.cleanup)
            case n.Function():
                self._define(node, "function", "W_FN_REDECLARED")
                inner = _Declarations(self.declaring, self.issues)
                for parameter in node.parameters:
                    inner._declare(parameter.written, parameter.at)
                inner.block(node.body)
            case n.Class():
                self._define(node, "class", "W_CLASS_REDECLARED")
                _Declarations(self.declaring, self.issues).block(node.body)

    def _arm(self, body: n.Block, caught: n.Name | None = None) -> set[str]:
        """Return the names that `body` declares, leaving the current declarations as they were."""
        before = len(self.declared)
        if caught:
            self._declare(caught.written, caught.at)
        self.block(body)
        new = {self.declared.popitem()[0] for _ in range(len(self.declared) - before)}
        return new - {caught.written} if caught else new

    def _merge(self, arms: list[set[str]]) -> None:
        self.declared |= {name: None for arm in arms for name in arm}

    def _assign(self, node: n.Node, name: n.Name) -> None:
        if name.written not in self.declared:
            self.declaring.add(node)
        self._declare(name.written, name.at)

    def _define(self, node: n.Function | n.Class, kind: str, code: str) -> None:
        if node.name == "list":
            message = f"a {kind} cannot be named 'list', which the expansion spells 'lst'"
            self.issues.append(Issue(node.at, "E_ALIAS_COLLISION", message))
            return
        if node.name in self.declared:
            message = f"'{node.name}' is already declared; this {kind} replaces it"
            self.issues.append(Issue(node.at, code, message))
        self._declare(node.name, node.at)

    def _declare(self, name: str, at: Position) -> None:
        self.declared[name] = None
        if name in _ALIASES and name not in self.spellings:
            self.spellings.add(name)
            if _ALIASES[name] in self.spellings:
                message = "'list' and 'lst' are both declared, and the expansion spells both 'lst'"
                self.issues.append(Issue(at, "E_ALIAS_COLLISION", message, "rename one"))
