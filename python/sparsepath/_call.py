"""The one validation layer: from a solver's arguments to a call of the core."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from sparsepath._arrays import (
    DOUBLE,
    SINGLE,
    as_labels,
    as_numbers,
    first_position,
    position,
    precision_of,
    require_finite,
)
from sparsepath._core import core
from sparsepath._design import Design, as_design
from sparsepath._matrices import require_finite_matrix
from sparsepath._options import Shape, check_options
from sparsepath._problem import Problem
from sparsepath._typing import Array

_DESIGN_OPTIONS = ("normalize", "fit_intercept", "sample_weight", "column_norms")
_IMMUTABLE = frozenset({bool, int, float, str, type(None)})


class Call:
    """Checked arguments. NaN and infinity are found by the core, on its first pass."""

    __slots__ = ("X", "dtype", "mask", "matrix", "options", "problem", "y")

    def __init__(self, function: str, X: Any, y: Any, given: Any, allowed: frozenset[str]) -> None:
        # A plain array is prepared by the core within the solve itself, which saves microseconds.
        plain = (
            type(X) is np.ndarray
            and (X.dtype is DOUBLE or X.dtype is SINGLE)
            and (X.base is None or (type(X.base) is np.ndarray and X.base.base is None))
            and X.ndim == 2
            and X.size > 0
            and X.flags.forc
            and "column_norms" not in given
        )
        if not plain and (type(X) is not Design or not given.keys().isdisjoint(_DESIGN_OPTIONS)):
            X = _design_for(X, given)
        n, p = X.shape
        names = None if plain else X.feature_names

        classes = None
        if "loss" in given and given["loss"] in ("logistic", "multinomial"):
            classes, y = _as_classes(y, given["loss"])
        else:
            if given.get("mask") is not None and isinstance(y, np.ma.MaskedArray):
                y = np.where(y.mask, np.nan, y.data)  # an error only if said to be observed
            y = as_numbers(y, "y", allow_complex=True, convert=False)
        if not 1 <= y.ndim <= 2 or len(y) != n:
            raise ValueError(
                f"X has shape {(n, p)} and y has shape {y.shape}; y needs one row for each of X's"
            )
        batch = y.ndim == 2 and function == "omp" and not given.get("joint")
        if not plain:
            given = given | {"normalize": X.normalize, "fit_intercept": X.fit_intercept}
        small = names is None and _IMMUTABLE.issuperset(map(type, given.values()))
        options, problem = (_remembered if small else _describe)(
            function, allowed, n, p, y.shape[1] if batch else None, names, **given
        )

        self.X, self.matrix, self.y = (X, X, y) if plain else (X._core, X.matrix, y)
        self.dtype = (
            X.dtype if X.dtype is y.dtype else np.promote_types(X.dtype, precision_of(y.dtype))
        )
        if classes is not None:
            self.dtype, problem = X.dtype, problem._replace(classes=classes)
        if self.dtype.kind == "c":
            self._make_complex(function, X, options)
        self.mask = _as_mask(options["mask"], y, self.matrix) if "mask" in options else None
        if not plain and not X._knows_norms:
            _require_no_need_of_norms(function, options)
        if not plain and X.sample_weight is not None:
            problem = problem._replace(
                sample_weight=X.sample_weight, effective_samples=X.effective_samples
            )
        self.options, self.problem = options.copy(), problem

    def _make_complex(self, function: str, X: Any, options: dict[str, Any]) -> None:
        name = "X" if X.dtype.kind == "c" else "y"
        if function not in ("omp", "omp_path"):
            raise TypeError(f"{name} is complex, which {function} does not take; only OMP does")
        for option in options.keys() & ("rule", "positive", "loss", "mask"):
            raise TypeError(f"{name} is complex, which does not combine with {option}=")
        if self.y.dtype.kind != "c":
            self.y = self.y.astype(np.promote_types(precision_of(self.y.dtype), np.complex64))
        elif name == "y":
            self.X = (
                X._complex_core
                if isinstance(X, Design)
                else X.astype(np.promote_types(X.dtype, np.complex64))
            )

    def run(self, solve: Callable[..., Any], *arguments: Any, total: int | None = None) -> Any:
        """Return ``solve(*arguments, options)``, with any bad entry named by its position."""
        try:
            return with_progress(solve, arguments, self.options, total)
        except core.NonFiniteInput as error:
            require_finite_matrix(self.matrix)
            require_finite(self.y, "y", self.mask)
            raise ValueError(str(error)) from None


def _describe(
    function: str,
    allowed: frozenset[str],
    n: int,
    p: int,
    signals: Any,
    names: Any,
    /,
    **given: Any,
) -> tuple[dict[str, Any], Problem]:
    options = check_options(function, given, allowed, Shape(n, p, signals, names))
    samples = float(options["sample_weight"].sum() if "sample_weight" in options else n)
    solver, masked = function.removesuffix("_path"), "mask" in options
    return options, Problem(solver, n, p, samples, names, masked=masked, **recorded(options))


# Checking the options takes a tenth of a small solve, and loops repeat them.
_remembered = functools.lru_cache(maxsize=128, typed=True)(_describe)


def recorded(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that belong to the problem, not to how it was run."""
    return {name: value for name, value in options.items() if name in Problem._field_defaults}


