"""Turns what users pass into numbers, or says what is wrong with it and where."""

import math
import numbers
from collections.abc import Sequence, Set
from decimal import Decimal
from typing import Any

import narwhals as nw
import numpy as np
import scipy.sparse
from narwhals.dependencies import is_pandas_dataframe

from sparsepath._typing import Array, BoolArray, FloatArray, IndexArray

DOUBLE, SINGLE, COMPLEX = np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.complex128)
_NUMBER_TYPES = (numbers.Number, np.bool_, Decimal)


def position(index: Sequence[int]) -> str:
    """Write an index as it would stand in brackets."""
    return f"[{', '.join(map(str, index))}]" if len(index) else ""


def first_position(flags: BoolArray) -> tuple[int, ...]:
    """Return the index of the first true entry, in reading order."""
    return tuple(map(int, np.unravel_index(np.argmax(flags), flags.shape)))


def precision_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the native float32, float64, complex64 or complex128 that a type is read as."""
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize == 8 else np.complex128)
    return SINGLE if dtype.kind == "f" and dtype.itemsize == 4 else DOUBLE


def as_array(value: object, name: str) -> Array:
    """Return any array-like as an array, refusing sparse, masked and ragged ones."""
    if scipy.sparse.issparse(value):
        raise TypeError(f"{name} is sparse, and must be dense here: pass {name}.toarray()")
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        where = position(first_position(np.ma.getmaskarray(value)))
        raise ValueError(f"{name}{where} is masked; {name} must have no missing entries")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None


def _as_frame(value: Any) -> nw.DataFrame[Any] | nw.LazyFrame[Any] | None:
    if isinstance(value, np.ndarray | Sequence):
        return None
    frame = nw.from_native(value, pass_through=True)
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def feature_names_of(X: Any) -> tuple[str, ...] | None:
    """Return a data frame's column labels as text."""
    if is_pandas_dataframe(X):  # which may have a name twice, unlike a narwhals frame
        return tuple(map(str, X.columns.tolist()))
    frame = _as_frame(X)
    return None if frame is None else tuple(map(str, frame.columns))


def columns_named(X: Any, names: Sequence[str]) -> Any:
    """Return these columns of a data frame, in this order."""
    frame = nw.from_native(X).lazy().collect()
    positions = {str(label): position for position, label in enumerate(frame.columns)}
    for name in names:
        if name not in positions:
            raise ValueError(f"X lacks the model's column {name!r}")
    return frame[:, [positions[name] for name in names]].to_native()


def _from_frame(value: Any, name: str) -> object:
    """Read a data frame's numbers without a detour through objects. Missing ones become NaN."""
    if is_pandas_dataframe(value):
        # It converts by blocks; going by columns takes 10 to 20 times as long if there are many.
        dtypes = set(value.dtypes)
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
            return value.to_numpy(dtype=SINGLE if dtypes == {SINGLE} else DOUBLE)
        if not value.columns.is_unique:
            return value
    frame = _as_frame(value)
    if frame is None:
        return value
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if set(frame.schema.values()) in ({nw.Float64()}, {nw.Float32()}, set()):
        return frame.to_numpy()
    columns = [
        as_numbers(column.to_numpy(), f"{name}[{column.name!r}]", allow_complex=True)
        for column in frame.iter_columns()
    ]
    return np.array(columns).T


def _from_objects(entries: Array, name: str) -> Array:
    types = set(map(type, entries.flat))
    if not all(issubclass(kind, _NUMBER_TYPES) for kind in types):
        index, entry = next(
            item for item in np.ndenumerate(entries) if not isinstance(item[1], _NUMBER_TYPES)
        )
        raise ValueError(f"{name}{position(index)} is {entry!r}, which is not a number")
    is_complex = any(issubclass(kind, complex | np.complexfloating) for kind in types)
    try:
        return entries.astype(np.complex128 if is_complex else DOUBLE)
    except OverflowError:
        raise ValueError(f"{name} holds an integer too large for float64") from None


def as_numbers(
    value: object, name: str, *, allow_complex: bool = False, convert: bool = True
) -> Array:
    """Return `value` as a float32 or float64 array (or a complex one), copying only if needed.

    With ``convert=False`` any numeric type that the core can read is left as it is.
    """
    if type(value) is np.ndarray and (value.dtype is DOUBLE or value.dtype is SINGLE):
        return value
    value = _from_frame(value, name)
    array = as_array(value, name)
    if array.dtype.kind in "mMV":
        raise ValueError(f"{name} has type {array.dtype}, which is not a number")
    if array.dtype.kind not in "biufc":
        array = _from_objects(np.asarray(value, dtype=object), name)
    if array.dtype.kind == "c" and not allow_complex:
        raise TypeError(f"{name} is complex, and must be real here")
    precision = precision_of(array.dtype)
    if not convert and array.itemsize <= precision.itemsize:
        return array
    with np.errstate(over="ignore"):
        return array.astype(precision, copy=False)


