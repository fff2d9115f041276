"""Bounds on the extreme eigenvalues of ``Z_F' Z_F`` over all column sets F of one size."""

from itertools import chain, combinations
from math import lgamma, log

import numpy as np

from sparsepath._typing import Array
from sparsepath.diagnostics._bracket import AGREEMENT, Bracket
from sparsepath.diagnostics._limits import WORK_LIMIT, require_affordable
from sparsepath.diagnostics._scaled import EPSILON, ScaledMatrix, blocks

_SHARE = WORK_LIMIT / 4  # what one method may spend


def extreme_eigenvalues(matrix: ScaledMatrix, size: int) -> tuple[Bracket, Bracket]:
    """Bracket the least and the largest eigenvalue over all sets of `size` columns."""
    n, p = matrix.n_rows, matrix.p
    unit = float(matrix.lengths.max()) or 1.0
    lengths = matrix.lengths / unit
    squares = np.sort(lengths**2)
    log_subsets = lgamma(p + 1) - lgamma(size + 1) - lgamma(p - size + 1)

    # Bounds that hold for every set (outer), and values that some set reaches (inner).
    floors, ceilings = {"non-negativity": 0.0}, {"the trace": squares[-size:].sum()}
    least, largest = {"a column norm": squares[0]}, {"a column norm": squares[-1]}
    if size > np.count_nonzero(matrix.weights) - matrix.fit_intercept:
        least["the rank"] = 0.0
    if size == 1:
        floors["a column norm"] = squares[0]
    elif log_subsets + log(3000 * size**2 + 5 * size**3) < log(_SHARE) and n * p**2 < _SHARE:
        low, high = _enumerate(matrix.columns(slice(None)) * lengths, size)
        floors["enumeration"] = least["enumeration"] = low
        ceilings["enumeration"] = largest["enumeration"] = high
    else:
        searched = min(size, 1000)  # a set's eigenvalues reach at least as far as any subset's
        require_affordable(
            8 * matrix.sweep_work * min(searched, 40) + 20 * n * searched**2 + 40 * searched**3,
            f"searching sets of {size} columns",
            "ask for a smaller size, or for support_convexity of one set",
        )
        starts = int(lengths.argmin()), int(lengths.argmax())
        # The discs of a wide matrix reach 0 by about sqrt(n) / 3 columns; then they are worth less.
        if (n + 100) * p**2 < (3 * _SHARE if 9 * size**2 <= n else _SHARE):
            radii = _gershgorin_radii(matrix, lengths, size)
            floors["Gershgorin"] = (lengths**2 - radii).min()
            ceilings["Gershgorin"] = (lengths**2 + radii).max()
            starts = int((lengths**2 - radii).argmin()), int((lengths**2 + radii).argmax())
        if min(n, p) ** 2 * (max(n, p) + 5 * min(n, p)) < _SHARE:
            Z = matrix.columns(slice(None)) * lengths
            spectrum = np.linalg.eigvalsh(Z.conj().T @ Z if p <= n else Z @ Z.conj().T)
            floors["the full spectrum"] = spectrum[0] if p <= n else 0.0
            ceilings["the full spectrum"] = spectrum[-1]
        if min(least.values()) * AGREEMENT > max(floors.values()):
            least["greedy search"] = _search(matrix, lengths, searched, starts[0], -1)
        if min(ceilings.values()) * AGREEMENT > max(largest.values()):
            largest["greedy search"] = _search(matrix, lengths, searched, starts[1], 1)

    rounding = 0.0 if size == 1 else 4 * size * EPSILON * max(largest.values())
    return _bracket(floors, least, unit, rounding), _bracket(largest, ceilings, unit, 0.0)


def _bracket(
    lowers: dict[str, float], uppers: dict[str, float], unit: float, rounding: float
) -> Bracket:
    """The best bounds in the caller's units, with eigenvalues at rounding level read as 0."""
    methods = max(lowers, key=lowers.__getitem__), min(uppers, key=uppers.__getitem__)
    bounds = sorted((lowers[methods[0]], uppers[methods[1]]))
    lower, upper = (float(bound) * unit * unit if bound > rounding else 0.0 for bound in bounds)
    return Bracket(lower, upper, *methods)


def _enumerate(Z: Array, size: int) -> tuple[float, float]:
    gram = Z.conj().T @ Z
    subsets = np.fromiter(chain.from_iterable(combinations(range(len(gram)), size)), np.int32)
    subsets = subsets.reshape(-1, size)
    least, largest = np.inf, 0.0
    for block in blocks(len(subsets), size**2):
        values = np.linalg.eigvalsh(gram[subsets[block, :, None], subsets[block, None, :]])
        least, largest = min(least, values.min()), max(largest, values.max())
    return least, largest


def _gershgorin_radii(matrix: ScaledMatrix, lengths: Array, size: int) -> Array:
    """For each column, the sum of its ``size - 1`` largest products with other columns."""
    radii = np.empty(matrix.p)
    for block in blocks(matrix.p, max(matrix.p, matrix.n_rows)):
        products = np.abs(matrix.correlate(matrix.columns(block)).T, order="C")
        products *= lengths
        np.fill_diagonal(products[:, block], 0)
        products.partition(1 - size)
        radii[block] = products[:, 1 - size :].sum(axis=1)
    return radii * lengths


def _search(matrix: ScaledMatrix, lengths: Array, size: int, start: int, direction: int) -> float:
    """Grow a set from `start` to push its least (-1) or largest (+1) eigenvalue outwards.

    A candidate is scored by the 2 x 2 eigenproblem it forms with the current eigenvector. Large
    sets grow by a quarter at a time.
    """
    chosen = np.array([start])
    while True:
        Z = matrix.columns(chosen) * lengths[chosen]
        values, vectors = np.linalg.eigh(Z.conj().T @ Z)
        end = -1 if direction > 0 else 0
        value, vector = values[end], vectors[:, end]
        if len(chosen) == size:
            return float(value)
        products = lengths * np.abs(matrix.correlate(Z @ vector))
        gaps = (lengths**2 - value) / 2
        gains = direction * gaps + np.hypot(gaps, products)
        gains[chosen] = -np.inf
        count = min(max(len(chosen) // 4, 1), size - len(chosen))
        chosen = np.concatenate([chosen, np.argsort(-gains, kind="stable")[:count]])
