"""Type aliases shared by the package."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

MatrixLike: TypeAlias = Any
"""An array, nested list, DataFrame, sparse matrix, LinearOperator or Design."""
