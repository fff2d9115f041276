"""P-values after selection, by repeated sample splitting (Meinshausen, Meier and Bühlmann)."""

import collections
import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from sparsepath._arrays import as_count, as_real
from sparsepath._design import Design, as_design
from sparsepath._fit import Fit
from sparsepath._losses import loss_named, loss_of
from sparsepath._omp import omp
from sparsepath._paths import omp_path
from sparsepath._problem import REASONS, Problem, StopReason
from sparsepath._stored import Stored
from sparsepath._threads import run_jobs
from sparsepath._typing import (
    Array,
    Columns,
    Count,
    DataFrame,
    DenseLike,
    FloatArray,
    IndexArray,
    LabelsLike,
    LossName,
    MatrixLike,
    Real,
    VectorLike,
)
from sparsepath.selection._criteria import design_effect
from sparsepath.selection._data import SolverOptions, on_rows, prepare
from sparsepath.selection._folds import Observations, Seed
from sparsepath.selection._growth import Options
from sparsepath.selection._held_out import product
from sparsepath.selection._refits import Refits
from sparsepath.selection._search import find_model
from sparsepath.selection._supports import free_columns

# The splits' p-values are combined by their best quantile from this one up, at this price.
_LEAST_QUANTILE = 0.05
_QUANTILE_PRICE = 1 - math.log(_LEAST_QUANTILE)
# A column that this share of the splits pick is a rival to the picks of the others.
_RIVAL_SHARE = 0.2
_LEAST_PICKS = 32  # where the rows allow that many
_MANY_DEGREES = 1e9
_SHOWN_ROWS = 20


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Significance(Stored):
    """Which columns to believe. It prints as a table, the most significant first.

    Attributes
    ----------
    p_value : ndarray of shape (p,)
        Adjusted for all p columns: those below 0.05 are all real with probability 0.95.
    lower, upper : ndarray of shape (p,), or (p, classes) for multinomial loss
        Confidence limits, adjusted in the same way; infinite for a column that is seldom tested.
    coef : ndarray of the same shape
        The median of the estimates from the testing halves, or 0 if there are none.
    frequency : ndarray of shape (p,)
        The share of the splits in which each column was tested.
    level : float
    n_splits : int
    problem : Problem
    """

    p_value: FloatArray
    lower: FloatArray
    upper: FloatArray
    coef: FloatArray
    frequency: FloatArray
    level: float
    n_splits: int
    problem: Problem

    def to_frame(self) -> DataFrame:
        """Return a pandas table with a row for each column of X."""
        import pandas as pd  # optional

        names = self.problem.feature_names or range(len(self.p_value))
        return pd.DataFrame(self._fields(), index=pd.Index(names, name="feature"))

    def __repr__(self) -> str:
        order = np.lexsort((-self.frequency, self.p_value))[: np.count_nonzero(self.p_value < 1)]
        names, fields = self.problem.feature_names, self._fields()
        cells = [["", *fields]] + [
            [names[j] if names else str(j), *(f"{values[j]:.3g}" for values in fields.values())]
            for j in order[:_SHOWN_ROWS]
        ]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
            for name, *rest in cells
        ]
        title = (
            f"Significance({np.count_nonzero(self.p_value <= 1 - self.level)} of "
            f"{len(self.p_value)} columns at level {self.level:g}, {self.n_splits} splits)"
        )
        more = [f"and {len(order) - _SHOWN_ROWS} more"] * (len(order) > _SHOWN_ROWS)
        return "\n".join([title, *(lines if len(order) else []), *more])

    def _fields(self) -> dict[str, FloatArray]:
        fields = {}
        for name in ("coef", "lower", "upper"):
            values = getattr(self, name)
            if values.ndim == 1:
                fields[name] = values
            else:
                labels = np.asarray(self.problem.classes).tolist()
                fields |= {f"{name} {label}": values[:, k] for k, label in enumerate(labels)}
        return fields | {"p_value": self.p_value, "frequency": self.frequency}


