"""Seeded test problems ``y = X @ coef + noise`` with a known sparse answer."""

from sparsepath._stored import publish
from sparsepath.designs._adversarial import omp_adversarial
from sparsepath.designs._ensembles import gaussian, overcomplete_dct, partial_fourier, rademacher
from sparsepath.designs._instance import Instance

__all__ = [
    "Instance",
    "gaussian",
    "omp_adversarial",
    "overcomplete_dct",
    "partial_fourier",
    "rademacher",
]
publish(__name__)
