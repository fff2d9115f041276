"""What is true of this X, or of this result."""

from sparsepath._stored import publish
from sparsepath.diagnostics._bracket import Bracket
from sparsepath.diagnostics._certify import certify, violations
from sparsepath.diagnostics._coherence import mutual_coherence
from sparsepath.diagnostics._dual import dual
from sparsepath.diagnostics._noise import estimate_noise_std
from sparsepath.diagnostics._phase import RecoveryRates, recovery_rates
from sparsepath.diagnostics._recovery import (
    Recovery,
    generalization_error,
    oracle_estimator,
    path_auc,
    recovery,
    steps_to_recovery,
)
from sparsepath.diagnostics._restricted import (
    restricted_condition_number,
    restricted_convexity,
    restricted_smoothness,
)
from sparsepath.diagnostics._support import irrepresentable_margin, omp_gamma, support_convexity

__all__ = [
    "Bracket",
    "Recovery",
    "RecoveryRates",
    "certify",
    "dual",
    "estimate_noise_std",
    "generalization_error",
    "irrepresentable_margin",
    "mutual_coherence",
    "omp_gamma",
    "oracle_estimator",
    "path_auc",
    "recovery",
    "recovery_rates",
    "restricted_condition_number",
    "restricted_convexity",
    "restricted_smoothness",
    "steps_to_recovery",
    "support_convexity",
    "violations",
]
publish(__name__)