def significance(
    X: MatrixLike,
    y: LabelsLike,
    *,
    n_splits: Count = 50,
    level: Real = 0.95,
    n_nonzero_coefs: Count | None = None,
    fit_intercept: bool | None = None,
    sample_weight: Real | VectorLike | None = None,
    sample_counts: Real | VectorLike | None = None,
    include: Columns | None = None,
    exclude: Columns | None = None,
    groups: LabelsLike | None = None,
    loss: LossName = "squared",
    huber_delta: Real | None = None,
    offset: VectorLike | DenseLike | None = None,
    seed: Seed = 0,
    n_threads: Count | None = None,
    progress: bool = False,
) -> Significance:
    """P-values and confidence intervals that stay valid after selection, even with p > n.

    OMP picks a few columns on a random half of the rows, and the other half tests them. Many such
    splits are combined. The results are valid if the picks nearly always hold every column that
    matters, and the rows are independent.

    Parameters
    ----------
    X : array-like, sparse matrix, LinearOperator or Design of shape (n, p); real
    y : array-like of shape (n,)
    n_splits : int
    level : float
        The probability that all the intervals hold together.
    n_nonzero_coefs : int, optional
        How many columns each split picks. By default twice as many as `select` would choose, at
        least 32, and at most a sixth of the rows in a half; fewer with a loss other than squared.
        A narrow X has all its columns tested.
    fit_intercept : bool, default True or the Design's
    sample_weight, sample_counts, exclude, loss, huber_delta, offset
        As for `omp`. Counts that vary more than Poisson's widen the intervals to match.
    include : indices, names or mask, optional
        Columns that every split tests.
    groups : array-like of shape (p,), optional
        A group is tested as a whole, and its columns share one p-value.
    seed : int, Generator or None
    n_threads : int, optional
        Shared among the splits. It never changes the result.
    progress : bool
        Show bars over the picks and the tests.

    Returns
    -------
    Significance
    """
    n_splits, level = as_count(n_splits, "n_splits", minimum=1), as_real(level, "level")
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level}")
    rows: SolverOptions = {
        "fit_intercept": True
        if fit_intercept is None and not isinstance(X, Design)
        else fit_intercept,
        "sample_weight": sample_weight,
        "sample_counts": sample_counts,
        "loss": loss,
    }
    design, response, _ = prepare(X, y, rows, n_threads)
    if design.dtype.kind == "c" or response.dtype.kind == "c":
        raise TypeError("significance needs a real X and y, not complex ones")
    model: dict[str, Any] = {"include": include, "exclude": exclude, "groups": groups, "loss": loss}
    model |= {"huber_delta": huber_delta, "offset": offset}
    problem = omp_path(design, response, max_steps=0, **model).problem._replace(max_steps=None)
    model |= {"include": problem.include, "exclude": problem.exclude}  # halves have no names
    observed = Observations(design, response, loss_named(loss))
    if n_nonzero_coefs is None:
        size = _screened_size(design, response, problem, observed, model | {"n_threads": n_threads})
    else:
        size = as_count(n_nonzero_coefs, "n_nonzero_coefs")
    splits = [observed.deal(2, own) for own in observed.seeds_of_halves(n_splits, seed)]
    picks = [_allowed(problem)] * n_splits
    if size is not None:
        picking = np.array([halves[1] for halves in splits])
        picks = _picks(
            design, response, picking, model | {"n_nonzero_coefs": size}, n_threads, progress
        )
    counts = np.bincount(np.concatenate(picks), minlength=problem.n_features)
    frequent = np.count_nonzero(counts >= max(_RIVAL_SHARE * n_splits, 2))
    rivals = np.argsort(-counts, kind="stable")[:frequent].tolist()

    def test(k: int, _: int) -> _Tests:
        own = set(picks[k].tolist())
        others = [column for column in rivals if column not in own][: (len(own) + 1) // 2]
        return _test(design, response, problem, picks[k], others, splits[k][0])

    shape = design.shape[0], max(map(len, picks))
    tests = run_jobs(test, range(n_splits), shape, n_threads=n_threads, progress=progress)
    return _combined(tests, problem._replace(n_nonzero_coefs=size), level)


def _picks(
    design: Design,
    y: Array,
    halves: IndexArray,
    options: dict[str, Any],
    n_threads: Count | None,
    progress: bool,
) -> list[IndexArray]:
    """OMP's columns on each half, given as counts of the rows."""
    is_dense = isinstance(design.matrix, np.ndarray) and design.sample_counts is None
    is_plain = loss_named(options["loss"]).is_least_squares and options["offset"] is None
    if is_dense and is_plain:  # one batch shares its passes
        signals = np.broadcast_to(y[:, None], halves.T.shape)
        codes = omp(
            design, signals, mask=halves.T > 0, n_threads=n_threads, progress=progress, **options
        )
        return np.split(codes._picks.astype(np.int64), codes._pick_starts[1:-1])

    def pick(half: IndexArray, threads: int) -> IndexArray:
        fit: Fit = omp(on_rows(design, half, threads), y, n_threads=threads, **options)
        return fit.selected

    return run_jobs(pick, list(halves), design.shape, n_threads=n_threads, progress=progress)


def _allowed(problem: Problem) -> IndexArray:
    return np.flatnonzero(free_columns(problem._replace(include=None)))


def _screened_size(
    design: Design, y: Array, problem: Problem, observed: Observations, options: Options
) -> int | None:
    """Enough picks to hold the true columns, but no more than a half can test. None for all."""
    rows, least = problem.effective_samples / 2, _LEAST_PICKS
    if not loss_of(problem).is_least_squares:  # Wald's test needs more rows, of the rarest class
        rows, least = min(rows, *observed.class_sizes) / 2, _LEAST_PICKS // 2
    size = rows / 6
    if size > least:
        evident = find_model(omp_path, design, y, options, criterion=None, prune=False)[0].support
        size = min(size, max(least, 2 * len(evident)))
    if len(_allowed(problem)) <= 2 * size:
        return None
    largest_group = 1 if problem.groups is None else int(np.bincount(problem.groups).max())
    n_included = 0 if problem.include is None else len(problem.include)
    return n_included + max(int(size), 2 * largest_group)


class _Tests(NamedTuple):
    """One split's results. Columns that its testing half cannot estimate are left out."""

    columns: IndexArray
    p_value: FloatArray  # times the number of tests
    coef: FloatArray  # (2, columns, outputs): without the rivals in the model, and with them
    standard_error: FloatArray
    degrees: float = 1  # of freedom in the noise level


def _test(
    design: Design,
    y: Array,
    problem: Problem,
    picks: IndexArray,
    rivals: list[int],
    counts: IndexArray,
) -> _Tests:
    """Wald's tests of the picks, from the observations in `counts`.

    A half that picked a neighbour in place of a true column would give it the credit. So the picks
    are also tested beside the `rivals` that other halves often pick, and the weaker result stands.
    The first test alone carries the guarantee; the second can only raise a p-value.
    """
    loss, classes = loss_of(problem), problem.classes
    outputs = len(classes) if classes is not None and loss.output_per_class else 1
    nothing = _Tests(picks[:0], np.empty(0), *np.empty((2, 2, 0, outputs)))
    columns = np.array([*picks.tolist(), *rivals], dtype=np.int64)
    if not len(picks):
        return nothing
    block = product(design, np.arange(len(counts)), columns, np.eye(len(columns))).T
    half = as_design(
        block.astype(design.dtype, copy=False),
        fit_intercept=design.fit_intercept,
        sample_weight=design.sample_weight,
        sample_counts=counts,
        reused=False,
        n_threads=1,
    )
    refits = Refits(half, y, problem._replace(include=None, groups=None), 1)
    models = [_estimate(refits, count) for count in sorted({len(picks), len(columns)})]
    if not all(model.degrees >= 1 for model in models):
        return nothing
    tested, degrees = columns[models[0].columns], models[-1].degrees
    labels = tested if problem.groups is None else problem.groups[tested]
    count, both = len(tested), (models[0], models[-1])
    walds = [_wald(model, labels) for model in models]
    statistics, ranks = np.minimum(walds[0][0], walds[-1][0]), walds[0][1]
    p_values = scipy.special.fdtrc(ranks, degrees, statistics / ranks) * len(set(labels.tolist()))
    coefs = np.array([model.coef[:count] for model in both])
    errors = np.array([model.standard_error[:count] for model in both])
    return _Tests(tested, np.asarray(p_values, float), coefs, errors, degrees)


class _Estimate(NamedTuple):
    """A fit, with a row for each of its independent columns. Its correlations are root' root."""

    columns: IndexArray
    coef: FloatArray
    standard_error: FloatArray
    root: FloatArray
    degrees: float  # 0 if there is no estimate


def _estimate(refits: Refits, count: int) -> _Estimate:
    """The fit on the first `count` columns."""
    half, found = refits.design, refits.covariance(np.arange(count))
    refitted = refits.solve(found.columns)
    degrees = half.effective_samples - len(found.columns) - half.fit_intercept
    coef = refitted.fit.coef.reshape(half.shape[1], -1)[found.columns]
    if (
        degrees < 1
        or not found.root.size
        or REASONS[refitted.fit.stop_reason] == StopReason.SEPARABLE
    ):
        return _Estimate(found.columns, coef, coef, found.root, 0)
    scale = refitted.fit.residual_norm / math.sqrt(degrees)
    loss, offset = loss_of(refits.problem), refits.problem.offset
    if loss.has_classes or loss.compares_rows:  # these likelihoods know their noise level
        scale, degrees = 1.0, _MANY_DEGREES
    elif not loss.is_least_squares:
        weights = np.ones(half.shape[0]) if half.row_weights is None else half.row_weights
        linear = product(half, rows := np.flatnonzero(weights), found.columns, coef)[0]
        linear += refitted.fit.intercept + (0 if offset is None else offset[rows])
        scale = loss.noise_level(linear, refits.y[rows], weights[rows], degrees)
    if half.sample_weight is not None:
        effect = design_effect(half.sample_weight, refitted.residual)
        scale, degrees = scale * math.sqrt(effect), max(degrees / effect, 1)
    lengths = np.hypot.reduce(found.root, axis=0)
    # An exact fit has no error, but its scores must stay finite.
    errors = np.maximum(scale * lengths.reshape(coef.shape), 1e-100 * np.abs(coef) + math.ulp(0))
    return _Estimate(found.columns, coef, errors, found.root / lengths, degrees)


def _wald(model: _Estimate, labels: IndexArray) -> tuple[FloatArray, IndexArray]:
    """For each of the first columns, its group's chi-squared statistic and number of parameters."""
    scores, root = model.coef / model.standard_error, model.root
    outputs = scores.shape[1]
    statistics, ranks = scores[: len(labels), 0] ** 2, np.ones(len(labels), np.int64)
    sizes = collections.Counter(labels.tolist())
    for label in (label for label, size in sizes.items() if size * outputs > 1):
        members = np.flatnonzero(labels == label)
        # A column's coefficients for the classes sum to 0, so the last adds nothing.
        entries = (members[:, None] * outputs + np.arange(max(outputs - 1, 1))).ravel()
        whitened = np.linalg.lstsq(root[:, entries].T, scores.ravel()[entries])[0]
        statistics[members], ranks[members] = whitened @ whitened, len(entries)
    return statistics, ranks


def _combined(tests: list[_Tests], problem: Problem, level: float) -> Significance:
    """A value is rejected if, for some i, i of the B splits reject it at i / B of the level."""
    count, p, outputs = len(tests), problem.n_features, tests[0].coef.shape[-1]
    ranks = np.arange(math.ceil(_LEAST_QUANTILE * count), count + 1)
    prices = _QUANTILE_PRICE * count / ranks
    frequency = np.bincount(np.concatenate([test.columns for test in tests]), minlength=p)
    seen = np.flatnonzero(frequency)
    p_values = np.full((count, len(seen)), np.inf)
    coefs, errors = np.full((2, 2, count, len(seen), outputs), np.nan)  # NaN sorts last
    for k, test in enumerate(tests):
        at = seen.searchsorted(test.columns)
        p_values[k, at] = test.p_value
        coefs[:, k, at], errors[:, k, at] = test.coef, test.standard_error
    p_value, coef = np.ones(p), np.zeros((p, outputs))
    p_value[seen] = (np.sort(p_values, axis=0)[ranks - 1] * prices[:, None]).min(axis=0).clip(0, 1)
    ordered, present = np.sort(coefs[-1], axis=0), np.arange(len(seen))
    coef[seen] = sum(ordered[(frequency[seen] - k) // 2, present] for k in (0, 1)) / 2

    # The limits that i splits agree on, for each i. Only columns tested i times can have them.
    kinds = [(test.degrees, max(test.coef[0].size, 1)) for test in tests]
    quantiles = {
        (degrees, size): -scipy.special.stdtrit(degrees, (1 - level) / (2 * size * prices))
        for degrees, size in set(kinds)
    }
    lower, upper = np.full((p, outputs), -np.inf), np.full((p, outputs), np.inf)
    for rank, quantile in zip(ranks, np.array([quantiles[kind] for kind in kinds]).T, strict=True):
        often = frequency[seen] >= rank
        seen, coefs, errors = seen[often], coefs[:, :, often], errors[:, :, often]
        widths = quantile[:, None, None] * errors
        below = -np.sort((widths - coefs).max(axis=0), axis=0)[rank - 1]
        above = np.sort((widths + coefs).max(axis=0), axis=0)[rank - 1]
        lower[seen], upper[seen] = np.maximum(lower[seen], below), np.minimum(upper[seen], above)
    own = slice(None) if outputs > 1 else 0
    return Significance(
        p_value,
        lower[:, own],
        upper[:, own],
        coef[:, own],
        frequency / count,
        level,
        count,
        problem,
    )
