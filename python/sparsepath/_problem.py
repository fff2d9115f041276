"""The small records that every result carries."""

import enum
from typing import NamedTuple

from sparsepath._typing import Array, FloatArray, IndexArray, LossName, RuleName
from sparsepath._weights import combined


class StopReason(str, enum.Enum):
    """Why a solve ended: the option that stopped it, or what the data allowed.

    EXACT_FIT: the residual is rounding. NO_CORRELATION: no allowed column can lower it.
    PRECISION: `omp_gram` or a Bregman path cannot tell its next step from rounding.
    SEPARABLE: the likelihood has no maximum, as when classes are separated.
    UNREACHABLE: no allowed model meets the rules. `lasso` then gives the closest fit, and
    `lb_path` its last iterate.
    CONVERGED: `lasso` or `nnls` has a gap of at most `tol`. STALLED: the gap stopped falling first.
    CHOSEN: no rule ended here; the model was taken from a path by its index or time, by a
    criterion or by cross-validation.
    """

    # In the order of the core's enumeration.
    N_NONZERO_COEFS = "n_nonzero_coefs"
    MAX_RESIDUAL_NORM = "max_residual_norm"
    NOISE_STD = "noise_std"
    T_MAX = "t_max"
    MAX_STEPS = "max_steps"
    TIMES = "times"
    EXACT_FIT = "exact_fit"
    NO_CORRELATION = "no_correlation"
    PRECISION = "precision"
    SEPARABLE = "separable"
    UNREACHABLE = "unreachable"
    CONVERGED = "converged"
    STALLED = "stalled"
    CHOSEN = "chosen"  # the core never gives it, so it stays last

    def __str__(self) -> str:
        return str(self.value)


REASONS = tuple(StopReason)


class Work(NamedTuple):
    """How often a solve read all of X and all of its 16-bit sketch, and the shortcuts it took."""

    passes: float = 0.0
    sketch_passes: float = 0.0
    route: str = ""  # "direct", or names joined by "+"; empty if unknown

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, object]]:
        return (), self._asdict()


class Problem(NamedTuple):
    """What was solved: the solver, the shape of X, and the options as resolved.

    `n_samples` is 0 for `omp_gram`. `groups` holds group numbers, by first appearance, and
    `classes` the sorted labels of y. `penalty_factor` has an entry for each column or group, and
    is None only if all are 1. The weights and counts are as in Design. `robust_noise_std` is the
    noise level that Huber's default threshold and criteria rest on, and `mean_count` the mean of
    Poisson's y or of Cox's events.
    """

    # Format 1 pickles hold the fields up to `classes` by position. A new one needs a default.
    solver: str
    n_samples: int
    n_features: int
    effective_samples: float
    feature_names: tuple[str, ...] | None = None
    normalize: bool = True
    fit_intercept: bool = False
    sample_weight: FloatArray | None = None
    n_nonzero_coefs: int | IndexArray | None = None
    max_residual_norm: float | FloatArray | None = None
    noise_std: float | FloatArray | None = None
    t_max: float | None = None
    max_steps: int | None = None
    rule: RuleName = "omp"
    kappa: float | None = None
    step: float | FloatArray | None = None
    times: FloatArray | None = None
    include: IndexArray | None = None
    exclude: IndexArray | None = None
    positive: bool = False
    groups: IndexArray | None = None
    joint: bool = False
    masked: bool = False
    loss: LossName = "squared"
    classes: Array | None = None
    sample_counts: FloatArray | None = None
    ridge: float = 0
    penalty_factor: FloatArray | None = None
    offset: FloatArray | None = None
    huber_delta: float | None = None
    robust_noise_std: float | None = None
    mean_count: float | None = None
    alpha: float | FloatArray | None = None
    tol: float | None = None

    @property
    def row_weights(self) -> FloatArray | None:
        """Each row's weight in the loss, or None if all are 1. They sum to `effective_samples`."""
        return combined(self.sample_weight, self.sample_counts)

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, object]]:
        return (), self._asdict()

    def __repr__(self) -> str:
        options = [
            f"{name}={value!r}" if isinstance(value, int | float | str) else f"{name}=[...]"
            for name, value in self._asdict().items()
            if name in self._field_defaults
            and value is not None
            and not (isinstance(value, float | int | str) and value == self._field_defaults[name])
        ]
        parts = [self.solver, f"{self.n_samples} x {self.n_features}", *options]
        return f"Problem({', '.join(parts)})"
