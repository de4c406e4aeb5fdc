"""Running a program inside a Python process: its imports, its limits and its streams."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Self


class Changes:
    """A log of changes to the process, undone last first by `undo` or at the end of a `with`.

    It stands in for `contextlib.ExitStack`, which takes too long to import.
    """

    def __init__(self) -> None:
        self._undoing: list[Callable[[], object]] = []

    def replace(self, owner: object, **attributes: object) -> None:
        originals = {name: getattr(owner, name) for name in attributes}
        self.on_undo(lambda: vars(owner).update(originals))
        vars(owner).update(attributes)

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undoing.append(action)

    def undo(self) -> None:
        while self._undoing:
            try:
                self._undoing.pop()()
            except BaseException:
                self.undo()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()
