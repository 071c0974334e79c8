"""With real libraries, the same code is known again in any process, and other code is not."""

import json
import os
import shutil
import subprocess
import sys

import joblib
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream

import glide_estimators as ge
from pytest_glide import Custom, evaluate, grid, load_answers

SUITE = """
import logging, os
from pathlib import Path

import doubleml, numba, numpy as np, pytest, statsmodels.api as sm
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from glide_estimators import Estimate
from pytest_glide import Custom

HERE, LOG, SHARED = Path(__file__).parent, logging.getLogger(__name__), LinearRegression()
TRAINED = RandomForestRegressor(3, random_state=0).fit(np.eye(3), np.arange(3))
TINY = float(os.environ["TINY"])

def draw(rng):
    x, d, noise = rng.normal(size=(50, 3)), rng.normal(size=50), rng.normal(size=50)
    return {"x": x, "d": d, "y": d + noise}

def partially_linear(learner):
    def method(x, y, d):
        data = doubleml.DoubleMLData.from_arrays(x, y, d)
        return doubleml.DoubleMLPLR(data, learner, learner, n_folds=2).fit()
    return method

def least_squares(y, d):
    LOG.info("Fitting in %s", HERE)
    return sm.OLS(y, d).fit()

def fitted_in_place(y, d):
    return Estimate(SHARED.fit(d[:, None], y).coef_[0], 50**-0.5)

def also_fitted_in_place(x, y, d):
    return Estimate(SHARED.fit(np.c_[d, x], y).coef_[0], 50**-0.5)

def pretrained(x, y, d):
    return Estimate(d @ (y - TRAINED.predict(x)) / (d @ d), 0.3)

@numba.njit
def slope(y, d):
    return (y * d).sum() / (d * d).sum() + TINY

def compiled(y, d):
    return Estimate(slope(y, d), 50**-0.5)

METHODS = {each.__name__: each for each in
           (least_squares, fitted_in_place, also_fitted_in_place, pretrained, compiled)}
METHODS["pipeline"] = partially_linear(make_pipeline(StandardScaler(), Ridge(1 + TINY)))

@pytest.mark.parametrize("name", METHODS)
def test_it(name, coverage_check):
    coverage_check(METHODS[name], Custom(draw, truth=1), levels=0.9, budget=60, max_replications=50)
"""


def calls(folder, *options):
    command = [sys.executable, "-m", "pytest", "--glide-store=answers", "-pno:randomly", *options]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    cells = json.loads((folder / "glide-report" / "results.json").read_text())["cells"]
    return {cell["test"].partition("[")[2][:-1]: cell["calls"] for cell in cells}


def test_a_rerun_takes_few_calls_wherever_it_is_made(tmp_path, monkeypatch):
    (first := tmp_path / "first").mkdir()
    (first / "test_it.py").write_text(SUITE)
    monkeypatch.setenv("TINY", "0")
    assert list(calls(first).values()) == [55] * 6
    second = shutil.copytree(first, tmp_path / "second", ignore=shutil.ignore_patterns("__*"))
    again = calls(second, "-n2")
    assert again == dict.fromkeys(again, 15)
    # Too small a change for any answer to show it: only the fingerprint can.
    monkeypatch.setenv("TINY", "1e-14")
    changed = calls(second, "-k", "also or compiled or pipeline")
    assert changed == {"also_fitted_in_place": 15, "compiled": 55, "pipeline": 55}


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # With no dashboard, the scheduler still serves its health over HTTP.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, scheduler_kwargs=scheduler, **options) as local,
        Client(local, set_as_default=False),
    ):
        yield local


@pytest.mark.parametrize("sizes", [[30], [30, 40, 50]], ids=["calls", "whole studies"])
def test_evaluate_on_a_dask_cluster(cluster, tmp_path, sizes):
    def mean(x):
        return ge.Estimate(x.mean(), len(x) ** -0.5)

    scenarios = grid(Custom(lambda rng, n: {"x": rng.normal(size=n)}, truth=0, n=30), n=sizes)
    options = {"levels": 0.9, "replications": 300, "max_replications": 300}
    expected = evaluate(mean, scenarios, store=tmp_path / "here", **options)
    with Client(cluster) as client, joblib.parallel_config("dask"):
        with get_task_stream(client) as stream:
            first = evaluate(mean, scenarios, store=tmp_path / "there", workers=2, **options)
        again = evaluate(mean, scenarios, store=tmp_path / "there", workers=2, **options)
    assert stream.data
    pd.testing.assert_frame_equal(first, expected)
    assert (again.calls <= 20).all()
    here, there = (load_answers(tmp_path / name) for name in ("here", "there"))
    pd.testing.assert_frame_equal(
        *(each.sort_values(["n", "replication"], ignore_index=True) for each in (here, there))
    )


ON_DASK = """
import dask.distributed, joblib, pytest

@pytest.fixture(scope="session", autouse=True)
def cluster():
    with dask.distributed.Client({address!r}), joblib.parallel_config("dask"):
        yield
"""
CHECK = """
import os

from glide_estimators import Estimate
from pytest_glide import Custom

def method(x):
    open(os.path.join({folder!r}, str(os.getpid())), "a").close()
    return Estimate(x, 1)

def test_it(coverage_check):
    coverage_check(method, Custom(lambda rng: {{"x": rng.normal()}}, truth=0), levels=0.8)
"""


def test_pytest_on_a_dask_cluster(cluster, tmp_path):
    def results(*options):
        command = [sys.executable, "-m", "pytest", "-pno:randomly", *options]
        subprocess.run(command, cwd=tmp_path, check=True)
        return (tmp_path / "glide-report" / "results.csv").read_text()

    (callers := tmp_path / "callers").mkdir()
    (tmp_path / "test_it.py").write_text(CHECK.format(folder=str(callers)))
    expected = results()
    (tmp_path / "conftest.py").write_text(ON_DASK.format(address=cluster.scheduler_address))
    assert results("--glide-workers=2", "--glide-store=answers") == expected
    assert {str(worker.pid) for worker in cluster.workers.values()} & set(os.listdir(callers))
    (replications,) = pd.read_csv(tmp_path / "glide-report" / "results.csv").replications
    assert len(load_answers(tmp_path / "answers")) == replications
