"""The examples run as a user runs them, and print results worth showing."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def printed_by(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return printed_by


def test_diabetes_models_are_small_named_and_beat_both_extremes(run):
    lines = re.findall(r"^(.+?) +held-out RMSE +([\d.]+) +(.+)$", run("diabetes.py"), re.MULTILINE)
    errors = {name: float(error) for name, error, _ in lines}
    terms = {name: terms.split(", ") for name, _, terms in lines}
    for solver in ("OMP", "ISS"):
        assert {"bmi", "s5"} <= set(terms[solver])
        assert len(terms[solver]) <= 12
        assert errors[solver] < min(errors["Mean only"], errors["Least squares"])


def test_photograph_is_restored_and_the_saved_pictures_are_the_scored_ones(run, tmp_path):
    printed = run("photograph.py", "--quick", "--output", "pictures")
    psnr = {name: float(value) for name, value in re.findall(r"(\w+) +PSNR +([\d.]+)", printed)}
    # On this crop the best Gaussian filter denoises to 23.7 dB, and inpaints to 20.8 dB.
    assert psnr["denoised"] > 24.7
    assert psnr["inpainted"] > 22
    assert psnr["learned"] > psnr["denoised"] + 0.2

    def saved(name):
        return imread(tmp_path / "pictures" / f"{name}.png")[..., 0]

    for name, value in psnr.items():
        error = np.mean((saved(name) - saved("original")) ** 2)
        assert -10 * np.log10(error) == pytest.approx(value, abs=0.2)


def test_ofdm_estimate_is_near_the_oracle_where_least_squares_fails(run):
    table = np.loadtxt(run("ofdm_channel.py").splitlines()[2:])
    snr, least_squares, omp, oracle = table.T
    assert list(snr) == [10, 20, 30]
    assert np.all(omp < least_squares - 10)
    assert np.all(omp < oracle + 5)


def test_every_tone_of_a_million_samples_is_found(run):
    printed = run("subsampled_fft.py")
    assert "of 1,048,576 samples" in printed
    assert "tones found: 30 of 30" in printed
    assert float(printed.split()[-1]) < 0.005


def test_fourier_photograph_beats_least_squares(run, tmp_path):
    printed = run("fourier_photograph.py", "--side", "256")
    zero_filled, recovered = map(float, re.findall(r"PSNR ([\d.]+)", printed))
    assert recovered > zero_filled + 1
    assert imread(tmp_path / "fourier_photograph.png").shape[1] == 1500
