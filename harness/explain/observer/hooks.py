"""Standing in for a built-in function without the program noticing."""

from collections.abc import Callable
from typing import Any


def hook(owner: object, name: str, around: Callable[..., Any]) -> None:
    """Replace a function with `around`, which gets the real one and then the arguments."""
    setattr(owner, name, Hook(getattr(owner, name), around))


class Hook:
    """A wrapper that, unlike a function, does not become a method if a class keeps it."""

    def __init__(self, real: Callable[..., Any], around: Callable[..., Any]) -> None:
        self._real, self._around = real, around

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        try:
            return self._around(self._real, *arguments, **named)
        except BaseException as error:
            link = error.__traceback__
            while link and link.tb_frame.f_globals.get("__package__") == __package__:
                link = link.tb_next
            error.__traceback__ = link
            raise  # Unlike `raise error`, this does not put the frame back.

    def __repr__(self) -> str:
        return repr(self._real)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_real"), name)
