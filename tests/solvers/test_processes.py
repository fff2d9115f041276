"""Fork, Ctrl-C, failed allocations, progress bars and what happens at import."""

import platform
import sys
from pathlib import Path

import numpy as np
import pytest
from calls import EVERY, each_solver, regression, short_run
from reference.agreement import assert_identical

import sparsepath

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, rlimits or /proc")


@on_linux
def test_a_forked_child_can_solve(in_fresh_python):
    assert in_fresh_python("""
        import os, signal
        import numpy as np, sparsepath

        rng = np.random.default_rng(0)
        X, Y = rng.standard_normal((400, 4000)), rng.standard_normal((400, 40))
        design = sparsepath.Design(X)

        def solve():
            path = sparsepath.iss_path(X, Y[:, 0], max_steps=20, n_threads=2)
            codes = sparsepath.omp(design, Y, n_nonzero_coefs=5, n_threads=2)
            return path.coef.sum(), codes.coef.sum()

        expected = solve()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(solve() != expected)
        answer = os.wait()[1] == 0
    """)


@on_linux
def test_a_child_forked_while_a_cache_is_built_can_solve(in_fresh_python):
    assert in_fresh_python("""
        import os, signal, threading, time
        import numpy as np, sparsepath

        rng = np.random.default_rng(0)
        X, Y = rng.standard_normal((1000, 3000)), rng.standard_normal((1000, 400))
        design, children = sparsepath.Design(X), []
        coder = threading.Thread(
            target=lambda: sparsepath.omp(design, Y, n_nonzero_coefs=10, n_threads=1)
        )
        coder.start()
        while len(children) < 4:  # nearly all of that call builds the Gram matrix
            time.sleep(0.02)
            children.append(os.fork())
            if children[-1] == 0:
                signal.alarm(60)
                os._exit(len(sparsepath.omp(design, Y[:, 0], n_nonzero_coefs=10).support) != 10)
        answer = all(os.waitpid(child, 0)[1] == 0 for child in children)
    """)


LONG_SOLVES = {
    "omp": "omp(X, y, n_nonzero_coefs=2500)",
    "ols": "omp(X, y, n_nonzero_coefs=2500, rule='ols')",
    "included": "omp(X, y, n_nonzero_coefs=2500, include=range(2400))",
    "batch": "omp(X[:200, :1000], X[:200], n_nonzero_coefs=190)",
    "large_batch": "omp(X, X[:, :2000] + 1, n_nonzero_coefs=500)",
    "mask": "omp(X[:200, :1000], X[:200], n_nonzero_coefs=150, mask=X[:200] < 1)",
    "joint": "omp(X, X[:, :500] ** 2, n_nonzero_coefs=2500, joint=True)",
    "gram": "omp_gram(np.eye(1000), X[:1000], n_nonzero_coefs=1000)",
    "multinomial": "omp(X, np.arange(2500) % 20, n_nonzero_coefs=2500, loss='multinomial')",
    "iss": "iss_path(X, y)",
    "lasso": "lasso_path(X, y)",
    "lasso_point": "lasso(X, y, alpha=1e-5)",
    "group_lasso": "lasso(X, y, max_residual_norm=0, groups=np.arange(5000) // 2)",
    "lasso_batch": "lasso(X[:200, :1000], X[:200], alpha=1e-5)",
    "nnls": "nnls(X[:500, :1000], X[:500])",
    "lb": "lb_path(X[:400], y[:400], kappa=1e5, max_steps=9 * 10**7)",
    "logistic_lb": "lb_path(X, y > 0, loss='logistic', max_steps=10**7)",
    "flow": "linearized_iss_path(X, y)",
}


