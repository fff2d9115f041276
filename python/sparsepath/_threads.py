"""How many threads a call uses, and threadpoolctl's handle on that."""

from typing import Any

import threadpoolctl

from sparsepath._arrays import as_count
from sparsepath._core import core


def usable_threads(n_threads: int | None) -> int:
    """Return `n_threads`, or by default what affinity, OMP_NUM_THREADS and threadpoolctl allow."""
    if n_threads is None:
        return int(core.default_threads())
    return as_count(n_threads, "n_threads", minimum=1)


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "sparsepath"
    filename_prefixes = ("_sparsepath_",)
    check_symbols = ("sparsepath_get_num_threads",)

    def get_num_threads(self) -> Any:
        return self.dynlib.sparsepath_get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.sparsepath_set_num_threads(num_threads)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)
