"""What `certify` must know of a loss besides its description. A new loss adds one entry."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from sparsepath._losses import LOGISTIC, MULTINOMIAL, Loss
from sparsepath._typing import Array


class Likelihood(NamedTuple):
    """A loss whose gradient in the linear predictor is the predicted mean minus the target."""

    mean: Callable[[Array], Array]  # of predictors with the outputs on their last axis
    covariance: Callable[[Array], Array]  # the mean's (n, C, C) derivative, from (n, C) means


def _class_covariance(chances: Array) -> Array:
    return np.asarray(chances[:, :, None] * (np.eye(chances.shape[1]) - chances[:, None, :]))


LIKELIHOODS: dict[Loss, Likelihood] = {
    LOGISTIC: Likelihood(expit, _class_covariance),
    MULTINOMIAL: Likelihood(lambda logits: softmax(logits, axis=-1), _class_covariance),
}
