"""How each node was written, where the tree does not say: its text, and its parentheses."""

import re

from eml_interp.syntax.display import PlainText
from eml_interp.syntax.nodes import Function, Name, Node
from eml_interp.syntax.source import Position

_LONGEST_QUOTE = 70
_NEXT_CHARACTER = re.compile(r"(?:\s|#[^\n]*+)*+(.)")


class Spelling:
    """The place of each node of one module, including any parentheses or `+` sign around it."""

    def __init__(self, plain: PlainText) -> None:
        self._plain = plain
        self._spans: dict[Node, tuple[int, int]] = {}
        self._bare_spans: dict[Node | Position, tuple[int, int]] = {}
        self._grouped: set[Node] = set()

    def record(self, node: Node, start: int, end: int, is_grouped: bool) -> None:
        self._spans[node] = span = start, end
        self._bare_spans.setdefault(_key(node), span)  # Its parentheses are reduced after it.
        if is_grouped:
            self._grouped.add(node)

    def bounds(self, node: Node) -> tuple[Position, Position]:
        """Return where the node starts and ends, without any parentheses or `+` sign around it."""
        if isinstance(node, Name):  # Some have no rule of their own, such as an overlay's target.
            return node.at, Position(node.at.line, node.at.column + len(node.written))
        start, end = self._bare_spans[_key(node)]
        return self._plain.position(start), self._plain.position(end)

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


def _key(node: Node) -> Node | Position:
    """A function is known by its place, since the builder replaces the node of a method."""
    return node.at if type(node) is Function else node
