"""Keeps what is slow to build in this process's memory, for as long as the database says that it is current."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_ORGANIZATIONS = 16


class Kept(Generic[T]):
    def __init__(self) -> None:
        self._values: dict[int, tuple[Hashable, T]] = {}
        self._building = threading.Lock()

    def get(self, organization_id: int, stamp: Hashable, build: Callable[[], T]) -> T:
        """Builds again when the stamp differs. Threads that arrive meanwhile wait for that one build."""
        if (value := self._current(organization_id, stamp)) is not None:
            return value
        with self._building:
            if (value := self._current(organization_id, stamp)) is None:
                self._values.pop(organization_id, None)  # first, so that two never fill memory together
                if len(self._values) >= MOST_ORGANIZATIONS:
                    del self._values[next(iter(self._values))]
                value = build()
                self._values[organization_id] = stamp, value
            return value

    def _current(self, organization_id: int, stamp: Hashable) -> T | None:
        kept = self._values.get(organization_id)
        return kept[1] if kept and kept[0] == stamp else None
