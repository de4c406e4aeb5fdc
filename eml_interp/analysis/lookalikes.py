"""Python that happens to be valid EML, with another meaning. These get a `HINT`."""

from collections.abc import Iterator, Sequence

from eml_interp.analysis.issue import Issue
from eml_interp.analysis.names import bound_anywhere
from eml_interp.syntax import nodes as n
from eml_interp.syntax.hints import ASSIGNMENT
from eml_interp.syntax.spelling import Spelling

_BUILT_IN_KEYWORDS = {
    "print": ("end", "sep", "file", "flush"),
    **dict.fromkeys(("sorted", "sort"), ("key", "reverse")),
    **dict.fromkeys(("min", "max"), ("key", "default")),
}
"""These are meant as keywords even in a module that has a variable of the same name."""
_BY_POSITION = "leave out the names, and pass the values by position"


def find_lookalikes(nodes: Sequence[n.Node], spelling: Spelling) -> Iterator[Issue]:
    bound = bound_anywhere(nodes)
    functions = {d.name: _parameters(d) for d in nodes if isinstance(d, n.Function | n.Class)}
    for node in nodes:
        if isinstance(node, n.Evaluate) and left_of_equals(node.value):
            yield Issue(node.at, "HINT", "this compares, and assigns nothing", ASSIGNMENT)
        elif isinstance(node, n.Call):
            callee = _last_name(node.callee)
            keywords = functions.get(callee, _BUILT_IN_KEYWORDS.get(callee, ()))
            for name in map(left_of_equals, node.arguments):
                if isinstance(name, n.Name) and (name.id not in bound or name.id in keywords):
                    message = f"this compares '{name.written}'; EML has no keyword arguments"
                    advice = _BY_POSITION if callee in functions else _by_keyword(node, spelling)
                    yield Issue(name.at, "HINT", message, advice)
                    break


def left_of_equals(node: n.Node) -> n.Expr | None:
    """Return the `x` of an expression whose text starts with `x =`."""
    while isinstance(node, n.Logical | n.Conditional):
        node = next(n.children(node))
    match node:
        case n.Compare(operator="=", left=n.Name() | n.Index() | n.Attribute() | n.Tuple()):
            return node.left
    return None


def _parameters(node: n.Function | n.Class) -> tuple[str, ...]:
    if isinstance(node, n.Function):
        return tuple(each.id for each in node.parameters)
    methods = {each.name: each for each in node.body if isinstance(each, n.Function)}
    return _parameters(methods["__init__"]) if "__init__" in methods else ()


def _last_name(callee: n.Expr) -> str:
    match callee:
        case n.Name(id=name) | n.Attribute(name=name):
            return name
    return ""


def _by_keyword(call: n.Call, spelling: Spelling) -> str:
    """Return advice that passes the call's keywords, since many cannot be passed by position."""
    callee = spelling.quote(call.callee)
    named = [each for each in call.arguments if left_of_equals(each)]
    positional = [spelling.quote(each) for each in call.arguments if not left_of_equals(each)]
    pairs = [spelling.quote(each).partition("=") for each in named]
    values = {
        name.strip() if equals else "…": value.strip() or "…" for name, equals, value in pairs
    }
    if callee == "print" and len(positional) == 1 and [*values] == ["end"]:
        return f"write `{positional[0]}^0({values['end']})`"
    settings = [f'`{value} => call.keywords["{name}"]`' for name, value in values.items()]
    steps = ["`import functools`", f"`functools.partial({callee}) => call`", *settings]
    return f"write {', '.join(steps)}, and then `call({', '.join(positional)})`"
