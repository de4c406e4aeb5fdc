"""The two things a program can run out of: call depth, and steps."""

from __future__ import annotations

import sys
from contextlib import contextmanager

from eml_interp.recursion import DEFAULT_LIMIT, TREE_FRAMES, own_recursion_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import NoReturn

    from eml_interp.runtime.frames import Frame, Value

_HOST_FRAMES_PER_CALL = 120
_STACK_BYTES = 120 * 2**20  # Linux leaves the main stack 128 MiB to grow into.
_STACK_BYTES_PER_FRAME = 1024


def overflow() -> NoReturn:
    raise RecursionError("maximum recursion depth exceeded")


class Depth:
    """Counts calls as CPython counts frames, so a program overflows where its expansion would."""

    __slots__ = ("awaited_from", "limit", "used")

    def __init__(self) -> None:
        self.limit = DEFAULT_LIMIT
        self.used = 0
        self.awaited_from = 0
        """How many coroutines await the one that is about to start."""

    def enter(self, frames: int = 1) -> None:
        """Hot closures spell this out, to save the call."""
        self.used = self.used + frames if self.used + frames <= self.limit else overflow()

    def run(self, body: Value, frame: Frame) -> None:
        """Runs a module's or a class's body, each of which is a frame to CPython."""
        self.enter()
        try:
            body(frame)
        finally:
            self.used -= 1

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Moves the host's limit out of the way: one call of the program's is many of ours."""
        with _large_stack() as stack_is_large:
            # Before 3.12 that limit is also all that keeps recursion in C from crashing.
            safe = _STACK_BYTES // _STACK_BYTES_PER_FRAME if stack_is_large else TREE_FRAMES
            ceiling = safe if sys.version_info < (3, 12) else sys.maxsize

            def host_limit_for(limit: int) -> int:
                self.limit = limit
                return min(max(limit * _HOST_FRAMES_PER_CALL, TREE_FRAMES), ceiling)

            with own_recursion_limit(host_limit_for):
                yield


@contextmanager
def _large_stack() -> Iterator[bool]:
    threading = sys.modules.get("threading")
    is_main_thread = not threading or threading.current_thread() is threading.main_thread()
    if sys.platform != "linux" or not is_main_thread:
        yield False
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if soft == resource.RLIM_INFINITY or soft >= _STACK_BYTES:
        yield True
    elif hard != resource.RLIM_INFINITY and hard < _STACK_BYTES:
        yield False
    else:
        resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard))
        try:
            yield True
        finally:
            resource.setrlimit(resource.RLIMIT_STACK, (soft, hard))


class StepLimitExceeded(BaseException):
    __module__ = "builtins"  # So that a traceback names it without our package.


class Steps:
    """A step is a statement, or one pass of a comprehension or Σ.

    The limit cannot be caught, because a handler is made of statements too: once the steps are
    spent, every further one raises the same error again.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0
        self.exceeded: StepLimitExceeded | None = None

    def spend(self) -> None:
        """Statements spell this out, to save the call."""
        self.spent += 1
        if self.spent > self.limit:
            self.stop()

    def stop(self) -> NoReturn:
        if self.exceeded is None:
            self.exceeded = StepLimitExceeded(f"stopped after {self.limit} steps (--max-steps)")
        raise self.exceeded
