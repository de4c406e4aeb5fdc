"""The small changes that are made to Python source. Each keeps the numbers of all lines."""

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterator

from harness.mutate.change import Change, Edit
from harness.mutate.operators import SWAPS, TIDYING, neighbours

_OPERATORS = SWAPS | {
    "in": ("not in",),
    "not in": ("in",),
    "is": ("is not",),
    "is not": ("is",),
    "and": ("or",),
    "or": ("and",),
    "/": ("*", "//"),
    "//": ("*", "/"),
    "%": ("//",),
    "**": ("*",),
    "<<": (">>",),
    ">>": ("<<",),
    "&": ("|",),
    "|": ("&",),
    "^": ("|",),
}
_CONFUSABLE = [
    ("min", "max"),
    ("any", "all"),
    ("floor", "ceil"),
    ("lower", "casefold"),
    ("isdigit", "isdecimal"),
    ("startswith", "endswith"),
    ("find", "rfind"),
    ("ljust", "rjust"),
]
_OTHER_FUNCTION = dict(_CONFUSABLE) | {second: first for first, second in _CONFUSABLE}
_DROPPABLE_METHODS = TIDYING | {"copy"}
_DROPPABLE_FUNCTIONS = {"abs", "round", "sorted", "reversed", "copy", "deepcopy"}
_COPYING_TYPES = {"list", "dict", "set"}
_DROPPABLE_STATEMENTS = (
    *(ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Delete),
    *(ast.Return, ast.Raise, ast.Break, ast.Continue),
)
_TABLE_METHODS = {"index", "find", "rfind"}
_TABLE_FUNCTIONS = {"maketrans", "zip", "enumerate", "set", "frozenset", "list", "tuple"}
_TYPE_FIELDS = {"annotation", "returns", "type_params"}

_LINE_END = re.compile(r"\r\n|\r|\n")
_BEFORE_OPERATOR = re.compile(r"(?:[\s)\\]|#[^\r\n]*)*+")
_OPERATOR = re.compile(r"not[ \t]+in|is[ \t]+not\b|in|is|and|or|[<>=!]=|\*\*|//|<<|>>|.")
_PLAIN_STRING = re.compile(r"""[bBrRuU]*(["'])(?P<content>(?:(?!\1).)*)\1""")
_CHARACTER = re.compile(r"\\(?:x\w\w|u\w{4}|U\w{8}|N\{.*?\}|\d{1,3}|.)|.")
_LAST_QUOTES = re.compile(r"""(?:\"\"\"|'''|"|')$""")
_FORMAT_SPEC = re.compile(r"[\s)=]*(?:![rsa])?:(?P<spec>[^{}]*)")
_WORDLIKE = re.compile(r"\w\w")


def changes(text: str) -> list[Change]:
    """Return every change to a module, in the order of its text. A rare one does not compile.

    Raises `SyntaxError` if the text is not Python.
    """
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    source, tables = _Source(text), _tables(tree)
    found: dict[Edit, Change] = {}
    for node, statement, scope in _in_context(tree, source):
        for description, edit in _edits(node, source, is_table=node in tables):
            # Dropping a binding or a `yield` changes the meaning of the rest of the function.
            reach = scope if node is statement and _affects_scope(node) else statement
            lines = range(_first_line(reach), (reach.end_lineno or reach.lineno) + 1)
            found.setdefault(edit, Change(source.line_at(edit.start), description, edit, lines))
    return sorted(found.values(), key=lambda change: change.edit.start)


