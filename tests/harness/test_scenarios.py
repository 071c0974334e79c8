"""Each scenario delivers what it states."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Custom,
    Empirical,
    Gaussian,
    InputError,
    MultiProxy,
    Stratified,
    Stream,
    dataset,
    evaluate,
)
from pytest_glide.scenarios.datasets import Datasets
from pytest_glide.scenarios.sweep import sweep, with_default_sweep
from pytest_glide.scenarios.tables import shuffled


def pooled(scenario, size, names):
    batches = list(Datasets(scenario, seed=0).rows(0, size))
    return [
        np.concatenate([np.concatenate(batch.column(name)) for batch in batches]) for name in names
    ]


def realised(y, f, weights=None):
    """The two means and the correlation, among labelled rows."""
    kept = ~np.isnan(y)
    weights = None if weights is None else weights[kept]
    (var_y, cov), (_, var_f) = np.cov(y[kept], f[kept], aweights=weights)
    return *np.average([y[kept], f[kept]], axis=1, weights=weights), cov / np.sqrt(var_y * var_f)


@pytest.mark.parametrize("correlation", [-0.6, 0, 0.8])
@pytest.mark.parametrize(
    "scenario",
    [
        Binary(),
        Gaussian(),
        Binary(n_labeled=8, n_unlabeled=2),
        Clustered(n_labeled_clusters=400),
        Clustered(size_effect=0.3, n_labeled_clusters=400),
    ],
    ids=str,
)
def test_means_and_correlation(scenario, correlation):
    size = int(600_000 / scenario.labels)
    got = realised(*pooled(scenario.vary(correlation=correlation), size, ["y_true", "y_proxy"]))
    assert got == pytest.approx((0.55, 0.5, correlation), abs=0.007)


@given(st.floats(0.05, 0.95), st.floats(0.05, 0.95), st.floats(-1, 1))
def test_a_binary_correlation_is_delivered_exactly_or_refused(p, q, correlation):
    both = p * q + correlation * np.sqrt(p * (1 - p) * q * (1 - q))
    least = min(both, p - both, q - both, 1 - p - q + both)
    assume(abs(least) > 1e-9)
    if least < 0:
        with pytest.raises(InputError, match="possible range"):
            Binary(p, q, correlation)
    else:
        population, chances = Binary(p, q, correlation).population()
        assert realised(population.y, population.proxies, chances) == pytest.approx(
            (p, q, correlation), abs=1e-9
        )


@pytest.mark.parametrize("labels", [200, 3600])
def test_active_labels_follow_their_chances(labels):
    scenario = Active(correlation=0.8, n_labeled=labels, n_unlabeled=4400 - labels)
    size = 400_000 // labels
    y, f, pi = pooled(scenario, size, ["y_true", "y_proxy", "pi"])
    assert realised(y, f, 1 / pi) == pytest.approx((0.55, 0.5, 0.8), abs=0.007)
    assert np.sum(~np.isnan(y)) / size == pytest.approx(labels, rel=0.01)
    assert pi.max() <= 1
    for chance in np.unique(pi):
        assert np.mean(~np.isnan(y[pi == chance])) == pytest.approx(chance, rel=0.03)


def test_strata_have_their_own_means_correlations_and_labels():
    y, f, groups = pooled(Stratified(correlation=0.7), 2000, ["y_true", "y_proxy", "groups"])
    expected = [(0.55, 0.5, 0.6), (0.4, 0.45, 0.7), (0.55, 0.6, 0.5), (0.5, 0.55, 0.7)]
    for k, stated in enumerate(expected):
        assert realised(y[groups == k], f[groups == k]) == pytest.approx(stated, abs=0.009)
    assert np.bincount(groups[~np.isnan(y)]).tolist() == [200_000, 300_000, 300_000, 200_000]
    assert Stratified().truth == pytest.approx(0.495)


def test_neyman_allocation_follows_the_spread_of_the_proxy():
    data = dataset(Stratified((1000, 1000), (0.5, 0.1), (0.5, 0.1), 0.5, 0, 400, "neyman"), 0)
    assert np.bincount(data["groups"][~np.isnan(data["y_true"])]).tolist() == [250, 150]


@pytest.mark.parametrize("count", [2, 10])
def test_each_proxy_has_its_mean_and_correlation(count):
    means, offsets = np.linspace(0.5, 0.45, count), np.linspace(-0.05, 0, count)
    scenario = MultiProxy(proxy_means=means, correlation=0.8, correlation_offsets=offsets)
    y, proxies = pooled(scenario, 600, ["y_true", "y_proxies"])
    for proxy, mean, offset in zip(proxies.T, means, offsets, strict=True):
        assert realised(y, proxy) == pytest.approx((0.55, mean, 0.8 + offset), abs=0.006)
    assert (scenario.tabulation is not None) == (count == 2), "counts only where they are cheaper"


def test_clusters_are_labelled_whole_and_correlated_within():
    scenario = Clustered(n_clusters=60_000, n_labeled_clusters=50_000, cluster_sizes=2, icc=0.4)
    data = dataset(scenario, 0)
    pairs = data["y_true"][np.argsort(data["clusters"])].reshape(-1, 2)
    assert np.bincount(np.isnan(pairs).sum(axis=1)).tolist() == [50_000, 0, 10_000]
    assert realised(*pairs.T)[2] == pytest.approx(0.4, abs=0.02)
    published = dataset(Clustered(), 0)["clusters"]
    assert (len(published), len(set(published))) == (2500, 500)


def test_cluster_size_can_be_informative():
    scenario = Clustered(0.65, 0.6, 0.5, 40_000, 30_000, cluster_sizes=(2, 10), size_effect=0.3)
    data = dataset(scenario, 0)
    rates = (
        pd.Series(data["y_true"]).groupby(np.bincount(data["clusters"])[data["clusters"]]).mean()
    )
    assert rates.tolist() == pytest.approx([0.4, 0.7], abs=0.015)


@pytest.mark.parametrize("distinct", [4, 2**20])
def test_every_order_of_rows_is_equally_likely(distinct):
    orders = shuffled(np.random.default_rng(0), np.tile(np.arange(4), (48_000, 1)), distinct)
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 1e-6


@pytest.mark.parametrize("scenario", [Binary(), Gaussian(), Active(), Clustered()], ids=str)
def test_the_split_arrays_are_the_same_data(scenario):
    data = dataset(scenario, 3)
    labeled = ~np.isnan(data["y_true"])
    assert data["y_labeled"].tolist() == data["y_true"][labeled].tolist()
    assert data["proxy_labeled"].tolist() == data["y_proxy"][labeled].tolist()
    assert data["proxy_unlabeled"].tolist() == data["y_proxy"][~labeled].tolist()
    assert labeled[len(labeled) // 2 :].any()


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    site = rng.integers(600, size=3000)
    y = rng.normal(size=600)[site] + rng.normal(size=3000)
    proxy = y + rng.normal(0.5, 0.7, 3000)
    columns = {
        "y": y,
        "proxy": proxy,
        "site": [f"site {s}" for s in site],
        "doubt": np.exp(proxy / 4),
    }
    return pd.DataFrame(columns, index=rng.permutation(3000)).assign(
        band=lambda d: pd.cut(d.proxy, [-99, 0, 1, 99])
    )


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize(
    ("estimator", "design", "column", "sizes"),
    [
        (partial(ge.stratified_ppi_plus_plus, known_shares=True), "groups", "band", (500, 1000)),
        (ge.clustered_ppi_plus_plus, "clusters", "site", (200, 300)),
        (ge.asi, "uncertainty", "doubt", (500, 1000)),
    ],
)
def test_real_data_can_be_sampled_by_its_own_columns(
    frame, estimator, design, column, sizes, replace
):
    scenario = Empirical(frame.y, frame.proxy, *sizes, replace=replace, **{design: frame[column]})
    table = evaluate(estimator, scenario, levels=0.9, replications=1500, vectorized=True)
    assert scenario.truth == pytest.approx(frame.y.mean(), abs=0.002)
    assert abs(table.bias[0]) < 5 * table.bias_se[0]
    assert np.all(table.coverage[:2] > 0.865)
    assert np.all(table.coverage[:2] < 0.935) or not replace
    assert table.verdict[2] == "fail"


def test_splitting_uses_each_row_once(frame):
    data = dataset(Empirical(frame.y, frame.proxy, 1000, 2000, replace=False), 0)
    assert sorted(data["y_proxy"]) == sorted(frame.proxy)


def test_a_quantile_can_be_the_estimand(frame):
    assert Gaussian(quantile=0.9, true_std=2).truth == pytest.approx(stats.norm(0.55, 2).ppf(0.9))
    scenario = Empirical(frame.y, frame.proxy, quantile=0.25)
    assert np.mean(frame.y <= scenario.truth) == 0.25
    table = evaluate(ge.true_only_quantile, scenario, levels=0.9, vectorized=True)
    assert table.verdict.tolist() == ["pass", "pass", "fail"]


@pytest.mark.parametrize("kind", [list, np.array, "boolean", "Int64", "Float64"])
def test_empirical_data_of_any_type_draw_alike(kind):
    y, f = [True, False, False, True, True], [True, True, False, False, True]
    convert = (
        kind if callable(kind) else lambda values: pd.Series(values, list("vwxyz")).astype(kind)
    )
    clean = Empirical(np.array(y, float), np.array(f, float))
    np.testing.assert_equal(dataset(Empirical(convert(y), convert(f)), 0), dataset(clean, 0))


def test_equal_scenarios_share_their_datasets_and_others_do_not():
    def labels(scenario, index=0, seed=0):
        return dataset(scenario, index, seed=seed)["y_labeled"].tolist()

    tidy = labels(Binary(correlation=0.3))
    assert labels(Binary(correlation=np.arange(0, 1, 0.1)[3], n_labeled=np.int64(500))) == tidy
    assert labels(Binary(correlation=np.float32(0.3), n_labeled=5e2)) == tidy
    assert tidy not in (
        labels(Binary(correlation=0.3), index=1),
        labels(Binary(correlation=0.3), seed=1),
    )


def test_a_scenario_survives_pickling():
    before = dataset(scenario := Stratified(), 0)
    np.testing.assert_equal(dataset(pickle.loads(pickle.dumps(scenario)), 0), before)


def test_grids_lose_their_rounding_noise():
    labels = [point.label for point in sweep(Gaussian(), {"true_mean": np.arange(-0.3, 0.35, 0.1)})]
    assert labels == [f"true_mean={tenth / 10}" for tenth in range(-3, 4)]


@pytest.mark.parametrize(
    ("scenario", "fields", "points"),
    [
        (Binary(), {}, 10),
        (Binary(correlation=0.5), {}, 1),
        (Binary(0.55, 0.5, 0.5), {}, 1),
        (Binary().vary(n_labeled=50), {}, 10),
        (Binary().vary(correlation=0.5).vary(n_labeled=50), {}, 1),
        (Stream(Gaussian()).vary(n_labeled=50), {}, 10),
        (Stream(Gaussian(correlation=0.5)), {}, 1),
        (Custom(lambda rng, correlation: {}, truth=0, correlation=0.5), {}, 1),
        (MultiProxy(), {}, 9),
        (Binary(), {"n_labeled": 200}, 10),
        (Binary(), {"n_labeled": (200, 300)}, 2),
        (Binary(), {"correlation": 0.2}, 1),
        (Clustered(), {"cluster_sizes": (2, 3), "correlation": 0}, 1),
        (Clustered(), {"cluster_sizes": [(2, 3), (4,)], "icc": [0, 0.5]}, 4),
        (Stream(Binary()), {"start": [40, 100], "n_labeled": range(200, 500, 100)}, 6),
        (Empirical([0, 1], [1, 1]), {}, 1),
    ],
)
def test_what_is_swept(scenario, fields, points):
    grid = sweep(scenario, with_default_sweep(scenario, fields))
    assert len({str(point.scenario) for point in grid}) == points


def test_a_custom_truth_may_be_a_number_a_function_or_drawn():
    def fixed(rng, mean, n):
        return {"x": rng.normal(mean, size=n)}

    def drawn(rng):
        return fixed(rng, mean := rng.normal(0, 10), 9) | {"truth": mean}

    scenarios = [
        Custom(fixed, 3, mean=3, n=9),
        Custom(fixed, lambda mean: mean, mean=-2, n=9),
        Custom(drawn),
    ]
    table = evaluate(lambda x: stats.ttest_1samp(x, 0), scenarios, levels=0.8, replications=400)
    assert table.coverage.tolist() == pytest.approx([0.8] * 3, abs=0.09)


@pytest.mark.parametrize(
    ("truth", "ending"),
    [
        (None, "(k=1)"),
        ("cat", "truth='cat')"),
        ([1.0, -2.0], "truth=(1.0, -2.0))"),
        (np.array([1.0, -2.0]), "truth=(1.0, -2.0))"),
        ({"a": 1.0, "b": -2.0}, "truth={'a': 1.0, 'b': -2.0})"),
        (pd.Series({"a": 1.0, "b": -2.0}), "truth={'a': 1.0, 'b': -2.0})"),
    ],
)
def test_a_custom_truth_is_kept_as_it_was_given(truth, ending):
    for stated in (truth, lambda k: truth):
        scenario = Custom(lambda rng, k: {"x": k}, stated, k=2).vary(k=1)
        assert scenario.truth is truth
        assert str(scenario).endswith(ending)
        assert dataset(scenario, 0) == {"x": 1}


def test_a_parameter_named_like_a_result_gets_its_own_column():
    table = evaluate(
        lambda x: (x, x),
        Custom(lambda rng, bias: {"x": rng.choice([2.0, 2.0])}, truth=0, bias=7),
        levels=0.9,
    )
    assert (table.bias[0], table.scenario_bias[0]) == (2, 7)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Binary(correlation=0.95), r"possible range is -0\.9045 to 0\.9045"),
        (lambda: MultiProxy(correlation=0.9), r"to 0\.8181"),
        (lambda: Gaussian(correlation=90), "between -1 and 1"),
        (lambda: Binary(true_mean=55), "between 0 and 1"),
        (lambda: Binary(n_labeled=10.5), "n_labeled must be a whole number"),
        (lambda: Binary(correlation=[0.1, 0.2]), "correlation must be a number"),
        (lambda: Gaussian(n_unlabeled=10**10), "above the limit of 10,000,000"),
        (lambda: Clustered(n_clusters=10**12), "above the limit"),
        (lambda: MultiProxy(proxy_means=[0.5] * 40), "above the limit of 16"),
        (lambda: sweep(Binary(), {"n_labeled": range(10**9)}), "above the limit of 10,000"),
        (
            lambda: sweep(Binary(), {"n_labeled": range(200), "n_unlabeled": range(200)}),
            "grid points",
        ),
        (lambda: Stratified(sizes=(100, 100)), "true_means has 4 values where 2 are needed"),
        (lambda: Stratified(n_labeled=5), "Stratum 0 would get 1 labels"),
        (lambda: Stratified(allocation="neymann"), "Did you mean 'neyman'"),
        (lambda: Clustered(size_effect=0.9), "outside 0 to 1"),
        (lambda: Stream(Active()), "cannot be streamed"),
        (lambda: Stream(Binary(n_labeled=30)), "start=40 lies outside"),
        (
            lambda: Empirical(pd.array([1, None, 0, None]), [1, 1, 0, 0]),
            "y_true is missing or infinite at positions 1, 3",
        ),
        (
            lambda: Empirical([1, 0], [[1, 1], [0, None]]),
            "y_proxy is missing or infinite at position 1.*Do not drop them",
        ),
        (lambda: Empirical([1, 0], [1, 0], groups=["a", None]), "groups is missing at position 1"),
        (lambda: Empirical([1, 0], [1]), "unequal lengths"),
        (lambda: Empirical([1, 0], [1, 0], replace=False), "cannot take 1,500 rows from 2"),
        (lambda: Empirical([1, 0], [1, 0], groups=[0, 0], quantile=0.5), "at most one of"),
        (lambda: Custom(lambda rng: {}, truth=0, n=3), "unexpected keyword argument 'n'"),
        (lambda: dataset(Custom(lambda rng: [1], truth=0), 0), "must return a dict"),
        (lambda: evaluate(lambda x: (0, 1), Custom(lambda rng: {"x": rng.random()})), "truth"),
        (lambda: dataset(Custom(lambda rng: {"truth": 1}, truth=1), 0), "needs one truth"),
        (lambda: Custom(lambda rng, p: {}, lambda mean: mean, p=1), "cannot call truth.*are: p"),
        (lambda: dataset(Binary, 0), r"an instance such as Binary\(\)"),
    ],
)
def test_bad_scenarios_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
