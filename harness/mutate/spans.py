"""Finding the tokens of an EML node, and editing them in the text as it was written."""

import re

import eml_interp
from eml_interp import nodes as n
from harness.mutate.change import Edit

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_BRACKETED = (n.List, n.Tuple, n.Set, n.Dict, n.Range, n.Comprehension)
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ᵀ]*")
_WORDLIKE = re.compile(r"[A-Za-z0-9_]{2}")


class Spans:
    """Tokens are known by their index. A span includes its last token."""

    def __init__(self, module: eml_interp.ProgramModule) -> None:
        self._text = module.text
        self.tokens = eml_interp.tokens(module.text, module.file)
        # Of a superscript's empty caret and what follows it, the latter is what starts a node.
        self._at = {(token.line, token.column): i for i, token in enumerate(self.tokens)}
        self._partner: dict[int, int] = {}
        unclosed = []
        for index, token in enumerate(self.tokens):
            if token.text in _OPENERS:
                unclosed.append(index)
            elif token.text in _CLOSERS:
                self._partner[unclosed.pop()] = index
        self._last: dict[n.Node, int] = {}
        for node in reversed(list(n.walk(module.tree))):
            if isinstance(node, n.Expr):
                self._last[node] = self._end_of(node)

    def first(self, node: n.Node) -> int:
        return self._at[node.at.line, node.at.column]

    def of(self, node: n.Expr) -> tuple[int, int]:
        """Return the first and last token of an expression, without its outer parentheses."""
        return self.first(node), self._last[node]

    def after(self, node: n.Expr) -> int:
        """Return the token, such as an operator, that follows an operand and its parentheses."""
        index = self._last[node] + 1
        while self.tokens[index].text == ")":
            index += 1
        return index

    def of_statement(self, node: n.Stmt) -> tuple[int, int]:
        """Return the first and last token of a statement that has no block."""
        first = last = self.first(node)
        while True:
            last = self._partner.get(last, last)
            rest = self.tokens[last : last + 2]
            if len(rest) < 2 or "\n" in self._text[rest[0].end : rest[1].start]:
                return first, last
            last += 1

    def written(self, first: int, last: int) -> str:
        return self._text[self.tokens[first].start : self.tokens[last].end]

    def edit(self, first: int, last: int, replacement: str) -> Edit:
        """Replace some tokens. A run of superscripts is lexed as one, so all of it is respelled."""
        if self._is_raised(first):
            while first and self._is_raised(first - 1):
                first -= 1
                replacement = self.tokens[first].text + replacement
        if self._is_raised(last):
            while last + 1 < len(self.tokens) and self._is_raised(last + 1):
                last += 1
                replacement += self.tokens[last].text
        start, end = self.tokens[first].start, self.tokens[last].end
        if _WORDLIKE.match(self._text[start - 1 : start] + replacement[:1]):
            replacement = f" {replacement}"
        if _WORDLIKE.match(replacement[-1:] + self._text[end : end + 1]):
            replacement = f"{replacement} "
        return Edit(start, end, replacement)

    def _is_raised(self, index: int) -> bool:
        return bool(_RAISED.fullmatch(self.written(index, index)))

    def _end_of(self, node: n.Expr) -> int:
        first = self.first(node)
        match node:
            case n.Name() | n.Number() | n.Constant():
                return first
            case n.Attribute(owner=inner):
                return self.after(inner) + 1
            case n.Transpose(operand=inner):
                return self.after(inner)
            case n.Call(callee=inner) | n.Index(owner=inner) | n.Slice(owner=inner):
                opener = self.after(inner)
                return self._partner[opener if opener in self._partner else opener + 1]  # `f^+(`
            case n.Sum() | n.Matrix():
                return self._partner[first + 1]
        if isinstance(node, _BRACKETED):
            return self._partner[first]
        *_, operand = n.children(node)
        last, opener = self._last[operand], self.first(operand) - 1
        while opener > first and self.tokens[opener].text in ("(", "+"):
            last = max(last, self._partner.get(opener, last))
            opener -= 1
        return last
