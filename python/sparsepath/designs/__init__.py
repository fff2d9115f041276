"""Seeded test problems ``y = X @ coef + noise`` with a known sparse answer."""

from ._adversarial import omp_adversarial
from ._ensembles import gaussian, overcomplete_dct, partial_fourier, rademacher
from ._instance import Instance

__all__ = [
    "Instance",
    "gaussian",
    "omp_adversarial",
    "overcomplete_dct",
    "partial_fourier",
    "rademacher",
]
