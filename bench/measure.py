"""Run one case: check the answers, then take the times."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from threadpoolctl import threadpool_limits

from .case import Case, Disagreement
from .timing import best_times, peak_extra_bytes, timed


@dataclass(frozen=True)
class Measurement:
    case: Case
    seconds: float
    peer_seconds: dict[str, float]  # only peers whose answer agrees
    disagreements: dict[str, str]
    work: tuple[float, float] | None  # reads of X, and of its sketch
    extra_bytes: int
    x_bytes: int | None
    x_dtype: np.dtype | None
    multiply_adds: float | None

    @property
    def ratio(self):
        """The fastest agreeing peer's time over ours, or None if no peer agrees."""
        return min(self.peer_seconds.values()) / self.seconds if self.peer_seconds else None


def _stored_bytes(X):
    if scipy.sparse.issparse(X):
        return X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    return X.nbytes if isinstance(X, np.ndarray) else None


def measure(case, **sampling):
    """Measure `case`. `sampling` goes to `best_times`."""
    with threadpool_limits(case.threads):
        contest = case.build(case.threads)
        answer, seconds = timed(contest.ours)
        agreeing, first_times, disagreements = [], [seconds], {}
        for peer in contest.peers:
            theirs, seconds = timed(peer.call)
            try:
                peer.check(answer, theirs)
            except Disagreement as error:
                disagreements[peer.name] = str(error)
            else:
                agreeing.append(peer)
                first_times.append(seconds)
        calls = [contest.ours, *(peer.call for peer in agreeing)]
        seconds, *others = best_times(calls, first_times, **sampling)
        extra_bytes = peak_extra_bytes(contest.ours)
    return Measurement(
        case=case,
        seconds=seconds,
        peer_seconds={peer.name: best for peer, best in zip(agreeing, others, strict=True)},
        disagreements=disagreements,
        work=getattr(answer, "work", None),
        extra_bytes=extra_bytes,
        x_bytes=_stored_bytes(contest.X),
        x_dtype=getattr(contest.X, "dtype", None),
        multiply_adds=contest.multiply_adds,
    )
