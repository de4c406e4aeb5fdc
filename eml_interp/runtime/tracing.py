"""Writing eml-trace-v1: one JSON event a line, flushed as it happens."""

from __future__ import annotations

import functools
import io
import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from types import FrameType
from typing import TYPE_CHECKING, Any, TextIO

from eml_interp.host import Changes
from eml_interp.runtime.budgets import Steps
from eml_interp.runtime.cpython314 import caching, replacements
from eml_interp.runtime.scopes import site_of
from eml_interp.runtime.streams import WatchedInput, WatchedOutput

if TYPE_CHECKING:
    from eml_interp.runtime.frames import Frame, Value


_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}(?=[>,;:])")
_DEFAULT_REPR = re.compile(r"<(?:(?:\w+|<locals>)\.)+(?=\w+ object at 0x[0-9a-f]{6,}>)")


def without_addresses(text: str) -> str:
    """Return `text` with `<__main__.C object at 0x7f3a…>` as `<C object>`, and so for the like."""
    return _ADDRESS.sub("", _DEFAULT_REPR.sub("<", text)) if " at 0x" in text else text


class Tracer:
    def __init__(self, stream: TextIO, file: str, steps: Steps | None = None) -> None:
        self.outputs = 0
        self.anomalies = 0
        """How many events have had `ok` false."""
        self.failure: OSError | None = None
        """The error that cut the trace short. It is not raised, as the program could catch it."""
        self._stream = stream
        self._steps = steps
        self._place = {"file": file, "line": 1}
        self._count = 0
        self._muted = False

    def emit(self, event: str, /, **fields: Any) -> None:
        if self._muted or self.failure or self._stream.closed:
            return
        self._count += 1
        self.anomalies += fields.get("ok") is False
        is_running = self._locate()
        header = {"stream": "eml", "proto": "eml-trace-v1", "seq": self._count, "type": event}
        try:
            self._stream.write(json.dumps(header | self._place | fields) + "\n")
            self._stream.flush()
        except OSError as error:
            self.failure = error
            if is_running and isinstance(error, BrokenPipeError):
                raise SystemExit(1) from None  # As after `--trace - | head`.

    def show(self, value: Any) -> str:
        """Return `repr(value)`, without the output, events or steps of a program's `__repr__`."""
        if self._muted:
            return ""
        steps = self._steps
        spent, exceeded = (steps.spent, steps.exceeded) if steps else (0, None)
        try:
            with self._muting(), redirect_stdout(io.StringIO()):
                return without_addresses(repr(value))
        except KeyboardInterrupt:
            raise
        except BaseException:
            return f"<{type(value).__name__} object>"  # Typically one that is still in `__init__`.
        finally:
            if steps:
                steps.spent, steps.exceeded = spent, exceeded

    def traced_body(
        self, body: Value, name: str, temperature: str, slots: Sequence[int], cells: Sequence[int]
    ) -> Value:
        def traced(frame: Frame) -> Any:
            shown = self._shown(
                [frame[slot][0] if slot in cells else frame[slot] for slot in slots]
            )
            self.emit("eml:call", fn=name, args=shown, temperature=temperature)
            result = body(frame)
            self.emit("eml:return", fn=name, value=self.show(result))
            return result

        return traced

    def traced_cache(self, function: Callable[..., Any]) -> Callable[..., Any]:
        misses = 0

        def on_miss(*arguments: Any, **keywords: Any) -> Any:
            nonlocal misses
            misses += 1
            self.emit("eml:cache:miss", fn=function.__name__, args=self._shown(arguments))
            return function(*arguments, **keywords)

        cached = caching.cache(on_miss)

        @functools.wraps(function)
        def traced(*arguments: Any, **keywords: Any) -> Any:
            before = misses
            result = cached(*arguments, **keywords)
            if misses == before:
                fields = {"args": self._shown(arguments), "result": self.show(result)}
                self.emit("eml:cache:hit", fn=function.__name__, **fields)
            return result

        vars(traced).update(cache_info=cached.cache_info, cache_clear=cached.cache_clear)
        return traced

    def watch_streams(self, changes: Changes) -> None:
        stdin, stdout = WatchedInput(sys.stdin, self.input), WatchedOutput(sys.stdout, self.output)
        changes.replace(sys, stdin=stdin, stdout=stdout)

    def builtins(self) -> dict[str, Any]:
        """A `print` and an `input` that each make one event, not one for every write."""

        def traced_print(*values: Any, **options: Any) -> None:
            end = options.get("end")
            is_plain = options.keys() <= {"end"} and isinstance(end, str | None)
            if not (is_plain and isinstance(sys.stdout, WatchedOutput)):
                return print(*values, **options)
            text, end = " ".join(map(str, values)), "\n" if end is None else end
            with self._muting():
                print(text, end=end)
            return self.output(text, end)

        def traced_input(*prompt: Any) -> str:
            texts = list(map(str, prompt))
            if len(texts) == 1 and texts[0]:
                self.output(texts[0], "")
            with self._muting():
                line = input(*texts)
            self.input(line)
            return line

        return {
            "print": replacements.Replacement(print, traced_print),
            "input": replacements.Replacement(input, traced_input),
        }

    def output(self, text: str, end: str) -> None:
        self.outputs += not self._muted
        self.emit("eml:output", text=text, end=end)

    def input(self, line: str) -> None:
        self.emit("eml:input", text=line)

    def plain(self, value: Any) -> Any:
        """Return a string, a bool or a finite number as it is, and the rest as `show` does."""
        is_finite = type(value) in (int, float) and abs(value) <= sys.float_info.max
        return value if is_finite or type(value) in (str, bool) else self.show(value)

    def _shown(self, values: Sequence[Any]) -> list[str]:
        return [self.show(value) for value in values]

    @contextmanager
    def _muting(self) -> Iterator[None]:
        before, self._muted = self._muted, True
        try:
            yield
        finally:
            self._muted = before

    def _locate(self) -> bool:
        """Note the place of the statement that is running, and return whether there is one."""
        frame: FrameType | None = sys._getframe()
        while frame and not (site := site_of(frame)):
            frame = frame.f_back
        if site:
            self._place = {"file": site.source.name, "line": site.line}
        return site is not None
