"""Remembering a function's results, for tables in which most values come again."""

from collections.abc import Callable
from typing import Any

_MOST_KEPT = 100_000


class Memo[T](dict[Any, T]):
    """`memo[value]` is `function(value)`, in half the time of a call through `functools.cache`."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __missing__(self, value: Any) -> T:
        if len(self) > _MOST_KEPT:
            self.clear()
        self[value] = result = self._function(value)
        return result
