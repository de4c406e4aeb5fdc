"""What a function's decorators mean."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from eml_interp.syntax import nodes as n

KNOWN = ("cold", "hot", "temporal_loop")
TEMPORAL_NAMES = frozenset({"temporal_wait", "run_temporal", "TemporalTimeout"})
TEMPORAL_ARGUMENTS = ("max_wait", "check_interval", "timeout_action")


def temperature(function: n.Function) -> Literal["cold", "hot", "neutral"]:
    names = () if function.is_method else [decorator.name for decorator in function.decorators]
    return "cold" if "cold" in names else "hot" if "hot" in names else "neutral"


def is_cached(function: n.Function) -> bool:
    return temperature(function) == "cold" and not function.is_async


def temporal_arguments(function: n.Function) -> list[n.Argument] | None:
    """The arguments of the `@temporal_loop` that takes effect, if one does."""
    for decorator in function.decorators:
        if decorator.name == "temporal_loop" and function.is_async and not function.is_method:
            return [a for a in decorator.arguments if a.keyword in (None, *TEMPORAL_ARGUMENTS)]
    return None
