"""What users store opens again, today and in later releases."""

import copy
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from calls import EVERY, each_solver, regression, short_run
from numpy.testing import assert_allclose
from reference.agreement import assert_same
from reference.storage import STORAGE
from stored_records import FROZEN, RECORDS, behaviour

import sparsepath
from sparsepath import _stored

OLD = {
    (file.stem, name): entry
    for file in sorted(FROZEN.glob("*.pickle"))
    for name, entry in pickle.loads(file.read_bytes()).items()
}


@pytest.mark.parametrize("name", RECORDS)
def test_a_round_trip_keeps_behaviour(name):
    record = RECORDS[name][0]()
    for twin in (pickle.loads(pickle.dumps(record)), copy.deepcopy(record)):
        assert_allclose(behaviour(name, twin), behaviour(name, record), rtol=1e-12)


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_names_only_public_classes(name):
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("scipy")
            assert not (module.startswith("sparsepath") and "._" in f"{module}.{name}")
            return super().find_class(module, name)

    Strict(io.BytesIO(pickle.dumps(RECORDS[name][0]()))).load()


def test_a_problem_is_stored_by_name():
    stored = pickle.dumps(RECORDS["Fit"][0]().problem)
    assert all(name.encode() in stored for name in sparsepath.Problem._fields)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("key", OLD, ids=" ".join)
def test_a_frozen_pickle_still_opens(key):
    stored, expected = OLD[key]
    assert_allclose(behaviour(key[1], pickle.loads(stored)), expected, rtol=1e-9, atol=1e-12)


def test_every_kind_of_record_is_frozen_in_todays_format():
    assert {(f"format_{_stored.FORMAT_VERSION}", name) for name in RECORDS} <= set(OLD)


@pytest.mark.parametrize("name", ["Fit", "BatchFit", "lb Path", "Design", "OMPRegressor"])
def test_a_newer_format_is_refused(name, monkeypatch):
    record = RECORDS[name][0]()
    with monkeypatch.context() as future:
        future.setattr(_stored, "FORMAT_VERSION", _stored.FORMAT_VERSION + 1)
        stored = pickle.dumps(record)
    with pytest.raises(ValueError, match="upgrade"):
        pickle.loads(stored)


@each_solver(EVERY)
def test_a_stored_result_holds_no_copy_of_x(solver):
    X, y = regression(600, 500)
    stored = pickle.dumps(short_run(solver, pd.DataFrame(X).add_prefix("x"), y))
    assert len(stored) < X.nbytes / 10
    assert pickle.loads(stored).problem.feature_names[7] == "x7"


@pytest.mark.parametrize("storage", ["row_major", "strided", "memmap", "csr_array", "operator"])
def test_a_used_design_is_stored_without_its_caches(storage):
    X, y = regression(40, 600)
    design = sparsepath.Design(STORAGE[storage](X), fit_intercept=True, copy=False)
    expected = short_run("batch", design, np.roll(y, 1))
    stored = pickle.dumps(design)
    assert len(stored) < 3 * X.nbytes
    assert_same(short_run("batch", pickle.loads(stored), np.roll(y, 1)), expected)
