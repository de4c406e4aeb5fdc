"""Following each byte from the call that printed it, through Python's buffers, to the terminal.

Buffers reorder: `print("a", end="")` reaches the terminal after a later write to stderr. So each
write gets a position, the count of bytes that the program wrote before it, which its bytes keep.
The streams stay the real ones, with methods set on the objects, so that `input` and `isatty` work.
"""

import builtins
import gc
import io
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias

from harness.instrument.hooks import hook

Part: TypeAlias = tuple[int | None, bytes]
"""A position, or `None` if the writer is not known, and the bytes from there."""

_INNER: dict[type, str] = {io.TextIOWrapper: "buffer", io.BufferedWriter: "raw"}
_SCREEN, _STDERR = os.fstat(1), os.fstat(2)


def is_screen(descriptor: int) -> bool:
    """Say whether a descriptor is the run's own terminal, or in a piped run its standard output."""
    return os.path.samestat(os.fstat(descriptor), _SCREEN)


def _is_standard(stream: Any) -> bool:
    if type(stream) is not io.FileIO or stream.closed:
        return False
    return is_screen(stream.fileno()) or os.path.samestat(os.fstat(stream.fileno()), _STDERR)


class Streams:
    def __init__(
        self, on_write: Callable[[int], int], on_output: Callable[[list[Part], bool], None]
    ) -> None:
        """`on_write` gives the position of so many bytes.

        `on_output` hears of them leaving, and whether that is for the screen.
        """
        self.on_write = on_write
        self.on_output = on_output
        self.lock = threading.RLock()
        self.layers: dict[int, _Layer] = {}

    def follow(self, stream: Any) -> "_Layer | None":
        """Follow a stream, if it is one of Python's own kinds and ends at a standard stream."""
        if id(stream) not in self.layers:
            below = None
            if inner := _INNER.get(type(stream)):
                if not (below := self.follow(getattr(stream, inner, None))):
                    return None
            elif not _is_standard(stream):
                return None
            self.layers[id(stream)] = _Layer(self, stream, below)
        return self.layers[id(stream)]

    def follow_assigned(self) -> None:
        """Follow whatever is or becomes `sys.stdout` or `sys.stderr`."""
        follow = self.follow

        class module(ModuleType):
            def __setattr__(self, name: str, value: object) -> None:
                if name in ("stdout", "stderr"):
                    follow(value)
                super().__setattr__(name, value)

        sys.__class__ = module
        follow(sys.stdout)
        follow(sys.stderr)

    def follow_private(self) -> None:
        """Follow the streams that the program makes too. One that it drops is then not closed."""

        def opening(real: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
            self.follow(stream := real(*arguments, **named))
            return stream

        def wrapping(real: Any) -> Any:
            for each in gc.get_referrers(real.__self__):
                self.follow(each)
            return real()

        # From 3.14 on, the program imports an `io` of its own, which takes `open` from `_io`.
        for module in (builtins, io, sys.modules["_io"]):
            hook(module, "open", opening)
        for stream in (sys.stdout, sys.stderr):
            hook(stream.buffer, "seekable", wrapping)  # A new `TextIOWrapper` asks this.


class _Layer:
    """One of the three objects that make a stream: text, buffer and file."""

    def __init__(self, streams: Streams, stream: Any, below: "_Layer | None") -> None:
        self._streams = streams
        self._stream = stream
        self._below = below
        self._above: list[_Layer] = []
        self._held: deque[Part] = deque()
        self._working = _Working(streams.lock)
        self._references, self._has_stranger_above = 0, False
        hook(stream, "write", self._write)
        hook(stream, "flush", self._flush)
        if below:
            below._above.append(self)

    def _write(self, real: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        content = self._bytes(arguments[0]) if len(arguments) == 1 and not named else b""
        with self._working:
            if self._below:
                self._hold(self._parts(content))
                return real(*arguments, **named)
            written = real(*arguments, **named)
            if parts := self._parts(content[: written or 0]):
                self._streams.on_output(parts, is_screen(self._stream.fileno()))
            return written

    def _flush(self, real: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        with self._working:
            return real(*arguments, **named)

    def _hold(self, parts: list[Part]) -> None:
        """Keep parts until they leave, joining adjacent ones so that the log stays short."""
        for position, content in parts:
            start, held = self._held[-1] if self._held else (None, b"")
            if start is not None and start + len(held) == position:
                self._held[-1] = start, held + content
            else:
                self._held.append((position, content))

    def _bytes(self, content: Any) -> bytes:
        """Return the bytes of a write, or none if the stream is about to refuse it."""
        try:
            if type(self._stream) is io.TextIOWrapper:
                return str.encode(content, self._stream.encoding, self._stream.errors or "strict")
            return memoryview(content).tobytes()
        except (TypeError, ValueError):
            return b""

    def _parts(self, content: bytes) -> list[Part]:
        if not content:
            return []
        for layer in self._above:
            if layer._working.calls:
                return layer._release(content)
        return [(None if self._is_wrapped() else self._streams.on_write(len(content)), content)]

    def _release(self, content: bytes) -> list[Part]:
        """Give outgoing bytes their positions, or none if they are not those that came in."""
        parts: list[Part] = []
        done = 0
        while self._held and done < len(content):
            position, held = self._held.popleft()
            part, rest = held[: len(content) - done], held[len(content) - done :]
            if not content.startswith(part, done):
                break
            if rest:
                self._held.appendleft((None if position is None else position + len(part), rest))
            parts.append((position, part))
            done += len(part)
        if done == len(content):
            return parts
        self._held.clear()
        return [(None, content)]

    def _is_wrapped(self) -> bool:
        """Say whether an unfollowed buffer lies above, so that the caller may not be the writer."""
        if type(self._stream) is io.TextIOWrapper:
            return False
        if (references := sys.getrefcount(self._stream)) != self._references:
            self._references = references  # The search is slow, and a new wrapper changes this.
            self._has_stranger_above = any(
                issubclass(type(each), tuple(_INNER)) and id(each) not in self._streams.layers
                for each in gc.get_referrers(self._stream)
            )
        return self._has_stranger_above


class _Working:
    """Marks a layer as busy. `contextmanager` would add frames to the program's traceback."""

    def __init__(self, lock: "threading.RLock") -> None:
        self._lock = lock
        self.calls: list[bool] = []
        """For each call that is under way, whether it has the lock."""

    def __enter__(self) -> None:
        # A daemon thread may have been stopped while it held the lock.
        self.calls.append(self._lock.acquire(timeout=1))

    def __exit__(self, *_: object) -> None:
        if self.calls.pop():
            self._lock.release()
