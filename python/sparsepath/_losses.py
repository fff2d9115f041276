"""One description of each loss. Other code asks these, and never compares a loss's name.

A linear predictor, `fitted`, has the shape (..., outputs, rows). There is one output, or one for
each class.
"""

import abc
import dataclasses
import math

import numpy as np
import scipy

from sparsepath._arrays import (
    DOUBLE,
    as_array,
    as_labels,
    as_numbers,
    first_position,
    position,
    require_finite,
)
from sparsepath._problem import Problem
from sparsepath._risk_sets import RiskSets
from sparsepath._typing import Array, DenseLike, FloatArray, LabelsLike

# A mean that is this far above its count is as wrong as can be, and its loss can still be squared.
_LARGEST_EXPONENT = 200


class Loss(abc.ABC):
    """A loss whose `residual_norm` is the root of its deviance, unless it says otherwise."""

    name: str
    is_least_squares = False  # so fits are linear in y, and errors have y's units
    has_classes = False
    output_per_class = False
    is_robust = False  # so it has a threshold, huber_delta
    compares_rows = False  # so X is centred, the intercept is 0, and a row has no loss alone
    response_shape: tuple[int, ...] = ()  # of one row's y
    stiffness = 1.0  # a typical curvature, against which a ridge is large or small
    error_name = "deviance"

    def of(self, problem: Problem) -> "Loss":
        """Return the loss with the parameters that a result recorded."""
        return self

    def read(self, y: LabelsLike | DenseLike) -> tuple[Array, Array | None]:
        """Return y as the core takes it, and the classes that its numbers stand for, if any."""
        return as_numbers(y, "y", allow_complex=True, convert=False), None

    def read_offset(self, value: object, rows: int, classes: Array | None) -> FloatArray:
        """Return the offset with the shape of the linear predictor, or refuse it."""
        offset = as_numbers(value, "offset")
        require_finite(offset, "offset")
        outputs = () if classes is None or not self.output_per_class else (len(classes),)
        if offset.shape not in ((), (rows, *outputs), (rows, *(outputs or (1,)))):
            raise ValueError(f"offset must have shape {(rows, *outputs)}; got {offset.shape}")
        return np.full((rows, *outputs), offset if outputs else offset.ravel(), DOUBLE)

    def counts(self, response: Array) -> Array | None:
        """Return each row's number of events, if y holds such numbers."""
        return None

    def prediction(self, linear: Array) -> Array:
        """Return what a regressor predicts from its linear predictor."""
        return linear

    def gradient_norm(self, residual_norm: float, observations: float) -> float:
        """Return about how large the gradient in the linear predictor is, at a good fit."""
        return residual_norm

    def largest_held_out(self, response: Array) -> float:
        """Return the most that one row may count for in cross-validation."""
        return math.inf

    def noise_level(self, linear: Array, response: Array, weights: Array, spare: float) -> float:
        """Return the factor on the Hessian's standard errors, for a fit with `spare` rows."""
        return 1.0

    def misfit(self, residual_norm: Array | float, observations: float) -> FloatArray:
        """Return minus twice the log-likelihood, up to a constant."""
        return np.asarray(np.square(residual_norm, dtype=np.float64))

    @abc.abstractmethod
    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        """Return each row's term of ``residual_norm**2``, before its weight.

        The response is as `read` gives it. The weights matter only to a loss that compares rows.
        """

    def _read_vector(self, y: LabelsLike | DenseLike) -> Array:
        values = as_numbers(y, "y")
        if values.ndim == 2 and values.shape[1] != 1:
            raise ValueError(
                f"loss={self.name!r} does not combine with a batch; y has shape {values.shape}"
            )
        require_finite(values, "y")
        return values[:, 0] if values.ndim == 2 else values


class _Squared(Loss):
    name = "squared"
    is_least_squares = True
    error_name = "squared error"

    def misfit(self, residual_norm: Array | float, observations: float) -> FloatArray:
        return np.asarray(2 * observations * np.log(residual_norm, dtype=np.float64))

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        return np.asarray(np.abs(fitted[..., 0, :] - response) ** 2)