def require_finite(array: Array, name: str, observed: BoolArray | None = None) -> None:
    """Raise ValueError at the first NaN or infinity, looking at a slab of rows at a time."""
    rows = np.atleast_1d(array)
    height = max(1, 2**22 // max(1, math.prod(rows.shape[1:])))
    for top in range(0, len(rows), height):
        bad = ~np.isfinite(rows[top : top + height])
        if observed is not None:
            bad &= observed[top : top + height]
        if bad.any():
            row, *rest = first_position(bad)
            index = (row + top, *rest)
            refuse_entry(name, index[: array.ndim], rows[index])


def refuse_entry(name: str, index: Sequence[int], entry: complex) -> None:
    """Raise the error for one entry that is not finite."""
    what = "NaN or missing" if np.isnan(entry) else "infinite"
    raise ValueError(f"{name}{position(index)} is {what}; {name} must be finite") from None


def as_flag(value: object, name: str) -> bool:
    """Return True or False, refusing anything that merely has a truth value."""
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False; got {value!r}")
    return bool(value)


def _real_or_nan(value: Any) -> Any:
    number = value.item() if isinstance(value, np.ndarray) and value.ndim == 0 else value
    return number if isinstance(number, numbers.Real) and not isinstance(number, bool) else math.nan


def as_count(value: object, name: str, *, minimum: int = 0) -> int:
    """Return a whole number that is at least `minimum`. Huge ones are capped at 2**62."""
    number = value if type(value) is int else _real_or_nan(value)
    if not (minimum <= number < math.inf and number % 1 == 0):
        raise ValueError(f"{name} must be a whole number, at least {minimum}; got {value!r}")
    return int(number) if number < 2**62 else 2**62


def as_real(value: object, name: str, *, positive: bool = False) -> float:
    """Return a finite number that is at least 0, or above it if `positive`."""
    number = value if type(value) is float else _real_or_nan(value)
    if not 0 <= number < math.inf or (positive and number == 0):
        bound = "above 0" if positive else "at least 0"
        raise ValueError(f"{name} must be a finite number, {bound}; got {value!r}")
    return float(number)


def as_reals(
    value: object, name: str, *, positive: bool = False, one_for: tuple[int, str] | None = None
) -> FloatArray:
    """Return a new float64 vector of numbers that `as_real` would accept.

    With ``one_for=(5, "rows")`` it must have five entries, and one number stands for all five.
    """
    array = np.array(as_numbers(value, name), dtype=DOUBLE)
    if one_for is not None and array.ndim == 0:
        return np.full(one_for[0], as_real(array.item(), name, positive=positive))
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional; got shape {array.shape}")
    if one_for is not None and len(array) != one_for[0]:
        raise ValueError(f"{name} has {len(array)} entries for {one_for[0]} {one_for[1]}")
    require_finite(array, name)
    bad = array <= 0 if positive else array < 0
    if bad.any():
        index = first_position(bad)
        as_real(float(array[index]), name + position(index), positive=positive)
    return array


def as_columns(
    value: object, name: str, n_features: int, feature_names: tuple[str, ...] | None
) -> IndexArray:
    """Return the distinct column numbers meant by indices, names or a boolean mask, in order."""
    if isinstance(value, Set):
        value = sorted(value, key=str)
    array = np.atleast_1d(as_array(value, name))
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional; got shape {array.shape}")
    if array.dtype == object and len(array) and set(map(type, array)) <= {bool, np.bool_}:
        array = array.astype(bool)
    if array.dtype.kind == "b":
        if len(array) != n_features:
            raise ValueError(f"{name} is a mask of {len(array)} entries for {n_features} columns")
        return np.flatnonzero(array)
    if array.dtype.kind not in "iuf":
        entries = np.atleast_1d(np.asarray(value, dtype=object))
        array = as_numbers([_column_number(entry, name, feature_names) for entry in entries], name)
    bad = ~((array >= -n_features) & (array < n_features) & (array == np.floor(array)))
    if bad.any():
        index = first_position(bad)
        raise ValueError(
            f"{name}{position(index)} is {array[index]}, which is not one of the "
            f"{n_features} columns"
        )
    columns = array.astype(np.int64) % n_features
    return columns[np.sort(np.unique(columns, return_index=True)[1])]


def _column_number(entry: object, name: str, feature_names: tuple[str, ...] | None) -> object:
    if isinstance(entry, bool | np.bool_):
        raise ValueError(f"{name} mixes True and False with other entries; a mask has no others")
    if not isinstance(entry, str):
        return entry
    if feature_names is None:
        raise ValueError(f"{name} names the column {entry!r}, but X has no column names")
    if (count := feature_names.count(entry)) != 1:
        raise ValueError(f"{name} names the column {entry!r}, and X has {count} of that name")
    return feature_names.index(entry)


def as_labels(value: object, name: str) -> tuple[Array, IndexArray, IndexArray]:
    """Return the sorted distinct labels, where each first stands, and each entry's number."""
    array = as_array(value, name)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must be a vector of labels; got shape {array.shape}")
    if array.dtype.kind in "fc":
        require_finite(array, name)
    for row, label in enumerate(array if array.dtype == object else ()):
        if not isinstance(label, (str, bytes, *_NUMBER_TYPES)) or label != label:
            raise ValueError(f"{name}[{row}] is {label!r}, which is missing or not a label")
    try:
        return np.unique(array, return_index=True, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes text and numbers as labels") from None
