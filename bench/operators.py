"""Compressed sensing problems behind operators with orthonormal rows."""

import numpy as np
import pywt
import scipy.fft
from scipy.sparse.linalg import LinearOperator
from skimage import data, transform


def _rows_of(forward, inverse, rows, size):
    def adjoint(values):
        full = np.zeros(size)
        full[rows] = values.ravel()
        return inverse(full)

    return LinearOperator(
        (len(rows), size), lambda x: forward(x.ravel())[rows], adjoint, dtype=float
    )


def image(side):
    """A photograph's wavelet coefficients, seen through a quarter of its Hartley transform."""
    wavelet = {"wavelet": "db4", "mode": "periodization"}
    picture = transform.resize(data.camera() / 255, (side, side), anti_aliasing=True)
    truth, layout = pywt.coeffs_to_array(pywt.wavedec2(picture, level=3, **wavelet))
    radius = np.hypot(*np.meshgrid(*[scipy.fft.fftfreq(side)] * 2)).ravel()
    odds = np.where(radius < 0.07, 1e3, 1 / (1 + (radius / 0.06) ** 2))
    rows = np.random.default_rng(0).choice(
        side**2, side**2 // 4, replace=False, p=odds / odds.sum()
    )

    def hartley(pixels):
        spectrum = scipy.fft.fft2(pixels, norm="ortho")
        return spectrum.real - spectrum.imag

    def synthesise(coefs):
        bands = pywt.array_to_coeffs(coefs.reshape(side, side), layout, "wavedec2")
        return hartley(pywt.waverec2(bands, **wavelet)).ravel()

    def analyse(spectrum):
        bands = pywt.wavedec2(hartley(spectrum.reshape(side, side)), level=3, **wavelet)
        return pywt.coeffs_to_array(bands)[0].ravel()

    X = _rows_of(synthesise, analyse, rows, side**2)
    return X, X @ truth.ravel()


def spikes(size, count):
    """Gaussian spikes, seen through a quarter of their cosine transform."""
    rng = np.random.default_rng(0)
    rows = rng.choice(size, size // 4, replace=False)
    truth = np.zeros(size)
    truth[rng.choice(size, count, replace=False)] = rng.standard_normal(count)
    X = _rows_of(
        lambda x: scipy.fft.dct(x, norm="ortho"),
        lambda x: scipy.fft.idct(x, norm="ortho"),
        rows,
        size,
    )
    return X, X @ truth
