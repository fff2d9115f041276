"""The examples run as scripts, and print results worth showing."""

import importlib.util
import re
import runpy
from pathlib import Path

import pytest

needs_islp = pytest.mark.skipif(
    importlib.util.find_spec("ISLP") is None, reason="needs data: pip install --no-deps islp"
)


@pytest.fixture
def printed(request, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "examples" / request.param
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.parametrize("printed", ["lorenz.py"], indirect=True)
def test_pruning_recovers_the_lorenz_equations(printed):
    counts = re.findall(r"(\d+) by BIC alone, (\d+) after pruning", printed)
    assert len(counts) == 2
    assert all(int(alone) <= 5 and int(pruned) >= 27 for alone, pruned in counts)
    assert "dy/dt = +28.00 x -1.00 y -1.00 xz\n" in printed


@needs_islp
@pytest.mark.parametrize("printed", ["markers.py"], indirect=True)
def test_a_few_markers_beat_none_and_one_is_stable(printed):
    kinds = re.findall(r"(\d+) held-out samples wrong \((\d+) with no marker\)\n(.*)", printed)
    assert len(kinds) == 4
    for wrong, baseline, markers in kinds:
        shares = [int(share) for share in re.findall(r"V\d+ \((\d+)%\)", markers)]
        assert int(wrong) < int(baseline)
        assert len(shares) <= 12
        assert max(shares) >= 60


@needs_islp
@pytest.mark.parametrize("printed", ["tumour_classes.py"], indirect=True)
def test_tumour_classes_are_told_apart(printed):
    wrong = [int(count) for count in re.findall(r"(\d+) wrong", printed)]
    assert len(wrong) == 4
    assert max(wrong) < 10  # always naming the commonest class gets 14 wrong
    assert max(wrong[1], wrong[-1]) <= 2


@needs_islp
@pytest.mark.parametrize("printed", ["bike_rentals.py"], indirect=True)
def test_counts_are_better_modelled_as_counts(printed):
    poisson, squares = (float(error) for error in re.findall(r"mean error (\S+)", printed))
    assert poisson < 0.7 * squares


@pytest.mark.skipif(importlib.util.find_spec("sksurv") is None, reason="needs scikit-survival")
@pytest.mark.parametrize("printed", ["survival.py"], indirect=True)
def test_genes_predict_survival(printed):
    assert float(re.findall(r"concordance (\S+)", printed)[-1]) > 0.62
