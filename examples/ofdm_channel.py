"""Estimate an OFDM radio channel on 1,024 subcarriers from 48 pilots.

The channel is a few echoes among 128 possible delays, so its frequency response is a sparse
combination of complex exponentials. There are fewer pilots than delays.
"""

import numpy as np

import sparsepath

SUBCARRIERS, DELAYS, PILOTS, ECHOES, FRAMES = 1024, 128, 48, 6, 500


def complex_normal(rng, shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def main():
    rng = np.random.default_rng(0)
    fourier = np.exp(-2j * np.pi * np.outer(range(SUBCARRIERS), range(DELAYS)) / SUBCARRIERS)
    pilots = np.sort(rng.choice(SUBCARRIERS, PILOTS, replace=False))
    X = fourier[pilots]

    # One channel of unit mean power in each column.
    taps = np.zeros((DELAYS, FRAMES), complex)
    for frame in taps.T:
        frame[rng.choice(DELAYS, ECHOES, replace=False)] = complex_normal(rng, ECHOES) / ECHOES**0.5
    response = fourier @ taps

    def error_in_decibels(estimate):
        return 20 * np.log10(
            np.linalg.norm(fourier @ estimate - response) / np.linalg.norm(response)
        )

    print(f"Error of the frequency response over {FRAMES} frames, in dB")
    print("SNR   least squares      OMP   delays known")
    for snr in (10, 20, 30):
        noise_std = 10 ** (-snr / 20)
        Y = response[pilots] + noise_std * complex_normal(rng, (PILOTS, FRAMES))

        codes = sparsepath.omp(X, Y, max_residual_norm=noise_std * np.sqrt(PILOTS))

        least_squares = np.linalg.lstsq(X, Y, rcond=None)[0]
        oracle = np.zeros_like(taps)
        for frame, known in enumerate(taps.T != 0):
            oracle[known, frame] = np.linalg.lstsq(X[:, known], Y[:, frame], rcond=None)[0]
        errors = map(error_in_decibels, (least_squares, codes.coef.toarray(), oracle))
        print("{:3} {:15.1f} {:8.1f} {:14.1f}".format(snr, *errors))


if __name__ == "__main__":
    main()