def with_progress(
    solve: Callable[..., Any],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
    total: int | None,
) -> Any:
    """Call the core, under a progress bar if one was asked for."""
    if "progress" not in options:
        return solve(*arguments, options)
    from tqdm.auto import tqdm  # slow to import

    with tqdm(total=total) as bar:
        return solve(*arguments, {**options, "progress": lambda done: bar.update(done - bar.n)})


def _design_for(X: Any, given: dict[str, Any]) -> Design:
    threads = check_options(
        "", {"n_threads": given.get("n_threads")}, frozenset({"n_threads"}), Shape(0, 0, None, None)
    )
    return as_design(
        X, reused=False, **{name: given.get(name) for name in _DESIGN_OPTIONS}, **threads
    )


def _require_no_need_of_norms(function: str, options: dict[str, Any]) -> None:
    needs = [f"{name}=" for name in options.keys() & ("noise_std", "rule")]
    if function in ("lb_path", "linearized_iss_path") and "kappa" not in options:
        needs.append("a default kappa")
    if needs:
        raise ValueError(f"{needs[0]} needs the norms of this large operator: pass column_norms=")


def _as_classes(y: Any, loss: str) -> tuple[Array, Array]:
    if np.ndim(y) == 2 and np.shape(y)[1] != 1:
        raise ValueError(f"loss={loss!r} does not combine with a batch; y has shape {np.shape(y)}")
    classes, _, numbers = as_labels(y, "y")
    if len(classes) < 2 or (loss == "logistic" and len(classes) > 2):
        wanted = "two" if loss == "logistic" else "two or more"
        raise ValueError(f"loss={loss!r} needs {wanted} classes, and y has {len(classes)}")
    if len(classes) > 2 and classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
        raise ValueError(f"loss={loss!r} needs class labels, and y looks continuous")
    return classes, numbers


def _as_mask(value: Any, y: Array, matrix: Any) -> Array:
    if not isinstance(matrix, np.ndarray):
        raise TypeError("mask needs a dense X, not a sparse one or an operator")
    mask = as_numbers(value, "mask", convert=False)
    if mask.shape not in (y.shape, y.shape[:1]):
        raise ValueError(f"mask has shape {mask.shape} and y has shape {y.shape}")
    if mask.dtype.kind != "b":
        bad = (mask != 0) & (mask != 1)
        if bad.any():
            index = first_position(bad)
            raise ValueError(f"mask{position(index)} is {mask[index]}; it must be True or False")
        mask = mask != 0
    return np.broadcast_to(mask[:, None], y.shape) if mask.ndim < y.ndim else mask
