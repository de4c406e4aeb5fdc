"""The search for an input that tells a mutant from the implementation that it was made from."""

import time
from collections.abc import Iterable
from dataclasses import replace

from harness.explore.attempt import Outcome
from harness.explore.guide import as_port, guides_of
from harness.explore.search import Search
from harness.run.pool import Pool
from harness.shrink.counterexample import Counterexample, confirm
from harness.suite.model import Implementation, Program

MUTANT = "mutant"
_MOST_UNCONFIRMED = 3


class Distinguisher:
    """Serves all mutants of one implementation, and each gains from what the others taught it."""

    def __init__(self, pool: Pool, program: Program, original: Implementation, seed: int) -> None:
        """Run the program's sessions on `original`, which is an engine or a Python port."""
        alone = replace(program, implementations=(as_port(original),))
        self._pool = pool
        self._guides = guides_of(alone, alone)
        self._search = Search(pool, alone, self._guides, seed)
        for _ in self._search.sessions(program.cases):
            pass
        self._search.corpus.inputs.clear()  # The mutants that come here pass the sessions.

    def find(
        self, mutant: Implementation, file: str, lines: Iterable[int], seconds: float
    ) -> Counterexample | None:
        """Return an input on which the two differ on the terminal. Raises `FlakyError`.

        The change is reached by `lines` of the file that has this name. In the result, which is not
        shrunk, the mutant is called `MUTANT`. `OutOfTime` comes only from the pool's own deadline.
        """
        search, places = self._search, {(file, line) for line in lines}
        pair = (search.program.implementations[0], replace(as_port(mutant), name=MUTANT))
        search.program = replace(search.program, implementations=pair)
        focus = {s for guide in self._guides for s, place in guide.lines.items() if place in places}
        search.replays.clear()
        search.replay([*search.corpus.reaching(focus), *search.corpus.inputs])

        deadline = time.monotonic() + seconds
        for _ in range(_MOST_UNCONFIRMED):
            if not (outcome := self._suspicious(focus, deadline)):
                break
            [suspicion] = outcome.suspicions
            given = outcome.given.with_lines(suspicion.lines, eof=suspicion.needs_end_of_file)
            if found := confirm(self._pool, search.program, given, suspicion.names):
                return found
        return None

    def _suspicious(self, focus: set[int], deadline: float) -> Outcome | None:
        found: list[Outcome] = []
        for outcome in self._search.outcomes(
            focus, goes_on=lambda: not found and time.monotonic() < deadline
        ):
            if outcome.suspicions:
                found.append(outcome)
        return min(found, key=lambda each: len(each.suspicions[0].lines), default=None)
