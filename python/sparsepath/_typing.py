"""The types of what users pass in and get back.

NumPy's ``ArrayLike`` admits any string, so it would let ``omp("hello", y)`` through.
"""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, ForwardRef, Literal, NoReturn, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import sparray, spmatrix

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from pandas import DataFrame as DataFrame

    from sparsepath._design import Design
else:
    Axes = DataFrame = Any  # their libraries are optional
    # _design imports this module; typing.get_type_hints follows the reference.
    Design = ForwardRef("Design", module="sparsepath._design")

Array: TypeAlias = NDArray[Any]
"""An array whose precision follows the data: float32, float64 or complex."""
FloatArray: TypeAlias = NDArray[np.float64]
IndexArray: TypeAlias = NDArray[np.int64]
BoolArray: TypeAlias = NDArray[np.bool_]


class SupportsArray(Protocol):
    """An array, or a data frame or series of any library."""

    def __array__(self) -> Array: ...


class _Series(SupportsArray, Protocol):
    def to_frame(self) -> object: ...


class _Frame(SupportsArray, Protocol):
    @property
    def columns(self) -> Collection[object]: ...


class LinearOperator(Protocol):
    """A matrix known by its products with vectors, as in SciPy and PyLops."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> Any: ...
    def matvec(self, x: Any, /) -> Any: ...
    def rmatvec(self, x: Any, /) -> Any: ...


Count: TypeAlias = int | np.integer[Any]
Real: TypeAlias = float | np.floating[Any] | np.integer[Any]
Number: TypeAlias = complex | np.number[Any] | np.bool_
Label: TypeAlias = Number | str

VectorLike: TypeAlias = SupportsArray | Sequence[Number]
LabelsLike: TypeAlias = SupportsArray | Sequence[Label]
"""Class or group labels. As the type of y, it also covers numbers."""
DenseLike: TypeAlias = SupportsArray | Sequence[VectorLike]
RawMatrix: TypeAlias = DenseLike | sparray | spmatrix | LinearOperator
MatrixLike: TypeAlias = RawMatrix | Design
"""Whatever can stand for X."""
Columns: TypeAlias = Count | str | SupportsArray | Collection[Count | str | np.bool_]
"""Indices, names or a boolean mask."""

OneSignal: TypeAlias = np.ndarray[tuple[int], Any] | _Series | Sequence[Label]
ManySignals: TypeAlias = np.ndarray[tuple[int, int], Any] | _Frame | Sequence[VectorLike]
UnknownShape: TypeAlias = np.ndarray[tuple[NoReturn], Any]
"""Matches only an array whose shape the type checker does not know, as in NumPy's own stubs."""

LossName: TypeAlias = Literal["squared", "logistic", "multinomial", "poisson", "cox", "huber"]
RuleName: TypeAlias = Literal["omp", "ols"]
