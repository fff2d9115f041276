"""How time and memory grow when one dimension, and with it the work, grows ten times."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import sparsepath

from . import problems
from .table import duration, megabytes, print_header, print_row
from .timing import best_time, peak_extra_bytes


class Growth(NamedTuple):
    """``solve(*make(scale))`` is run at scales 1 and 10."""

    name: str
    make: Callable[[int], tuple]
    solve: Callable


def _more_columns(scale):
    return problems.gaussian(1000, 10000 * scale, 50)


def _more_rows(scale):
    return problems.gaussian(1000 * scale, 10000, 50)


# Each smaller X is already larger than the caches, though its sketch may not be.
_SOLVERS = {
    "OMP, k = 50": partial(sparsepath.omp, n_nonzero_coefs=50),
    "ISS, 200 knots": partial(sparsepath.iss_path, max_steps=200),
    "LASSO, 200 knots": partial(sparsepath.lasso_path, max_steps=200),
    "Bregman, 50 columns": partial(sparsepath.lb_path, n_nonzero_coefs=50),
}

GROWTHS = [
    *(
        Growth(f"Scaling, {title}, from 1000 x 10000, in {dimension}", make, solve)
        for dimension, make in (("columns", _more_columns), ("rows", _more_rows))
        for title, solve in _SOLVERS.items()
    ),
    Growth(
        "Scaling, batch, 64 x 256, k = 8, from m = 50,000, in signals",
        lambda scale: problems.batch(64, 256, 8, 50_000 * scale),
        partial(sparsepath.omp, n_nonzero_coefs=8),
    ),
    Growth(
        "Scaling, sparse OMP, k = 100, from 1e5 x 1e5, in columns",
        lambda scale: problems.sparse_design(100_000, 100_000 * scale, 100),
        partial(sparsepath.omp, n_nonzero_coefs=100),
    ),
]


def print_growths(growths, threads=2):
    def costs(growth, scale):
        call = partial(growth.solve, *growth.make(scale), n_threads=threads)
        return best_time(call), peak_extra_bytes(call)

    # One scale at a time, so that rows with the same data find it in the generator's cache.
    small, large = ([costs(growth, scale) for growth in growths] for scale in (1, 10))
    print_header(["Problem", "Time", "Ten times larger", "Memory", "Ten times larger"])
    for growth, before, after in zip(growths, small, large, strict=True):
        cells = [growth.name]
        for show, first, second in zip((duration, megabytes), before, after, strict=True):
            cells += [show(first), show(second) + (f" ({second / first:.1f}x)" if first else "")]
        print_row(cells)
