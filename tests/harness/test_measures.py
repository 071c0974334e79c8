"""The figures of a cell, against the same figures computed from all its intervals at once."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge
from pytest_glide import Binary, Custom, Gaussian, Stream, dataset, evaluate
from pytest_glide.claims.tally import percentile_band
from pytest_glide.scenarios.datasets import BLOCK_VALUES


@given(
    st.lists(st.floats(0, 10), min_size=1),
    st.sampled_from([(0.9, 5), (0.95, 2), (0.8, 10), (0.55, 22)]),
)
def test_the_width_band(widths, case):
    level, percent = case
    expected = np.percentile(widths, [percent, 100 - percent])
    assert percentile_band(np.array(widths), level) == pytest.approx(expected)


@pytest.mark.parametrize("scenario", [Binary(), Gaussian()])
def test_every_figure_matches_its_definition(scenario):
    R, truth = 300, scenario.truth
    cell, true_only, proxy_only = evaluate(
        partial(ge.ppi, published=True), scenario, levels=0.9, replications=R
    ).itertuples()
    assert (true_only.estimator, proxy_only.estimator) == ("True only", "Proxy only")
    data = [dataset(scenario, index) for index in range(R)]
    y, f = (np.array([d[name] for d in data]) for name in ("y_true", "y_proxy"))
    ours, base = ge.ppi(y, f, published=True), ge.true_only(y, published=True)
    (lower, upper), error = ours.interval(0.9), ours.estimate - truth
    hits, widths = (lower <= truth) & (truth <= upper), upper - lower
    bar = stats.binomtest(hits.sum(), R).proportion_ci(0.9)
    expected = {
        "coverage": hits.mean(),
        "coverage_low": bar[0],
        "coverage_high": bar[1],
        "width_mean": widths.mean(),
        "width_mean_se": stats.sem(widths),
        "width_low": np.percentile(widths, 5),
        "width_high": np.percentile(widths, 95),
        "ess": 500 * (base.standard_error.mean() / ours.standard_error.mean()) ** 2,
        "ess_mse": 500 * np.mean((base.estimate - truth) ** 2) / np.mean(error**2),
        "bias": error.mean(),
        "bias_se": stats.sem(error),
        "spread": error.std(ddof=1),
        "implied_spread": np.sqrt(np.mean(ours.standard_error**2)),
        "rmse": np.sqrt(np.mean(error**2)),
        "debiased_coverage": np.mean(
            (lower <= ours.estimate.mean()) & (ours.estimate.mean() <= upper)
        ),
        "miss_below": np.mean(upper < truth),
        "miss_above": np.mean(lower > truth),
    }
    assert {name: getattr(cell, name) for name in expected} == pytest.approx(expected)
    assert cell.point_estimate == "given"


def test_standard_errors_match_the_spread_between_seeds():
    tables = [
        evaluate(ge.ppi, Binary(), levels=0.9, replications=500, seed=s, vectorized=True)
        for s in range(150)
    ]
    for name in (
        "coverage",
        "width_mean",
        "ess",
        "ess_mse",
        "bias",
        "spread",
        "implied_spread",
        "rmse",
    ):
        values, errors = np.transpose(
            [(table[name][0], table[f"{name}_se"][0]) for table in tables]
        )
        # The spread of 150 values is itself known to 6%.
        assert values.std(ddof=1) == pytest.approx(errors.mean(), rel=0.25), name


def test_zero_and_infinite_widths_are_counted_and_are_not_errors():
    def odd(u):
        return (0, 0) if u < 0.2 else (-np.inf, 1) if u < 0.5 else (-1, 1)

    cell = evaluate(odd, Custom(lambda rng: {"u": rng.random()}, truth=0), levels=0.9).iloc[0]
    assert (cell.zero_width, cell.infinite_width) == pytest.approx((0.2, 0.3), abs=0.07)
    assert (cell.errors, cell.verdict, cell.point_estimate) == (0, "pass", "midpoint")
    assert (cell.width_mean, cell.width_low, cell.width_high) == (np.inf, 0, np.inf)


def test_a_long_sweep_holds_no_datasets(monkeypatch):
    monkeypatch.setattr("pytest_glide.methods.isolation.ALLOCATOR_HINT", 1)
    peaks = []
    for points in (4, 40):
        grid = [Gaussian(correlation=i / 100) for i in range(points)]
        tracemalloc.start()
        evaluate(ge.ppi, grid, replications=5, vectorized=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    # Each point draws a block of datasets, with a label and a proxy in each row.
    block = BLOCK_VALUES * 2 * 8
    assert peaks[1] - peaks[0] < 2 * block


def test_paths_are_judged_from_their_start_and_tabulated_by_step():
    stream = Stream(Gaussian(n_labeled=200, n_unlabeled=200), start=20)
    cell = evaluate(ge.ppi_sequence, stream, levels=0.6, replications=200, vectorized=True).iloc[0]
    lower, upper = np.swapaxes(
        [ge.ppi_sequence(**dataset(stream, i)).interval(0.6) for i in range(200)], 0, 1
    )
    missed = (lower > stream.truth) | (upper < stream.truth)
    so_far = np.maximum.accumulate(missed[:, 19:], axis=1).mean(axis=0)
    assert 1 - cell.coverage == pytest.approx(so_far[-1])
    assert (cell.steps[0]["step"], cell.steps[-1]["step"]) == (20, 200)
    assert sum(row["first_misses"] for row in cell.steps) == cell.misses > 0
    for row in cell.steps:
        assert row["miscoverage"] == pytest.approx(so_far[row["step"] - 20])
        assert row["width_mean"] == pytest.approx(
            (upper[:, 19:] - lower[:, 19:])[:, row["step"] - 20].mean()
        )


@pytest.mark.parametrize(
    ("estimator", "scenario", "few"),
    [(ge.ppi, Binary(), 100_000), (ge.ppi_sequence, Stream(Binary(n_labeled=1000)), 500)],
)
def test_memory_does_not_grow_with_the_replications(estimator, scenario, few, monkeypatch):
    monkeypatch.setattr("pytest_glide.methods.isolation.ALLOCATOR_HINT", 1)
    peaks = []
    for replications in (few, 10 * few):
        tracemalloc.start()
        evaluate(estimator, scenario, replications=replications, vectorized=True)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.25 * peaks[0]
