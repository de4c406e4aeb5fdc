"""Warnings for decorators that do not mean what they seem to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from eml_interp.analysis.decorators import KNOWN, TEMPORAL_ARGUMENTS, temperature
from eml_interp.analysis.finding import Finding
from eml_interp.syntax import nodes as n

_IMPURE = frozenset(
    {"print", "input", "open", "eval", "exec", "compile", "exit", "quit", "breakpoint"}
    | {"__import__", "system", "getenv", "urlopen", "requests", "socket"}
    | {"time", "time_ns", "monotonic", "perf_counter", "process_time", "now", "today", "sleep"}
    | {"random", "randint", "randrange", "uniform", "choice", "choices", "shuffle", "sample"}
    | {"getrandbits", "gauss", "urandom", "uuid1", "uuid4"}
)


def check_decorators(nodes: Iterable[n.Node]) -> Iterator[Finding]:
    definitions = [node for node in nodes if isinstance(node, n.Function)]
    functions = defaultdict(list)
    for node in definitions:
        if not node.is_method:
            functions[node.name].append(node)

    for node in definitions:
        for decorator in node.decorators:
            yield from _check_decorator(decorator, node)
        if temperature(node) == "cold":
            yield from _check_cold(node, functions)


def _check_decorator(node: n.Decorator, on: n.Function) -> Iterator[Finding]:
    if node.name not in KNOWN:
        yield Finding(node.at, "W_UNKNOWN_DECORATOR", f"@{node.name} is unknown and does nothing")
    elif on.is_method:
        message = f"@{node.name} does nothing on a method"
        yield Finding(node.at, "W_METHOD_DECORATOR_UNSUPPORTED", message)
    elif node.name == "temporal_loop":
        if not on.is_async:
            message = f"@temporal_loop does nothing, because '{on.name}' is not an 'async def'"
            yield Finding(node.at, "W_TEMPORAL_NOT_ASYNC", message)
        for argument in node.arguments:
            if argument.keyword not in (None, *TEMPORAL_ARGUMENTS):
                message = f"@temporal_loop has no argument '{argument.keyword}'; it is ignored"
                hint = f"its arguments are {', '.join(TEMPORAL_ARGUMENTS)}"
                yield Finding(argument.at, "W_TEMPORAL_ARG", message, hint)


def _check_cold(node: n.Function, functions: Mapping[str, list[n.Function]]) -> Iterator[Finding]:
    if any(decorator.name == "hot" for decorator in node.decorators):
        yield Finding(node.at, "W_TEMP_CONFLICT", f"'{node.name}' is @cold and @hot; cold wins")
    if node.is_async:
        yield Finding(
            node.at, "W_COLD_ASYNC", f"'{node.name}' is async, so @cold does not cache it"
        )
    if effect := _side_effect(node, functions):
        message = f"@cold '{node.name}' {effect}, which a cached call skips"
        yield Finding(node.at, "W_COLD_SIDE_EFFECT", message)


def _side_effect(cold: n.Function, functions: Mapping[str, list[n.Function]]) -> str | None:
    """The nearest effect that a call of `cold` can reach, in words."""
    reached = [cold]
    for function in reached:
        way = "" if function is cold else f"reaches '{function.name}', which "
        if temperature(function) == "hot":
            return f"{way}is @hot"
        for node in n.walk(*function.body, skipping=(n.Function, n.Class)):
            match node:
                case n.Output():
                    return f"{way}prints on line {node.at.line}"
                case n.Call(callee=n.Attribute(name=name)):
                    return f"{way}calls .{name}() on line {node.at.line}"
                case n.Call(callee=n.Name(id=name)) if name in functions:
                    reached += [each for each in functions[name] if each not in reached]
                case n.Call(callee=n.Name(id=name)) if name in _IMPURE:
                    return f"{way}calls {name}() on line {node.at.line}"
    return None
