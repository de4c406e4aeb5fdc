"""Temporal loops: waiting for a condition, up to a deadline."""

from __future__ import annotations

import asyncio
import functools
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from eml_interp.runtime.tracing import Tracer

_MAX_WAIT = 3600
_CHECK_INTERVAL = 60
_SHORTEST_INTERVAL = 0.05


class TemporalTimeout(Exception):
    __module__ = "builtins"  # As in the expansion.


class _Loop(NamedTuple):
    function: str
    deadline: float
    interval: float


_current: ContextVar[_Loop] = ContextVar("temporal loop")


@dataclass(frozen=True)
class Temporal:
    tracer: Tracer | None

    def names(self) -> dict[str, Any]:
        return {
            "temporal_wait": self.temporal_wait,
            "run_temporal": self.run_temporal,
            "TemporalTimeout": TemporalTimeout,
        }

    def temporal_loop(
        self,
        max_wait: float = _MAX_WAIT,
        check_interval: float = _CHECK_INTERVAL,
        timeout_action: str = "raise",
    ) -> Callable[[Any], Any]:
        def decorate(function: Any) -> Any:
            @functools.wraps(function)
            async def timed(*arguments: Any) -> Any:
                loop = _Loop(function.__name__, time.monotonic() + max_wait, check_interval)
                token, ok = _current.set(loop), False
                self._emit("start", loop, max_wait=max_wait, check_interval=check_interval)
                try:
                    result, ok = await function(*arguments), True
                except TemporalTimeout:
                    if timeout_action == "return":
                        return None
                    raise
                finally:
                    _current.reset(token)
                    self._emit("done", loop, ok=ok)
                return result

            return timed

        return decorate

    async def temporal_wait(self, condition: Any, name: Any = "condition") -> bool:
        loop = _current.get(_Loop("temporal_wait", time.monotonic() + _MAX_WAIT, _CHECK_INTERVAL))
        while True:
            if condition() if callable(condition) else condition:
                self._emit("resolved", loop, name=name, ok=True)
                return True
            left = loop.deadline - time.monotonic()
            if left <= 0:
                self._emit("timeout", loop, name=name, ok=False)
                raise TemporalTimeout(name)
            self._emit("wait", loop, name=name, check_interval=loop.interval)
            await asyncio.sleep(
                min(left, loop.interval if loop.interval > 0 else _SHORTEST_INTERVAL)
            )

    def run_temporal(self, function: Any, *arguments: Any) -> Any:
        return asyncio.run(function(*arguments))

    def _emit(self, event: str, loop: _Loop, **fields: Any) -> None:
        if self.tracer:
            plain = {key: self.tracer.plain(value) for key, value in fields.items()}
            self.tracer.emit(f"eml:temporal:{event}", fn=loop.function, **plain)