class _Source:
    """A module's text, with the places of its nodes as offsets in characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = _LINE_END.split(text)
        self._starts = [0, *(end.end() for end in _LINE_END.finditer(text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
        return self._offset(node.lineno, node.col_offset), end

    def written(self, node: ast.expr) -> str:
        return self.text[slice(*self.span(node))]

    def after(self, operand: ast.expr) -> int:
        """Return where the next token starts, past the parentheses that close an operand."""
        end = self.span(operand)[1]
        gap = _BEFORE_OPERATOR.match(self.text, end)
        return gap.end() if gap else end

    def edit(self, start: int, end: int, replacement: str) -> Edit:
        """Make an edit of whole tokens, which stay apart from their neighbours."""
        if _WORDLIKE.match(self.text[start - 1 : start] + replacement[:1]):
            replacement = f" {replacement}"
        if _WORDLIKE.match(replacement[-1:] + self.text[end : end + 1]):
            replacement = f"{replacement} "
        return Edit(start, end, replacement)

    def replace(self, node: ast.expr | ast.stmt, replacement: str) -> Edit:
        """Replace a whole node, and make up for the line ends that go with it."""
        start, end = self.span(node)
        lost = _LINE_END.findall(self.text, start, end)[len(_LINE_END.findall(replacement)) :]
        replacement += "".join(lost)
        if isinstance(node, ast.expr) and _LINE_END.search(replacement):
            replacement = f"({replacement})"
        return self.edit(start, end, replacement)

    def _offset(self, line: int, column: int) -> int:
        text = self._lines[line - 1]
        if not text.isascii():  # The parser counts columns in bytes.
            column = len(text.encode()[:column].decode(errors="ignore"))
        return self._starts[line - 1] + column


def _in_context(tree: ast.Module, source: _Source) -> Iterator[tuple[ast.AST, ast.stmt, ast.stmt]]:
    """Yield each node that matters when the program runs, with its statement and its function."""
    pending: list[tuple[ast.AST, ast.stmt, ast.stmt | None]]
    pending = [(statement, statement, None) for statement in reversed(tree.body)]
    while pending:
        node, statement, function = pending.pop()
        if _is_inert(node) or (isinstance(node, ast.FormattedValue) and _is_lost(node, source)):
            continue
        if isinstance(node, ast.stmt):
            statement = node
        yield node, statement, function or statement
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            function = node
        pending += [(child, statement, function) for child in _children(node)][::-1]


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        if field in _TYPE_FIELDS or field == "format_spec":
            continue
        for child in value if isinstance(value, list) else [value]:
            is_text_of_fstring = isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)
            if isinstance(child, ast.AST) and not is_text_of_fstring:
                yield child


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
    return _is_main_guard(node)


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and _name(node.left) == "__name__"


def _is_lost(field: ast.FormattedValue, source: _Source) -> bool:
    """Tell whether the parser misplaced a field of an f-string, as that of Python 3.11 may."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = ast.parse(f"({source.written(field.value)})", mode="eval").body
    except (SyntaxError, IndexError):
        return True
    return ast.dump(found) != ast.dump(field.value)


def _affects_scope(node: ast.AST) -> bool:
    match node:
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Delete():
            return True
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom)


def _first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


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


def _edits(node: ast.AST, source: _Source, *, is_table: bool) -> Iterator[tuple[str, Edit]]:
    for start, end, replacement in (*_operators(node, source), *_values(node, source)):
        yield (
            f"{source.text[start:end]} becomes {replacement}",
            source.edit(start, end, replacement),
        )
    yield from _strings(node, source, is_table=is_table)
    yield from _conditions(node, source)
    yield from _omissions(node, source)


def _operators(node: ast.AST, source: _Source) -> Iterator[tuple[int, int, str]]:
    left_operands: list[ast.expr] = []
    match node:
        case ast.BinOp(left=ast.Constant(value=str()) | ast.JoinedStr()):
            pass  # On a string, every other operator is merely a `TypeError`.
        case ast.BinOp(left=left) | ast.AugAssign(target=left):
            left_operands = [left]
        case ast.Compare(left=left, comparators=[*middle, _]):
            left_operands = [left, *middle]
        case ast.BoolOp(values=operands):
            left_operands = operands[:-1]
        case ast.Call(func=callee) if (name := _name(callee)) and name in _OTHER_FUNCTION:
            end = source.span(callee)[1]
            yield end - len(name), end, _OTHER_FUNCTION[name]
        case ast.Break() | ast.Continue():
            yield *source.span(node), "continue" if isinstance(node, ast.Break) else "break"
    for operand in left_operands:
        if operator := _OPERATOR.match(source.text, source.after(operand)):
            others = _OPERATORS.get(" ".join(operator[0].split()), ())
            if isinstance(node, ast.AugAssign):
                for other in (*others, ""):
                    yield operator.start(), operator.end() + 1, f"{other}="
            else:
                yield from ((*operator.span(), other) for other in others)