@pytest.fixture(scope="module")
def delays(in_fresh_python):
    """Seconds from SIGINT to KeyboardInterrupt; None if the solve ended first."""
    return in_fresh_python(f"""
        import signal, threading, time
        import numpy as np
        from sparsepath import *

        signal.signal(signal.SIGINT, signal.default_int_handler)
        rng = np.random.default_rng(0)
        X, y = rng.standard_normal((2500, 5000)), rng.standard_normal(2500)
        answer = dict.fromkeys({list(LONG_SOLVES)})
        for name, call in {LONG_SOLVES}.items():
            solve = eval("lambda: " + call)
            timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
            due = time.monotonic() + 0.2
            timer.start()
            try:
                solve()
                timer.cancel()
            except KeyboardInterrupt:
                answer[name] = time.monotonic() - due
        assert len(omp(X, y, n_nonzero_coefs=3).support) == 3
    """)


@pytest.mark.parametrize("name", LONG_SOLVES)
def test_ctrl_c_is_heard_within_half_a_second(name, delays):
    assert delays[name] is not None
    assert delays[name] < 0.5


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "omp(X[:64], X[64:128], n_nonzero_coefs=20, n_threads=4)",
        "omp_path(X, X[:, 0] ** 2, n_nonzero_coefs=300, n_threads=4)",
        "iss_path(X, X[:, 0] ** 2, max_steps=300, n_threads=4)",
    ],
)
def test_a_failed_allocation_is_a_memory_error(call, in_fresh_python):
    """The address space is widened in stages, so that allocations fail at different places."""
    outcomes = in_fresh_python(
        f"""
        import resource
        import numpy as np
        from sparsepath import *

        X = np.random.default_rng(0).standard_normal((1000, 2000))
        omp(X[:9, :9], X[:9, :9], n_nonzero_coefs=1)
        unlimited = resource.getrlimit(resource.RLIMIT_AS)
        answer = []
        for megabytes in (0.5, 2, 5, 9, 12, 18, 27, 35, 45, 60, 4000):
            with open("/proc/self/statm") as status:
                used = int(status.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + int(megabytes * 2**20), unlimited[1]))
            try:
                answer.append(float({call}.residual_norm.sum()))
            except MemoryError:
                answer.append(None)
            resource.setrlimit(resource.RLIMIT_AS, unlimited)
        """,
        OPENBLAS_NUM_THREADS="1",
    )
    assert outcomes[0] is None
    assert outcomes[-1] is not None
    assert set(outcomes) == {None, outcomes[-1]}


@each_solver(EVERY)
def test_progress_draws_a_bar_and_changes_nothing(solver, capfd):
    X, y = regression()
    quiet = short_run(solver, X, y)
    assert capfd.readouterr() == ("", "")
    assert_identical(short_run(solver, X, y, progress=True), quiet)
    output = capfd.readouterr()
    assert output.out == ""
    assert "/s" in output.err


def test_progress_from_the_gram_matrix(capfd):
    sparsepath.omp_gram(np.eye(3), np.ones((3, 40)), n_nonzero_coefs=2, progress=True)
    assert "/40" in capfd.readouterr().err


def test_import_loads_no_optional_package(in_fresh_python):
    loaded = in_fresh_python("import sys, sparsepath; answer = list(sys.modules)")
    assert not {"sklearn", "matplotlib", "pandas"} & set(loaded)


ASK_BUILD = """
    try:
        import sparsepath
        answer = sparsepath.instruction_set()
    except (ImportError, ValueError) as error:
        answer = str(error)
"""
NEEDED_FLAGS = {
    "x86-64-v3": {"avx2", "fma"},
    "x86-64-v4": {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512_vnni"},
}


@on_linux
@pytest.mark.skipif(platform.machine() != "x86_64", reason="other processors have one build")
def test_the_widest_build_that_the_processor_runs_is_chosen(in_fresh_python):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    runnable = ["baseline", *(name for name, needed in NEEDED_FLAGS.items() if needed <= flags)]
    assert in_fresh_python(ASK_BUILD, SPARSEPATH_ISA=None) == runnable[-1]
    for name in runnable:
        assert in_fresh_python(ASK_BUILD, SPARSEPATH_ISA=name) == name


def test_an_unknown_build_is_refused_with_the_choices(in_fresh_python):
    message = in_fresh_python(ASK_BUILD, SPARSEPATH_ISA="pentium")
    assert all(word in message for word in ("SPARSEPATH_ISA", "pentium", "baseline"))
