"""The machine: its BLAS kernels, its measured limits, and a row's distance from them."""

import platform
import re
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import sparsepath

from .table import duration, print_header, print_row
from .timing import best_time

SKETCH_ENTRY_BYTES = 2


def describe():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{model[1] if model else platform.machine()}, Python {platform.python_version()}, "
        f"NumPy {np.__version__}, sparsepath on {sparsepath.instruction_set()}."
    )
    kernels = [
        f"{Path(pool['filepath']).parent.stem}: {pool['internal_api']} {pool['version']} "
        f"({pool.get('architecture', 'its own choice')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]
    print("BLAS kernels: " + "; ".join(sorted(kernels)) + ".")


def bandwidth():
    """Bytes a second that BLAS reads from a matrix far larger than any cache."""
    matrix, vector = np.ones((32768, 2048)), np.ones(2048)
    return matrix.nbytes / best_time(lambda: matrix @ vector)


def arithmetic_rate(dtype):
    """Multiply-adds a second in a large BLAS matrix product."""
    left, right = np.ones((2, 2048, 2048), dtype)
    return 2048**3 / best_time(lambda: left @ right)


def print_distances(rows, threads=2):
    """Compare each `Measurement` with the time that memory, or arithmetic, alone would take."""
    with threadpool_limits(threads):
        speed = bandwidth()
        rates = {np.dtype(dtype): arithmetic_rate(dtype) for dtype in (np.float64, np.float32)}
    print(
        f"\nMeasured limits on {threads} threads: {speed / 1e9:.1f} GB/s; "
        + " and ".join(f"{rate / 1e9:.0f} G multiply-adds/s in {t}" for t, rate in rates.items())
        + ". In brackets, our time as a multiple of each floor: below 1, that work is avoided."
    )
    print_header(
        ["Problem", "sparsepath", "One read of X", "The reads we make", "Textbook arithmetic"]
    )
    for row in rows:
        one_read = our_reads = None
        if row.work is not None:
            passes, sketch_passes = row.work
            one_read = row.x_bytes / speed
            sketch_share = SKETCH_ENTRY_BYTES / row.x_dtype.itemsize
            our_reads = one_read * (passes + sketch_share * sketch_passes)
        floors = [one_read, our_reads, row.multiply_adds / rates[row.x_dtype]]
        cells = [f"{duration(f)} ({row.seconds / f:.2f}x)" if f else "" for f in floors]
        print_row([row.case.name, duration(row.seconds), *cells])
