"""Opening one case so that it can be explained."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from harness.api.opening import checked_case, selected
from harness.run.pool import Pool
from harness.suite.folder import Suite
from harness.verdict.results import Row


@contextmanager
def case_to_explain(
    pool: Pool, suite: Suite, target: str, names: Sequence[str], warn: Callable[[str], None]
) -> Iterator[Row]:
    """Check one case. Its program keeps all its cases, since they are evidence too."""
    with checked_case(pool, suite, target, names, warn) as row:
        whole = str(row.program.bundle or row.program.name)
        with selected(suite, [whole], lambda repeated: None) as [program]:
            yield replace(row, program=replace(row.program, cases=program.cases))
