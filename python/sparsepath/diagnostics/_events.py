"""The successive supports of a path, read from its events."""

from collections.abc import Iterator

import numpy as np

from sparsepath import Path
from sparsepath._typing import Array


def active_sets(path: Path, times: Array) -> Iterator[Array]:
    """Yield a (p,) mask of the columns that are in just after each of the ascending `times`.

    The mask is updated in place.
    """
    active = np.zeros(path.problem.n_features, bool)
    if path.problem.include is not None:
        active[path.problem.include] = True
    columns, entered = path.events["column"], path.events["entered"]
    done = 0
    for stop in np.searchsorted(path.events["time"], times, side="right"):
        for event in range(done, stop):
            active[columns[event]] = entered[event]
        done = stop
        yield active
