"""Bregman paths and LASSO points where sizes differ by many orders of magnitude."""

import numpy as np
import pytest

import sparsepath
from sparsepath.diagnostics import certify


def test_flow_beside_a_raw_timestamp_never_raises_its_residual():
    X = np.array(
        [
            [
                -0.8044641019148664,
                0.9427110948077742,
                -0.37826618297656517,
                1700000000.0,
                0.20298130857061078,
                0.9999999999999971,
                0.5252363537419049,
            ],
            [
                1.1866797689181225,
                -0.041954023519488085,
                0.554826526837206,
                1700000313.4621296,
                -0.8463021448026119,
                1.0000000000000042,
                -0.27912264426626454,
            ],
            [
                1.1286984075402902,
                -0.9168443970772208,
                1.6885475761455249,
                1700000626.9242592,
                -0.9741624512749174,
                1.000000000000004,
                2.4213292135246944,
            ],
        ]
    )
    y = np.array([-2.2987589508577893, 1.318063944376114, 1.1587335446349323])
    path = sparsepath.linearized_iss_path(
        X,
        y,
        normalize=False,
        sample_counts=[3, 1, 2],
        kappa=4.761140839467916e-09,
        max_residual_norm=0.0255,
    )
    assert np.diff(path.residual_norm).max() < 1e-9
    assert certify(X, y, path) < 1e-7


def test_gap_under_a_heavy_ridge_is_true():
    X = np.array([[-0.12, 1.1, -0.85, -1.5, -0.42, 0.54], [0.12, -1.1, 0.85, 1.5, 0.42, -0.54]])
    y = np.array([[-1.0], [1.0]]) * [1, 0.5]
    fit = sparsepath.lasso(X, y, alpha=0.008, ridge=1e26, joint=True, normalize=False)
    assert certify(X, y, fit) < 1e-10


@pytest.mark.parametrize("steps", [5, 10, 20, 40])
def test_gap_of_an_unfinished_point_can_be_recomputed(steps):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((13, 48)), rng.standard_normal(13)
    groups = np.arange(48) // 2
    fit = sparsepath.lasso(X, y, max_residual_norm=2, ridge=3, groups=groups, max_steps=steps)
    assert certify(X, y, fit) < 1e-7


def test_certify_follows_positive_groups():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((11, 24)), rng.standard_normal(11)
    path = sparsepath.lb_path(X, y, groups=np.arange(24) // 4, positive=True, max_steps=2000)
    assert certify(X, y, path) < 1e-9


def test_certify_takes_a_real_signal_on_complex_columns():
    X, y = np.array([[1, 2j], [1j, 1], [2, -1j]]), np.array([1.0, -2.0, 0.5])
    assert certify(X, y, sparsepath.lb_path(X, y, max_steps=200)) < 1e-9


def test_iteration_rests_when_a_coefficient_flickers_at_rounding_level():
    X = np.array(
        [
            [
                -0.9538459703972054,
                1.5694210877299468,
                1.6799739769230035,
                0.8980634754884076,
                0.4354101541757801,
                1.0357990424269012,
                0.5055680275828941,
                0.41005792766924126,
                0.8256996340206231,
            ],
            [
                -0.8167792051932977,
                0.015624191141328351,
                -0.7186588391213216,
                1.1348482647680331,
                1.1366365056610157,
                1.1788009690929155,
                0.5823389913667134,
                -0.9854644518689484,
                0.37679407607544313,
            ],
            [
                -0.16494299176326804,
                -0.3756574495400162,
                0.13859209790602564,
                1.0414867110456614,
                1.8549062740737159,
                1.1781130253059784,
                -1.3488183250240844,
                1.71135092110341,
                -0.3350222000554775,
            ],
            [
                -0.7525166718811334,
                -0.19380921649478036,
                0.39572449456245,
                -0.24361435295236483,
                0.2671101846010225,
                -0.41096208394983497,
                0.629850183143924,
                -0.2890726237190336,
                -0.13065867126239228,
            ],
            [
                0.2497078164352592,
                0.5143677014346679,
                0.2900298893286798,
                -0.13827756646840417,
                0.4727452526187881,
                1.2727375606252753,
                1.54866241914862,
                -0.7206781448965507,
                0.12265264938415425,
            ],
        ]
    )
    y = np.array(
        [
            -0.3441227974979957,
            -0.13028506851026866,
            -1.4096061714710366,
            -0.018511343420893667,
            1.9025253809001947,
        ]
    )
    path = sparsepath.lb_path(
        X,
        y,
        fit_intercept=True,
        positive=True,
        sample_weight=[
            3.538082382464756,
            0.7399923216828331,
            0.0,
            0.4785129245369597,
            5.7812940667251675,
        ],
        penalty_factor=[
            49.90410429299524,
            1.3737985795032024,
            0.1787441693629444,
            0.6614539271152237,
            0.5861661668592298,
            0.2456804854628904,
            0.12022726871692058,
            0.0578942342319546,
            0.06194305063084786,
        ],
        n_nonzero_coefs=7,
        kappa=3203.197266130102,
    )
    assert path.complete
    assert certify(X, y, path) < 1e-7
