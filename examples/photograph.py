"""Denoise and inpaint a photograph by coding each of its 8 x 8 patches with a few atoms.

The atoms are cosines, or are learned from the noisy photograph itself.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.image import imsave
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_sample_image

import sparsepath
from sparsepath import estimators

SIDE = 8
NOISE_STD = 20.0  # grey levels, out of 255
# A little above the norm of a patch of pure noise (Elad and Aharon's factor).
RESIDUAL_TARGET = 1.15 * NOISE_STD * SIDE
MOST_ATOMS = 32
MISSING_SHARE = 0.5


def load():
    return load_sample_image("china.jpg") @ [0.299, 0.587, 0.114]


def add_noise(image):
    return image + NOISE_STD * np.random.default_rng(0).standard_normal(image.shape)


def cosine_dictionary():
    """The (64, 256) products of 16 horizontal and 16 vertical cosines, with unit norm."""
    waves = np.cos(np.outer(np.arange(SIDE), np.pi * np.arange(2 * SIDE) / (2 * SIDE)))
    waves[:, 1:] -= waves[:, 1:].mean(axis=0)
    waves /= np.linalg.norm(waves, axis=0)
    return np.kron(waves, waves)


def to_patches(image):
    """Every overlapping patch, one in each column."""
    return sliding_window_view(image, (SIDE, SIDE)).reshape(-1, SIDE * SIDE).T


def from_patches(patches, shape):
    """Average, at each pixel, the patches that cover it."""
    rows, columns = shape[0] - SIDE + 1, shape[1] - SIDE + 1
    total, count = np.zeros((2, *shape))
    for (i, j), pixels in zip(np.ndindex(SIDE, SIDE), patches, strict=True):
        total[i : i + rows, j : j + columns] += pixels.reshape(rows, columns)
        count[i : i + rows, j : j + columns] += 1
    return total / count


def learned_dictionary(noisy):
    """Improve the cosines by K-SVD. Codes stop at the noise level, so little of it is learned."""
    patches = to_patches(noisy).T
    learner = estimators.DictionaryLearner(
        dict_init=cosine_dictionary().T,
        n_nonzero_coefs=MOST_ATOMS,
        max_residual_norm=RESIDUAL_TARGET,
        max_iter=3,
    )
    return learner.fit(patches - patches.mean(axis=1, keepdims=True)).components_.T


def mosaic(X):
    """The 256 atoms as a 16 x 16 grid of patches, in grey levels."""
    tiles = (128 + 127 * X / np.abs(X).max(axis=0)).T.reshape(16, 16, SIDE, SIDE)
    framed = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)])
    return np.kron(np.hstack(np.hstack(framed)), np.ones((4, 4)))


def rebuild(image, X, **options):
    """Code the patches less their means; return the picture and the seconds spent coding."""
    Y = to_patches(image)
    means = np.nanmean(Y, axis=0)
    Y = Y - means
    start = time.perf_counter()
    codes = sparsepath.omp(X, Y, **options)
    seconds = time.perf_counter() - start
    return from_patches(X @ codes.coef + means, image.shape), seconds


def denoise(noisy, X):
    return rebuild(noisy, X, n_nonzero_coefs=MOST_ATOMS, max_residual_norm=RESIDUAL_TARGET)


def inpaint(damaged):
    """Fill the NaN pixels. Each patch is fitted on those it has, to within 5 grey levels."""
    observed = ~np.isnan(damaged)
    mask = to_patches(observed)
    limits = 5.0 * np.sqrt(mask.sum(axis=0))
    filled, seconds = rebuild(
        damaged, cosine_dictionary(), mask=mask, n_nonzero_coefs=8, max_residual_norm=limits
    )
    return np.where(observed, damaged, filled), seconds


def psnr(image, truth):
    return 10 * np.log10(255**2 / np.mean((image.clip(0, 255) - truth) ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(), help="folder for the pictures")
    parser.add_argument("--quick", action="store_true", help="use a 128 x 128 crop")
    arguments = parser.parse_args()

    original = load()[100:228, 200:328] if arguments.quick else load()
    noisy = add_noise(original)
    missing = np.random.default_rng(1).random(original.shape) < MISSING_SHARE
    arguments.output.mkdir(parents=True, exist_ok=True)

    def save(name, image):
        imsave(arguments.output / f"{name}.png", image, cmap="gray", vmin=0, vmax=255)

    def report(name, image, seconds=None):
        save(name, image)
        coding = "" if seconds is None else f", patches coded in {seconds:.3f} s"
        print(f"{name:<10} PSNR {psnr(image, original):5.2f} dB{coding}")

    print(f"{to_patches(original).shape[1]:,} patches")
    save("original", original)
    report("noisy", noisy)
    report("denoised", *denoise(noisy, cosine_dictionary()))
    atoms = learned_dictionary(noisy)
    save("atoms", mosaic(atoms))
    report("learned", *denoise(noisy, atoms))
    report("damaged", np.where(missing, 0, original))
    report("inpainted", *inpaint(np.where(missing, np.nan, original)))
    print(f"Pictures saved in {arguments.output.resolve()}")


if __name__ == "__main__":
    main()
