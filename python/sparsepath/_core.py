"""Loads the build of the C++ core that suits this processor."""

import importlib
import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING

_BUILDS = {
    "baseline": "sparsepath._sparsepath_baseline",
    "x86-64-v3": "sparsepath._sparsepath_v3",
    "x86-64-v4": "sparsepath._sparsepath_v4",
}


def _choose() -> str:
    level = importlib.import_module("sparsepath._cpu").level()
    usable = [
        name for name in list(_BUILDS)[: level + 1] if importlib.util.find_spec(_BUILDS[name])
    ]
    chosen = os.environ.get("SPARSEPATH_ISA") or usable[-1]
    if chosen not in usable:
        raise ImportError(f"SPARSEPATH_ISA={chosen!r}, but this machine can run only {usable}")
    return chosen


_CHOSEN = _choose()
if TYPE_CHECKING:
    from sparsepath import _sparsepath_baseline as core
else:
    core = importlib.import_module(_BUILDS[_CHOSEN])

__all__ = ["core", "get_include", "instruction_set"]


def instruction_set() -> str:
    """Name the build in use: ``"baseline"``, ``"x86-64-v3"`` (AVX2) or ``"x86-64-v4"`` (AVX-512).

    The best one is picked at import; the environment variable ``SPARSEPATH_ISA`` forces another.
    """
    return _CHOSEN


def get_include() -> str:
    """Return the directory that holds the C++ headers, for a compiler's ``-I``."""
    return str(Path(core.__file__).parent / "include")
