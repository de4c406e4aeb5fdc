"""The syntax that is accepted here and that upstream rejects."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from eml_interp.analysis import Analysed
from eml_interp.analysis.ranges import literal_value
from eml_interp.syntax import nodes as n
from eml_interp.syntax.source import Position
from eml_interp.syntax.spelling import Spelling

Place = tuple[Position, str, str]
"""A position, a message, and advice on a portable spelling."""

_POSTFIX = n.Call | n.Index | n.Slice | n.Attribute
_OPERATIONS = n.Binary | n.Compare | n.Logical | n.Not | n.Conditional | n.Power | n.Transpose
_LONGEST_DECIMAL = 25


def find_rejections(
    module: Analysed, nodes: Sequence[n.Node], spelling: Spelling
) -> Iterator[Place]:
    if module.source.had_bom:
        yield Position(1, 1), "upstream rejects a byte order mark", "save the file without a BOM"
    for node in nodes:
        yield from _statement(node, module, spelling)
        yield from _expression(node, spelling)
        yield from _numbers(node, spelling)
        if isinstance(node, n.Not) and _joins_a_word(node, module):
            yield node.at, "upstream joins this `¬` to the word before it", "put a space before it"


def _statement(node: n.Node, module: Analysed, spelling: Spelling) -> Iterator[Place]:
    match node:
        case n.Overlay(target=name, operator=operator, value=value):
            if operator == "%":
                yield node.at, "upstream has no `^%`", overlay_advice(node, module, spelling)
            elif not (spelling.is_grouped(value) or _is_operand(value)):
                message = (
                    f"upstream takes only one name or literal after `{name.written}^{operator}`"
                )
                yield node.at, message, overlay_advice(node, module, spelling)
        case n.Assign(target=part):
            chain: list[n.Expr] = [part]
            while isinstance(last := chain[-1], n.Index | n.Attribute):
                chain.append(last.owner)
            if any(map(spelling.is_grouped, chain)):
                yield part.at, "upstream rejects parentheses in a target", "leave them out"
        case n.Function(parameters=(*_, final)) | n.Decorator(arguments=(*_, final)):
            if spelling.next_character(final) == ",":
                yield final.at, "upstream rejects a comma after the last of these", "leave it out"


def overlay_advice(node: n.Overlay, module: Analysed, spelling: Spelling) -> str:
    name, value = node.target.written, spelling.quote(node.value)
    if module.assigns(node):
        return f"write `{value} => {name}`"
    return f"write `{name} {node.operator}= {value}`"


def _expression(node: n.Node, spelling: Spelling) -> Iterator[Place]:
    match node:
        case n.Call(callee=callee) if not _is_named(callee):
            advice = f"name it first, `{spelling.quote(callee)} => action`, then call `action`"
            yield node.at, "upstream calls only a name or an attribute", advice
        case n.Call(callee=n.Attribute() as callee) if spelling.next_character(callee) == "^":
            yield node.at, "upstream takes `^+(…)` only after a name", "leave out the `^+`"
        case n.Negative(operand=operand) if spelling.is_grouped(operand):
            if literal_value(operand) is None:
                advice = f"write `(0 - {spelling.quote(operand)})`"
                yield node.at, "upstream negates only a number", advice
        case n.Power() | n.Transpose() | n.Index() | n.Slice() | n.Attribute():
            first = next(n.children(node))
            if isinstance(first, n.Transpose) and not spelling.is_grouped(first):
                advice = f"write `({spelling.quote(first)})`"
                yield node.at, "upstream takes nothing directly after `^T`", advice


def _numbers(parent: n.Node, spelling: Spelling) -> Iterator[Place]:
    """Upstream has no exponents. `1.e3` passes only because it reads as an attribute of `1`."""
    for child in n.children(parent):
        if not (isinstance(child, n.Number) and "e" in child.text.lower()):
            continue
        is_exponent = isinstance(parent, n.Power) and child is parent.exponent
        is_negated_group = isinstance(parent, n.Negative) and spelling.is_grouped(child)
        needs_literal = is_exponent or is_negated_group or isinstance(parent, n.Range)
        if needs_literal or not re.fullmatch(r"\d+\.[eE]\d+", child.text):
            advice = f"write `{_without_exponent(child)}`"
            yield child.at, "upstream has no exponents in numbers", advice
    if isinstance(parent, n.Range) and isinstance(last := parent.last, n.Negative):
        value = literal_value(last)
        if isinstance(value, int) and isinstance(last.operand, n.Negative):
            yield last.at, "upstream fails on two signs at a range's end", f"write `{value}`"


def _without_exponent(number: n.Number) -> str:
    digits = format(Decimal(repr(number.value)), "f")
    if len(digits) > _LONGEST_DECIMAL or not digits[0].isdigit():
        return f'float("{number.text}")'
    return digits if "." in digits else f"{digits}.0"


def _is_named(node: n.Expr) -> bool:
    """Upstream reads `True`, `False` and `None` as names."""
    is_keyword = isinstance(node, n.Constant) and not isinstance(node.value, str)
    return is_keyword or isinstance(node, n.Name | n.Attribute)


def _is_operand(node: n.Expr) -> bool:
    """Return whether upstream reads all of `node` as one primary expression."""
    while isinstance(node, n.Negative):
        node = node.operand
    if isinstance(node, n.Number):
        return ".e" not in node.text.lower()
    return not isinstance(node, _POSTFIX | _OPERATIONS)


def _joins_a_word(node: n.Not, module: Analysed) -> bool:
    line, index = module.source.line(node.at.line), node.at.column - 1
    return re.compile(r"(?<=[a-z])¬").match(line, index) is not None
