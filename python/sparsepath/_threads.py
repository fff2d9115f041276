"""How many threads a call uses, and solves that run side by side."""

import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import threadpoolctl

from sparsepath._arrays import as_count
from sparsepath._core import core
from sparsepath._typing import Count

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Below this many entries a solve is mostly Python, and threads only contend for the interpreter.
_SERIAL_ENTRIES = 20_000


def usable_threads(n_threads: Count | None) -> int:
    """Return `n_threads`, or for None and -1 all that the system and threadpoolctl allow."""
    if n_threads is None or n_threads == -1:
        return core.default_threads()
    return as_count(n_threads, "n_threads", minimum=1)


def run_jobs(
    work: Callable[[_Job, int], _Result],
    jobs: Sequence[_Job],
    shape: tuple[int, int],
    *,
    n_threads: Count | None,
    progress: bool = False,
) -> list[_Result]:
    """Return ``[work(job, threads) for job in jobs]``, for solves on an X of this shape.

    An error in any job, or Ctrl-C, cancels the other solves. No thread outlives the call.
    """
    threads = usable_threads(n_threads)
    n_workers = 1 if shape[0] * shape[1] < _SERIAL_ENTRIES else min(threads, len(jobs))
    if n_workers <= 1:
        return [work(job, threads) for job in _counted(jobs, progress)]

    pending, results = enumerate(list(jobs)), {}
    outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
    cancellation = core.Cancellation()

    def serve() -> None:
        cancellation.watch()
        try:
            for index, job in pending:
                cancellation.check()
                results[index] = work(job, threads // n_workers)
                outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    # The interpreter waits at exit for an executor's threads, even if a daemon started them.
    workers = [threading.Thread(target=serve) for _ in range(n_workers)]
    try:
        for worker in workers:
            worker.start()
        for _ in _counted(jobs, progress):
            if (error := outcomes.get()) is not None:
                raise error
    finally:
        cancellation.cancel()
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join()
    return [results[index] for index in range(len(jobs))]


def _counted(jobs: Sequence[_Job], progress: bool) -> Iterable[_Job]:
    if not progress:
        return jobs
    from tqdm.auto import tqdm  # slow to import

    return tqdm(jobs)


class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "sparsepath"
    filename_prefixes = ("_sparsepath_",)
    check_symbols = ("sparsepath_get_num_threads",)

    def get_num_threads(self) -> int:
        return int(self.dynlib.sparsepath_get_num_threads())

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.sparsepath_set_num_threads(num_threads)

    def get_version(self) -> None:
        return None


threadpoolctl.register(_Controller)
