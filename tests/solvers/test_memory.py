"""Memory follows the job: X is not copied, paths are sparse, and nothing leaks."""

import pickle
import sys
import textwrap

import numpy as np
import pytest
from calls import PATHS, each_solver, regression
from numpy.testing import assert_array_equal
from reference.agreement import assert_close

import sparsepath

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

METER = """
import ctypes, tempfile
import numpy as np
from scipy import sparse
from sparsepath import *

ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)  # PR_SET_THP_DISABLE: huge pages blur the readings
rng = np.random.default_rng(0)
omp(np.eye(3), np.eye(3), n_nonzero_coefs=1)

def megabytes(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field)) / 1000

def peak(solve, *data, **options):
    ctypes.CDLL(None).malloc_trim(0)
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    before = megabytes("VmRSS")
    solve(*data, n_threads=2, **options)
    return megabytes("VmHWM") - before

def mapped(array):
    copy = np.memmap(tempfile.TemporaryFile(), array.dtype, "w+", shape=array.shape)
    copy[:] = array
    return copy
"""


@pytest.fixture(scope="module")
def measure(in_fresh_python):
    """Run code in which `peak(solve, ...)` is the rise of resident memory in a call, in MB."""
    return lambda code: in_fresh_python(METER + textwrap.dedent(code))


def test_extra_memory_stays_under_sixty_percent_of_x(measure):
    """Every X here takes 80 MB. The 16-bit sketch alone is half of a float32 X, which gets 70%."""
    shares = measure("""
        X = rng.standard_normal((1000, 10_000))
        y = X[:, :50].sum(axis=1) + rng.standard_normal(1000)
        options = dict(fit_intercept=True, sample_weight=rng.random(1000), include=[70])
        single = np.hstack([X, X[::-1]], dtype=np.float32)
        answer = {}
        for name, stored, signal in [
            ("row-major", X, y),
            ("column-major", np.asfortranarray(X), y),
            ("float32", single, y),
            ("memmap", mapped(X), y),
            ("float32 memmap", mapped(single), y),
            ("float16 memmap", mapped(np.tile(X.astype(np.float16), 4)), y),
            ("int16 memmap", mapped(np.tile((1000 * X).astype(np.int16), 4)), y),
        ]:
            for solve, limit in [
                (omp, dict(n_nonzero_coefs=50)),
                (iss_path, dict(max_steps=200)),
                (lasso_path, dict(max_steps=100, **options)),
                (lb_path, dict(n_nonzero_coefs=50, positive=True)),
            ][: 1 if stored.itemsize == 2 else 4]:
                share = peak(solve, stored, signal, **limit) * 1e6 / stored.nbytes
                answer[f"{solve.__name__}, {name}"] = share
    """)
    for name, share in shares.items():
        assert share < (0.7 if name.endswith("float32") else 0.6), name


def test_many_columns_need_only_a_few_megabytes(measure):
    used, support = measure("""
        X = rng.standard_normal((10, 200_000))
        used = peak(omp, X, X[:, 5], max_residual_norm=1e-8)
        answer = used, omp(X, X[:, 5], max_residual_norm=1e-8).support.tolist()
    """)
    assert support == [5]
    assert used < 24


def test_a_batch_needs_no_memory_beyond_its_codes(measure):
    """Y takes 512 bytes a signal, and the result under 80."""
    for few, many in measure("""
        X, Y = rng.standard_normal((64, 64)), rng.standard_normal((64, 100_000))
        answer = [
            [peak(omp, X, store(Y[:, :m].copy()), n_nonzero_coefs=1) for m in (20_000, 100_000)]
            for store in (np.asarray, np.asfortranarray, mapped, lambda Y: mapped(Y.astype("i2")))
        ]
    """):
        assert (many - few) * 1e6 / 80_000 < 160


def test_a_large_dictionary_gets_no_gram_matrix(measure):
    used = measure("""
        X, Y = rng.standard_normal((64, 100_000)), rng.standard_normal((64, 100))
        answer = peak(omp, X, Y, n_nonzero_coefs=3)
    """)
    assert used < 150


def test_a_huge_sparse_design_is_never_made_dense(measure):
    total, found = measure("""
        n, p, each = 100_000, 1_000_000, 10
        rows = rng.integers(n // each, size=(p, each), dtype=np.int32)
        rows += np.arange(0, n, n // each, dtype=np.int32)
        starts = np.arange(0, p * each + 1, each, dtype=np.int32)
        X = sparse.csc_array((rng.uniform(1, 2, p * each), rows.ravel(), starts), (n, p))
        y = X[:, ::10_000].sum(axis=1) + 3
        fit = omp(X, y, n_nonzero_coefs=100, fit_intercept=True)
        answer = megabytes("VmHWM"), sorted(fit.support.tolist())
    """)
    assert found == list(range(0, 1_000_000, 10_000))
    assert total < 1000


def test_nothing_grows_over_a_hundred_thousand_calls(measure):
    growth = measure("""
        X, y = rng.standard_normal((4, 6)), rng.standard_normal(4)
        design, bad = Design(X), np.where(X > 1, np.nan, X)

        def refused():
            try:
                omp(bad, y, n_nonzero_coefs=2)
            except ValueError:
                return
            raise AssertionError

        calls = [
            *[lambda: omp(design, y, n_nonzero_coefs=2)] * 40,
            *[lambda: omp(X, y, n_nonzero_coefs=2)] * 3,
            lambda: omp(X, X, n_nonzero_coefs=2),
            lambda: omp_gram(np.eye(4), y, n_nonzero_coefs=2),
            lambda: iss_path(X, y),
            lambda: lasso_path(X, y),
            lambda: lb_path(X, y, max_steps=50),
            lambda: linearized_iss_path(X, y, max_steps=2),
            refused,
        ]

        def resident_after(rounds):
            for _ in range(rounds):
                for call in calls:
                    call()
            return megabytes("VmRSS")

        warm = resident_after(100)
        answer = resident_after(100_000 // len(calls)) - warm
    """)
    assert growth < 0.5


@each_solver(PATHS)
def test_a_paths_size_follows_its_non_zeros(solver):
    path = PATHS[solver](*regression(30, 50_000), n_nonzero_coefs=20)
    assert len(path) > 15
    assert len(pickle.dumps(path)) < 100 * path.coef.nnz + 32 * 50_000


@pytest.mark.parametrize("order", ["C", "F"])
def test_more_than_two_to_the_31_entries(order):
    """Pages that are never written are never backed, so this X costs almost no memory."""
    n, p = 2**15 + 8, 2**16 + 8
    X, y = np.zeros((n, p), np.float32, order), np.zeros(n, np.float32)
    X[0, 0], X[-2, -1], X[-1, -3] = 1, 2, 4
    y[[0, -2, -1]] = 1, 6, 8
    fit = sparsepath.omp(X, y, n_nonzero_coefs=1)
    assert_array_equal(fit.support, [p - 3])
    assert_close(fit.coef[p - 3], 2, 1e-6)