class _Classification(Loss):
    has_classes = True

    def largest_held_out(self, response: Array) -> float:
        # A fit that separates a class can be arbitrarily sure of a wrong label, and one such row
        # would decide the whole curve. So a label's probability counts as at least 1e-5.
        return -2 * math.log(1e-5)

    def read(self, y: LabelsLike | DenseLike) -> tuple[Array, Array]:
        loss, shape = f"loss={self.name!r}", as_array(y, "y").shape
        if len(shape) == 2 and shape[1] != 1:
            raise ValueError(f"{loss} does not combine with a batch; y has shape {shape}")
        classes, _, numbers = as_labels(y, "y")
        if len(classes) < 2 or (len(classes) > 2 and not self.output_per_class):
            wanted = "two or more" if self.output_per_class else "two"
            raise ValueError(f"{loss} needs {wanted} classes, and y has {len(classes)}")
        if len(classes) > 2 and classes.dtype.kind == "f" and (classes != np.floor(classes)).any():
            raise ValueError(f"{loss} needs class labels, and y looks continuous")
        return numbers, classes


class _Logistic(_Classification):
    name = "logistic"

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        return np.asarray(2 * np.logaddexp(0, fitted[..., 0, :] * (1 - 2 * response)))


class _Multinomial(_Classification):
    name = "multinomial"
    output_per_class = True

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        own = fitted[..., response, np.arange(len(response))]
        return np.asarray(2 * (scipy.special.logsumexp(fitted, axis=-2) - own))


@dataclasses.dataclass(frozen=True)
class _Poisson(Loss):
    name = "poisson"
    stiffness: float = dataclasses.field(default=1.0, compare=False)

    def of(self, problem: Problem) -> Loss:
        return _Poisson(problem.mean_count or 1.0)

    def read(self, y: LabelsLike | DenseLike) -> tuple[Array, None]:
        counts = self._read_vector(y)
        _refuse_any(counts < 0, counts, "loss='poisson' needs counts, which are at least 0")
        return counts, None

    def counts(self, response: Array) -> Array:
        return response

    def gradient_norm(self, residual_norm: float, observations: float) -> float:
        return residual_norm * math.sqrt(self.stiffness)

    def prediction(self, linear: Array) -> Array:
        return np.asarray(np.exp(linear))

    def noise_level(self, linear: Array, response: Array, weights: Array, spare: float) -> float:
        # Real counts often vary more than Poisson's, which Pearson's statistic measures.
        means = np.exp(linear.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT))
        return math.sqrt(max(np.sum(weights * (response - means) ** 2 / means) / spare, 1))

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        counts = response.astype(DOUBLE)
        positive = np.where(counts > 0, counts, 1)
        excess = np.minimum(fitted[..., 0, :] - np.log(positive), _LARGEST_EXPONENT)
        terms = np.where(counts > 0, np.maximum(np.expm1(excess) - excess, 0), np.exp(excess))
        return np.asarray(2 * positive * terms)


@dataclasses.dataclass(frozen=True)
class _Cox(Loss):
    name = "cox"
    response_shape = (2,)
    compares_rows = True
    stiffness: float = dataclasses.field(default=1.0, compare=False)

    def of(self, problem: Problem) -> Loss:
        return _Cox(problem.mean_count or 1.0)

    def read(self, y: LabelsLike | DenseLike) -> tuple[Array, None]:
        if isinstance(y, np.ndarray) and y.dtype.names:
            # scikit-survival has the event first. The field that is boolean tells.
            records = y
            names = sorted(y.dtype.names, key=lambda name: records[name].dtype.kind == "b")
            y = np.stack([as_numbers(records[name], f"y[{name!r}]") for name in names], axis=-1)
        values = as_numbers(y, "y")
        if values.shape[1:] != self.response_shape:
            raise ValueError(
                f"loss='cox' needs y of shape (n, 2), time then event; y has shape {values.shape}"
            )
        require_finite(values, "y")
        odd = (values != 0) & (values != 1) & [False, True]
        _refuse_any(odd, values, "loss='cox' needs the time, then 1 for an event or 0 for none")
        return values, None

    def counts(self, response: Array) -> Array:
        return response[:, 1]

    def gradient_norm(self, residual_norm: float, observations: float) -> float:
        return min(residual_norm, math.sqrt(self.stiffness * observations))

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        logs, sets = fitted[..., 0, :], RiskSets(response, weights)
        return np.asarray(np.where(sets.events > 0, -2 * (sets.log_hazards(logs) + logs), 0))


