"""Recover a million-sample signal of 30 tones from 4,096 of its samples.

The design is a subsampled inverse FFT. As an array it would take 69 GB; OMP needs only products.
"""

import argparse
import time

import numpy as np
import scipy.fft
from scipy.sparse.linalg import LinearOperator

import sparsepath


def sampling_operator(length, times):
    """Map a spectrum to its signal at `times`. Every column has norm 1."""
    scale = len(times) ** -0.5

    def sample(spectrum):
        return scale * scipy.fft.ifft(spectrum.ravel(), norm="forward")[times]

    def adjoint(samples):
        signal = np.zeros(length, complex)
        signal[times] = scale * samples.ravel()
        return scipy.fft.fft(signal, overwrite_x=True)

    return LinearOperator((len(times), length), sample, adjoint, dtype=complex)


def measure_tones(length, samples, tones):
    """Return the operator, samples with about 3% of noise, and the true spectrum."""
    rng = np.random.default_rng(0)
    X = sampling_operator(length, np.sort(rng.choice(length, samples, replace=False)))
    spectrum = np.zeros(length, complex)
    amplitudes = rng.uniform(1, 2, tones) * np.exp(2j * np.pi * rng.random(tones))
    spectrum[rng.choice(length, tones, replace=False)] = amplitudes
    noise = rng.standard_normal(samples) + 1j * rng.standard_normal(samples)
    return X, X @ spectrum + 0.03 * np.sqrt(tones / samples) * noise, spectrum


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=2**20, help="samples in the whole signal")
    length, samples, tones = parser.parse_args().length, 4096, 30
    X, y, spectrum = measure_tones(length, samples, tones)

    start = time.perf_counter()
    # Without column_norms the solver would have to find them, by thousands of products.
    fit = sparsepath.omp(X, y, n_nonzero_coefs=tones, column_norms=1.0)
    seconds = time.perf_counter() - start

    signal, recovered = scipy.fft.ifft([spectrum, fit.coef])
    error = np.linalg.norm(recovered - signal) / np.linalg.norm(signal)
    print(f"{samples:,} of {length:,} samples, solved in {seconds:.2f} s")
    print(f"tones found: {np.count_nonzero(spectrum[fit.support])} of {tones}")
    print(f"relative error of the whole signal: {error:.4f}")


if __name__ == "__main__":
    main()
