"""The cache of a `@cold` function's results."""

from __future__ import annotations

import functools
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def _shallow_cache(function: Callable[..., Any]) -> Any:
    """`functools.cache` without the C code, through which early 3.12 recurses only 500 deep."""
    results: dict[Any, Any] = {}
    counts = {"hits": 0, "misses": 0}

    @functools.wraps(function)
    def cached(*arguments: Any) -> Any:
        is_own_key = len(arguments) == 1 and type(arguments[0]) in (int, str)
        key = arguments[0] if is_own_key else arguments
        if key in results:
            counts["hits"] += 1
            return results[key]
        counts["misses"] += 1
        result = results[key] = function(*arguments)
        return result

    def cache_info() -> Any:
        return functools._CacheInfo(**counts, maxsize=None, currsize=len(results))

    def cache_clear() -> None:
        results.clear()
        counts.update(hits=0, misses=0)

    vars(cached).update(cache_info=cache_info, cache_clear=cache_clear)
    return cached


cache: Callable[[Callable[..., Any]], Any] = (
    _shallow_cache if (3, 12) <= sys.version_info < (3, 12, 3) else functools.cache
)
