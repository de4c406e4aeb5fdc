"""Making a case from a run."""

import math
import os
import shlex
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from harness.api.drafts import Draft, RecordOptions, open_draft
from harness.run.determinism import LIBFAKETIME_ADVICE, libfaketime, with_defaults, without_unused
from harness.run.model import Ending, Job, Transcript
from harness.run.pool import Pool
from harness.run.pty.keyboard import Keyboard
from harness.run.runner import Runner
from harness.suite.cases import instant, successors
from harness.suite.errors import SuiteError
from harness.suite.keystrokes import typed_text, with_typed
from harness.suite.model import Case, End, Input, Selection
from harness.suite.writer import ignored_by_git
from harness.text import counted, decoded, listed
from harness.verdict.compare import raised, truncated
from harness.verdict.endings import as_recorded, ending_of, failed_before_reading
from harness.verdict.flakiness import TRACEBACK_ADVICE, replay_failures, terminal_question
from harness.verdict.results import Report, check_programs

_REPEATS = 6
"""One replay would miss the toss of a coin every other time."""
_CLOCK_STEP = timedelta(days=403, hours=5, minutes=7, seconds=11)
_NEXT_SECOND = 1.02
"""C's `time` lags by a tick of the kernel."""
_FARTHEST_ZONES = ("Etc/GMT-14", "Etc/GMT+12")
"""At any moment, one of them has another date than UTC."""


class RefusedError(Exception):
    """The run is not fit to be a recording, and no case was saved. Each argument is a reason."""


@dataclass(frozen=True)
class Recording:
    files: tuple[Path, ...]
    report: Report
    """The check of the new case, under every implementation."""


def record(
    suite: str | os.PathLike[str],
    target: str,
    typed: str | bytes = b"",
    *,
    implementation: str | None = None,
    args: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    end: End | None = None,
    timeout: float | None = None,
    seed: int | None = None,
    clock: datetime | None = None,
    pipe: bool = False,
    jobs: int | None = None,
) -> Recording:
    """Do what `eml-harness record` does with the lines of `typed` piped in, and print nothing."""
    options = RecordOptions(implementation, tuple(args), env or {}, end, timeout, is_piped=pipe)
    options = replace(options, seed=seed, clock=clock and instant(clock.isoformat()))
    content = typed.encode() if isinstance(typed, str) else typed
    return record_text(open_draft(Path(suite), target, options), content, "the typed lines", jobs)


def record_text(draft: Draft, content: bytes, origin: str, jobs: int | None) -> Recording:
    """Type what `content` holds, in the form of a `.in` file, after the draft's own lines."""
    start = _tried(draft)
    if start.is_piped:
        given = with_typed(start, typed_text(start) + content, origin)
    else:
        more = with_typed(replace(start, keystrokes=()), content, origin).lines
        given = start.with_lines((*start.lines, *more), eof=draft.end == "eof")
    with Pool(jobs) as pool:
        [run] = pool.run([_job(draft, given)])
        return _save(pool, draft, given, run, [])


def record_live(
    draft: Draft,
    keyboard: Callable[[Input], Keyboard],
    confirm: Callable[[str], bool],
    jobs: int | None,
) -> Recording:
    """Let a person type, after the draft's own lines. `confirm` asks them a question."""
    start, warnings = _tried(draft), []
    has_eof = draft.end != "waiting" and not start.is_keys
    person = keyboard(start.with_lines((), eof=has_eof))
    with Pool(jobs) as pool:
        job = replace(_job(draft, start), timeout=math.inf, typist=lambda: person)
        with person.attached():
            run = Runner(pool.builds).run(job)
        given = start.with_lines((*start.lines, *person.typed), eof=has_eof and person.is_finished)
        first, unechoed = len(start.lines), run.password_keys if given.is_keys else run.unechoed
        if hidden := [str(index + 1) for index in sorted(unechoed) if index >= first]:
            which = f"line {listed(hidden)} was typed with the echo off"
            file = f"{draft.case.name}.in"
            if not confirm(f"{which}, as a password is. Save it in plain text in {file}"):
                raise RefusedError(which)
        lines = enumerate(() if given.is_keys else person.typed, start=first + 1)
        if arrows := [str(number) for number, line in lines if b"\x1b" in line]:
            which = f"line {listed(arrows)} holds the bytes of an arrow key, or another such key"
            if not confirm(f"{which}. Save them as typed"):
                raise RefusedError(which)
        if draft.end != "eof" and _mishandles_end_of_file(run, len(given.lines)):
            given = given.with_lines(given.lines, eof=False)
            run = replace(truncated(run, len(given.lines)), files=run.files)
            warnings.append(
                "the program does not handle end of file, so the case stops where it was waiting"
            )
        return _save(pool, draft, given, run, warnings)


def _tried(draft: Draft) -> Input:
    """Return the first run's input. It has a seed and a clock, in case the program needs them."""
    given = with_defaults(draft.case.input)
    return replace(given, clock=None) if draft.has_real_clock else given


