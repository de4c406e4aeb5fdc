"""The parentheses that upstream's transpiler leaves out although Python needs them."""

from collections.abc import Iterator, Sequence

from eml_interp.analysis.portability.rejections import Place
from eml_interp.analysis.ranges import literal_value
from eml_interp.syntax import nodes as n
from eml_interp.syntax.spelling import Spelling

_LOOSER_THAN_COMPARISON = n.Conditional | n.Logical | n.Not
_SAME_PRECEDENCE = {"+": "+-", "*": "*/%"}
_EXACT_ON_INTEGERS = ("+-", "*")


def find_lost_grouping(nodes: Sequence[n.Node], spelling: Spelling) -> Iterator[Place]:
    harmless = _exact_arithmetic(nodes)
    for node in nodes:
        for part in () if node in harmless else _ungrouped_operands(node):
            text = spelling.quote(part)
            inner = text[1:-1] if text.startswith("(") and spelling.is_grouped(part) else text
            message = "upstream's Python loses the grouping of this, which can change the result"
            advice = f"name it first, `{inner} => part`, or write `[{inner}][0]` in its place"
            yield part.at, message, advice


def _ungrouped_operands(node: n.Node) -> list[n.Expr]:
    """Return the operands that need parentheses in Python, and get none from upstream."""
    match node:
        case n.Binary(right=n.Binary() as right):
            return [right] if right.operator in _SAME_PRECEDENCE.get(node.operator, "") else []
        case n.Compare():
            lost = n.Compare | _LOOSER_THAN_COMPARISON if node.operator == "in" else n.Compare
            return [side for side in (node.left, node.right) if isinstance(side, lost)]
        case n.Comprehension():
            parts = (node.over, node.condition)
            return [part for part in parts if isinstance(part, n.Conditional)]
        case n.Power(base=n.Negative() as base) if literal_value(base) is not None:
            return [base]
        case n.Attribute(owner=n.Number(value=int()) as owner):
            return [owner]
        case n.Attribute() | n.Index() | n.Slice() | n.Await():
            first = node.operand if isinstance(node, n.Await) else node.owner
            is_negative = isinstance(first, n.Negative) and literal_value(first) is not None
            return [first] if is_negative or isinstance(first, n.Await) else []
    return []


def _exact_arithmetic(nodes: Sequence[n.Node]) -> set[n.Node]:
    """Return the sums and the products of integer literals, whose grouping cannot matter."""
    exact: set[n.Node] = set()
    for operators in _EXACT_ON_INTEGERS:
        found: set[n.Node] = set()
        for node in reversed(nodes):
            if isinstance(node, n.Binary) and node.operator in operators:
                sides = (node.left, node.right)
                if all(side in found or isinstance(literal_value(side), int) for side in sides):
                    found.add(node)
        exact |= found
    return exact
