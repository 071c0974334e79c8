"""The fixed-time estimators against formulas written out by hand, and their invariances."""

import inspect

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge

ANALYTIC = [
    *(ge.true_only, ge.proxy_only, ge.ppi, ge.ppi_plus_plus, ge.multi_ppi_plus_plus, ge.asi),
    *(ge.weighted_true_only, ge.stratified_true_only, ge.stratified_ppi_plus_plus),
    *(ge.clustered_true_only, ge.clustered_ppi_plus_plus, ge.true_only_quantile),
]
BOOTSTRAPS = {
    ge.ptd: ge.ppi_plus_plus,
    ge.multi_ptd: ge.multi_ppi_plus_plus,
    ge.stratified_ptd: ge.stratified_ppi_plus_plus,
    ge.clustered_ptd: ge.clustered_ppi_plus_plus,
}
EVERY = [*ANALYTIC, *BOOTSTRAPS, ge.weighted_ptd]
seeds = st.integers(0, 2**32)
both_ways = pytest.mark.parametrize("published", [True, False], ids=["published", "default"])


def data(seed, rows=240, labeled_share=0.4):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=rows)
    proxies = y[:, None] + rng.normal(0.3, 1, (rows, 3))
    clusters = rng.integers(rows // 4, size=rows)
    labeled = rng.random(rows // 4)[clusters] < labeled_share
    return {
        "y_true": np.where(labeled, y, np.nan),
        "y_proxy": proxies[:, 0],
        "y_proxies": proxies,
        "pi": rng.uniform(0.1, 0.7, rows),
        "groups": rng.integers(3, size=rows),
        "clusters": clusters,
    }


def coarsened(d, outcome):
    """The same data on a discrete scale. Some values are so rare that a dataset may lack them."""
    step = {
        "continuous": lambda v: v,
        "binary": lambda v: np.clip(np.floor(v + 0.5), 0, 1),
        "ratings": lambda v: np.clip(np.floor(v / 2 + 4.5), 1, 5),
        "nearly binary": lambda v: np.clip(np.floor(v / 2), -1, 1) + (v < 0),
    }[outcome]
    return d | {name: step(d[name]) for name in ("y_true", "y_proxy", "y_proxies")}


outcomes = pytest.mark.parametrize("outcome", ["continuous", "binary", "ratings", "nearly binary"])


def fit(estimator, columns, **options):
    wanted = inspect.signature(estimator).parameters
    offered = {"quantile": 0.3, "rng": 1, "published": True} | columns | options
    wanted = {*wanted, "published", "bounds", "n_bootstrap"} if "options" in wanted else wanted
    return estimator(**{name: value for name, value in offered.items() if name in wanted})


def split(d):
    labeled = ~np.isnan(d["y_true"])
    return d["y_true"][labeled], d["y_proxy"][labeled], d["y_proxy"][~labeled]


def by_hand(y, fl, fu, lam=None):
    n, N = len(y), len(fu)
    if lam is None:
        lam = np.cov(y, fl)[0, 1] / ((1 + n / N) * np.var(np.r_[fl, fu], ddof=1))
    variance = np.var(y - lam * fl, ddof=1) / n + lam**2 * np.var(fu, ddof=1) / N
    return y.mean() + lam * (fu.mean() - fl.mean()), np.sqrt(variance)


def pair(result):
    return result.estimate, result.standard_error


@given(seeds)
def test_uniform_estimators_follow_their_formulas(seed):
    d = data(seed)
    y, fl, fu = split(d)
    assert pair(fit(ge.true_only, d)) == pytest.approx((y.mean(), stats.sem(y)))
    assert pair(fit(ge.proxy_only, d)) == pytest.approx(
        (d["y_proxy"].mean(), stats.sem(d["y_proxy"]))
    )
    assert pair(fit(ge.ppi, d)) == pytest.approx(by_hand(y, fl, fu, lam=1))
    assert pair(fit(ge.ppi_plus_plus, d)) == pytest.approx(by_hand(y, fl, fu))
    expected = stats.norm(*by_hand(y, fl, fu)).interval(0.9)
    assert fit(ge.ppi_plus_plus, d).interval(0.9) == pytest.approx(expected)


@given(seeds)
def test_asi_follows_its_formula(seed):
    d = data(seed)
    xi, y, f, pi = ~np.isnan(d["y_true"]), np.nan_to_num(d["y_true"]), d["y_proxy"], d["pi"]
    (var_a, cov), _ = np.cov(f * (xi / pi - 1), y * xi / pi)
    z = cov / var_a * f + xi * (y - cov / var_a * f) / pi
    assert pair(fit(ge.asi, d)) == pytest.approx((z.mean(), stats.sem(z)))


def test_stratified_is_a_weighted_sum_of_strata():
    d = data(0)
    frame = pd.DataFrame({name: d[name] for name in ("y_true", "y_proxy", "groups")})
    parts = [
        (len(rows) / len(frame), *by_hand(*split(rows))) for _, rows in frame.groupby("groups")
    ]
    w, estimates, errors = np.transpose(parts)
    expected = w @ estimates, np.linalg.norm(w * errors)
    assert pair(fit(ge.stratified_ppi_plus_plus, d)) == pytest.approx(expected)


def test_clustered_baseline_is_a_ratio_of_totals_with_a_t_quantile():
    d = data(1)
    totals = pd.Series(d["y_true"]).dropna().groupby(pd.Series(d["clusters"])).agg(["sum", "size"])
    mean = totals["sum"].sum() / totals["size"].sum()
    se = stats.sem(totals["sum"] - mean * totals["size"]) / totals["size"].mean()
    expected = stats.t(len(totals) - 1, mean, se).interval(0.9)
    assert fit(ge.clustered_true_only, d).interval(0.9) == pytest.approx(expected)


def test_several_proxies_solve_the_normal_equations():
    d = data(2)
    labeled, proxies = ~np.isnan(d["y_true"]), d["y_proxies"]
    with_y = np.cov(d["y_true"][labeled], proxies[labeled].T)[0, 1:]
    lam = np.linalg.solve(np.cov(proxies.T), with_y) * (1 - labeled.mean())
    result = fit(ge.multi_ppi_plus_plus, d)
    assert result.lam == pytest.approx(lam)
    assert pair(result) == pytest.approx(by_hand(*split(d | {"y_proxy": proxies @ lam}), lam=1))


@pytest.mark.parametrize("estimator", [ge.multi_ppi_plus_plus, ge.multi_ptd])
@both_ways
def test_redundant_proxies_change_nothing(estimator, published):
    d = data(3)
    a, b, _ = d["y_proxies"].T
    padded = np.column_stack([np.full(len(a), 0.1), a, a, b, 3 * a - b])
    tables = padded, np.column_stack([a, b])
    results = [fit(estimator, d, y_proxies=table, published=published) for table in tables]
    slack = 1e-9 if estimator is ge.multi_ppi_plus_plus else 0.4 * results[0].standard_error
    assert results[0].interval(0.9) == pytest.approx(results[1].interval(0.9), abs=slack)


@pytest.mark.parametrize(
    ("powered", "baseline"),
    [
        (ge.ppi_plus_plus, ge.true_only),
        (ge.stratified_ppi_plus_plus, ge.stratified_true_only),
        (ge.clustered_ppi_plus_plus, ge.clustered_true_only),
    ],
)
@both_ways
def test_a_constant_proxy_is_ignored(powered, baseline, published):
    d = data(4) | {"y_proxy": np.full(240, 0.1), "published": published}
    assert np.all(fit(powered, d).lam == 0)
    assert pair(fit(powered, d)) == pytest.approx(pair(fit(baseline, d)))


@both_ways
def test_a_negative_correlation_helps_as_much(published):
    d = data(5) | {"published": published}
    flipped = fit(ge.ppi_plus_plus, d, y_proxy=-d["y_proxy"])
    assert pair(flipped) == pytest.approx(pair(fit(ge.ppi_plus_plus, d)))


def test_the_quantile_interval_agrees_with_scipy():
    for size in (5, 30, 201):
        y = np.random.default_rng(size).normal(size=size)
        expected = stats.quantile_test(y, p=0.3).confidence_interval(0.9)
        low, high = np.where(np.isnan(expected), [-np.inf, np.inf], expected)
        result = ge.true_only_quantile(y, 0.3)
        assert result.interval(0.9) == (low, high)
        assert result.estimate == np.quantile(y, 0.3, method="inverted_cdf")


@pytest.mark.parametrize("estimator", EVERY)
@outcomes
@both_ways
def test_rows_and_counts_agree(estimator, outcome, published):
    d = coarsened(data(6), outcome)
    counts = np.random.default_rng(0).integers(4, size=240)
    rows = {name: column.repeat(counts, axis=0) for name, column in d.items()}
    on_counts = fit(estimator, d, counts=counts, published=published).interval(0.9)
    on_rows = fit(estimator, rows, published=published).interval(0.9)
    assert on_counts == pytest.approx(on_rows, rel=1e-6)


@pytest.mark.parametrize("estimator", EVERY)
@pytest.mark.parametrize("form", ["rows", "counts", "shared rows"])
@outcomes
@both_ways
def test_a_batch_agrees_with_its_datasets_alone(estimator, form, outcome, published):
    datasets = [coarsened(data(seed * (form != "shared rows")), outcome) for seed in range(6)]
    if form != "rows":
        rng = np.random.default_rng(1)
        datasets = [d | {"counts": rng.integers(4, size=240)} for d in datasets]
    batch = {
        name: np.reshape([d[name] for d in datasets], (2, 3, *column.shape))
        for name, column in datasets[0].items()
    }

    def ends(columns):
        result = fit(estimator, columns, published=published)
        if published and estimator not in ANALYTIC and outcome == "nearly binary":
            # The draws take so few values that a percentile jumps from one to the next.
            return [result.estimate + side * 1.645 * result.standard_error for side in (-1, 1)]
        return result.interval(0.9)

    together, alone = np.reshape(ends(batch), (2, 6)), np.transpose(list(map(ends, datasets)))
    # A bootstrap percentile of 2,000 draws has an error of about 1.5% of the width.
    slack = 1e-10 if estimator in ANALYTIC else 0.1
    assert np.all(abs(together - alone) <= slack * (alone[1] - alone[0]))


@pytest.mark.parametrize("estimator", EVERY)
@pytest.mark.parametrize("shift", [10, 1e8])
@both_ways
def test_adding_a_constant_moves_the_interval_and_keeps_its_width(estimator, shift, published):
    # The published ASI is not normalised, and lacks this property.
    d = data(7) | {"published": published and estimator is not ge.asi}
    moved = d | {name: d[name] + shift for name in ("y_true", "y_proxy", "y_proxies")}
    expected = np.array(fit(estimator, d).interval(0.9))
    assert np.subtract(fit(estimator, moved).interval(0.9), shift) == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize(("bootstrap", "analytic"), BOOTSTRAPS.items())
@pytest.mark.parametrize("discrete", [False, True])
@both_ways
def test_a_bootstrap_approaches_the_normal_interval(bootstrap, analytic, discrete, published):
    d = data(8, rows=6000) | {"published": published}
    if discrete:
        d |= {name: np.sign(d[name]) for name in ("y_true", "y_proxy", "y_proxies")}
    normal = fit(analytic, d)
    assert fit(bootstrap, d).interval(0.9) == pytest.approx(
        normal.interval(0.9), abs=0.3 * normal.standard_error
    )


def test_the_weighted_bootstrap_with_equal_chances_is_the_uniform_one():
    d = data(9, rows=2000) | {"pi": np.full(2000, 0.4)}
    assert fit(ge.weighted_ptd, d).interval(0.9) == pytest.approx(
        fit(ge.ptd, d).interval(0.9), abs=0.008
    )


@both_ways
def test_the_weighted_bootstrap_is_unbiased_when_some_rows_are_always_labelled(published):
    rng = np.random.default_rng(0)
    y = rng.normal(size=(200, 1000))
    pi = np.where(y > 1, 1, 0.2)
    result = ge.weighted_ptd(
        np.where(rng.random(y.shape) < pi, y, np.nan), y + 5, pi, rng=0, published=published
    )
    assert abs(result.estimate.mean()) < 5 * stats.sem(result.estimate)


@pytest.mark.parametrize("estimator", [*BOOTSTRAPS, ge.weighted_ptd])
@pytest.mark.parametrize("rows", [24, 240])
def test_each_dataset_of_a_batch_has_random_numbers_of_its_own(estimator, rows):
    """Copies of one dataset must err as independently as separate calls would.

    With two labels in a stratum, no shuffling could hide row numbers that they shared.
    """
    position = np.arange(rows)
    d = data(0, rows) | {"groups": position % 3, "clusters": position // 3}
    d["y_true"] = np.where(position < rows / 4, d["y_proxies"].sum(axis=1) ** 2, np.nan)
    d["y_proxy"], d["y_proxies"] = np.zeros(rows), np.zeros((rows, 2))
    counts = np.ones((30, rows), int)
    results = [fit(estimator, d, counts=counts, rng=seed, n_bootstrap=20) for seed in range(40)]
    for figure in ("estimate", "standard_error"):
        by_seed = [getattr(result, figure) for result in results]
        assert stats.f_oneway(*by_seed).pvalue > 1e-4
    assert estimator.independent_draws is True


def test_the_draws_of_a_batch_have_the_exact_bootstrap_distribution():
    """With no proxy to speak of, a resample of 0/1 labels has a binomial total."""
    counts = np.tile([160, 40, 50], (200, 1))
    result = ge.ptd([0, 1, np.nan], [0, 0, 0], counts=counts, rng=0, published=True)
    totals, exact = np.round(200 * result.draws), stats.binom(200, 0.2)
    for total in (30, 35, 40, 45, 50):
        by_dataset = np.mean(totals <= total, axis=-1)
        share = exact.cdf(total)
        assert by_dataset.mean() == pytest.approx(share, abs=5 * stats.sem(by_dataset))
        # They are worth at least two thirds as many independent resamples.
        assert by_dataset.var() < 1.5 * share * (1 - share) / 2000


@pytest.mark.parametrize(("bootstrap", "analytic"), BOOTSTRAPS.items())
@given(seeds)
def test_a_default_bootstrap_is_no_narrower_than_either_of_its_parts(bootstrap, analytic, seed):
    d = data(seed) | {"n_bootstrap": 100}
    lower, upper = fit(bootstrap, d, published=False).interval()
    corrected = fit(analytic, d, published=False).interval()
    assert lower <= corrected[0] < corrected[1] <= upper
    assert upper - lower >= np.ptp(fit(bootstrap, d).interval()) - 1e-12
