"""The program's calls, read off the host's frames under either engine."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Any

from eml_interp.python import COMPILED_FILES
from eml_interp.runtime.scopes import Site, frame_of, site_of

if TYPE_CHECKING:
    from eml_interp.runtime.frames import Frame

INLINE = ("<genexpr>", "<listcomp>")
"""The names of code that has a frame in CPython, but is not a call in the program."""


@dataclass(frozen=True)
class Call:
    file: str
    line: int
    function: str
    """The function's name, the class's name for a class body, or `<module>`."""
    variables: Mapping[str, Any]
    """The call's variables, without those that Python binds, such as `__name__`."""


def call_stack(where: FrameType | BaseException) -> list[Call]:
    """The calls that lead to a running host frame, or to a raised exception; outermost first."""
    calls: dict[object, Call] = {}
    for host, line in _hosts(where):
        code = host.f_code
        if site := site_of(host):
            frame = frame_of(host)
            name, variables = site.scope.name, _own(site.scope.snapshot(frame))
            calls[id(frame), name] = Call(site.source.name, site.line, name, variables)
        elif code.co_filename in COMPILED_FILES and code.co_name not in INLINE:
            values = {k: v for k, v in host.f_locals.items() if k not in code.co_freevars}
            calls[host] = Call(code.co_filename, line, code.co_name, _own(values))
        elif code.co_filename in COMPILED_FILES and calls:
            key, outer = calls.popitem()
            calls[key] = Call(outer.file, line, outer.function, outer.variables)
    return list(calls.values())


def interpreted_calls(where: FrameType | BaseException) -> list[tuple[Site, Frame]]:
    """Return the place and frame of each of the interpreter's calls, outermost first."""
    calls = {}
    for host, _ in _hosts(where):
        if site := site_of(host):
            frame = frame_of(host)
            calls[id(frame), site.scope.name] = site, frame
    return list(calls.values())


def _hosts(where: FrameType | BaseException) -> list[tuple[FrameType, int]]:
    if isinstance(where, FrameType):
        return [(frame, frame.f_lineno) for frame in _running(where)]
    link = where.__traceback__
    callers = _callers(link.tb_frame.f_back) if link else []
    return [*((frame, frame.f_lineno) for frame in callers), *traceback.walk_tb(link)]


def _own(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in variables.items() if not (k.startswith("__") and k.endswith("__"))}


def _callers(frame: FrameType | None) -> list[FrameType]:
    return [each for each, _ in traceback.walk_stack(frame)][::-1] if frame else []


def _running(innermost: FrameType) -> Iterator[FrameType]:
    """Yield the running host frames, across the separate stacks of async functions."""
    if coroutines := sys.modules.get("eml_interp.runtime.coroutines"):
        for frame in coroutines.suspended_frames():
            yield from _callers(frame)
    yield from _callers(innermost)
