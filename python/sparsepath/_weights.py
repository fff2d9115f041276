"""The rows' relative weights and their counts."""

from typing import NamedTuple

import numpy as np

from sparsepath._arrays import as_count, as_reals
from sparsepath._typing import FloatArray, Real, VectorLike


class Weights(NamedTuple):
    """The fields of these names in Problem."""

    effective_samples: float
    sample_weight: FloatArray | None
    sample_counts: FloatArray | None


def as_weights(
    sample_weight: Real | VectorLike | None, sample_counts: Real | VectorLike | None, n: int
) -> Weights:
    """Check both, and scale the weights to a mean of 1 over the observations that have any."""
    counts = None if sample_counts is None else _as_counts(sample_counts, n)
    if sample_weight is None:
        return Weights(float(n if counts is None else counts.sum()), None, counts)
    weights = as_reals(sample_weight, "sample_weight", one_for=(n, "rows"))
    observed = (weights > 0) * (1.0 if counts is None else counts)
    samples = float(observed.sum())
    if samples == 0:
        rows = "row" if counts is None else "row that sample_counts keeps"
        raise ValueError(f"sample_weight is zero for every {rows}; some weight must be above 0")
    if (weights == weights[0]).all():
        return Weights(samples, None, counts)
    weights /= weights.max()
    weights *= samples / (weights * observed).sum()
    weights.flags.writeable = False
    return Weights(samples, weights, counts)


def _as_counts(value: Real | VectorLike, n: int) -> FloatArray:
    counts = as_reals(value, "sample_counts", one_for=(n, "rows"))
    for row in np.flatnonzero(counts != np.floor(counts))[:1]:
        as_count(float(counts[row]), f"sample_counts[{row}]")
    if not 0 < counts.max() <= 2**53:
        raise ValueError(
            f"the largest of sample_counts must be from 1 to 2**53; got {counts.max()}"
        )
    counts.flags.writeable = False
    return counts


def combined(weights: FloatArray | None, counts: FloatArray | None) -> FloatArray | None:
    """Return each row's weight in the loss, or None if all are 1."""
    if weights is None or counts is None:
        return counts if weights is None else weights
    return weights * counts
