"""How many threads a call uses, and solves that run side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import threadpoolctl

from sparsepath._arrays import as_count
from sparsepath._core import core

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Below this many entries a solve is mostly Python, and threads only contend for the interpreter.
_SERIAL_ENTRIES = 20_000


def usable_threads(n_threads: int | None) -> int:
    """Return `n_threads`, or by default what affinity, OMP_NUM_THREADS and threadpoolctl allow."""
    if n_threads is None:
        return int(core.default_threads())
    return as_count(n_threads, "n_threads", minimum=1)


def run_jobs(
    work: Callable[[_Job, int], _Result],
    jobs: Sequence[_Job],
    shape: tuple[int, int],
    *,
    n_threads: int | None,
    progress: bool = False,
) -> list[_Result]:
    """Return ``[work(job, threads) for job in jobs]``, for solves on an X of this shape."""
    threads = usable_threads(n_threads)
    is_small = shape[0] * shape[1] < _SERIAL_ENTRIES
    workers = 1 if is_small else max(min(threads, len(jobs)), 1)
    pool = ThreadPoolExecutor(workers)
    try:
        results = (pool.map if workers > 1 else map)(work, jobs, [threads // workers] * len(jobs))
        if not progress:
            return list(results)
        from tqdm.auto import tqdm  # slow to import

        return list(tqdm(results, total=len(jobs)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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
