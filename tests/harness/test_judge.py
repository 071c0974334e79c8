import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge
from pytest_glide import Binary, InputError, Judge, Stream, dataset, evaluate
from pytest_glide.scenarios.sweep import sweep, with_default_sweep

JUDGE = Judge(pass_rate=0.9, sensitivity=0.98, specificity=0.7, n_labeled=50, n_unlabeled=150)
# As (label, grade): (0, 0), (0, 1), (1, 0), (1, 1).
CELLS = np.array([0.07, 0.03, 0.018, 0.882])


def assert_drawn_from(counts, chances):
    assert stats.chisquare(counts, np.sum(counts) * np.asarray(chances)).pvalue > 1e-6


def cells(y, grade):
    return np.bincount((2 * y + grade).astype(int).ravel())


def test_rows_have_the_cell_probabilities():
    drawn = JUDGE.draw(np.random.default_rng(0), 4000)
    y, grade = drawn["y_true"], drawn["y_proxy"]
    labeled = ~np.isnan(y)
    assert y.shape == (4000, 200)
    assert set(labeled.sum(axis=1)) == {50}
    assert_drawn_from(cells(y[labeled], grade[labeled]), CELLS)
    assert_drawn_from(np.bincount(grade[~labeled].astype(int)), [0.088, 0.912])


def test_counts_have_the_cell_probabilities():
    distinct, _, draw_counts = JUDGE.tabulation
    totals = draw_counts(np.random.default_rng(0), 100_000).sum(axis=0)
    y, grade = distinct["y_true"], distinct["y_proxy"]
    order = np.lexsort([grade, y])
    assert_drawn_from(totals[order[:4]], CELLS)
    assert_drawn_from(totals[order[4:]], [0.088, 0.912])


def test_a_stream_arrives_with_the_cell_probabilities_and_can_change():
    drift = Stream(JUDGE, start=1, change_at=26, after={"specificity": 0.2})
    drawn = drift.draw(np.random.default_rng(0), 4000)
    y, grade = drawn["y_labeled"], drawn["proxy_labeled"]
    assert_drawn_from(cells(y[:, :25], grade[:, :25]), CELLS)
    assert_drawn_from(cells(y[:, 25:], grade[:, 25:]), [0.02, 0.08, 0.018, 0.882])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_it_is_the_binary_scenario_with_its_mean_and_correlation(rate, sensitivity, specificity):
    judge = Judge(rate, sensitivity, specificity)
    same = Binary(rate, judge.proxy_mean, judge.correlation)
    (own,), (other,) = judge.sampler.strata, same.sampler.strata
    assert own.chances == pytest.approx(other.chances, abs=1e-9)


def test_the_baselines_cover_as_binomial_sums_say():
    table = evaluate(ge.ppi_plus_plus, JUDGE, levels=0.9, replications=20_000, vectorized=True)
    for name, n, rate in [("True only", 50, 0.9), ("Proxy only", 200, 0.912)]:
        mean = np.arange(n + 1) / n
        covers = abs(mean - 0.9) <= stats.norm.ppf(0.95) * np.sqrt(mean * (1 - mean) / (n - 1))
        exact = stats.binom.pmf(np.arange(n + 1), n, rate) @ covers
        row = table.set_index("estimator").loc[name]
        assert row.coverage == pytest.approx(exact, abs=4 * row.coverage_se)


def test_every_field_can_be_swept_and_none_is_by_default():
    assert with_default_sweep(Judge(), {}) == {}
    for name, value in JUDGE.parameters.items():
        points = sweep(JUDGE, {name: [value, type(value)(value / 2)]})
        assert [getattr(point.scenario, name) for point in points] == [value, value / 2]


def test_a_perfect_judge_survives_pickling():
    data = dataset(pickle.loads(pickle.dumps(Judge(sensitivity=1, specificity=1))), 0)
    assert np.array_equal(data["y_labeled"], data["proxy_labeled"])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pass_rate": 95}, r"not a percentage: did you mean 0\.95\?"),
        ({"sensitivity": 100}, r"did you mean 1\?"),
        ({"specificity": "70%"}, "specificity must be a number"),
        ({"specificity": -0.1}, "specificity must lie between 0 and 1"),
        ({"sensitivity": np.nan}, "sensitivity must lie between"),
        ({"pass_rate": 1}, r"every label is the same.*0\.99"),
        ({"pass_rate": 0}, r"every label is the same.*0\.01"),
        ({"sensitivity": 1, "specificity": 0}, "passes every row"),
        ({"sensitivity": 0, "specificity": 1}, "fails every row"),
        ({"n_labeled": 1}, "n_labeled must be at least 2"),
    ],
)
def test_refusals(fields, message):
    with pytest.raises(InputError, match=message):
        Judge(**fields)
