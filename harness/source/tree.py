"""A module's tree, in as much detail as an edit needs, and alike for EML and Python."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

NodeKind: TypeAlias = Literal[
    "name", "attribute", "call", "index", "whole slice", "number", "truth", "string", "character",
    "width", "arithmetic", "comparison", "logical", "not", "minus", "expression",
    "assignment", "augmented", "jump", "simple", "if", "loop", "function", "statement",
]  # fmt: skip
"""A `character` is one of a string that serves as a table, and a `width` is in a format."""

SIMPLE_STATEMENTS: tuple[NodeKind, ...] = ("assignment", "augmented", "jump", "simple")
STATEMENTS = (*SIMPLE_STATEMENTS, "if", "loop", "function", "statement")
LINE_END = re.compile(r"\r\n|\r|\n")


class Span(NamedTuple):
    start: int
    end: int
    word: str = ""
    """What an operator or a name is called, however it is written."""


@dataclass(eq=False)
class Node:
    kind: NodeKind
    span: Span
    operands: Sequence["Node"] = ()
    """A call's are its callee and its arguments, and an assignment's its target and its value."""
    signs: Sequence[Span] = ()
    """The operators between the operands."""
    tests: Sequence["Node"] = ()
    """Those of the operands that are taken as true or false, to choose what runs."""
    blocks: Sequence[Sequence["Node"]] = ()
    value: object = None
    binds: bool = False
    """Whether the statement's mere presence gives a name its meaning in the whole scope."""
    is_exponent: bool = False


@dataclass(frozen=True)
class Language:
    """What `mutate` changes in one language. A suite's score depends on these."""

    swaps: Mapping[str, Sequence[str]]
    opposites: Mapping[str, str]
    """For a function or a method, the one that it is mistaken for."""
    dropped_methods: frozenset[str]
    dropped_functions: frozenset[str] = frozenset()
    is_eml: bool = False


class Context(NamedTuple):
    node: Node
    statement: Node
    function: Node | None
    block: Sequence[Node]
    """The one that the statement is in."""


@dataclass
class Tree:
    text: str
    language: Language
    body: Sequence[Node] = ()
    respelled: Callable[[int, int, str], tuple[int, int, str]] = field(default=lambda *edit: edit)
    """Widens an edit that would cut through something that is read as one."""

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(end.end() for end in LINE_END.finditer(self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def lines_of(self, node: Node) -> range:
        return range(self.line_at(node.span.start), self.line_at(node.span.end - 1) + 1)

    def written(self, node: Node) -> str:
        return self.text[node.span.start : node.span.end]

    def margin(self, statement: Node) -> str:
        start = statement.span.start
        return self.text[self.line_starts[self.line_at(start) - 1] : start]

    @cached_property
    def nodes(self) -> list[Context]:
        """Every node, in the order of the text."""
        found: list[Context] = []
        pending = list(_in_block(self.body, None))[::-1]
        while pending:
            found.append(context := pending.pop())
            node = context.node
            inner = [context._replace(node=each) for each in node.operands]
            for block in node.blocks:
                inner += _in_block(block, node if node.kind == "function" else context.function)
            pending += reversed(inner)
        return found


def _in_block(block: Sequence[Node], function: Node | None) -> Iterator[Context]:
    return (Context(each, each, function, block) for each in block)


SWAPS = {
    "<": ("<=", ">="),
    "<=": ("<", ">"),
    ">": (">=", "<="),
    ">=": (">", "<"),
    "==": ("!=",),
    "!=": ("==",),
    "and": ("or",),
    "or": ("and",),
    "+": ("-",),
    "-": ("+",),
    "*": ("/",),
}
TIDYING = frozenset(
    ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "capitalize")
)


def both_ways(*pairs: tuple[str, str]) -> dict[str, str]:
    return dict(pairs) | {second: first for first, second in pairs}
