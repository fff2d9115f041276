"""How many bikes are rented in each hour? Counts multiply, and Poisson loss models that.

Rain cuts rentals by a share, in the rush hour and at night alike. Least squares can only subtract
the same number from both, and so predicts negative counts. The data (Washington, 2011) come from
the ISLP package: pip install --no-deps islp

    python examples/bike_rentals.py [picture.png]
"""

import sys
from importlib.metadata import distribution

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import mean_absolute_error

from sparsepath.estimators import OMPRegressor


def load():
    """Return the table, and terms for the weather, the month and each hour of each kind of day."""
    table = pd.read_csv(distribution("islp").locate_file("ISLP/data/Bikeshare.csv"))
    kind = table["workingday"].map({1: "workday", 0: "day off"})
    factors = {"hour": table["hr"], "month": table["mnth"], "sky": table["weathersit"]}
    factors["time"] = kind + " " + table["hr"].astype(str)
    weather = table[["temp", "hum", "windspeed"]]
    terms = [pd.get_dummies(pd.DataFrame(factors).astype(str), prefix_sep=" "), weather]
    return table, pd.concat([*terms, (weather**2).add_suffix("^2")], axis=1)


def draw(table, predictions, week):
    figure, ax = plt.subplots(figsize=(9, 3.2), layout="constrained")
    days = (table["day"] + table["hr"] / 24)[week]
    ax.plot(days, table["bikers"][week], ".", color="black", markersize=3, label="observed")
    for name, predicted in predictions.items():
        ax.plot(days, predicted[week], linewidth=1, label=name)
    ax.axhline(0, color="grey", linewidth=0.5)
    ax.set(xlabel="day of the year, in a held-out week", ylabel="rentals in the hour")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def main(picture=None):
    table, X = load()
    y, week = table["bikers"], table["day"] // 7
    test = week % 4 == 1
    print(f"{X.shape[1]} terms, {(~test).sum()} hours to fit, {test.sum()} held out\n")
    models = {"Poisson": OMPRegressor(loss="poisson"), "least squares": OMPRegressor()}
    predictions = {}
    for name, model in models.items():
        predicted = predictions[name] = model.fit(X[~test], y[~test]).predict(X)
        print(
            f"{name:<14} {len(model.support_)} terms, "
            f"mean error {mean_absolute_error(y[test], predicted[test]):.1f} bikes, "
            f"{(predicted[test] < 0).sum()} negative predictions"
        )
    factors = pd.Series(np.exp(models["Poisson"].coef_), X.columns)
    rain = factors["sky light rain/snow"] / factors["sky clear"]
    print(f"\nLight rain multiplies rentals by {rain:.2f}")
    if picture is not None:
        draw(table, predictions, week == 9).savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:2])
