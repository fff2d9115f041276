"""The estimators' pickles carry the format version too."""

import inspect

from sklearn.base import BaseEstimator

from sparsepath._stored import Fields, stored_fields, versioned


class StoredEstimator(BaseEstimator):  # type: ignore[misc]
    """A parameter that a pickle lacks gets its default."""

    def __getstate__(self) -> Fields:
        return versioned(super().__getstate__())

    def __setstate__(self, state: Fields) -> None:
        if "format" not in state:  # format 1 held an estimator's bare attributes
            state = {"format": 1, "fields": state}
        parameters = inspect.signature(type(self)).parameters
        defaults = {name: parameter.default for name, parameter in parameters.items()}
        super().__setstate__(defaults | stored_fields(state))
