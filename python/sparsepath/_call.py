"""The one validation layer: from a solver's arguments to a call of the core."""

import functools
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from sparsepath._arrays import (
    DOUBLE,
    SINGLE,
    as_flag,
    as_numbers,
    first_position,
    position,
    require_finite,
)
from sparsepath._complex import Result, as_complex, require_complex_support, whole_result
from sparsepath._core import core
from sparsepath._design import Design, as_design
from sparsepath._losses import Loss, loss_named
from sparsepath._matrices import Matrix, is_plain, require_finite_matrix
from sparsepath._options import Arguments, Shape, check_options, core_options
from sparsepath._problem import Problem
from sparsepath._real_linear import RealLinear
from sparsepath._solvers import Solver
from sparsepath._typing import Array, BoolArray

_Found = TypeVar("_Found")


class Call:
    """A solver's checked arguments. NaN and infinity are found by the core, on its first pass.

    Attributes
    ----------
    X, y, mask, options
        As the core takes them.
    problem : Problem
    precision : dtype
        Of the coefficients: float32 if X and y both are, else float64.
    """

    X: core.Design | Array
    mask: BoolArray | None = None
    _real_linear: RealLinear | None = None

    def __init__(self, solver: Solver, arguments: Arguments, *, takes_batch: bool = False) -> None:
        loss = loss_named(arguments.get("loss"))
        self._lacks_noise_level = loss.is_robust and "robust_noise_std" not in arguments
        design = _design_for(arguments, loss)
        matrix: Matrix = arguments["X"] if design is None else design.matrix
        n, p = matrix.shape
        y, classes = _read_response(arguments, loss, n, p)
        names = None if design is None else design.feature_names
        self.has_many_signals = y.ndim == 2 and loss.is_least_squares
        is_batch = takes_batch and self.has_many_signals and not arguments["joint"]
        options = check_options(arguments, Shape(p, y.shape[1] if is_batch else None, names))
        if "huber_delta" in options and not loss.is_robust:
            raise ValueError(f"huber_delta does not combine with loss={loss.name!r}")
        if "offset" in options:
            if self.has_many_signals and (takes_batch or y.shape[1] > 1):
                raise ValueError("offset does not combine with a batch; subtract it from y")
            options["offset"] = loss.read_offset(options["offset"], n, classes)

        if design is None:
            self.X = arguments["X"]
            self.problem = Problem(solver.name, n, p, float(n), classes=classes, **options)
        else:
            if not design._knows_norms:
                design = _with_needed_norms(design, solver, options)
            self.X = design._core
            self.problem = design._problem(solver.name, classes, options)
        if (counts := loss.counts(y)) is not None:
            mean = np.average(counts, weights=self.problem.row_weights)
            self.problem = self.problem._replace(mean_count=float(mean))
        self.y, self._matrix, self._progress = y, matrix, arguments.get("progress", False)
        types = matrix.dtype.char + y.dtype.char
        is_single = types[0] in "fF" and (types[1] in "fF" or classes is not None)
        self.precision = SINGLE if is_single else DOUBLE
        self._is_complex = "F" in types or "D" in types
        if self._is_complex:
            self._use_real_form(solver, design, options)
        if "masked" in options:
            self.mask = _as_mask(arguments["mask"], y, matrix)
        self.options = core_options(options, arguments)

    def _use_real_form(self, solver: Solver, design: Design | None, options: Arguments) -> None:
        if design is not None and design._real_linear is not None:
            self._real_linear = design._real_linear
            self._real_linear.require_support(solver, options)
            self.y, self._y_means = self._real_linear.response(self.y)
            return
        require_complex_support(solver, options, "X" if self._matrix.dtype.kind == "c" else "y")
        self.y = as_complex(self.y)
        self.X = as_complex(np.asarray(self._matrix)) if design is None else design._complex_core

    def solve(
        self, solver: Callable[["Call", "core.Options"], Result], steps: int | None = None
    ) -> Result:
        """Return ``solver(call, options)``, a real result, in the caller's terms.

        `steps` is the length of the progress bar, if known.
        """
        try:
            if self._lacks_noise_level:
                self._measure_noise()
            if self._progress is False and not self._is_complex:
                return solver(self, self.options)
            run = with_progress(functools.partial(solver, self), self._progress, steps)
            if self._real_linear is not None:
                return self._real_linear.solve(run, self.options, self._y_means)
            return whole_result(run(self.options)) if self._is_complex else run(self.options)
        except core.NonFiniteInput as error:
            require_finite_matrix(self._matrix)
            require_finite(self.y, "y", self.mask)
            raise ValueError(str(error)) from None

    def _measure_noise(self) -> None:
        noise = core.robust_noise_std(self.X, self.y, self.options)
        delta = self.options.setdefault("huber_delta", core.HUBER_THRESHOLD * noise)
        self.problem = self.problem._replace(huber_delta=delta, robust_noise_std=noise)


def with_progress(
    run: Callable[["core.Options"], _Found], progress: object, steps: int | None
) -> Callable[["core.Options"], _Found]:
    """Return `run`, under a progress bar if `progress` asks for one."""
    if progress is None or not as_flag(progress, "progress"):
        return run
    from tqdm.auto import tqdm  # slow to import

    def run_with_bar(options: "core.Options") -> _Found:
        with tqdm(total=steps) as bar:
            return run(options | {"progress": lambda done: bar.update(done - bar.n)})

    return run_with_bar


def _design_for(arguments: Arguments, loss: Loss) -> Design | None:
    """None for a plain array, which the core prepares within the solve."""
    X, given = arguments["X"], arguments.get
    weights, counts, norms = given("sample_weight"), given("sample_counts"), given("column_norms")
    if (
        weights is None
        and counts is None
        and norms is None
        and is_plain(X)
        and not loss.compares_rows
    ):
        return None
    return as_design(
        X,
        normalize=given("normalize"),
        fit_intercept=given("fit_intercept"),
        sample_weight=weights,
        sample_counts=counts,
        column_norms=norms,
        reused=False,
        n_threads=given("n_threads"),
        always_centre=loss.compares_rows,
    )


def _read_response(arguments: Arguments, loss: Loss, n: int, p: int) -> tuple[Array, Array | None]:
    y = arguments["y"]
    if arguments.get("mask") is not None and isinstance(y, np.ma.MaskedArray):
        y = np.where(y.mask, np.nan, y.data)  # an error only if said to be observed
    response, classes = loss.read(y)
    if not 1 <= response.ndim <= 2 or len(response) != n:
        raise ValueError(
            f"X has shape {(n, p)} and y has shape {response.shape}; their rows must match"
        )
    return response, classes


def _with_needed_norms(design: Design, solver: Solver, options: Arguments) -> Design:
    """An operator's column norms are costly, and without `normalize` few options need them."""
    needs = [f"{name}=" for name in options.keys() & ("noise_std", "rule")]
    if solver.damped and "kappa" not in options:
        needs.append("a default kappa")
    # With another loss, Bregman's intercept moves like a column as long as the longest.
    if needs or (solver.damped and "loss" in options):
        design = design._with_norms()
    if needs and not design._knows_norms:
        raise ValueError(f"{needs[0]} needs the norms of this large operator: pass column_norms=")
    return design


def _as_mask(value: object, y: Array, matrix: Matrix) -> BoolArray:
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
