"""The property that spans have in every module."""

import eml_interp
from eml_interp import nodes as n
from eml_interp.records import contents
from eml_interp.syntax.parser import parse
from eml_interp.syntax.source import Source

SUPERSCRIPT_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def assert_spans_parse_to_their_nodes(text, tree, every=1):
    """Check the bounds of all nodes, and parse the text of one in `every`."""
    spans, tokens = eml_interp.spans(text, tree), eml_interp.tokens(text)
    starts, ends = {token.start for token in tokens}, {token.end for token in tokens}
    assert list(spans) == list(n.walk(tree))
    for index, node in enumerate(n.walk(*tree.body)):
        start, end = spans[node]
        assert (start in starts, end in ends) == (True, True)
        inner = [offset for child in n.children(node) for offset in spans[child]]
        assert [start, *inner, end] == sorted([start, *inner, end])
        if index % every:
            continue
        part = text[start:end]
        indent = text[max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1 : start]
        assert shape(reparsed(node, part, indent.lstrip("\ufeff"))) == shape(node), part


def reparsed(node, part, indent):
    """Parse a node's text, among the least that such a node needs around it."""
    match node:
        case n.Number():
            return statement(part.translate(SUPERSCRIPT_DIGITS)).value
        case n.Argument():
            return statement(f"@d({part})\ndef f():\n pass").decorators[0].arguments[0]
        case n.Decorator():
            return statement(f"{part}\ndef f():\n pass").decorators[0]
        case n.Arm():
            return statement(part.removeprefix("el")).arms[0]
        case n.Handler():
            return statement(f"try:\n pass\n{part}").handlers[0]
    if isinstance(node, n.Expr):
        # Parentheses let it span lines, and its place shows that the span has none of its own.
        value = statement(f"({part})").value
        assert (value.at.line, value.at.column) == (1, 2)
        return value
    return statement(f"if 1:\n{indent}{part}").arms[0].body[0] if indent else statement(part)


def statement(text):
    [only] = parse(Source.of(text, "part.eml"))[0].body
    return only


def shape(part):
    """Return a node without the fields that depend on what is around it."""
    if isinstance(part, n.Node):
        fields = [v for k, v in contents(part).items() if k not in ("at", "id", "is_method")]
        return type(part), *map(shape, fields)
    return tuple(map(shape, part)) if isinstance(part, tuple) else part
