"""``evaluate(workers=)`` gives the serial results."""

import os
import random
import warnings
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest

import glide_estimators as ge
from pytest_glide import Binary, Custom, Exact, Gaussian, InputError, evaluate

NORMAL = Custom(lambda rng: {"x": rng.normal()}, truth=0)
SMALL = Gaussian(n_labeled=100, n_unlabeled=400)


def cases():
    """Local functions travel whole, as those of a notebook must."""

    def noisy(x, rng):
        warnings.warn("careful", stacklevel=1)
        noise = rng.normal() + np.random.normal() + random.gauss()
        return ge.Estimate(x + noise, 2) if x < 2.5 else None

    bootstrap = partial(ge.ptd, n_bootstrap=100)
    listed = Exact(lambda: [(1 / 60, {"x": k / 20}) for k in range(60)], truth=0)
    return {
        "guided": (lambda y_true, y_proxy: ge.ppi(y_true, y_proxy), Binary(), {}),
        "noisy": (noisy, NORMAL, {"allow_errors": 0.1, "replications": 300}),
        "bootstrap": (bootstrap, SMALL, {"vectorized": True, "replications": 1200}),
        "hopeless": (lambda y_true: 1 / 0, SMALL, {"vectorized": True}),
        "exact": (lambda x: ge.Estimate(x, 1), listed, {}),
        "a sweep": (bootstrap, [SMALL, Binary(), Binary(correlation=0)], {"replications": 50}),
    }


@pytest.mark.parametrize("backend", ["loky", "threading"])
@pytest.mark.parametrize("case", cases())
def test_results_equal_the_serial_ones(case, backend):
    estimator, scenarios, options = cases()[case]
    with joblib.parallel_config(backend):
        spread = evaluate(estimator, scenarios, levels=0.9, workers=2, **options)
    serial = evaluate(estimator, scenarios, levels=0.9, **options)
    # A function that has travelled shows no source lines in its traceback.
    pd.testing.assert_frame_equal(spread.drop(columns="trace"), serial.drop(columns="trace"))


def test_the_calls_are_made_in_other_processes():
    table = evaluate(lambda x: print(os.getpid()) or (x - 2, x + 2), NORMAL, levels=0.9, workers=2)
    assert "printed" in table.notes[0]
    assert str(os.getpid()) not in table.notes[0]


def test_a_method_that_is_another_on_a_worker_is_refused(monkeypatch):
    def method(x):
        return ge.Estimate(x, float(os.environ.get("STANDARD_ERROR", 1)))

    evaluate(method, NORMAL, levels=0.9, workers=2, replications=10)
    monkeypatch.setenv("STANDARD_ERROR", "0.5")
    with pytest.raises(InputError, match="not the same on a worker"):
        evaluate(method, NORMAL, levels=0.9, workers=2)


@pytest.mark.parametrize("workers", [0, 1.5, -2])
def test_a_bad_count_is_refused(workers):
    with pytest.raises(InputError, match="workers"):
        evaluate(ge.ppi, Binary(), workers=workers)
