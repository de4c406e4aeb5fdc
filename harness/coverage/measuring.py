"""Running each session on the terminal, and noting what it runs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from harness.coverage import eml, python
from harness.coverage.model import Coverage, Session, Subject
from harness.run.model import SEARCH_MEMORY, SLOWDOWN
from harness.run.pool import OnProgress, OutOfTime, Pool
from harness.run.runner import Runner
from harness.suite.model import Case, Program
from harness.verdict.judge import judge
from harness.verdict.results import job_for


def measure(
    pool: Pool, program: Program, subject: Subject, cases: Sequence[Case], show: OnProgress
) -> Coverage:
    """Measure as many of the cases as the pool's deadline allows."""
    sessions = {case.name: Session(case) for case in cases}
    run = partial(_session, replace(program, cases=(), recordings=()), subject)
    # A long timeout is all that gives away a long session before it has run.
    queue = sorted(cases, key=lambda case: (case.timeout, len(case.expected.screen)))
    with suppress(OutOfTime):
        finished = pool.as_completed(partial(run, case) for case in queue)
        for done, (_, session) in enumerate(finished, start=1):
            sessions[session.case.name] = session
            show(done / len(cases), f"{subject.name}: {done} of {len(cases)} sessions measured")
    return Coverage(subject, tuple(sessions.values()))


def _session(program: Program, subject: Subject, case: Case, runner: Runner) -> Session:
    patient = replace(case, timeout=case.timeout * SLOWDOWN)
    job = replace(job_for(program, patient, subject.implementation), memory_limit=SEARCH_MEMORY)
    transcript, counts = (eml.run if subject.is_eml else python.run)(subject, job, runner)
    verdict = judge(program, patient, transcript).verdict
    return Session(case, verdict, counts, transcript.seconds)
