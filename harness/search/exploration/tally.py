"""What was tried, and what came of it."""

from collections import Counter
from dataclasses import dataclass, field, replace

from harness.search.exploration.trial import Outcome
from harness.suite.model import Case


@dataclass
class Tally:
    sessions: int = 0
    inputs: int = 0
    lines: int = 0
    seconds: float = 0
    probed: int = 0
    ran: Counter[str] = field(default_factory=Counter)
    played: Counter[str] = field(default_factory=Counter)
    excused: int = 0
    unrepeated: int = 0
    unjudged: Counter[str | None] = field(default_factory=Counter)
    """The inputs on which all died, by exception; under `None`, those that a limit cut short."""
    examples: dict[str | None, Case] = field(default_factory=dict)
    """The shortest of each."""

    def add(self, outcome: Outcome) -> None:
        self.inputs += 1
        self.lines += len(outcome.case.lines)
        self.probed += outcome.is_probed
        self.ran.update(outcome.ran)
        self.played.update(outcome.played)
        if outcome.raised or outcome.is_undecided:
            self.set_aside(outcome, outcome.raised)

    def set_aside(self, outcome: Outcome, exception: str | None = None) -> None:
        self.unjudged[exception] += 1
        typed = replace(outcome.case, lines=tuple(each.line for each in outcome.notes.exchanges))
        best = self.examples.get(exception, typed)
        self.examples[exception] = min(best, typed, key=lambda case: len(case.lines))
