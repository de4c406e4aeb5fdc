"""The edits that undo mistakes which people make, beyond those of mutation testing."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import partial

from harness.source.edits import Operator, Proposals, as_operand, last_name
from harness.source.tree import STATEMENTS, Context, Node, NodeKind, Span, Tree

_ALTERNATIVES = [
    ("<", "<=", ">", ">=", "==", "!="),
    ("+", "-", "*", "%", "//"),
    ("upper", "lower", "title", "capitalize"),
    ("strip", "lstrip", "rstrip"),
    ("ljust", "rjust"),
    ("isalpha", "isalnum", "isdigit"),
    ("append", "extend", "appendleft"),
    ("pop", "popleft"),
    ("keys", "values", "items"),
    ("int", "round", "float", "abs"),
    ("min", "max", "sum", "len"),
    ("list", "sorted", "set", "reversed"),
]
_WRAPPERS = (
    *("({} + 1)", "({} - 1)", "abs({})", "max({}, 0)", "max({}, 1)", "int({} + 0.5)"),
    *("{}.lower()", "{}.strip()", "{}.upper()", "{}.copy()", "sorted({})"),
)
_VALUES: tuple[NodeKind, ...] = ("name", "attribute", "index", "call", "arithmetic")
_FEW = 6


def repairs(other: Iterable[Tree]) -> list[Operator]:
    """Return the operators. Numbers and strings may be taken from the `other` side's source."""
    theirs = {(c.node.kind, tree.written(c.node)) for tree in other for c in tree.nodes}
    return [
        Operator("alternative", ("arithmetic", "comparison", "name", "attribute"), _alternatives),
        Operator("literal", ("number", "string"), partial(_other_literals, theirs)),
        Operator("name", ("name", "attribute", "index"), _other_names),
        Operator("wrap", _VALUES, _wrapped),
        Operator("unwrap", ("call", "arithmetic", "logical", "index"), _unwrapped, 1),
        Operator("rounding", ("arithmetic",), _rounded, 1),
        Operator("truthiness", (), _truthiness, 1),
        Operator("order", (), _reordered, 1),
        Operator("form", ("assignment", "augmented", "if"), _other_forms),
    ]


def _is_target(context: Context) -> bool:
    node, statement = context.node, context.statement
    return statement.kind in ("assignment", "augmented") and node is statement.operands[0]


def _is_called(tree: Tree, node: Node) -> bool:
    return tree.text.startswith("(", node.span.end)


def _alternatives(tree: Tree, context: Context) -> Proposals:
    node = context.node
    for place in node.signs or ([last_name(node)] if _is_called(tree, node) else []):
        yield from (
            (place, each) for group in _ALTERNATIVES if place.word in group for each in group
        )


