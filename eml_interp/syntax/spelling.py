"""How each node was written, where the tree does not say: its text, and its parentheses."""

import re

from eml_interp.syntax.display import PlainText
from eml_interp.syntax.nodes import Name, Node

_LONGEST_QUOTE = 70
_NEXT_CHARACTER = re.compile(r"(?:\s|#[^\n]*+)*+(.)")


class Spelling:
    """The place of each node of one module, including any parentheses or `+` sign around it."""

    def __init__(self, plain: PlainText) -> None:
        self._plain = plain
        self._spans: dict[Node, tuple[int, int]] = {}
        self._grouped: set[Node] = set()

    def record(self, node: Node, start: int, end: int, is_grouped: bool) -> None:
        self._spans[node] = start, end
        if is_grouped:
            self._grouped.add(node)

    def is_grouped(self, node: Node) -> bool:
        """Return whether the node has parentheses of its own around it."""
        return node in self._grouped

    def first_character(self, node: Node) -> str:
        return self._plain.text[self._spans[node][0]]

    def next_character(self, node: Node) -> str:
        """Return the first character after the node that is not white space or a comment."""
        match = _NEXT_CHARACTER.match(self._plain.text, self._spans[node][1])
        return match[1] if match else ""

    def quote(self, node: Node) -> str:
        """Return the node's text for a message, or `…` if it is long or has several lines."""
        if isinstance(node, Name):  # The builder replaces the node of a called `list`.
            return node.written
        first, last = map(self._plain.position, self._spans[node])
        if first.line != last.line or last.column - first.column > _LONGEST_QUOTE:
            return "…"
        return self._plain.source.line(first.line)[first.column - 1 : last.column - 1].strip()
