"""Expressions as Python text, with the fewest parentheses that keep the tree.

Each part is preceded by its EML line between two `MARK`s. The transpiler strips those and keeps
their places, so that a traceback can point into the middle of a statement of several lines.
"""

import json
from collections.abc import Iterable
from enum import IntEnum, auto
from typing import assert_never

from eml_interp.analysis.ranges import folded_stop
from eml_interp.syntax import nodes as n

MARK = "\0"  # Safe, since a string literal spells it as an escape.


class _Level(IntEnum):
    """Python's precedence levels, loosest first."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    PRIMARY = auto()


def expression(node: n.Expr, at_least: int = _Level.CONDITIONAL) -> str:
    """Return the text of `node`, in parentheses if it binds less tightly than is required."""
    text, level = _text(node)
    text = f"{MARK}{node.at.line}{MARK}{text}"
    return f"({text})" if level < at_least else text


def unmarked(text: str) -> str:
    return "".join(text.split(MARK)[::2])


def _listed(nodes: Iterable[n.Expr]) -> str:
    return ", ".join([expression(node) for node in nodes])


def _text(node: n.Expr) -> tuple[str, int]:
    match node:
        case n.Conditional():
            then, test = expression(node.then, _Level.OR), expression(node.test, _Level.OR)
            return f"{then} if {test} else {expression(node.otherwise)}", _Level.CONDITIONAL
        case n.Logical():
            level = _Level.OR if node.operator == "or" else _Level.AND
            operands = [expression(operand, level) for operand in node.operands]
            return f" {node.operator} ".join(operands), level
        case n.Not():
            return f"not {expression(node.operand, _Level.NOT)}", _Level.NOT
        case n.Compare():
            left, right = expression(node.left, _Level.SUM), expression(node.right, _Level.SUM)
            operator = "==" if node.operator == "=" else node.operator
            return f"{left} {operator} {right}", _Level.COMPARISON
        case n.Binary():
            level = _Level.SUM if node.operator in "+-" else _Level.PRODUCT
            left, right = expression(node.left, level), expression(node.right, level + 1)
            return f"{left} {node.operator} {right}", level
        case n.Negative():
            return f"-{expression(node.operand)}", _Level.SIGN
        case n.Power():
            return f"{expression(node.base, _Level.AWAIT)}**{node.exponent.text}", _Level.POWER
        case n.Await():
            return f"await {_primary(node.operand)}", _Level.AWAIT
        case n.Name():
            text = node.id
        case n.Number():
            text = node.text
        case n.Constant(value=value):
            text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else str(value)
        case n.Call():
            text = f"{_primary(node.callee)}({_listed(node.arguments)})"
        case n.Index():
            text = f"{_primary(node.owner)}[{expression(node.key)}]"
        case n.Slice():
            bounds = [expression(bound) if bound else "" for bound in (node.start, node.stop)]
            text = f"{_primary(node.owner)}[{':'.join(bounds)}]"
        case n.Attribute(owner=n.Number(value=int(), text=digits)):
            text = f"({digits}).{node.name}"  # Python would read `1.` as a float.
        case n.Attribute():
            text = f"{_primary(node.owner)}.{node.name}"
        case n.List():
            text = f"[{_listed(node.items)}]"
        case n.Tuple():
            text = f"({_listed(node.items)}{',' if len(node.items) == 1 else ''})"
        case n.Set():
            text = f"{{{_listed(node.items)}}}"
        case n.Dict():
            entries = [f"{expression(key)}: {expression(value)}" for key, value in node.entries]
            text = f"{{{', '.join(entries)}}}"
        case n.Range():
            folded = folded_stop(node)
            stop = expression(folded) if folded else f"{expression(node.last, _Level.SUM)}+1"
            text = f"range({expression(node.first)}, {stop})"
        case n.Sum():
            text = f"sum({expression(node.term)} for {node.variable.id} in {expression(node.over)})"
        case n.Comprehension():
            clauses = f"for {node.variable.id} in {expression(node.over, _Level.OR)}"
            if node.condition:
                clauses += f" if {expression(node.condition, _Level.OR)}"
            text = f"[{expression(node.item)} {clauses}]"
        case n.Matrix():
            text = f"np.array({expression(node.operand)})"
        case n.Transpose():
            text = f"np.transpose({expression(node.operand)})"
        case _:
            assert_never(node)
    return text, _Level.PRIMARY


def _primary(node: n.Expr) -> str:
    return expression(node, _Level.PRIMARY)
