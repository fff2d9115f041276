"""Checks on the arguments that the bounds share."""

from sparsepath._arrays import as_real


def as_delta(delta: float) -> float:
    """Validate a failure probability."""
    delta = as_real(delta, "delta", positive=True)
    if delta >= 1:
        raise ValueError(f"delta must lie in (0, 1), got {delta}")
    return delta
