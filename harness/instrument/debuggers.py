"""pdb and EML's debugger behind one interface: `stop` at once, or `stop_soon`, at the next line."""

import os
import pdb
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, TextIO

import eml_interp
from harness.instrument.stacks import own_calls


def eml_debugger(commands: TextIO, answers: TextIO) -> Any:
    """The class is made here, since a process that has loaded an engine is taken to run EML."""

    class EmlDebugger(eml_interp.Debugger):
        is_due = False

        def statement(self, file: str, node: Any) -> Callable[[], None]:
            usual = super().statement(file, node)
            return lambda: self.stop() if self.is_due else usual()

        def stop(self) -> None:
            self.is_due = False
            super().stop()

        def stop_soon(self) -> None:
            self.is_due = True

    return EmlDebugger(commands, answers)


class PythonDebugger(pdb.Pdb):
    """It stops only in the program's own code, which it shows even when it is within a hook."""

    is_due = _is_in_hook = False

    def __init__(self, commands: TextIO, answers: TextIO) -> None:
        sys.modules.setdefault("readline", None)  # type: ignore[arg-type]
        super().__init__(stdin=commands, stdout=answers, nosigint=True, readrc=False)
        if not sys.modules["readline"]:  # pdb would have let it take over the program's input.
            del sys.modules["readline"]

    def stop(self) -> None:
        self._is_in_hook = True
        self.stop_soon()
        self._is_in_hook = False  # The stop is at this line.

    def stop_soon(self) -> None:
        sys.settrace(None)
        self.is_due = True
        self.set_trace(sys._getframe(1))

    def post_mortem(self, error: BaseException) -> None:
        sys.settrace(None)
        self.message(f"Uncaught {type(error).__name__}: {error}")
        self.reset()
        self.interaction(None, error.__traceback__)

    def stop_here(self, frame: FrameType) -> bool:
        if self._is_in_hook:
            return frame.f_code is PythonDebugger.stop.__code__
        return super().stop_here(frame) and frame is _innermost_own(frame)

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        self.is_due = self._is_in_hook = False
        super().interaction(_innermost_own(frame), traceback)

    def set_quit(self) -> None:
        os._exit(0)


def _innermost_own(frame: FrameType | None) -> FrameType | None:
    files = {file for file, *_ in own_calls(frame)} if frame else ()
    while frame and frame.f_code.co_filename not in files:
        frame = frame.f_back
    return frame
