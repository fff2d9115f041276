"""Settings and fixtures for the whole suite."""

import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import sparsepath

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


def pytest_report_header():
    return f"sparsepath: {sparsepath.instruction_set()} build in {sparsepath.__path__[0]}"


@pytest.fixture(scope="session", autouse=True)
def serial_blas():
    """The oracles' products are small, and BLAS threads that spin only slow them down."""
    with threadpool_limits(1, user_api="blas"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def in_fresh_python():
    """Run code in a new interpreter and return the value that it leaves in `answer`.

    Keywords set environment variables; None removes one.
    """

    def run(code, **variables):
        script = textwrap.dedent(code) + "\nimport json\nprint(json.dumps(answer))"
        environment = {**os.environ, **variables}
        done = subprocess.run(
            [sys.executable, "-X", "faulthandler", "-c", script],
            env={name: value for name, value in environment.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run