def _job(draft: Draft, given: Input) -> Job:
    return replace(Job.of(draft.implementation, draft.case), input=given)


def _save(
    pool: Pool, draft: Draft, given: Input, run: Transcript, warnings: list[str]
) -> Recording:
    try:
        recorded = _as_case(pool, draft, given, run)
        written = draft.save(recorded)
    except (RefusedError, SuiteError) as error:
        raise type(error)(*error.args, *draft.notes, *_keep(given)) from None
    except OSError as error:
        raise SuiteError(f"{error.filename}: {error.strerror}", *_keep(given)) from None
    if unread := len(given.lines) - len(recorded.input.lines):
        warnings.append(f"the program exited before the last {counted(unread, 'line')}, left out")
    if exception := raised(run):
        warnings.append(f"the program raised {exception}; {TRACEBACK_ADVICE}")
    if os.fsencode(draft.program.suite.absolute()) + b"/" in run.output + run.stderr:
        warnings.append(
            "the screen holds the suite's path, so it will not match from another folder"
        )
    fresh = replace(recorded, recorded_by=run.implementation)
    affected = successors(draft.folder, fresh.name) if draft.force else []
    report = check_programs(pool, [Selection(draft.program, (fresh, *affected))])
    errors = report.errors
    if dropped := ignored_by_git(written):
        add = shlex.join(["git", "add", "--force", *map(os.path.relpath, dropped)])
        errors += (f"Git ignores some of the case's files; to keep them, run: {add}",)
    warnings += draft.notes
    return Recording(tuple(written), replace(report, warnings=tuple(warnings), errors=errors))


def _as_case(pool: Pool, draft: Draft, given: Input, run: Transcript) -> Case:
    """Raises `RefusedError` unless the same implementation passes the case that this returns."""
    name = run.implementation
    case = replace(draft.case, input=given, has_after=draft.case.has_after or bool(given.files))
    try:
        recorded = as_recorded(case, run)
    except SuiteError as error:
        reasons = (f"{name}: {error.args[0]}", *error.args[1:], terminal_question(run))
        raise RefusedError(*filter(None, reasons)) from None
    if failed_before_reading(given, run):
        last = f'its last output was "{decoded(run.last_words)}"'
        raise RefusedError(f"{name} {ending_of(run)} before it read any of its input; {last}")
    return _reproducible(pool, draft, recorded, run)


def _reproducible(pool: Pool, draft: Draft, recorded: Case, run: Transcript) -> Case:
    """Keep the seed and the clock if the run depends on them, and refuse any other dependence."""
    ended, tried, is_covered = time.time(), recorded.input, run.usage and run.usage.is_covered

    def failures(inputs: Sequence[Input]) -> list[str]:
        return list(replay_failures(pool, draft.program, recorded, run, inputs))

    kept, repeats = without_unused(tried, draft.case.input, run), _REPEATS
    if tried.clock and not kept.clock:  # Only its output shows that a compiled program reads it.
        others = (tried.clock + count * _CLOCK_STEP for count in range(1, _REPEATS + 1))
        if failures([replace(kept, clock=each) for each in others]):
            kept = replace(kept, clock=tried.clock)
        else:
            repeats = 1
    is_reached = is_covered and tried.clock and libfaketime()
    if not is_reached:  # What is seeded with the real time repeats itself for the rest of a second.
        time.sleep(max(0, math.floor(ended) + _NEXT_SECOND - time.time()))
    advice = [] if is_covered or libfaketime() else [LIBFAKETIME_ADVICE]
    if reasons := failures([kept] * repeats):
        raise RefusedError(*reasons, *advice)
    zones = [replace(kept, env={**kept.env, "TZ": each}) for each in _FARTHEST_ZONES]
    if not (is_covered or kept.clock or "TZ" in kept.env) and failures(zones):
        reason = f"{run.implementation} seems to show today's date, which no `clock` can set for it"
        remedy = "[[redact]] the date; or, if only the time zone matters, give --env TZ=UTC."
        raise RefusedError(reason, remedy, *advice)
    return replace(recorded, input=kept)


def _keep(given: Input) -> list[str]:
    """Save what was typed outside the suite, and say where."""
    if not given.lines:
        return []
    try:
        with tempfile.NamedTemporaryFile(prefix="eml-typed-", suffix=".in", delete=False) as file:
            file.write(typed_text(given))
    except OSError as error:
        return [f"what was typed could not be kept either: {error.strerror}"]
    return [f"what was typed is kept in {file.name}; give that as --input to try again"]


def _mishandles_end_of_file(transcript: Transcript, lines: int) -> bool:
    """Say whether end of file was typed, and made the program ask again or raise."""
    if len(transcript.typed_at) <= lines:
        return False
    has_raised = transcript.status and b"EOFError" in transcript.output[transcript.typed_at[-1] :]
    return bool(has_raised) or transcript.ending is not Ending.EXITED
