"""What was tried, and what came of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from harness.explore.attempt import Outcome
from harness.suite.model import Input


@dataclass
class Statistics:
    sessions: int = 0
    inputs: int = 0
    lines: int = 0
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The time spent on each activity, such as shrinking."""
    probed: Counter[str] = field(default_factory=Counter)
    ran: Counter[str] = field(default_factory=Counter)
    on_terminal: Counter[str] = field(default_factory=Counter)
    past_known: int = 0
    """The inputs that were compared past a known divergence."""
    hidden: int = 0
    """The inputs whose comparison a known divergence ended."""
    unrepeated: int = 0
    unjudged: Counter[str | None] = field(default_factory=Counter)
    """The inputs on which all died, by exception; under `None`, those that a limit cut short."""
    examples: dict[str | None, Input] = field(default_factory=dict)
    """The shortest input of each kind in `unjudged`."""

    def add(self, outcome: Outcome) -> None:
        self.inputs += 1
        self.lines += len(outcome.given.lines)
        self.probed.update(outcome.probed)
        self.past_known += outcome.is_past_known
        self.ran.update(outcome.ran)
        self.on_terminal.update(outcome.on_terminal)
        if outcome.raised or outcome.is_undecided:
            self.set_aside(outcome, outcome.raised)

    def set_aside(self, outcome: Outcome, exception: str | None = None) -> None:
        self.unjudged[exception] += 1
        typed = outcome.given.input.with_lines(each.line for each in outcome.log.exchanges)
        best = self.examples.get(exception, typed)
        self.examples[exception] = min(best, typed, key=lambda each: len(each.lines))
