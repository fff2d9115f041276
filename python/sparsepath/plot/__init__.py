"""Pictures of paths and of recovery rates. Needs matplotlib: ``pip install sparsepath[plot]``.

Each function draws on `ax`, or on a new figure without one, and returns the Axes.
"""

from sparsepath.plot._paths import coefficients, dual
from sparsepath.plot._phase import phase_diagram

__all__ = ["coefficients", "dual", "phase_diagram"]
