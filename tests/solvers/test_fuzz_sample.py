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


FINDINGS = {
    "a_refused_positive_column_stays_out": 66480,
    "a_refused_positive_column_stays_out_of_a_batch": 77622,
    "the_last_positive_lasso_point_is_not_negative": 97448,
    "a_coefficient_lost_in_float32_leaves_the_support": 19792,
    "a_complex_column_enters_whole_or_not_at_all": 15804,
    "near_copies_within_groups_raise_no_false_alarm": 413761,
    "an_offset_operator_breaks_many_ties_by_index": 519913,
    "a_near_copy_in_a_group_is_passed_over": 70850,
    "a_small_pivot_does_not_blur_a_later_ols_tie": 22399,
}


@pytest.mark.parametrize("name", FINDINGS)
def test_past_findings(name):
    """These hang on the rounding of one problem, so they are kept by seed."""
    fuzz.check(draw(FINDINGS[name]))
