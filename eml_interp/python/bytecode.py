"""A module's expansion, compiled by CPython with its EML line numbers."""

import ast
import warnings
from types import CodeType

from eml_interp.analysis import Analysed
from eml_interp.host.recursion import raised_recursion_limit
from eml_interp.python.transpiler import Expansion, expand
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
