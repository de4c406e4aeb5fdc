"""Python, as the tree that edits are made on."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import cast

from harness.source.tree import (
    LINE_END,
    SWAPS,
    TIDYING,
    Language,
    Node,
    NodeKind,
    Span,
    Tree,
    both_ways,
)

PYTHON = Language(
    SWAPS
    | {"in": ("not in",), "not in": ("in",), "is": ("is not",), "is not": ("is",)}
    | {"/": ("*", "//"), "//": ("*", "/"), "%": ("//",), "**": ("*",)}
    | {"<<": (">>",), ">>": ("<<",), "&": ("|",), "|": ("&",), "^": ("|",)},
    both_ways(("min", "max"), ("any", "all"), ("floor", "ceil"), ("lower", "casefold"))
    | both_ways(("isdigit", "isdecimal"), ("startswith", "endswith"))
    | both_ways(("find", "rfind"), ("ljust", "rjust")),
    TIDYING | {"copy"},
    frozenset(("abs", "round", "sorted", "reversed", "copy", "deepcopy", "list", "dict", "set")),
)

_KINDS: dict[type[ast.AST], NodeKind] = {
    ast.Name: "name",
    ast.Attribute: "attribute",
    ast.Call: "call",
    ast.Subscript: "index",
    ast.BinOp: "arithmetic",
    ast.Compare: "comparison",
    ast.BoolOp: "logical",
    ast.Assign: "assignment",
    ast.AnnAssign: "assignment",
    ast.AugAssign: "augmented",
    **dict.fromkeys((ast.Expr, ast.Delete, ast.Return, ast.Raise), "simple"),
    ast.Break: "jump",
    ast.Continue: "jump",
    ast.While: "loop",
    ast.For: "loop",
    ast.If: "if",
    ast.FunctionDef: "function",
    ast.AsyncFunctionDef: "function",
    ast.JoinedStr: "string",
}
_TABLE_METHODS = {"index", "find", "rfind"}
_TABLE_FUNCTIONS = {"maketrans", "zip", "enumerate", "set", "frozenset", "list", "tuple"}
_TYPE_FIELDS = {"annotation", "returns", "type_params"}
_BEFORE_OPERATOR = re.compile(r"(?:[\s)\\]|#[^\r\n]*)*+")
_OPERATOR = re.compile(r"not[ \t]+in|is[ \t]+not\b|in|is|and|or|[<>=!]=|\*\*|//|<<|>>|.")
_PLAIN_STRING = re.compile(r"""[bBrRuU]*(["'])(?P<content>(?:(?!\1).)*)\1""")
_CHARACTER = re.compile(r"\\(?:x\w\w|u\w{4}|U\w{8}|N\{.*?\}|\d{1,3}|.)|.")
_FORMAT_SPEC = re.compile(r"[\s)=]*(?:![rsa])?:(?P<spec>[^{}]*)")
_WIDTH = re.compile("[1-9][0-9]{0,3}|(?<=[.])0")


def parsed(text: str, mode: str = "exec") -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return cast(ast.Module, ast.parse(text, "<source>", mode))


def python_tree(text: str) -> Tree:
    """Raises `SyntaxError`."""
    module, tree = parsed(text), Tree(text, PYTHON)
    tree.body = _PythonAdapter(tree, _tables(module)).block(module.body)
    return tree


class _PythonAdapter:
    def __init__(self, tree: Tree, tables: set[ast.AST]) -> None:
        self._tree, self._text, self._tables = tree, tree.text, tables
        self._lines = LINE_END.split(tree.text)

    def block(self, statements: Iterable[ast.stmt]) -> list[Node]:
        return [self._node(each) for each in statements if not _is_inert(each)]

    def _node(self, node: ast.expr | ast.stmt) -> Node:
        default: NodeKind = "expression" if isinstance(node, ast.expr) else "statement"
        made = Node(_KINDS.get(type(node), default), self._span(node))
        if _is_inert(node):
            return Node("expression", made.span)
        inner, tests, blocks = _parts(node)
        operands = {each: self._node(each) for each in inner if not self._is_lost(node, each)}
        made.operands = list(operands.values())
        made.tests = [operands[each] for each in tests if not _is_inert(each)]
        made.blocks = list(map(self.block, blocks))
        match node:
            case ast.Constant(value=bool() | int() | float() as value):
                made.kind, made.value = "truth" if isinstance(value, bool) else "number", value
            case ast.Constant(value=str() | bytes()):
                made.kind, made.operands = "string", list(self._characters(node, made.span))
            case ast.JoinedStr():
                made.operands += [w for each in made.operands for w in self._widths(each)]
            case ast.UnaryOp(op=ast.Not() | ast.USub()):
                made.kind = "not" if isinstance(node.op, ast.Not) else "minus"
            case ast.Subscript(slice=ast.Slice(lower=None, upper=None, step=None), ctx=ast.Load()):
                made.kind = "whole slice"
            case ast.BinOp() | ast.Compare() | ast.BoolOp() | ast.AugAssign():
                made.signs = [self._sign_after(each, made.kind) for each in made.operands[:-1]]
        made.binds = isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Delete) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom)
        )
        return made

    def _span(self, node: ast.expr | ast.stmt) -> Span:
        first = min(getattr(node, "decorator_list", ()), key=lambda each: each.lineno, default=node)
        start = self._offset(first.lineno, node.col_offset)
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return Span(start, end, _name(node) or "")

    def _offset(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        if not text.isascii():  # The parser counts columns in bytes.
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self._tree.line_starts[line - 1] + column

    def _sign_after(self, operand: Node, kind: NodeKind) -> Span:
        gap = _BEFORE_OPERATOR.match(self._text, operand.span.end)
        sign = _OPERATOR.match(self._text, gap.end() if gap else operand.span.end)
        assert sign
        extra = "=" if kind == "augmented" else ""
        return Span(sign.start(), sign.end() + len(extra), " ".join(sign[0].split()) + extra)

    def _characters(self, node: ast.AST, span: Span) -> Iterator[Node]:
        if node in self._tables and (plain := _PLAIN_STRING.fullmatch(self._text, *span[:2])):
            for found in _CHARACTER.finditer(self._text, *plain.span("content")):
                yield Node("character", Span(*found.span()))

    def _widths(self, field: Node) -> Iterator[Node]:
        if spec := _FORMAT_SPEC.match(self._text, field.span.end):
            for found in _WIDTH.finditer(self._text, *spec.span("spec")):
                yield Node("width", Span(*found.span()))

    def _is_lost(self, owner: ast.AST, field: ast.expr) -> bool:
        """Say whether the parser misplaced a field of an f-string, as that of Python 3.11 may."""
        if not isinstance(owner, ast.JoinedStr):
            return False
        try:
            start, end, _ = self._span(field)
            found = parsed(f"({self._text[start:end]})", "eval").body
        except (SyntaxError, IndexError):
            return True
        return isinstance(found, list) or ast.dump(found) != ast.dump(field)


def _parts(node: ast.AST) -> tuple[list[ast.expr], list[ast.expr], list[list[ast.stmt]]]:
    """Return the expressions that a node holds, those of them that are tests, and its blocks."""
    if isinstance(node, ast.JoinedStr):
        return [each.value for each in node.values if isinstance(each, ast.FormattedValue)], [], []
    expressions: list[ast.expr] = []
    tests: list[ast.expr] = []
    blocks: list[list[ast.stmt]] = []
    for name, value in ast.iter_fields(node):
        items = value if isinstance(value, list) else [value]
        if name in ("body", "orelse", "finalbody") and isinstance(value, list):
            blocks.append(value)
        elif name not in _TYPE_FIELDS:
            for item in items:
                if isinstance(item, ast.expr):
                    expressions.append(item)
                    if name in ("test", "ifs", "guard"):
                        tests.append(item)
                elif isinstance(item, ast.AST):
                    inner = _parts(item)
                    expressions, tests = expressions + inner[0], tests + inner[1]
                    blocks += inner[2]
    return expressions, tests, blocks


def _is_inert(node: ast.AST) -> bool:
    """Tell whether a node is there for readers and tools, so that no run could show a change."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Assert() | ast.AnnAssign(value=None):
            return True
        case ast.Expr(value=ast.Call(func=callee)):
            return _name(callee) == "assert_never"
        case ast.Assign(targets=[ast.Name(id="__all__" | "__slots__")]):
            return True
        case ast.If(test=test):
            return _name(test) == "TYPE_CHECKING"
        case ast.Call(func=callee):
            return _name(callee) in ("dataclass", "TypeVar")
    return isinstance(node, ast.Compare) and _name(node.left) == "__name__"


def _name(node: ast.AST) -> str | None:
    """Return the last part of a plain or dotted name."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return None


def _tables(tree: ast.Module) -> set[ast.AST]:
    """Find the expressions whose characters are used one by one, directly or through a name."""
    used: set[ast.AST] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(value=table) | ast.For(iter=table) | ast.comprehension(iter=table):
                used.add(table)
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[table]):
                used.add(table)
            case ast.Call(func=ast.Attribute(value=table, attr=method)) if method in _TABLE_METHODS:
                used.add(table)
            case ast.Call(func=callee, args=arguments) if _name(callee) in _TABLE_FUNCTIONS:
                used.update(arguments)
    names = {name for node in used if (name := _name(node))}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[target], value=value) if _name(target) in names:
                used.add(value)
            case ast.AnnAssign(target=target, value=ast.expr() as value) if _name(target) in names:
                used.add(value)
    return used
