"""Real data, loaded from the packages that ship it, and its repeated splits.

The estimators' thresholds were chosen on the sets marked `tunes` alone.
"""

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.datasets
from chemotools import datasets as chemotools
from sklearn import datasets as sklearn
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import PolynomialFeatures, scale

# Importing ISLP would need PyTorch; its data files need nothing.
ISLP = Path(importlib.util.find_spec("ISLP").submodule_search_locations[0]) / "data"


class DataSet(NamedTuple):
    name: str
    load: Callable
    tunes: bool

    def splits(self, count, *, stratified):
        """Yield `count` times (X, X_test, y, y_test), with a quarter of the rows held out."""
        X, y = self.load()
        X = np.asarray(X, dtype=float)
        y = np.unique(y, return_inverse=True)[1] if stratified else np.asarray(y, dtype=float)
        for seed in range(count):
            yield train_test_split(X, y, stratify=y if stratified else None, random_state=seed)


def islp(name, target, drop=()):
    table = pd.read_csv(ISLP / f"{name}.csv").dropna()
    return pd.get_dummies(table.drop(columns=[target, *drop]), drop_first=True), table[target]


def from_statsmodels(name, target):
    table = getattr(statsmodels.datasets, name).load_pandas().data
    return table.drop(columns=target), table[target]


def from_sklearn(name, rows=None):
    X, y = getattr(sklearn, f"load_{name}")(return_X_y=True)
    return X[:rows], y[:rows]


def quadratic(load):
    X, y = load()
    return PolynomialFeatures(include_bias=False).fit_transform(scale(X)), y


def khan():
    def both_parts(name):
        return np.vstack(
            [pd.read_csv(ISLP / f"Khan_{name}{part}.csv") for part in ("train", "test")]
        )

    return both_parts("x"), both_parts("y")[:, 0]


def nci60(least_rows=1):
    labels = pd.read_csv(ISLP / "NCI60labs.csv")["label"]
    kept = labels.map(labels.value_counts()) >= least_rows
    return np.load(ISLP / "NCI60data.npy")[kept], labels[kept]


def one_gene(load):
    """The most variable gene, from the others."""
    genes = load()[0]
    target = genes.var(axis=0).argmax()
    return np.delete(genes, target, axis=1), genes[:, target]


def spectra(load):
    X, y = load()
    return X, y.iloc[:, 0]


def fermentation_age():
    """How far a fermentation has come, from every twentieth of the spectra taken during it."""
    X = chemotools.load_fermentation_test()[0][::20]
    return X, np.arange(len(X))


def star98():
    data = statsmodels.datasets.star98.load_pandas()
    return data.exog, data.endog["NABOVE"] / data.endog.sum(axis=1)


boston, diabetes = partial(islp, "Boston", "medv"), partial(from_sklearn, "diabetes")

REGRESSION = [
    DataSet("diabetes", diabetes, True),
    DataSet("Hitters", partial(islp, "Hitters", "Salary"), True),
    DataSet("Carseats", partial(islp, "Carseats", "Sales"), True),
    DataSet("Boston, quadratic", partial(quadratic, boston), True),
    DataSet("Khan, one gene", partial(one_gene, khan), True),
    DataSet("glucose spectra", partial(spectra, chemotools.load_fermentation_train), True),
    DataSet("College", partial(islp, "College", "Grad.Rate"), False),
    DataSet("Wage", partial(islp, "Wage", "logwage", ["wage"]), False),
    DataSet("star98", star98, False),
    DataSet("Auto, quadratic", partial(quadratic, partial(islp, "Auto", "mpg", ["name"])), False),
    DataSet("NCI60, one gene", partial(one_gene, nci60), False),
    DataSet("fermentation spectra", fermentation_age, False),
]
CLASSIFICATION = [
    DataSet("breast cancer", partial(from_sklearn, "breast_cancer"), True),
    DataSet("wine", partial(from_sklearn, "wine"), True),
    DataSet("OJ", partial(islp, "OJ", "Purchase"), True),
    DataSet("Khan", khan, True),
    DataSet("NCI60", partial(nci60, least_rows=5), True),
    DataSet("iris", partial(from_sklearn, "iris"), False),
    DataSet("anes96", partial(from_statsmodels, "anes96", "vote"), False),
    DataSet("Default", partial(islp, "Default", "default"), False),
    DataSet("digits", partial(from_sklearn, "digits", rows=600), False),
    DataSet("coffee spectra", partial(spectra, chemotools.load_coffee), False),
]