@dataclasses.dataclass(frozen=True)
class _Huber(Loss):
    name = "huber"
    is_robust = True
    error_name = "Huber loss"
    delta: float = dataclasses.field(default=math.inf, compare=False)
    noise_std: float = dataclasses.field(default=1.0, compare=False)

    def of(self, problem: Problem) -> Loss:
        return _Huber(problem.huber_delta or math.inf, problem.robust_noise_std or 1.0)

    def read(self, y: LabelsLike | DenseLike) -> tuple[Array, None]:
        return self._read_vector(y), None

    def read_offset(self, value: object, rows: int, classes: Array | None) -> FloatArray:
        raise ValueError("offset does not combine with loss='huber'; subtract it from y")

    def misfit(self, residual_norm: Array | float, observations: float) -> FloatArray:
        # A column of noise lowers the deviance by E[clipped^2] / P(not clipped) on average, here
        # for normal errors. Over that, its fall is chi-squared, as a likelihood's is.
        bound = min(self.delta / self.noise_std, 10)
        inside = math.erf(bound / math.sqrt(2))
        clipped = float(scipy.special.gammainc(1.5, bound**2 / 2)) + bound**2 * (1 - inside)
        return super().misfit(residual_norm / self.noise_std, observations) * (inside / clipped)

    def gradient_norm(self, residual_norm: float, observations: float) -> float:
        return min(residual_norm, min(self.delta, self.noise_std) * math.sqrt(observations))

    def largest_held_out(self, response: Array) -> float:
        # That of an error of four deviations of y. Beyond, outliers would drown all else.
        spread = float(np.median(np.abs(response - np.median(response)))) * 1.4826
        error = 4 * max(spread, self.delta)
        return self.delta * (2 * error - self.delta)

    def noise_level(self, linear: Array, response: Array, weights: Array, spare: float) -> float:
        clipped = (response - linear).clip(-self.delta, self.delta)
        inside = spare - weights[np.abs(clipped) == self.delta].sum()
        return float(np.hypot.reduce(np.sqrt(weights) * clipped) / math.sqrt(max(inside, 1)))

    def pointwise(self, fitted: Array, response: Array, weights: Array | None = None) -> Array:
        errors = response - fitted[..., 0, :]
        clipped = errors.clip(-self.delta, self.delta)
        return np.asarray(clipped * (2 * errors - clipped))


def _refuse_any(bad: Array, values: Array, reason: str) -> None:
    if bad.any():
        index = first_position(bad)
        raise ValueError(f"y{position(index)} is {values[index]}; {reason}")


SQUARED, LOGISTIC, MULTINOMIAL = _Squared(), _Logistic(), _Multinomial()
POISSON, COX, HUBER = _Poisson(), _Cox(), _Huber()

LOSSES = {loss.name: loss for loss in (SQUARED, LOGISTIC, MULTINOMIAL, POISSON, COX, HUBER)}


def loss_named(name: object) -> Loss:
    """Return the description for a ``loss=`` argument. None means the default."""
    if name is None:
        return SQUARED
    if not isinstance(name, str) or name not in LOSSES:
        raise ValueError(f"loss must be one of {tuple(LOSSES)}; got {name!r}")
    return LOSSES[name]


def loss_of(problem: Problem) -> Loss:
    """Return the description of the loss that a result minimised."""
    return loss_named(problem.loss).of(problem)
