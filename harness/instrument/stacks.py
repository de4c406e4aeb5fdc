"""The calls of the program itself, without those of libraries, the engines or the observer."""

import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, TypeAlias

from harness.instrument.values import variables

RawCall: TypeAlias = tuple[str, int, str, Mapping[str, Any]]
Calls: TypeAlias = Callable[[FrameType | BaseException], Sequence[RawCall]]
Stack: TypeAlias = list[tuple[str, int, str, list[tuple[str, str]]]]
"""Each call's file, line, function and variables; outermost first."""

_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"
_OURS = tuple(f"{Path(__file__).parents[1] / name}{os.sep}" for name in ("instrument", "run"))
_WITH_VARIABLES = 8
_IS_FUNCTION = 1  # inspect.CO_OPTIMIZED


def is_standard(file: str) -> bool:
    return file.startswith(("<", _LIBRARY, *_OURS))


def is_eml() -> bool:
    """Say whether this process runs an engine of EML, whatever command has started it."""
    return "eml_interp.program" in sys.modules


def own_calls(where: FrameType | BaseException) -> list[RawCall]:
    """Return the calls of the EML, or of a script. Any file beside a script counts as its own."""
    if is_eml():
        calls = sys.modules["eml_interp"].call_stack(where)
        return [(each.file, each.line, each.function, each.variables) for each in calls]
    folder = (vars(sys.modules["__main__"]).get("__file__") or sys.argv[0]).rpartition(os.sep)[0]

    def is_own(file: str) -> bool:
        is_beside = bool(folder) and file.startswith(f"{folder}{os.sep}")
        return is_beside or not (is_standard(file) or "-packages/" in file)

    return [call for call in all_calls(where) if is_own(call[0])]


def all_calls(where: FrameType | BaseException) -> list[RawCall]:
    """Return the calls of libraries too, since a library's thread may be what prints."""
    if isinstance(where, FrameType):
        frames = list(traceback.walk_stack(where))[::-1]
    else:
        frames = list(traceback.walk_tb(where.__traceback__))
    return [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_qualname, frame.f_locals)
        for frame, line in frames
        if not frame.f_code.co_filename.startswith(_OURS)
    ]


def uncaught() -> BaseException | None:
    """Return the exception whose traceback Python is printing: none of the program is running."""
    if (error := sys.exception()) is None:
        error = getattr(sys, "last_value", None)
    if error is None or isinstance(error, SystemExit):
        return None
    try:
        is_running = bool(own_calls(sys._getframe()))
        forget_locals(sys._getframe())
    except Exception:  # Near the recursion limit, say. The program must not notice.
        return None
    return None if is_running else error


def forget_locals(innermost: FrameType) -> None:
    """Clear the copy of its variables that a frame keeps, before 3.13, once they are read.

    It would keep their values alive, and so put off a `__del__` or a generator's `finally`.
    """
    if sys.version_info < (3, 13):
        for frame, _ in traceback.walk_stack(innermost):
            is_only_the_frames = sys.getrefcount(frame.f_locals) == 2
            if frame.f_code.co_flags & _IS_FUNCTION and is_only_the_frames:
                frame.f_locals.clear()


def described(calls: Sequence[RawCall], is_full: bool) -> Stack:
    """Describe the variables of only the last few calls, as a recursion may have a thousand."""
    return [
        (
            file,
            line,
            function,
            variables(bound, is_full) if len(calls) - depth <= _WITH_VARIABLES else [],
        )
        for depth, (file, line, function, bound) in enumerate(calls)
    ]
