"""`check --explain`: the causes of all of a report's failures, within one time budget."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest

from harness.report.view import shortest_first
from harness.run.model import Ending
from harness.run.pool import OnProgress, Pool
from harness.search.budget import Budget
from harness.text import visible
from harness.tools.explain.causes import CauseSearch
from harness.tools.explain.sides import printed_by, trace_failure
from harness.verdict.causes import Cause, Diagnosis, SourceLine
from harness.verdict.judge import Result
from harness.verdict.results import Row, RunKey, run_key

_FEWEST_SECONDS, _LARGEST_SHARE = 3, 1 / 4
"""The bounds on the search from one failure: in seconds, and as a share of the whole budget."""


@dataclass(frozen=True)
class _Failure:
    row: Row
    results: Sequence[Result]

    @property
    def names(self) -> list[str]:
        return [result.implementation for result in self.results]


@dataclass
class _Suspect:
    """The failures of one implementation of one program, and what is known of them so far."""

    failures: list[_Failure] = field(default_factory=list)
    searched: set[SourceLine | None] = field(default_factory=set)
    """The printing lines from which a search has started."""
    repair: Cause | None = None
    """A cause whose patch makes every case equal, and which is therefore the cause of them all."""

    def diagnose(self, pool: Pool, failure: _Failure, seconds: float) -> Diagnosis:
        row = failure.row
        place = printed_by(row.program, trace_failure(pool, row, failure.results))
        diagnosis = Diagnosis(failure.results, place)
        if not self.repair and place not in self.searched:
            self.searched.add(place)
            search = CauseSearch(pool, row, failure.results, Budget(seconds))
            for step in (search.shrink, search.vary, search.rank):
                step(lambda share, words: None)
            diagnosis = replace(search.found, printed_by=place)
            if search.mends_every_case:
                evidence = f"A change to this line, found from {row.label}, makes every case equal."
                self.repair = replace(diagnosis.causes[0], evidence=evidence)
        elif self.repair:
            diagnosis = replace(diagnosis, causes=(self.repair,))
        result = failure.results[0]
        is_printed = result.divergence or any(finding.problems for finding in result.findings)
        # No line printed a wrong file or a wrong exit status.
        return diagnosis if is_printed else replace(diagnosis, printed_by=None)


def diagnose_all(
    pool: Pool, rows: Sequence[Row], seconds: float, show: OnProgress
) -> dict[RunKey, Diagnosis]:
    """Diagnose the failures, each implementation's shortest first, until the time is spent."""
    end = time.monotonic() + seconds
    suspects: defaultdict[object, _Suspect] = defaultdict(_Suspect)
    for row in shortest_first(rows):
        for failure in (_Failure(row, results) for results in row.failures):
            if failure.results[0].transcript.ending is not Ending.NOT_RUN:
                suspects[id(row.program), *failure.names].failures.append(failure)
    turns = zip_longest(*([(s, each) for each in s.failures] for s in suspects.values()))

    found: dict[RunKey, Diagnosis] = {}
    for index, (suspect, failure) in enumerate(filter(None, chain(*turns))):
        if (left := end - time.monotonic()) > 0:
            show(1 - left / seconds, f"explaining {visible(failure.row.label)}")
            share = min(left / max(len(suspects) - index, 1), seconds * _LARGEST_SHARE)
            diagnosis = suspect.diagnose(pool, failure, min(max(share, _FEWEST_SECONDS), left))
        elif suspect.repair:
            diagnosis = Diagnosis(failure.results, None, (suspect.repair,))
        else:
            continue
        program, case = failure.row.program, failure.row.case
        found |= {run_key(program, case, name): diagnosis for name in failure.names}
    return found
