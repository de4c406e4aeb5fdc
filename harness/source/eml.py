"""EML, as the tree that edits are made on."""

import re
from bisect import bisect_left
from collections.abc import Iterable

import eml_interp
from eml_interp import nodes as n
from harness.source.tree import SWAPS, TIDYING, Language, Node, NodeKind, Span, Tree, both_ways

EML = Language(
    SWAPS | {"=": ("!=",), "/": ("*",), "%": ("/",)},
    both_ways(("min", "max"), ("any", "all")),
    TIDYING,
    is_eml=True,
)

_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ᵀ]*")
_KINDS: dict[type[n.Node], NodeKind] = {
    n.Name: "name",
    n.Attribute: "attribute",
    n.Call: "call",
    n.Index: "index",
    n.Binary: "arithmetic",
    n.Compare: "comparison",
    n.Logical: "logical",
    n.Not: "not",
    n.Assign: "assignment",
    n.Augment: "augmented",
    n.Overlay: "augmented",
    **dict.fromkeys((n.Evaluate, n.Output, n.Return, n.Raise), "simple"),
    n.Break: "jump",
    n.Continue: "jump",
    n.While: "loop",
    n.For: "loop",
    n.Function: "function",
    n.Number: "number",
}


def eml_tree(text: str) -> Tree:
    """Raises `CompileError`."""
    module = eml_interp.parse(text)
    adapter = _EmlAdapter(text, module)
    return Tree(text, EML, adapter.block(module.body), adapter.respelled)


class _EmlAdapter:
    def __init__(self, text: str, module: n.Module) -> None:
        self._text = text
        self._spans = eml_interp.spans(text, module)
        self._tokens = eml_interp.tokens(text)
        self._starts = [token.start for token in self._tokens]

    def block(self, statements: Iterable[n.Stmt]) -> list[Node]:
        return [self._node(each) for each in statements if not _is_docstring(each)]

    def respelled(self, start: int, end: int, replacement: str) -> tuple[int, int, str]:
        """A run of superscripts is lexed as one, so all of it is then written in plain signs."""
        raised = [
            each
            for each in self._tokens[max(bisect_left(self._starts, start) - 12, 0) :][:99]
            if _RAISED.fullmatch(self._text, each.start, each.end)
        ]
        if start < end and _RAISED.fullmatch(self._text, start, start + 1):
            for token in reversed(raised):
                is_caret_kept = token.start == token.end and not replacement.startswith("^")
                if token.end == start and (token.start < start or is_caret_kept):
                    start, replacement = token.start, token.text + replacement
        if start < end and _RAISED.fullmatch(self._text, end - 1, end):
            for token in raised:
                if token.start == end < token.end:
                    end, replacement = token.end, replacement + token.text
        return start, end, replacement

    def _node(self, node: n.Node) -> Node:
        span, inner = Span(*self._spans[node]), list(n.children(node))
        kind = _KINDS.get(type(node), "expression" if isinstance(node, n.Expr) else "statement")
        made = Node(kind, span)
        match node:
            case n.If(arms=[first, *others]):
                return self._arms(first, others, node.otherwise, span.end)
            case n.Name(id=word) | n.Attribute(name=word):
                made.span = span._replace(word=word)
            case n.Number(value=number):
                made.value = number
            case n.Constant(value=bool() | str() as value):
                made.kind, made.value = "string" if isinstance(value, str) else "truth", value
            case n.Power(base=base, exponent=exponent):
                made.operands = self._node(base), self._node(exponent)
                made.operands[1].is_exponent = True
                return made
            case n.Assign() | n.Augment() | n.Overlay():
                inner, made.binds = [node.target, node.value], isinstance(node.target, n.Name)
            case n.Try():
                blocks = (node.body, *(each.body for each in node.handlers), node.cleanup)
                made.blocks = list(map(self.block, blocks))
            case n.While() | n.For() | n.With() | n.Function() | n.Class():
                made.blocks = [self.block(node.body)]
        for decorator in node.decorators if isinstance(node, n.Function) else ():
            inner += (argument.value for argument in decorator.arguments)
        operands = {each: self._node(each) for each in inner if isinstance(each, n.Expr)}
        made.operands = list(operands.values())
        if test := getattr(node, "test", None) or getattr(node, "condition", None):
            made.tests = [operands[test]]
        if kind in ("arithmetic", "comparison", "logical", "augmented"):
            made.signs = [self._sign_after(each) for each in made.operands[:-1]]
        return made

    def _arms(self, arm: n.Arm, others: list[n.Arm], otherwise: n.Block, end: int) -> Node:
        """An `elif` is an `if` that stands alone in the block after its neighbour's."""
        rest = (
            [self._arms(others[0], others[1:], otherwise, end)] if others else self.block(otherwise)
        )
        test = [self._node(arm.test)]
        span = Span(self._spans[arm][0], end)
        return Node("if", span, test, tests=test, blocks=[self.block(arm.body), rest])

    def _sign_after(self, operand: Node) -> Span:
        index = bisect_left(self._starts, operand.span.end)
        while self._tokens[index].text == ")":
            index += 1
        token = self._tokens[index]
        return Span(token.start, token.end, token.text)


def _is_docstring(statement: n.Stmt) -> bool:
    return isinstance(statement, n.Evaluate) and isinstance(statement.value, n.Constant)
