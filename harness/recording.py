"""Making a case from a run."""

import math
import os
import sys
from dataclasses import replace
from pathlib import Path

import eml_interp
from harness import files
from harness.playing import unguided
from harness.suite.cases import read_draft
from harness.suite.model import Case, Implementation, Program, SuiteError, compiling
from harness.suite.saving import case_files, settings_of
from harness.terminal.driver import drive
from harness.terminal.keyboard import Keyboard
from harness.terminal.script import Ending, Transcript


def require_sound_source(program: Program) -> None:
    """Both engines print a compile error alike, and it must not become the recording."""
    if program.entry:
        with compiling():
            eml_interp.load(program.entry)


def play_live(case: Case, implementation: Implementation) -> tuple[Case, Transcript]:
    """The case with the lines that the user typed, and the run. Ctrl-D does what `end` says."""
    keyboard = Keyboard(sys.stdin.fileno(), sys.stdout.buffer, types_end_of_file=case.end == "eof")
    script = replace(unguided(case, implementation), lines=(), end="exit", timeout=math.inf)
    transcript = drive(script, keyboard=keyboard)
    return replace(case, lines=tuple(keyboard.lines)), transcript


def before_unhandled_end_of_file(case: Case, transcript: Transcript) -> Transcript | None:
    """The run up to where it waited, if end of file then made it ask again, or raise."""
    if len(transcript.typed_at) <= len(case.lines):
        return None
    *typed_at, end = transcript.typed_at
    has_raised = transcript.status and b"EOFError" in transcript.output[end:]
    if has_raised or transcript.ending is not Ending.EXITED:
        return Transcript(transcript.output[:end], Ending.WAITING, typed_at=tuple(typed_at))
    return None


def complete_case(folder: Path, case: Case) -> list[Path]:
    """Writes those of a case's files that are not there yet. The others must say the same."""
    draft = read_draft(folder, case.name)
    contents = case_files(folder, case)
    typed, settings, screen = contents
    if os.path.lexists(typed) and draft.lines != case.lines:
        raise SuiteError(f"{typed}: exists, but the program read other lines; nothing is saved")
    if os.path.lexists(settings) and settings_of(draft) != settings_of(case):
        cause = f"exists, but the run needs {settings_of(case) or 'the defaults'}"
        raise SuiteError(f"{settings}: {cause}; nothing is saved")
    missing = {
        file: content
        for file, content in contents.items()
        if content is not None and (file == screen or not os.path.lexists(file))
    }
    files.write(missing, replace=False)
    return list(missing)
