"""The line of carets under the expression that a traceback passes through."""

from functools import lru_cache
from types import TracebackType

from eml_interp.analysis import Analysed
from eml_interp.host.recursion import raised_recursion_limit
from eml_interp.python.bytecode import expression_at
from eml_interp.python.expressions import expression, unmarked
from eml_interp.runtime.scopes import expression_of, site_of
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError
from eml_interp.syntax.excerpts import blank
from eml_interp.syntax.parser import parse
from eml_interp.syntax.source import Source, printable

_LONGEST_LINE = 240


def carets(module: Analysed, line: int, link: TracebackType, error: BaseException) -> str:
    """Return the marks for the stripped text of `line`, or `""` if they would add nothing."""
    text = module.source.line(line)
    if len(text) > _LONGEST_LINE:
        return ""
    with raised_recursion_limit():
        if site_of(link.tb_frame):
            node = expression_of(link.tb_frame)
            node = node and _failed_part(node, None if link.tb_next else error)
        else:
            node = expression_at(module, link.tb_frame.f_code, link.tb_lasti)
        return _marks(node, text) if node and node.at.line == line else ""


def _failed_part(node: n.Expr, error: BaseException | None) -> n.Expr:
    """Return the part of `node` that failed, where one closure does the work of several nodes."""
    match node, error:
        case (n.Conditional(test=part) | n.Not(operand=part) | n.Logical(operands=(part, _)), _):
            return _failed_part(part, error)
        case (n.Call(callee=n.Name() as part) | n.Binary(right=n.Name() as part), NameError()):
            return part
        case (n.Compare(right=n.Name() as part), NameError()):
            return part
        case (n.Call(callee=n.Attribute() as part), AttributeError(name=name)) if name == part.name:
            return part
    return node


@lru_cache(maxsize=256)
def _marks(node: n.Expr, text: str) -> str:
    """As in Python, `^` is under an operator or the brackets, and `~` under the operands."""
    start, end = node.at.column - 1, _end(node, text)
    if end is None:
        return ""
    first, last = start, end
    match node:
        case n.Binary(left=part, right=right) if right.at.line == node.at.line:
            first, last = _end(part, text) or start, len(text[: right.at.column - 1].rstrip("( "))
        case n.Call(callee=part) | n.Index(owner=part) | n.Slice(owner=part):
            first = _end(part, text) or start
        case _ if text[start:end] == text.strip():
            return ""
    first = len(text) - len(text[first:].lstrip(") "))

    def under(mark: str, part: str) -> str:
        return mark * len(blank(printable(part)))

    marks = (
        under("~", text[start:first]) + under("^", text[first:last]) + under("~", text[last:end])
    )
    return blank(printable(text[:start].lstrip())) + marks


def _end(node: n.Expr, text: str) -> int | None:
    """Return where `node` ends in its line `text`. A tree holds only where its nodes start.

    That is the end of the shortest text which parses to the same expression.
    """
    latest = max(part.at for part in n.walk(node))
    if latest.line > node.at.line:
        return len(text.rstrip())
    wanted = unmarked(expression(node))
    for end in range(latest.column, len(text) + 1):
        try:
            tree, _ = parse(Source("", text[node.at.column - 1 : end]))
            match tree.body:
                case [n.Evaluate(value=value)] if unmarked(expression(value)) == wanted:
                    return end
        except CompileError:
            pass
    return None
