"""Standard streams that report the text which passes through them, for traces."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO


class WatchedOutput:
    def __init__(self, stream: TextIO, report: Callable[[str, str], None]) -> None:
        self._stream = stream
        self._report = report

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._report(text, "")
        return written

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class WatchedInput:
    """Reports each line, without its line end, once all of it has been read."""

    def __init__(self, stream: TextIO, report: Callable[[str], None]) -> None:
        self._stream = stream
        self._report = report
        self._unfinished: list[str] = []

    def read(self, size: int | None = -1) -> str:
        size = -1 if size is None else size
        text = self._stream.read(size)
        return self._note(text, is_last=size < 0 or len(text) < size)

    def readline(self, size: int = -1) -> str:
        text = self._stream.readline(size)
        return self._note(text, is_last=size < 0 or len(text) < size)

    def readlines(self, hint: int = -1) -> list[str]:
        return [self._note(line, is_last=True) for line in self._stream.readlines(hint)]

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        if line := self.readline():
            return line
        raise StopIteration

    def __enter__(self) -> "WatchedInput":
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _note(self, text: str, *, is_last: bool) -> str:
        """`is_last` says that the rest of `text` after its last line end is a whole line too."""
        *lines, rest = text.split("\n")
        for line in lines:
            self._finish(line)
        if rest:
            self._unfinished.append(rest)
        if is_last and self._unfinished:
            self._finish("")
        return text

    def _finish(self, end: str) -> None:
        line, self._unfinished = "".join([*self._unfinished, end]), []
        self._report(line)
