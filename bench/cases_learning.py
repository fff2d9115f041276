"""Dictionary learning: the time to reach a peer's error on held-out patches."""

from functools import cache

import numpy as np
from examples import photograph
from sklearn.decomposition import MiniBatchDictionaryLearning

import sparsepath
from sparsepath import estimators

from .case import Case, Contest, Disagreement, Peer
from .contests.spams_peer import spams

ATOMS, NONZEROS, TRAINING, BATCH = 256, 8, 100_000, 2048
# On these patches, SPAMS learns better atoms for OMP with an L1 penalty than with OMP itself.
PENALTY = 0.1


@cache
def patches():
    """Training and held-out patches as rows, less their means."""
    rows = photograph.to_patches(photograph.load() / 255).T
    rows = rows - rows.mean(axis=1, keepdims=True)
    rows = np.random.default_rng(0).permutation(rows[rows.any(axis=1)])
    return rows[:TRAINING], rows[TRAINING : TRAINING + 10_000]


def held_out_error(atoms):
    codes = sparsepath.omp(atoms.T, patches()[1].T, n_nonzero_coefs=NONZEROS)
    return np.linalg.norm(codes.residual_norm)


def learn(threads, is_done):
    """Feed the learner batch after batch, until ``is_done(atoms, batches)``."""
    learner = estimators.DictionaryLearner(ATOMS, n_nonzero_coefs=NONZEROS, n_threads=threads)
    batches = np.array_split(patches()[0], TRAINING // BATCH) * 10
    for count, batch in enumerate(batches, 1):
        if is_done(learner.partial_fit(batch).components_, count):
            break
    return learner.components_, count


def by_spams(threads):
    """One pass."""
    options = {"K": ATOMS, "lambda1": PENALTY, "batchsize": 512, "iter": TRAINING // 512}
    return spams.trainDL(patches()[0].T, numThreads=threads, verbose=False, **options).T


def by_scikit_learn(_):
    """A quarter of a pass, by coordinate descent, which is faster here than its default."""
    learner = MiniBatchDictionaryLearning(ATOMS, alpha=PENALTY, fit_algorithm="cd", random_state=0)
    for batch in np.array_split(patches()[0][: TRAINING // 4], 100):
        learner.partial_fit(batch)
    return learner.components_


def row(name, peer, target):
    def check(ours, theirs):
        if held_out_error(ours) > 1.001 * held_out_error(theirs):
            raise Disagreement("its held-out error is lower")

    def build(threads):
        goal = held_out_error(peer(threads))
        needed = learn(threads, lambda atoms, _: held_out_error(atoms) <= goal)[1]
        return Contest(
            lambda: learn(threads, lambda _, count: count == needed)[0],
            [Peer(name, lambda: peer(threads), check)],
        )

    return Case(f"DictionaryLearner, 64 x 256, to the held-out error of {name}", build, target)


CASES = [row("SPAMS", by_spams, 3), row("scikit-learn", by_scikit_learn, 10)]
