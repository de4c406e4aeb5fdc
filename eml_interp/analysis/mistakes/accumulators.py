"""A first `total^+x` inside a loop, which assigns on every pass where it seems to add."""

from collections.abc import Iterator

from eml_interp.analysis import Analysed
from eml_interp.analysis.issue import Issue
from eml_interp.analysis.names import bound_by
from eml_interp.syntax import nodes as n

_LOOPS = (n.For, n.While)
_DEFINITIONS = (n.Function, n.Class)
_COLLECTIONS = n.List | n.Range | n.Comprehension | n.Dict | n.Set | n.Tuple


def find_lost_totals(module: Analysed) -> Iterator[Issue]:
    for loop in n.walk(module.tree):
        if not isinstance(loop, _LOOPS):
            continue
        statements = n.walk(*loop.body, skipping=_DEFINITIONS)
        changed = {name for s in statements if s not in module.declaring for name in bound_by(s)}
        for node in n.walk(*loop.body, skipping=(*_LOOPS, *_DEFINITIONS)):
            if not (isinstance(node, n.Overlay) and node in module.declaring):
                continue
            # A name that starts afresh, or is changed later in the pass, is meant to be assigned.
            if node.target.id not in changed and not _is_fresh_start(node.value):
                name = node.target.written
                message = (
                    f"this is the first `{name}^+`, so it assigns on every pass and never adds"
                )
                zero = '""' if _is_text(node.value) else "0"
                advice = f"to add, put `{name}^+{zero}` before the loop; to assign, use `=>`"
                yield Issue(node.at, "HINT", message, advice)


def _is_fresh_start(value: n.Expr) -> bool:
    if isinstance(value, n.Number | n.Constant):
        return not value.value or value.value is True
    return isinstance(value, _COLLECTIONS)


def _is_text(value: n.Expr) -> bool:
    while isinstance(value, n.Binary):
        if isinstance(value.right, n.Constant) and isinstance(value.right.value, str):
            return True
        value = value.left
    match value:
        case n.Constant(value=str()) | n.Call(callee=n.Name(id="str" | "chr" | "input")):
            return True
    return False
