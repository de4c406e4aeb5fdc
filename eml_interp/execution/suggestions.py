"""Suggesting what was meant by a name or an attribute that does not exist."""

import builtins
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from types import FrameType

from eml_interp.runtime.scopes import frame_of, site_of


def suggestion(error: BaseException, innermost: FrameType) -> str:
    """Return the text to add to the message of `error`, which was raised in `innermost`."""
    if not isinstance(error, NameError | AttributeError) or not isinstance(error.name, str):
        return ""
    if isinstance(error, AttributeError):
        return _did_you_mean(error.name, _attributes(error.obj))
    site, variables = site_of(innermost), innermost.f_locals
    if site:
        variables = site.scope.reachable(frame_of(innermost))
    if "self" in variables and error.name in _attributes(variables["self"]):
        return f". Did you mean: 'self.{error.name}'?"
    if error.name in sys.stdlib_module_names:
        return f". Did you forget to import '{error.name}'?"
    return _did_you_mean(error.name, [*variables, *innermost.f_globals, *vars(builtins)])


def _attributes(owner: object) -> list[str]:
    try:
        return dir(owner)
    except Exception:  # From the program's own `__dir__`.
        return []


def _did_you_mean(name: str, known: Iterable[object]) -> str:
    names = {each for each in known if isinstance(each, str) and each != name}
    public = {each for each in names if not each.startswith("_")}
    close = get_close_matches(name, names if name.startswith("_") else public, n=1, cutoff=0.7)
    return f". Did you mean: {close[0]!r}?" if close else ""
