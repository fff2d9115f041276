"""One description of each loss. Other code asks these, and never compares a loss's name.

A linear predictor, `fitted`, has the shape (..., outputs, rows). There is one output, or one for
each class.
"""

import abc

import numpy as np
import scipy

from sparsepath._arrays import as_array, as_labels, as_numbers
from sparsepath._problem import Problem
from sparsepath._typing import Array, FloatArray, LabelsLike


class Loss(abc.ABC):
    """A loss whose `residual_norm` is the root of its deviance, unless it says otherwise."""

    name: str
    is_least_squares = False  # so fits are linear in y, and errors have y's units
    has_classes = False
    output_per_class = False
    error_name = "deviance"

    def read(self, y: LabelsLike) -> tuple[Array, Array | None]:
        """Return y as the core takes it, and the classes that its numbers stand for, if any."""
        return as_numbers(y, "y", allow_complex=True, convert=False), None

    def misfit(self, residual_norm: Array | float, observations: float) -> FloatArray:
        """Return minus twice the log-likelihood, up to a constant."""
        return np.asarray(np.square(residual_norm, dtype=np.float64))

    @abc.abstractmethod
    def pointwise(self, fitted: Array, response: Array) -> Array:
        """Return each row's term of ``residual_norm**2``, for a response as `read` gives it."""


class _Squared(Loss):
    name = "squared"
    is_least_squares = True
    error_name = "squared error"

    def misfit(self, residual_norm: Array | float, observations: float) -> FloatArray:
        return np.asarray(2 * observations * np.log(residual_norm, dtype=np.float64))

    def pointwise(self, fitted: Array, response: Array) -> Array:
        return np.asarray(np.abs(fitted[..., 0, :] - response) ** 2)


class _Classification(Loss):
    has_classes = True

    def read(self, y: LabelsLike) -> tuple[Array, Array]:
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

    def pointwise(self, fitted: Array, response: Array) -> Array:
        return np.asarray(2 * np.logaddexp(0, fitted[..., 0, :] * (1 - 2 * response)))


class _Multinomial(_Classification):
    name = "multinomial"
    output_per_class = True

    def pointwise(self, fitted: Array, response: Array) -> Array:
        own = fitted[..., response, np.arange(len(response))]
        return np.asarray(2 * (scipy.special.logsumexp(fitted, axis=-2) - own))


SQUARED, LOGISTIC, MULTINOMIAL = _Squared(), _Logistic(), _Multinomial()

LOSSES = {loss.name: loss for loss in (SQUARED, LOGISTIC, MULTINOMIAL)}


def loss_named(name: object) -> Loss:
    """Return the description for a ``loss=`` argument. None means the default."""
    if name is None:
        return SQUARED
    if not isinstance(name, str) or name not in LOSSES:
        raise ValueError(f"loss must be one of {tuple(LOSSES)}; got {name!r}")
    return LOSSES[name]


def loss_of(problem: Problem) -> Loss:
    """Return the description of the loss that a result minimised."""
    return loss_named(problem.loss)
