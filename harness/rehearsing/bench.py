"""What a worker runs programs with."""

import signal
import time
from collections.abc import Callable
from pathlib import Path

from harness.rehearsing.rehearsal import MOST_MEMORY, Part, Rehearsed, Take
from harness.rehearsing.stage import Stage
from harness.suite.model import Case, Program
from harness.terminal.driver import drive
from harness.terminal.family import Family
from harness.terminal.keyboard import Typist
from harness.terminal.script import Ending, Script, Transcript
from harness.verdict.checks import Checks
from harness.verdict.judge import Result, judge

TOO_LARGE = Transcript(b"", Ending.CRASHED, signal.SIGKILL, reason="it took too much memory")

_MOST_STAGES = 24
_LOOK = 0.05


class Bench:
    def __init__(self, is_cancelled: Callable[[], bool]) -> None:
        self._is_cancelled = is_cancelled
        self._stages: dict[Part, Stage] = {}
        self._checks: dict[Path, Checks] = {}

    def play(self, script: Script, typist: Typist | None = None) -> Transcript:
        """On the terminal. A run that outgrows `MOST_MEMORY` gives `TOO_LARGE`.

        It is watched and not limited, since some runtimes reserve far more than they use.
        """
        family, next_look = Family(), time.monotonic() + _LOOK

        def is_cancelled() -> bool:
            nonlocal next_look
            if time.monotonic() > next_look:
                next_look = time.monotonic() + _LOOK
                if family.resident_bytes() > MOST_MEMORY:
                    raise MemoryError
            return self._is_cancelled()

        try:
            return drive(script, is_cancelled, keyboard=typist)
        except MemoryError:
            return TOO_LARGE

    def rehearse(self, part: Part, take: Take) -> Rehearsed | None:
        """Without a terminal. `None` if the program did something that only a terminal shows."""
        stage = self._stages.pop(part, None) or Stage(part, self._is_cancelled)
        try:
            return stage.perform(take)
        finally:
            if stage.is_open:
                self._stages[part] = stage
            if len(self._stages) > _MOST_STAGES:
                self._stages.pop(next(iter(self._stages))).close()

    def judge(self, program: Program, case: Case, name: str, transcript: Transcript) -> Result:
        """As `check` would."""
        if (file := program.checks) and file not in self._checks:
            self._checks[file] = Checks.load(file)
        return judge(program, case, name, transcript, self._checks[file] if file else None)

    def close(self) -> None:
        while self._stages:
            self._stages.popitem()[1].close()
