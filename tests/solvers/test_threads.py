"""Threads change no bit, and there are only as many as the user allows."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from calls import EVERY, each_solver, regression, short_run
from reference.agreement import assert_identical
from reference.storage import STORAGE

import sparsepath

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def assert_any_count_agrees(solve):
    serial = solve(1)
    for n_threads in (2, 5):
        assert_identical(solve(n_threads), serial)


@pytest.fixture(scope="module", params=[(301, 4001), (9001, 131)], ids=["wide", "tall"])
def large(request):
    return regression(*request.param, 12, design="mostly_zero")


@each_solver(EVERY)
@pytest.mark.parametrize("storage", ["row_major", "column_major", "csc_array"])
def test_the_thread_count_changes_no_bit(solver, storage, large):
    X, y = STORAGE[storage](large[0]), large[1]
    defaults = {"kappa": None, "step": None} if solver == "lb" else {}
    assert_any_count_agrees(
        lambda count: short_run(solver, X, y, fit_intercept=True, n_threads=count, **defaults)
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("variant", ["omp", "ols", "mask", "joint", "gram", "complex"])
def test_nor_of_a_long_batch(variant, dtype, rng):
    X, Y = rng.standard_normal((33, 100), dtype), rng.standard_normal((33, 3001), dtype)
    solve, data, options = {
        "omp": (sparsepath.omp, (X, Y), {}),
        "ols": (sparsepath.omp, (X, Y), {"rule": "ols"}),
        "mask": (sparsepath.omp, (X, Y), {"mask": Y < 1}),
        "joint": (sparsepath.omp, (X, Y), {"joint": True}),
        "gram": (sparsepath.omp_gram, (X.T @ X, X.T @ Y), {"y_squared_norm": (Y**2).sum(axis=0)}),
        "complex": (sparsepath.omp, (X + 1j * X[::-1], Y), {}),
    }[variant]
    assert_any_count_agrees(lambda n: solve(*data, n_nonzero_coefs=5, n_threads=n, **options))


@each_solver(["omp", "lb"])
@pytest.mark.parametrize("loss", ["logistic", "multinomial"])
def test_nor_of_a_classifier(solver, loss, large):
    X, labels = large[0], large[1] > 0
    longer = {"step": 1 / 16, "max_steps": 150} if solver == "lb" else {}
    assert_any_count_agrees(
        lambda n: short_run(solver, X, labels, loss=loss, n_threads=n, **longer)
    )


def test_python_threads_share_one_fresh_design(large):
    X, y = large
    expected = [short_run(solver, sparsepath.Design(X), y) for solver in EVERY]
    design = sparsepath.Design(X)
    with ThreadPoolExecutor(7) as pool:
        results = list(pool.map(lambda solver: short_run(solver, design, y), EVERY * 3))
    for result, alone in zip(results, expected * 3, strict=True):
        assert_identical(result, alone)


def test_a_long_solve_does_not_block_others_on_its_design(in_fresh_python):
    assert in_fresh_python("""
        import os, threading, time
        import numpy as np, sparsepath

        rng = np.random.default_rng(0)
        design, y = sparsepath.Design(rng.standard_normal((300, 600))), rng.standard_normal(300)
        endless = dict(loss="logistic", max_steps=10**8 - 1, n_threads=1)
        other = threading.Thread(target=sparsepath.lb_path, args=(design, y > 0), kwargs=endless)
        other.start()
        time.sleep(0.1)
        sizes = [len(sparsepath.omp(design, y, n_nonzero_coefs=k).support) for k in range(9)]
        print(int(sizes == list(range(9)) and other.is_alive()), flush=True)
        os._exit(0)
    """)


COUNT_THREADS = """
    import os, threading
    import numpy as np, threadpoolctl, sparsepath

    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((64, 256)), rng.standard_normal((20_000, 64)).T

    def threads_used(**options):
        before, seen = set(os.listdir("/proc/self/task")), [1]
        options["n_nonzero_coefs"] = 16
        caller = threading.Thread(target=sparsepath.omp, args=(X, Y), kwargs=options)
        caller.start()
        while caller.is_alive():
            seen.append(len(set(os.listdir("/proc/self/task")) - before))
            caller.join(0.001)
        return max(seen)
"""


@on_linux
def test_affinity_and_threadpoolctl_limit_the_default(in_fresh_python):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    script = """
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[:2])
    answer = {"two cores": threads_used(), "three asked": threads_used(n_threads=3)}
    with threadpoolctl.threadpool_limits(1):
        answer["limited"] = threads_used()
    answer["limit lifted"] = threads_used()
    os.sched_setaffinity(0, cores[:1])
    answer["one core"] = threads_used()
    """
    counts = in_fresh_python(COUNT_THREADS + script, OMP_NUM_THREADS=None)
    assert counts == {
        "two cores": 2,
        "three asked": 3,
        "limited": 1,
        "limit lifted": 2,
        "one core": 1,
    }


@on_linux
def test_omp_num_threads_limits_the_default(in_fresh_python):
    script = COUNT_THREADS + "\n    answer = [threads_used(), threads_used(n_threads=2)]"
    assert in_fresh_python(script, OMP_NUM_THREADS="1") == [1, 2]
