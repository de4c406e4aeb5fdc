"""The limits on a program's call depth and on its steps."""

from __future__ import annotations

import sys

from eml_interp.host.recursion import DEFAULT_LIMIT, TREE_FRAMES, virtualize_recursion_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from eml_interp.host import Changes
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
        """Count a call. Closures that run often repeat this line, to save calling it."""
        self.used = self.used + frames if self.used + frames <= self.limit else overflow()

    def run(self, body: Value, frame: Frame) -> None:
        """Runs a module's or a class's body, each of which is a frame to CPython."""
        self.enter()
        try:
            body(frame)
        finally:
            self.used -= 1

    def enforce(self, changes: Changes) -> None:
        """Moves the host's limit out of the way: one call of the program's is many of ours."""
        # Before 3.12 that limit is also all that keeps recursion in C from crashing.
        safe = _STACK_BYTES // _STACK_BYTES_PER_FRAME if _enlarge_stack(changes) else TREE_FRAMES
        ceiling = safe if sys.version_info < (3, 12) else sys.maxsize

        def host_limit_for(limit: int) -> int:
            self.limit = limit
            return min(max(limit * _HOST_FRAMES_PER_CALL, TREE_FRAMES), ceiling)

        virtualize_recursion_limit(host_limit_for, changes)


def _enlarge_stack(changes: Changes) -> bool:
    """Raise the limit on the process's stack, and return whether it is now large enough."""
    threading = sys.modules.get("threading")
    is_main_thread = not threading or threading.current_thread() is threading.main_thread()
    if sys.platform != "linux" or not is_main_thread:
        return False
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_STACK)
    if soft == resource.RLIM_INFINITY or soft >= _STACK_BYTES:
        return True
    if hard != resource.RLIM_INFINITY and hard < _STACK_BYTES:
        return False
    resource.setrlimit(resource.RLIMIT_STACK, (_STACK_BYTES, hard))
    changes.on_undo(lambda: resource.setrlimit(resource.RLIMIT_STACK, (soft, hard)))
    return True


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
        """Count a step. Statements repeat these lines, to save calling them."""
        self.spent += 1
        if self.spent > self.limit:
            self.stop()

    def stop(self) -> NoReturn:
        if self.exceeded is None:
            self.exceeded = StepLimitExceeded(f"stopped after {self.limit} steps (--max-steps)")
        raise self.exceeded
