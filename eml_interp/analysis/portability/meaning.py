"""The constructs that upstream accepts and gives another meaning, apart from lost grouping."""

import re
from collections.abc import Iterator, Sequence

from eml_interp.analysis import Analysed
from eml_interp.analysis.decorators import TEMPORAL_ARGUMENTS, TEMPORAL_NAMES
from eml_interp.analysis.names import bound_anywhere
from eml_interp.analysis.portability.rejections import Place, overlay_advice
from eml_interp.syntax import nodes as n
from eml_interp.syntax.spelling import Spelling

_DISPLAY_FORM = re.compile("[⇒≥≤≠∈∧∨¬⟨⟩×−₀-₉⁰¹²³⁴-⁹⁺⁻ᵀ]")


def find_other_meanings(
    module: Analysed, nodes: Sequence[n.Node], spelling: Spelling
) -> Iterator[Place]:
    yield from _temporal_support(nodes)
    for node in nodes:
        match node:
            case n.Constant(value=str(text)) if forms := _DISPLAY_FORM.findall(text):
                codes = [f"`chr({ord(form)})` for {form}" for form in dict.fromkeys(forms)]
                message = f"upstream respells {forms[0]} in ASCII even inside a string"
                yield node.at, message, f"join the string with {', '.join(codes)}"
            case n.Overlay(operator="+", value=n.List() | n.Range() | n.Comprehension()):
                if node not in module.declaring and spelling.first_character(node.value) != "[":
                    message = "upstream adds this list, because `[` does not follow `^+` directly"
                    yield node.at, message, overlay_advice(node, module, spelling)
            case n.Await(operand=n.Transpose() as operand) if not spelling.is_grouped(operand):
                advice = f"write `await ({spelling.quote(operand)})`"
                yield node.at, "upstream awaits first, and transposes the result", advice
            case n.Handler() | n.With():
                yield from _clause(node)
            case n.Function(is_method=False):
                yield from _temporal_loops(node)


def _clause(node: n.Handler | n.With) -> Iterator[Place]:
    for name in (node.kind if isinstance(node, n.Handler) else None, node.variable):
        if name and name.written == "list":
            yield name.at, "upstream renames `list` everywhere but here", "choose another name"
    if isinstance(node, n.With) and isinstance(node.manager, n.Tuple):
        message = "upstream's Python reads this tuple as several managers"
        yield node.manager.at, message, "write one `with` for each, one inside the other"


def _temporal_loops(function: n.Function) -> Iterator[Place]:
    """Upstream hands every `@temporal_loop` to its runtime, including those ignored here."""
    loops = [each for each in function.decorators if each.name == "temporal_loop"]
    for ignored in loops[1:] if function.is_async else loops:
        yield ignored.at, "upstream applies this decorator, which is ignored here", "leave it out"
    for argument in loops[0].arguments if loops and function.is_async else ():
        if argument.keyword not in (None, *TEMPORAL_ARGUMENTS):
            yield argument.at, "upstream raises TypeError on this argument", "leave it out"


def _temporal_support(nodes: Sequence[n.Node]) -> Iterator[Place]:
    functions = [node for node in nodes if isinstance(node, n.Function) and not node.is_method]
    if any(each.name == "temporal_loop" for function in functions for each in function.decorators):
        return
    missing = TEMPORAL_NAMES - bound_anywhere(nodes)
    for node in nodes:
        if isinstance(node, n.Name) and node.id in missing:
            message = f"upstream defines '{node.id}' only in a module with a temporal loop"
            yield node.at, message, "put `@temporal_loop` on an `async def` of this module"
