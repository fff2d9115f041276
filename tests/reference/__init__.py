"""The textbook algorithms in plain NumPy: no screening, no factor updates, no library code."""

from .bregman import bregman
from .classification import classifier_bregman, classifier_omp, deviance
from .inverse_scale_space import iss
from .pursuit import omp
from .scaling import Scaled, Trace

__all__ = [
    "Scaled",
    "Trace",
    "bregman",
    "classifier_bregman",
    "classifier_omp",
    "deviance",
    "iss",
    "omp",
]
