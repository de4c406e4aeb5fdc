"""The small changes that are made to EML. Each keeps the numbers of all lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator

import eml_interp
from eml_interp import nodes as n
from harness.mutate.change import Change, Edit
from harness.mutate.operators import SWAPS, TIDYING, neighbours
from harness.mutate.spans import Spans

_OPERATORS = SWAPS | {"=": ("!=",), "/": ("*",), "%": ("/",)}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}
_DROPPABLE = (n.Evaluate, n.Assign, n.Augment, n.Overlay, n.Output, n.Return, n.Raise)


def changes(module: eml_interp.ProgramModule) -> list[Change]:
    """Return every change to a module, in the order of its text. Some may not compile."""
    spans, found = Spans(module), dict[Edit, Change]()
    line_ends = [match.start() for match in re.finditer("\n", module.text)]
    exponents = {node.exponent for node in n.walk(module.tree) if isinstance(node, n.Power)}
    for node, statement, scope in _in_context(module.tree):
        for description, edit in _edits(node, spans):
            if node in exponents and edit.replacement.lstrip("^") == "0":
                continue  # `x^0` prints.
            # Without an assignment, a name elsewhere may be global, and a later `^+` may assign.
            is_unbound = _binds_a_name(node) and description.startswith("statement")
            reach = scope if is_unbound else statement
            line = bisect_left(line_ends, edit.start) + 1
            found.setdefault(edit, Change(line, description, edit, range(reach, reach + 1)))
    return sorted(found.values(), key=lambda change: change.edit.start)


def _in_context(tree: n.Module) -> Iterator[tuple[n.Node, int, int]]:
    """Yield each node, with the line of its statement and the first of its function or module."""
    pending: list[tuple[n.Node, int, int]] = [(tree, 0, 0)]
    while pending:
        node, statement, scope = pending.pop()
        if isinstance(node, n.Stmt | n.Arm):
            statement = node.at.line
        if isinstance(node, n.Evaluate) and isinstance(node.value, n.Constant):
            continue  # A docstring.
        yield node, statement, scope
        if isinstance(node, n.Module | n.Function | n.Class) and node.body:
            scope = node.body[0].at.line
        pending += [(child, statement, scope) for child in n.children(node)][::-1]


def _binds_a_name(node: n.Node) -> bool:
    return isinstance(node, n.Assign | n.Augment | n.Overlay) and isinstance(node.target, n.Name)


def _edits(node: n.Node, spans: Spans) -> Iterator[tuple[str, Edit]]:
    for first, last, replacement in (*_operators(node, spans), *_constants(node, spans)):
        written = spans.tokens[first].text if first == last else spans.written(first, last)
        change = "string changed" if written[0] in "\"'" else f"{written} becomes {replacement}"
        yield change, spans.edit(first, last, replacement)
    yield from _conditions(node, spans)
    yield from _omissions(node, spans)


def _operators(node: n.Node, spans: Spans) -> Iterator[tuple[int, int, str]]:
    match node:
        case n.Binary(left=n.Constant(value=str())):
            return  # On a string, every other operator is merely a `TypeError`.
        case n.Binary() | n.Compare():
            at = spans.after(node.left)
            yield from ((at, at, other) for other in _OPERATORS.get(node.operator, ()))
        case n.Augment():
            at = spans.after(node.target)
            yield at, at, f"{_OPERATORS[node.operator][0]}="
        case n.Overlay():
            at = spans.after(node.target)
            yield at, at, f"^{_OPERATORS[node.operator][0]}"
        case n.Logical():
            for at in map(spans.after, node.operands[:-1]):
                yield at, at, "or" if node.operator == "and" else "and"
        case n.Call(callee=n.Name(id=name)) if name in _OPPOSITES:
            yield *spans.of(node.callee), _OPPOSITES[name]
        case n.Break() | n.Continue():
            yield *spans.of_statement(node), "continue" if isinstance(node, n.Break) else "break"


def _constants(node: n.Node, spans: Spans) -> Iterator[tuple[int, int, str]]:
    match node:
        case n.Number(value=value):
            for other in neighbours(value):
                yield *spans.of(node), repr(other)
        case n.Constant(value=bool(value)):
            yield *spans.of(node), str(not value)
        case n.Constant(value=str()):
            first, last = spans.of(node)
            written = spans.written(first, last)
            quotes = 3 if len(written) >= 6 and written[:3] == written[0] * 3 else 1
            yield first, last, f"{written[:-quotes]}X{written[-quotes:]}"


def _conditions(node: n.Node, spans: Spans) -> Iterator[tuple[str, Edit]]:
    match node:
        case n.Arm(test=test) | n.While(test=test) | n.Conditional(test=test):
            pass
        case n.Comprehension(condition=test) if test:
            pass
        case n.Compare(operator="in"):
            span = spans.of(node)
            yield "in becomes not in", spans.edit(*span, f"(not {spans.written(*span)})")
            return
        case _:
            return
    for truth in ("True", "False"):
        if spans.written(*spans.of(test)) != truth:
            yield f"condition always {truth.lower()}", _cut(spans, *spans.of(test), truth)


def _omissions(node: n.Node, spans: Spans) -> Iterator[tuple[str, Edit]]:
    match node:
        case n.Not():
            yield "not dropped", spans.edit(spans.first(node), spans.first(node), "")
        case n.Logical():
            neutral = str(node.operator == "and")
            for operand in node.operands:
                change = f"an operand of {node.operator} becomes {neutral}"
                yield change, _cut(spans, *spans.of(operand), neutral)
        case n.Call(callee=n.Attribute(owner=owner, name=name)) if name in TIDYING:
            yield f"{name}() dropped", spans.edit(spans.after(owner), spans.of(node)[1], "")
    if isinstance(node, (*_DROPPABLE, n.Break, n.Continue)):
        first, last = spans.of_statement(node)
        newlines = "\n" * spans.written(first, last).count("\n")
        yield "statement dropped", spans.edit(first, last, f"pass{newlines}")


def _cut(spans: Spans, first: int, last: int, word: str) -> Edit:
    """Replace some tokens by a word. Later lines keep the numbers that a traceback shows."""
    newlines = "\n" * spans.written(first, last).count("\n")
    return spans.edit(first, last, f"({word}{newlines})" if newlines else word)
