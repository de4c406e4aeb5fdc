"""The time that a search has left."""

import math
import time
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Budget:
    seconds: float = math.inf
    start: float = field(default_factory=time.monotonic)

    @property
    def deadline(self) -> float:
        return self.start + self.seconds

    @property
    def spent(self) -> float:
        return time.monotonic() - self.start

    @property
    def left(self) -> float:
        return max(self.seconds - self.spent, 0)

    @property
    def progress(self) -> float:
        return min(self.spent / self.seconds, 1) if self.seconds else 1

    def share(self, fraction: float, at_most: float = math.inf) -> "Budget":
        """Return a budget that starts now, with this fraction of what is left."""
        return Budget(min(self.left * fraction, at_most))

    def extended(self, seconds: float) -> "Budget":
        return Budget(self.seconds + seconds, self.start)
