"""What a module's expansion brings in ahead of its first statement."""

from collections.abc import Sequence
from typing import NamedTuple

from eml_interp.analysis.decorators import TEMPORAL_NAMES, is_cached, temporal_arguments
from eml_interp.syntax import nodes as n


class Support(NamedTuple):
    functools: bool
    numpy: n.Node | None
    """The first matrix expression."""
    temporal: bool


def needed_support(nodes: Sequence[n.Node]) -> Support:
    functions = [node for node in nodes if isinstance(node, n.Function)]
    return Support(
        functools=any(map(is_cached, functions)),
        numpy=next((node for node in nodes if isinstance(node, n.Matrix | n.Transpose)), None),
        temporal=any(temporal_arguments(each) is not None for each in functions)
        or any(isinstance(node, n.Name) and node.id in TEMPORAL_NAMES for node in nodes),
    )