def _values(node: ast.AST, source: _Source) -> Iterator[tuple[int, int, str]]:
    match node:
        case ast.Constant(value=bool(value)):
            yield *source.span(node), str(not value)
        case ast.Constant(value=int() | float() as value):
            for other in neighbours(value):
                yield *source.span(node), repr(other)


def _strings(node: ast.AST, source: _Source, *, is_table: bool) -> Iterator[tuple[str, Edit]]:
    match node:
        case ast.Constant(value=str() | bytes()) | ast.JoinedStr():
            start, end = source.span(node)
            if quotes := _LAST_QUOTES.search(source.text, start + 1, end):
                yield "string changed", Edit(quotes.start(), quotes.start(), "X")
            if is_table and (plain := _PLAIN_STRING.fullmatch(source.text, start, end)):
                for found in _CHARACTER.finditer(source.text, *plain.span("content")):
                    other = "Y" if found[0] == "X" else "X"
                    yield f"{found[0]} in a table becomes {other}", Edit(*found.span(), other)
        case ast.FormattedValue(value=value):
            if field := _FORMAT_SPEC.match(source.text, source.span(value)[1]):
                for found in re.compile("[1-9][0-9]{0,3}|(?<=[.])0").finditer(
                    source.text, *field.span("spec")
                ):
                    other = str(int(found[0]) + 1)
                    yield f"{found[0]} in a format becomes {other}", Edit(*found.span(), other)


def _conditions(node: ast.AST, source: _Source) -> Iterator[tuple[str, Edit]]:
    match node:
        case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test):
            tests = [test]
        case ast.match_case(guard=ast.expr() as test):
            tests = [test]
        case ast.comprehension(ifs=tests):
            pass
        case _:
            return
    for test in tests:
        for truth in ("True", "False"):
            if source.written(test) != truth and not _is_main_guard(test):
                yield f"condition always {truth.lower()}", source.replace(test, truth)


def _omissions(node: ast.AST, source: _Source) -> Iterator[tuple[str, Edit]]:
    match node:
        case ast.UnaryOp(op=ast.Not() | ast.USub() as operator):
            word, start = "not" if isinstance(operator, ast.Not) else "-", source.span(node)[0]
            yield f"{word} dropped", Edit(start, start + len(word), "")
        case ast.BoolOp(op=operator, values=operands):
            word, neutral = ("and", "True") if isinstance(operator, ast.And) else ("or", "False")
            for operand in operands:
                yield f"an operand of {word} becomes {neutral}", source.replace(operand, neutral)
        case ast.Call(func=callee, args=[argument, *_]) if _is_droppable(callee, argument):
            yield f"{_name(callee)}() dropped", _unwrapped(node, argument, source)
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _DROPPABLE_METHODS:
            yield f"{name}() dropped", _unwrapped(node, owner, source)
        case ast.Subscript(slice=ast.Slice(lower=None, upper=None, step=None), ctx=ast.Load()):
            yield "[:] dropped", _unwrapped(node, node.value, source)
    if isinstance(node, _DROPPABLE_STATEMENTS):
        yield "statement dropped", source.replace(node, "pass")


def _is_droppable(callee: ast.expr, argument: ast.expr) -> bool:
    """Tell whether a call returns a copy of its argument, or a tidied form of it."""
    if isinstance(callee, ast.Name) and callee.id in _COPYING_TYPES:
        return isinstance(argument, ast.Name | ast.Attribute | ast.Subscript)
    return _name(callee) in _DROPPABLE_FUNCTIONS and not isinstance(argument, ast.Starred)


def _unwrapped(outer: ast.expr, inner: ast.expr, source: _Source) -> Edit:
    is_atom = isinstance(inner, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    return source.replace(outer, source.written(inner) if is_atom else f"({source.written(inner)})")
