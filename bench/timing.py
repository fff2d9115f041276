"""Time calls in turn, in one process, and measure their memory (Linux only)."""

import ctypes
import gc
import re
import time
from pathlib import Path

# A call shorter than SHORT_CALL is timed as a run of back-to-back calls that lasts about RUN.
SHORT_CALL = 1e-3
RUN = 20e-3


def pause():
    """Sleep until no thread of this process runs: BLAS and OpenMP threads spin after a call."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 1e-3:
            return


def timed(call, repeats=1):
    """Return the answer of `call` and its seconds, averaged over `repeats` calls in a row."""
    pause()
    start = time.perf_counter()
    for _ in range(repeats):
        answer = call()
    return answer, (time.perf_counter() - start) / repeats


def best_times(calls, first_times, *, fewest=3, most=9, budget=1.5):
    """Alternate between `calls` and return the best seconds of each.

    `first_times` are from the calls that gave the answers, and count as the first sample. A call
    leaves the rotation once it has `fewest` samples and has used `budget` seconds.
    """
    samples = [[seconds] for seconds in first_times]
    for _ in range(most - 1):
        for call, own in zip(calls, samples, strict=True):
            if len(own) < fewest or sum(own) < budget:
                best = min(own)
                own.append(timed(call, round(RUN / best) if best < SHORT_CALL else 1)[1])
    return [min(own) for own in samples]


def best_time(call):
    """The best seconds of a call that has no rival."""
    return best_times([call], [timed(call)[1]], most=5)[0]


def _status_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def peak_extra_bytes(call):
    """How far `call` raises the resident memory of the process, its answer included."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # Otherwise the call reuses freed pages unseen.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _status_bytes("VmRSS")
    call()
    return max(0, _status_bytes("VmHWM") - before)
