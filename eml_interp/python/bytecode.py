"""A module's expansion, compiled by CPython with its EML line numbers."""

import ast
import warnings
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

from eml_interp.analysis import Analysed
from eml_interp.host.recursion import raised_recursion_limit
from eml_interp.python.expressions import expression, unmarked
from eml_interp.python.transpiler import Expansion, expand
from eml_interp.syntax import nodes as n
from eml_interp.syntax.diagnostics import CompileError, Diagnostic
from eml_interp.syntax.source import Position


def compile_module(module: Analysed) -> tuple[CodeType, CodeType]:
    """Compile a module's expansion as two parts: the prelude, and the lines made from EML."""
    expansion = expand(module)
    try:
        with raised_recursion_limit(), warnings.catch_warnings(action="ignore"):
            statements = ast.parse(expansion.text).body
            prelude = [each for each in statements if expansion.origin(each.lineno) is None]
            body = ast.Module([each for each in statements if expansion.origin(each.lineno)], [])
            return (
                compile(ast.Module(prelude, []), __file__, "exec", dont_inherit=True),
                compile(_relocated(body, expansion), module.source.name, "exec", dont_inherit=True),
            )
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise _too_complex(module, expansion, error) from None


def expression_at(module: Analysed, code: CodeType, offset: int) -> n.Expr | None:
    """Return the expression that the instruction at `offset` of the module's `code` belongs to."""
    twins, spans, lines = _with_numbered_expressions(module)
    twin = twins.get((code.co_qualname, code.co_firstlineno, code.co_code))
    line, _, number, _ = list(twin.co_positions())[offset // 2] if twin else [None] * 4
    if not number:
        return None

    def text_of(span: _Span) -> str:
        return lines[span.line - 1][span.start : span.end].decode()

    span = spans[number - 1]
    alike = sorted(s for s in spans if s.origin == span.origin and text_of(s) == text_of(span))
    on_line = [e for e in n.walk(module.tree) if isinstance(e, n.Expr) and e.at.line == line]
    nodes = [each for each in on_line if unmarked(expression(each)) == text_of(span)]
    return nodes[alike.index(span)] if len(nodes) == len(alike) else None


class _Span(NamedTuple):
    """An expression's line and bytes in the expansion, and the EML line that it comes from."""

    line: int
    start: int
    end: int
    origin: int | None


@lru_cache(maxsize=16)
def _with_numbered_expressions(
    module: Analysed,
) -> tuple[dict[tuple[str, int, bytes], CodeType], list[_Span], list[bytes]]:
    """Compile a module again, with each expression's number, from 1, in the place of its column.

    The code that runs has no columns, or Python's own tracebacks would show them on the EML text.
    """
    expansion = expand(module)
    statements = ast.parse(expansion.text).body
    tree = ast.Module([each for each in statements if expansion.origin(each.lineno)], [])
    expressions = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
    spans = [
        _Span(
            e.lineno, e.col_offset, e.end_col_offset or 0, expansion.origin(e.lineno, e.col_offset)
        )
        for e in expressions
    ]
    _relocated(tree, expansion)
    for number, node in enumerate(expressions, 1):
        node.col_offset = node.end_col_offset = number
    with warnings.catch_warnings(action="ignore"):
        codes = [compile(tree, module.source.name, "exec", dont_inherit=True)]
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    twins = {(code.co_qualname, code.co_firstlineno, code.co_code): code for code in codes}
    return twins, spans, expansion.text.encode().split(b"\n")


def _relocated(tree: ast.Module, expansion: Expansion) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.excepthandler):
            column = node.col_offset if isinstance(node, ast.expr) else -1
            node.lineno = node.end_lineno = expansion.origin(node.lineno, column) or 1
            node.col_offset = node.end_col_offset = 0
    return tree


def _too_complex(module: Analysed, expansion: Expansion, error: Exception) -> CompileError:
    line, reason = 1, "it is nested too deeply"
    if isinstance(error, SyntaxError) and error.lineno:
        is_relocated = error.filename == module.source.name
        line = error.lineno if is_relocated else expansion.origin(error.lineno) or 1
        reason = error.msg
    message = f"CPython cannot compile the expansion: {reason}"
    return CompileError([Diagnostic.at(module.source, Position(line, 1), "E_PARSE", message)])
