"""`async def` and `await`.

An async function's body is the same plain closures as any other, run on a greenlet. `await`
switches out of it to a real coroutine, which awaits on its behalf. So no statement needs an
asynchronous twin, and asyncio sees what it expects.
"""

from __future__ import annotations

import contextvars
import traceback
from collections.abc import Iterator
from types import CoroutineType, FrameType
from typing import Any

from greenlet import getcurrent, greenlet

from eml_interp.runtime import cpython314
from eml_interp.runtime.budgets import Depth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from eml_interp.runtime.frames import Frame, Value


def asynchronous(body: Value, name: str, qualified_name: str, depth: Depth) -> Value:
    """Return the body of an async function, which at once returns a coroutine that runs `body`."""

    def start(frame: Frame) -> Any:
        coroutine: Any = _drive(body, frame, depth)
        coroutine.__name__, coroutine.__qualname__ = name, qualified_name
        return coroutine

    return start


def suspend(awaitable: Any) -> Any:
    driver = getcurrent().parent
    assert driver is not None, "the analysis allows `await` in an async function only"
    result, error = driver.switch(awaitable)
    if error is not None:
        raise error
    return result


def suspended_frames() -> Iterator[FrameType]:
    """The innermost frame of each stack that waits for the running one, outermost first."""
    waiting: list[FrameType] = []
    current = getcurrent()
    while (parent := current.parent) and parent.gr_frame:
        for host, _ in traceback.walk_stack(parent.gr_frame):
            if host.f_code is _drive.__code__ and (frame := host.f_locals["worker"].gr_frame):
                waiting.append(frame)
        waiting.append(parent.gr_frame)
        current = parent
    return reversed(waiting)


async def _drive(body: Value, frame: Frame, depth: Depth) -> Any:
    # Only a running chain of coroutines takes up depth: ten thousand sleeping tasks take none.
    frames, depth.awaited_from = depth.awaited_from + 1, 0
    worker = greenlet(body)
    contextvars.copy_context()  # Gives the thread a context to share, if it had none.
    worker.gr_context = getcurrent().gr_context
    reply: Any = frame
    while True:
        depth.enter(frames)
        try:
            worker.parent = getcurrent()
            request = worker.switch(reply)
        except BaseException as error:
            cpython314.restate(error)
            raise
        finally:
            depth.used -= frames
        if worker.dead:
            return request

        if isinstance(request, CoroutineType) and request.cr_code is _drive.__code__:
            depth.awaited_from = frames if request.cr_frame and not request.cr_await else 0
        try:
            reply = (await request, None)
        except BaseException as error:
            reply = (None, error)
