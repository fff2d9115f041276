"""What a row of a benchmark table is made of."""

from collections.abc import Callable
from dataclasses import dataclass


class Disagreement(Exception):
    """A peer's answer is not the library's, so their times cannot be compared."""


@dataclass(frozen=True)
class Peer:
    """Another way to the answer. ``check(ours, theirs)`` raises `Disagreement` if it is not."""

    name: str
    call: Callable[[], object]
    check: Callable[[object, object], None]


@dataclass(frozen=True)
class Contest:
    """The library's call and its peers' calls, on data that is already in memory.

    `X` is what memory and sweeps are measured against. `multiply_adds` counts the textbook
    algorithm's arithmetic, where that is known.
    """

    ours: Callable[[], object]
    peers: list[Peer]
    X: object = None
    multiply_adds: float | None = None


@dataclass(frozen=True)
class Case:
    """A named contest. ``build(threads)`` makes the data, only if the row is asked for.

    `target` is the least acceptable ratio of the fastest peer's time to ours. A `headline` row is
    also compared with the machine's limits.
    """

    name: str
    build: Callable[[int], Contest]
    target: float | None = None
    threads: int = 2
    headline: bool = False
