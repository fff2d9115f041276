"""Checks on the arguments that diagnostics and bounds share."""

from sparsepath import Fit, Path
from sparsepath._arrays import as_numbers, require_finite
from sparsepath._typing import Array, VectorLike


def as_vector(value: Fit | VectorLike, name: str, length: int | None = None) -> Array:
    """Validate a finite vector, taking the coefficients of a `Fit`."""
    vector = as_numbers(value.coef if isinstance(value, Fit) else value, name, allow_complex=True)
    if vector.ndim != 1 or length not in (None, len(vector)):
        expected = "one dimension" if length is None else f"shape ({length},)"
        raise ValueError(f"{name} must have {expected}, got shape {vector.shape}")
    require_finite(vector, name)
    return vector.astype(complex if vector.dtype.kind == "c" else float)


def require_path(path: object) -> None:
    """Refuse anything but a `Path`."""
    if not isinstance(path, Path):
        raise TypeError(f"path must be a Path, got {type(path).__name__}")
