"""An `x^+e` that assigns where it seems to add."""

from collections.abc import Iterator

from eml_interp.analysis import Analysed
from eml_interp.analysis.issue import Issue
from eml_interp.analysis.mistakes.scopes import Scope, ScopedModule
from eml_interp.analysis.mistakes.undefined import SHARING
from eml_interp.analysis.names import bound_by
from eml_interp.syntax import nodes as n

_LOOPS = (n.For, n.While)
_DEFINITIONS = (n.Function, n.Class)
_COLLECTIONS = n.List | n.Range | n.Comprehension | n.Dict | n.Set | n.Tuple
_NOT_LISTS = n.Number | n.Constant | n.Range | n.Dict | n.Set | n.Tuple


def find_lost_totals(module: Analysed) -> Iterator[Issue]:
    """Yield a hint for a first `total^+x` inside a loop."""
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


def find_lost_updates(scoped: ScopedModule) -> Iterator[Issue]:
    """Yield a hint where a function makes a variable while it seems to change one outside it."""
    for scope in scoped.scopes.values():
        if not isinstance(scope.node, n.Function):
            continue
        for name, (first, *_) in scope.bindings.items():
            outer = next(
                (s for s in scope.outwards() if s is not scope and name in s.bindings), None
            )
            if not (outer and isinstance(first, n.Assign | n.Overlay)) or scoped.is_update(first):
                continue
            original = outer.bindings[name][0]
            if not isinstance(original, n.Assign | n.Overlay | n.Name):
                continue
            if reads := scope.reads[name]:
                # A use before it has a hint of its own, and so does a first `^+` in a loop.
                is_hinted = reads[0].at < first.at or scoped.contexts[first].loop
                is_lost = not is_hinted and _seems_to_add(first, name, scope, outer)
            elif isinstance(first, n.Assign):  # `f() => x` may be there only for the call.
                is_lost = original.at < first.at and not isinstance(first.value, n.Call)
            else:
                is_lost = True
            if is_lost:
                message = (
                    f"this makes a new '{name}' in the function, "
                    f"and leaves that of line {original.at.line} unchanged"
                )
                yield Issue(first.at, "HINT", message, SHARING)


def _seems_to_add(node: n.Assign | n.Overlay, name: str, scope: Scope, outer: Scope) -> bool:
    """Tell `count^+1` from the start of a variable that only shares its name with an outer one."""
    original, *changes = outer.bindings[name]
    if isinstance(node, n.Assign) or len(scope.bindings[name]) > 1:
        return False
    match node.value, getattr(original, "value", None):
        case n.List(items=(_,)), n.List():
            return True
        case value, n.Number(value=start) | n.Constant(value=str(start)):
            is_parameter = isinstance(value, n.Name) and isinstance(
                scope.only_binding(value.id), n.Name
            )
            is_step = isinstance(value, n.Number) and value.value == 1
            return is_parameter or is_step or not (start or changes or _is_fresh_start(value))
    return False


def find_replaced_lists(scoped: ScopedModule) -> Iterator[Issue]:
    """Yield a hint for `xs^+[x]` where `xs` already holds a list, or may."""
    for node, (scope, loop, _) in scoped.contexts.items():
        if not isinstance(node, n.Overlay) or node in scoped.module.declaring:
            continue
        name, value = node.target.id, node.value
        count = len(value.items) if isinstance(value, n.List) else None
        if not scoped.module.assigns(node) or count == 0:
            continue
        # A swap or a filter is meant to replace the list, but `xs^+[xs[-1] + 1]` is not.
        if count != 1 and any(isinstance(p, n.Name) and p.id == name for p in n.walk(value)):
            continue
        first = scope.bindings[name][0]
        is_from_another_loop = first in scoped.contexts and scoped.contexts[first].loop not in (
            None,
            loop,
        )
        if not (is_from_another_loop or isinstance(getattr(first, "value", None), _NOT_LISTS)):
            name = node.target.written
            message = f"`{name}^+[…]` replaces '{name}', and does not add to it"
            yield Issue(
                node.at, "HINT", message, f"to add, write `{name} += […]`; to replace, use `=>`"
            )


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