def _other_literals(theirs: set[tuple[NodeKind, str]], tree: Tree, context: Context) -> Proposals:
    node, written = context.node, tree.written(context.node)
    ours = {tree.written(each.node) for each in tree.nodes if each.node.kind == node.kind}
    missing = {text for kind, text in theirs if kind == node.kind} - ours
    for choices in (missing, ours - {written}):
        if node.kind == "string":
            yield from (
                (node, each) for each in get_close_matches(written, sorted(choices), 2, 0.7)
            )
        elif isinstance(value := node.value, int | float):
            numbers = {
                float(each): each for each in sorted(choices) if each.replace(".", "", 1).isdigit()
            }
            nearest = sorted(numbers, key=lambda each: abs(each - value) / (each + abs(value) + 1))
            yield from ((node, numbers[each]) for each in nearest[: _FEW // 2])


def _other_names(tree: Tree, context: Context) -> Proposals:
    """Put in a variable or a field that the same function uses, the nearest first."""
    node = context.node
    if _is_called(tree, node) or tree.text.startswith((".", "["), node.span.end):
        return
    near = [
        each.node
        for each in tree.nodes
        if each.function is context.function
        and each.node.kind in ("name", "attribute", "index")
        and not tree.text.startswith(("(", ".", "["), each.node.span.end)
    ]
    near.sort(key=lambda each: abs(each.span.start - node.span.start))
    yield from ((node, each) for each in list(dict.fromkeys(map(tree.written, near)))[: 2 * _FEW])


def _wrapped(tree: Tree, context: Context) -> Proposals:
    node, statement = context.node, context.statement
    is_whole = node.span[:2] == statement.span[:2]
    if not (_is_target(context) or is_whole or tree.text.startswith(("(", "["), node.span.end)):
        yield from ((node, each.format(as_operand(tree, node))) for each in _WRAPPERS)


def _unwrapped(tree: Tree, context: Context) -> Proposals:
    node, operands = context.node, list(context.node.operands)
    if node.kind == "call":
        operands[:1] = operands[0].operands[:1]
    if not _is_target(context):
        yield from ((node, as_operand(tree, each)) for each in operands[:3])


def _rounded(tree: Tree, context: Context) -> Proposals:
    node = context.node
    if node.signs[0].word in ("/", "//"):
        a, b = (as_operand(tree, each) for each in node.operands)
        for top in (a, f"{a} + {b} - 1", f"{a} + divmod({b}, 2)[0]"):
            yield node, f"divmod({top}, {b})[0]"
        yield from ((node, f"{function}({a} / {b})") for function in ("int", "round"))


def _truthiness(tree: Tree, context: Context) -> Proposals:
    node = context.node
    tests = [*node.tests, *(node.operands if node.kind in ("logical", "not") else ())]
    for test in tests:
        if test.kind in _VALUES:
            ends = (
                " != None" if tree.language.is_eml else " is not None",
                ' != ""',
                " > 0",
                " > 1",
            )
            yield from ((test, f"({as_operand(tree, test)}{end})") for end in ends)
        elif test.kind == "comparison":
            first = as_operand(tree, test.operands[0])
            yield from ((test, first), (test, f"(not {first})"))
    yield from ((test, f"not ({tree.written(test)})") for test in node.tests)


def _reordered(tree: Tree, context: Context) -> Proposals:
    """Swap two operands, two arms of an `if`, or a statement and one of its neighbours."""
    node = context.node
    if node.kind not in STATEMENTS:
        operands = node.operands[1:] if node.kind == "call" else node.operands
        if len(operands) == 2 and node.kind not in ("attribute", "index", "string"):
            yield _swapped(tree, operands[0].span, operands[1].span)
        return
    if node.kind == "if" and (following := _elif(tree, node)):
        arms = [
            Span(each.tests[0].span.start, each.blocks[0][-1].span.end)
            for each in (node, following)
            if each.tests and each.blocks[0]
        ]
        if len(arms) == 2:
            yield _swapped(tree, *arms)
    block = [each for each in context.block if each.kind != "function"]
    if node in block:
        later: Sequence[Node] = block[block.index(node) + 1 :]
        yield from (_swapped(tree, node.span, each.span) for each in later[:3])


def _swapped(tree: Tree, first: Span, second: Span) -> tuple[Span, str]:
    text = tree.text
    parts = (
        text[second.start : second.end],
        text[first.end : second.start],
        text[first.start : first.end],
    )
    return Span(first.start, second.end), "".join(parts)


def _elif(tree: Tree, node: Node) -> Node | None:
    following = node.blocks[-1][0] if node.blocks[-1] else None
    return following if following and tree.written(following).startswith("elif") else None


def _other_forms(tree: Tree, context: Context) -> Proposals:
    node = context.node
    if node.kind == "if":
        word = "elif" if tree.written(node).startswith("elif") else "if"
        keyword = Span(node.span.start, node.span.start + len(word))
        yield from ((keyword, each) for each in ("if", "elif", "while"))
        return
    target, value = (tree.written(each) for each in (node.operands[0], node.operands[-1]))
    form = "{1} => {0}" if tree.language.is_eml else "{0} = {1}"
    yield node, f"{target} += {value}"
    for each in (value, f"max({target}, {value})", f"min({target}, {value})"):
        yield node, form.format(target, each)
