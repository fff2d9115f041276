"""The first problems of the randomised run."""

import dataclasses
import subprocess
import sys

import fuzz
import pytest
from reference.trials import draw


def test_the_command_passes_on_a_sample():
    done = subprocess.run(
        [sys.executable, fuzz.__file__, "--count", "400"], capture_output=True, text=True
    )
    assert done.stdout.startswith("400 problems, 0 failures"), done.stdout + done.stderr
    assert done.returncode == 0


def test_a_wrong_answer_fails_the_check(monkeypatch):
    solve = fuzz.solve

    def slightly_wrong(trial):
        result = solve(trial)
        return dataclasses.replace(result, coef=1.01 * result.coef)

    trial = next(t for t in map(draw, range(400)) if t.X.size > 200 and t.solver == "iss_path")
    monkeypatch.setattr(fuzz, "solve", slightly_wrong)
    with pytest.raises(AssertionError):
        fuzz.check(trial)
