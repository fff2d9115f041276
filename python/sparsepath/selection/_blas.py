"""Keeps BLAS on one thread during small factorisations.

Its threads gain nothing at these sizes, and they wait by spinning: beside the solvers' threads, or
any other load, that can cost many times the work itself.
"""

import contextlib
import functools
import threading
from typing import Any

import threadpoolctl


@functools.cache
def _libraries() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


class _SerialBlas(contextlib.ContextDecorator):
    """The limit is process-wide, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _libraries().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()
