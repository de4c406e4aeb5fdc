"""Everything below this docstring opens the expansion of a module that has temporal loops.

It is written out, not imported, so that an expansion runs where this package is not installed.
Private names keep clear of the program's own.
"""

import asyncio as _asyncio
import builtins as _builtins
import contextvars as _contextvars
import functools as _functools
import time as _time
import typing as _typing

# Every module of a program has this prelude; the first one to run makes these for all of them.
_temporal_clock, TemporalTimeout = vars(_builtins).setdefault(
    "_eml_temporal",
    (
        _contextvars.ContextVar("temporal_clock"),
        type("TemporalTimeout", (Exception,), {"__module__": "builtins"}),
    ),
)


def temporal_loop(
    max_wait: float = 3600, check_interval: float = 60, timeout_action: str = "raise"
) -> _typing.Any:
    def decorate(function: _typing.Any) -> _typing.Any:
        @_functools.wraps(function)
        async def timed(*arguments: _typing.Any) -> _typing.Any:
            outer = _temporal_clock.set((_time.monotonic() + max_wait, check_interval))
            try:
                return await function(*arguments)
            except TemporalTimeout:
                if timeout_action != "return":
                    raise
            finally:
                _temporal_clock.reset(outer)

        return timed

    return decorate


async def temporal_wait(condition: _typing.Any, name: _typing.Any = "condition") -> bool:
    deadline, interval = _temporal_clock.get((_time.monotonic() + 3600, 60))
    while not (condition() if _builtins.callable(condition) else condition):
        remaining = deadline - _time.monotonic()
        if remaining <= 0:
            raise TemporalTimeout(name)
        await _asyncio.sleep(_builtins.min(interval if interval > 0 else 0.05, remaining))
    return True


def run_temporal(function: _typing.Any, *arguments: _typing.Any) -> _typing.Any:
    return _asyncio.run(function(*arguments))
