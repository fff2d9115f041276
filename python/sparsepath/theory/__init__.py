"""The papers' bounds, each with its hypotheses checked.

The bounds for inverse scale space and Bregman are undefined where a hypothesis fails: they return
a float or raise `HypothesisError`. Those for OMP rarely apply at practical sizes: they return a
`Guarantee`, which lists every hypothesis and gives up its value only if all hold.
"""

from sparsepath._stored import publish
from sparsepath.theory._gaussian import gaussian_generalization_error, gaussian_support_recovery
from sparsepath.theory._greedy import (
    omp_generalization_error,
    omp_support_recovery,
    omp_training_error,
)
from sparsepath.theory._guarantee import Guarantee, Hypothesis, HypothesisError
from sparsepath.theory._inclusion import (
    bregman_coef_bound,
    bregman_stopping_time,
    iss_best_error,
    iss_beta_min,
    iss_stopping_error,
    iss_stopping_time,
    lasso_bias,
    mean_path_beta_min,
)
from sparsepath.theory._lower import (
    adversarial_condition_bound,
    adversarial_condition_number,
    adversarial_eigenvalues,
    adversarial_gamma,
    adversarial_iss_knots,
    omp_noiseless_lower_bound,
    omp_noisy_lower_bound,
)
from sparsepath.theory._thresholds import correlation_threshold, residual_threshold

__all__ = [
    "Guarantee",
    "Hypothesis",
    "HypothesisError",
    "adversarial_condition_bound",
    "adversarial_condition_number",
    "adversarial_eigenvalues",
    "adversarial_gamma",
    "adversarial_iss_knots",
    "bregman_coef_bound",
    "bregman_stopping_time",
    "correlation_threshold",
    "gaussian_generalization_error",
    "gaussian_support_recovery",
    "iss_best_error",
    "iss_beta_min",
    "iss_stopping_error",
    "iss_stopping_time",
    "lasso_bias",
    "mean_path_beta_min",
    "omp_generalization_error",
    "omp_noiseless_lower_bound",
    "omp_noisy_lower_bound",
    "omp_support_recovery",
    "omp_training_error",
    "residual_threshold",
]
publish(__name__)
