"""An uncaught exception in the program's terms: EML files, lines and text, and no frame of ours.

Both engines' tracebacks go through here, and come out the same. At a person's terminal they also
have carets and suggestions, which no recording should depend on.
"""

import contextlib
import importlib
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from pathlib import Path
from traceback import FrameSummary
from types import TracebackType

from eml_interp.analysis import Analysed
from eml_interp.execution.stack import INLINE
from eml_interp.runtime.raises import is_at_raise
from eml_interp.runtime.scopes import frame_of, site_of
from eml_interp.syntax.source import printable

_HIDDEN_FILES = (
    f"{Path(__file__).parents[1]}{os.sep}",
    importlib.__file__,
    contextlib.__file__,
    "<frozen importlib",
)
_CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
_CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"


class _Entry(FrameSummary):
    link: TracebackType


class _StackWithCarets(traceback.StackSummary):
    def __init__(
        self, frames: list[_Entry], modules: Mapping[str, Analysed], error: BaseException
    ) -> None:
        super().__init__(frames)
        self._modules = modules
        self._error = error

    def format_frame_summary(self, frame_summary: FrameSummary, **_: object) -> str:
        from eml_interp.execution.carets import carets

        text = super().format_frame_summary(frame_summary)
        module = self._modules.get(frame_summary.filename)
        if module and isinstance(frame_summary, _Entry):
            marks = carets(module, frame_summary.lineno or 0, frame_summary.link, self._error)
            text += f"    {marks}\n" if marks else ""
        return text


def _is_read_by_a_person() -> bool:
    """Return whether stderr is a terminal that has not asked for plain text, as a recorder does."""
    is_plain = os.environ.get("TERM") == "dumb" or os.environ.get("PYTHON_COLORS") == "0"
    try:
        return not is_plain and sys.stderr.isatty()
    except (ValueError, AttributeError):  # The program has closed or replaced it.
        return False


def format_uncaught(error: BaseException, modules: Mapping[str, Analysed]) -> str:
    if isinstance(error, KeyboardInterrupt):  # No fault, though its place may be of interest.
        place = place_of(error, modules)
        return f"KeyboardInterrupt{' at {file}:{line}'.format(**place) if place else ''}\n"
    parts, seen = [_format_one(error, modules)], {id(error)}
    while True:
        earlier = error.__cause__ if error.__suppress_context__ else error.__context__
        if earlier is None or id(earlier) in seen:
            return "".join(reversed(parts))
        parts += [
            _CAUSE if earlier is error.__cause__ else _CONTEXT,
            _format_one(earlier, modules),
        ]
        seen.add(id(error := earlier))


def place_of(error: BaseException, modules: Mapping[str, Analysed]) -> dict[str, object]:
    """The `file` and `line` of the last EML statement that `error` passed through, if any."""
    frames = [each for each in _frames(error.__traceback__, modules) if each.filename in modules]
    return {"file": frames[-1].filename, "line": frames[-1].lineno} if frames else {}


def message_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<exception str() failed>"


def _format_one(error: BaseException, modules: Mapping[str, Analysed]) -> str:
    frames = _frames(error.__traceback__, modules)
    lines = ["Traceback (most recent call last):\n"] if frames else []
    is_detailed = bool(frames) and _is_read_by_a_person()
    stack = (
        _StackWithCarets(frames, modules, error) if is_detailed else traceback.StackSummary(frames)
    )
    lines += stack.format()
    if frames and isinstance(error, NameError):
        lines += _hints(frames[-1], modules)

    kind, message = type(error), message_of(error)
    if is_detailed:
        from eml_interp.execution.suggestions import suggestion

        message += suggestion(error, frames[-1].link.tb_frame)
    owner = "" if kind.__module__ in ("builtins", "__main__") else f"{kind.__module__}."
    lines.append(f"{owner}{kind.__qualname__}{': ' if message else ''}{message}\n")
    lines += [f"{note}\n" for note in getattr(error, "__notes__", ())]
    return "".join(lines)


def _frames(link: TracebackType | None, modules: Mapping[str, Analysed]) -> list[_Entry]:
    """One entry for each call of the program's, at the innermost line that it had reached."""
    frames: list[_Entry] = []
    previous_call = None
    while link:
        host, line, is_raise = link.tb_frame, link.tb_lineno, is_at_raise(link)
        this, link = link, link.tb_next
        file, name = host.f_code.co_filename, host.f_code.co_name
        if site := site_of(host):
            call = (id(frame_of(host)), site.scope.name)
            if call == previous_call:
                frames.pop()
            # What `raise e` raises may carry earlier lines of this same call.
            previous_call = None if is_raise and name == "raise_value" else call
            file, line, name = site.source.name, site.line, site.scope.name
        elif file in modules and name in INLINE and frames and frames[-1].filename == file:
            name = frames.pop().name
        elif file not in modules and file.startswith(_HIDDEN_FILES):
            continue
        text = printable(modules[file].source.line(line).strip()) if file in modules else None
        frames.append(entry := _Entry(file, line, name, line=text))
        entry.link = this
    return frames


def _hints(frame: FrameSummary, modules: Mapping[str, Analysed]) -> Iterator[str]:
    """Yield the hints for a line that raised `NameError`, such as that `x = 3` only compares."""
    if module := modules.get(frame.filename):
        for diagnostic in module.diagnostics:
            if diagnostic.code == "HINT" and diagnostic.line == frame.lineno:
                yield f"    hint: {diagnostic.hint}\n"
