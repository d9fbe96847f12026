"""Where plugins keep their state, in place of globals."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class State(dict[object, Any]):
    """`state(Class)` is its owner's one instance of a plugin's class, made on first use."""

    def __call__(self, kind: Callable[[], T]) -> T:
        if kind not in self:
            self[kind] = kind()
        instance: T = self[kind]
        return instance
