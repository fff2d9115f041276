"""No solve outlives the call that started it, or the interpreter."""

import signal
import threading

import numpy as np
import pytest

import sparsepath
from sparsepath._threads import run_jobs

X = np.random.default_rng(0).standard_normal((300, 1000))


def endless(*_):
    while True:
        sparsepath.lb_path(X, X[:, 0] > X[::-1, 1], loss="logistic", max_steps=10**7, n_threads=1)


def nested(*_):
    run_jobs(endless, [0, 1], X.shape, n_threads=2)


def fail():
    raise ZeroDivisionError


def interrupt():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.mark.parametrize("other", [endless, nested])
@pytest.mark.parametrize(
    ("end", "error"), [(fail, ZeroDivisionError), (interrupt, KeyboardInterrupt)]
)
def test_one_job_ends_the_others(other, end, error):
    def last():
        threading.Event().wait(0.1)
        end()

    before = set(threading.enumerate())
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error):
            run_jobs(lambda job, _: job(), [other, last], X.shape, n_threads=2)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert set(threading.enumerate()) <= before
    assert len(sparsepath.omp(X, X[:, 0], n_nonzero_coefs=1).support) == 1


@pytest.mark.parametrize(
    "call",
    [
        "iss_path(X, y, max_steps=5)",
        "iss_path(X, y, progress=True)",
        "omp(operator, y, n_nonzero_coefs=200, column_norms=17.0)",
        "stability_selection(lb_path, X, y > 0, loss='logistic', max_steps=10**7, n_threads=2)",
    ],
)
def test_the_interpreter_exits_while_a_daemon_solves(call, in_fresh_python):
    assert in_fresh_python(f"""
        import threading, time
        import numpy as np
        from scipy.sparse.linalg import aslinearoperator
        from sparsepath import *

        class Slow:  # keeps the interpreter in shutdown until the daemon next wants the GIL
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        X = np.random.default_rng(0).standard_normal((300, 1000))
        y, operator = X[::-1, 1], aslinearoperator(X)

        def work():
            while True:
                {call}

        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
        answer, time.slow = True, Slow()
    """)
