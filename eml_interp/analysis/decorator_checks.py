"""Warnings for decorators that do not mean what they seem to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from eml_interp.analysis.decorators import KNOWN, TEMPORAL_ARGUMENTS, temperature
from eml_interp.analysis.issue import Issue
from eml_interp.syntax import nodes as n

_IMPURE = frozenset(
    {"print", "input", "open", "eval", "exec", "compile", "exit", "quit", "breakpoint"}
    | {"__import__", "system", "getenv", "urlopen", "requests", "socket"}
    | {"time", "time_ns", "monotonic", "perf_counter", "process_time", "now", "today", "sleep"}
    | {"random", "randint", "randrange", "uniform", "choice", "choices", "shuffle", "sample"}
    | {"getrandbits", "gauss", "urandom", "uuid1", "uuid4"}
)


class _Effect(NamedTuple):
    function: n.Function
    words: str


def check_decorators(nodes: Iterable[n.Node]) -> Iterator[Issue]:
    definitions = [node for node in nodes if isinstance(node, n.Function)]
    cold = [node for node in definitions if temperature(node) == "cold"]
    effects = _nearest_effects(definitions) if cold else {}
    for node in definitions:
        for decorator in node.decorators:
            yield from _check_decorator(decorator, node)
    for node in cold:
        yield from _check_cold(node, effects.get(node))


def _check_decorator(node: n.Decorator, on: n.Function) -> Iterator[Issue]:
    if node.name not in KNOWN:
        yield Issue(node.at, "W_UNKNOWN_DECORATOR", f"@{node.name} is unknown and does nothing")
    elif on.is_method:
        message = f"@{node.name} does nothing on a method"
        yield Issue(node.at, "W_METHOD_DECORATOR_UNSUPPORTED", message)
    elif node.name == "temporal_loop":
        if not on.is_async:
            message = f"@temporal_loop does nothing, because '{on.name}' is not an 'async def'"
            yield Issue(node.at, "W_TEMPORAL_NOT_ASYNC", message)
        for argument in node.arguments:
            if argument.keyword not in (None, *TEMPORAL_ARGUMENTS):
                message = f"@temporal_loop has no argument '{argument.keyword}'; it is ignored"
                hint = f"its arguments are {', '.join(TEMPORAL_ARGUMENTS)}"
                yield Issue(argument.at, "W_TEMPORAL_ARG", message, hint)


def _check_cold(node: n.Function, effect: _Effect | None) -> Iterator[Issue]:
    if any(decorator.name == "hot" for decorator in node.decorators):
        yield Issue(node.at, "W_TEMP_CONFLICT", f"'{node.name}' is @cold and @hot; cold wins")
    if node.is_async:
        yield Issue(node.at, "W_COLD_ASYNC", f"'{node.name}' is async, so @cold does not cache it")
    if effect:
        way = "" if effect.function is node else f"reaches '{effect.function.name}', which "
        message = f"@cold '{node.name}' {way}{effect.words}, which a cached call skips"
        yield Issue(node.at, "W_COLD_SIDE_EFFECT", message)


def _nearest_effects(definitions: Sequence[n.Function]) -> dict[n.Function, _Effect]:
    """Map each function that can reach a side effect to the nearest such effect."""
    functions = [node for node in definitions if not node.is_method]
    names = {function.name for function in functions}
    effects, callers = {}, defaultdict(list)
    for function in functions:
        nodes = list(n.walk(*function.body, skipping=(n.Function, n.Class)))
        if words := "is @hot" if temperature(function) == "hot" else _first_effect(nodes, names):
            effects[function] = _Effect(function, words)
        for node in nodes:
            if isinstance(node, n.Call) and isinstance(node.callee, n.Name):
                callers[node.callee.id].append(function)

    reached = list(effects)
    for function in reached:
        for caller in callers.pop(function.name, ()):
            if caller not in effects:
                effects[caller] = effects[function]
                reached.append(caller)
    return effects


def _first_effect(nodes: Iterable[n.Node], own_functions: set[str]) -> str | None:
    for node in nodes:
        match node:
            case n.Output():
                return f"prints on line {node.at.line}"
            case n.Call(callee=n.Attribute(name=name)):
                return f"calls .{name}() on line {node.at.line}"
            case n.Call(callee=n.Name(id=name)) if name in _IMPURE and name not in own_functions:
                return f"calls {name}() on line {node.at.line}"
    return None
