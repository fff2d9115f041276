"""Recover a 512 x 512 photograph from a quarter of its Fourier coefficients, as in an MRI scan.

The unknowns are its 262,144 wavelet coefficients, of which few are large. Among the images that
explain the noisy samples, `lasso` finds the one whose coefficients have the least 1-norm. The
design would take 275 GB as an array; the solver needs only its products.
"""

import argparse
import time

import matplotlib.pyplot as plt
import numpy as np
import pywt
import scipy.fft
from matplotlib.cbook import get_sample_data
from scipy.sparse.linalg import LinearOperator

import sparsepath

WAVELET = {"wavelet": "sym4", "mode": "periodization"}
LEVELS = 4
NOISE_STD = 0.01  # of each sample's real and imaginary part; white is 1


def load(side):
    with get_sample_data("grace_hopper.jpg") as file:
        grey = plt.imread(file)[:512, :512] @ [0.299, 0.587, 0.114] / 255
    return grey.reshape(side, 512 // side, side, 512 // side).mean(axis=(1, 3))


def choose_frequencies(side, rng):
    """A quarter of them, with the low ones, which hold most of the energy, more likely."""
    radius = np.hypot(*np.meshgrid(*[scipy.fft.fftfreq(side)] * 2)).ravel()
    odds = 1 / (0.03 + radius) ** 3
    return rng.choice(side**2, side**2 // 4, replace=False, p=odds / odds.sum())


class Scanner(LinearOperator):
    """From real wavelet coefficients to complex Fourier samples."""

    def __init__(self, side, frequencies):
        super().__init__(complex, (len(frequencies), side**2))
        self.square, self.frequencies = (side, side), frequencies
        bands = pywt.wavedec2(np.zeros(self.square), level=LEVELS, **WAVELET)
        self.layout = pywt.coeffs_to_array(bands)[1]

    def picture(self, coefs):
        bands = pywt.array_to_coeffs(coefs.real.reshape(self.square), self.layout, "wavedec2")
        return pywt.waverec2(bands, **WAVELET)

    def sample(self, picture):
        return scipy.fft.fft2(picture, norm="ortho").ravel()[self.frequencies]

    def fill_with_zeros(self, samples):
        spectrum = np.zeros(self.shape[1], complex)
        spectrum[self.frequencies] = samples.ravel()
        return scipy.fft.ifft2(spectrum.reshape(self.square), norm="ortho").real

    def least_squares(self, samples):
        """A sample also tells its mirror frequency; where both were taken, they are averaged."""
        hits = scipy.fft.fft2(self.fill_with_zeros(np.ones(len(samples))), norm="ortho").real
        spectrum = scipy.fft.fft2(self.fill_with_zeros(samples))
        return scipy.fft.ifft2(spectrum / np.maximum(hits, 0.5)).real

    def _matvec(self, coefs):
        return self.sample(self.picture(coefs))

    def _rmatvec(self, samples):
        bands = pywt.wavedec2(self.fill_with_zeros(samples), level=LEVELS, **WAVELET)
        return pywt.coeffs_to_array(bands)[0].ravel()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, choices=[128, 256, 512])
    parser.add_argument("--output", default="fourier_photograph.png")
    arguments = parser.parse_args()
    original, rng = load(arguments.side), np.random.default_rng(0)
    X = Scanner(arguments.side, choose_frequencies(arguments.side, rng))
    n = X.shape[0]
    y = X.sample(original) + NOISE_STD * (rng.standard_normal(n) + 1j * rng.standard_normal(n))

    start = time.perf_counter()
    # The coefficients already share one unit, so the columns should not be rescaled.
    noise_norm = NOISE_STD * np.sqrt(2 * n)
    fit = sparsepath.lasso(X, y, max_residual_norm=noise_norm, normalize=False, tol=1e-3)
    print(f"{len(fit.support):,} non-zero coefficients, in {time.perf_counter() - start:.1f} s")

    pictures = {"Missing samples set to 0": X.least_squares(y), "lasso": X.picture(fit.coef)}
    figure, axes = plt.subplots(1, 3, figsize=(15, 5.4), layout="constrained")
    for ax, (title, picture) in zip(axes, {"Original": original, **pictures}.items(), strict=True):
        if picture is not original:
            title += f": PSNR {-10 * np.log10(np.mean((picture - original) ** 2)):.1f} dB"
            print(title)
        ax.imshow(picture, cmap="gray", vmin=0, vmax=1)
        ax.set_title(title)
        ax.set_axis_off()
    figure.savefig(arguments.output)
    plt.close(figure)


if __name__ == "__main__":
    main()
