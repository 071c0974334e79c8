"""Faults that real libraries have shipped: each gets its verdict, and its cause is named."""

import re
from functools import partial

import numpy as np
import pytest
from scipy import stats

import glide_estimators as ge
from pytest_glide import Active, Binary, Clustered, Custom, Gaussian, Stream, evaluate


def judged(estimator, scenario=None, **options):
    options = {"levels": 0.9, "vectorized": True} | options
    table = evaluate(estimator, scenario or Binary(), **options)
    return list(table[table.role == "tested"].itertuples())


def covers(cell, expected):
    return abs(cell.coverage - expected) < 5 * cell.coverage_se + 0.002


def scaled(factor):
    def estimator(y_true, y_proxy, counts=None):
        result = ge.ppi_plus_plus(y_true, y_proxy, counts=counts)
        return ge.Estimate(result.estimate, factor * result.standard_error)

    return estimator


def at_level(mistaken):
    def estimator(y_true, y_proxy, confidence_level, counts=None):
        return ge.ppi_plus_plus(y_true, y_proxy, counts=counts).interval(mistaken(confidence_level))

    return estimator


def by_hand(y_labeled, proxy_labeled, proxy_unlabeled, *, fault):
    y, fl, fu = y_labeled, proxy_labeled, proxy_unlabeled
    n, N = y.shape[-1], fu.shape[-1]
    covariance = np.mean(y * fl, axis=-1) - y.mean(-1) * fl.mean(-1)
    lam = covariance / fu.var(-1) / (1 + (N / n if fault == "n/N inverted" else n / N))
    errors = y - lam[:, None] * fl
    sign = {"rectifier dropped": 0, "rectifier flipped": -1}.get(fault, 1)
    estimate = fu.mean(-1) + sign * (errors.mean(-1) + (lam - 1) * fu.mean(-1))
    variance = errors.var(-1) / (n + N if fault == "all rows" else n)
    if fault != "no unlabelled term":
        variance += lam**2 * fu.var(-1) / N
    return ge.Estimate(estimate, np.sqrt(variance))


def test_a_standard_error_ten_percent_too_small():
    (cell,) = judged(scaled(0.9), replications=20_000)
    assert (cell.verdict, cell.diagnosis) == ("fail", "too narrow")
    assert covers(cell, 0.861)
    assert re.search(r"need about (9\.\d|10|11|12|13)% more width", cell.cause)


def test_the_unlabelled_variance_left_out_fails_only_at_high_correlation():
    grid = [Binary(correlation=0), Binary(correlation=0.9)]
    low, high = judged(partial(by_hand, fault="no unlabelled term"), grid)
    assert (low.verdict, high.verdict, high.diagnosis) == ("pass", "fail", "too narrow")
    assert covers(high, 0.80)


@pytest.mark.parametrize(
    ("mistaken", "coverage", "hint"),
    [
        (lambda level: 2 * level - 1, 0.80, "α is not halved"),
        (lambda level: 1 - level, 0.10, "level with α"),
    ],
)
def test_a_wrong_quantile(mistaken, coverage, hint):
    cell, _ = judged(at_level(mistaken), levels=[0.9, 0.95])
    assert (cell.verdict, cell.diagnosis) == ("fail", "too narrow")
    assert covers(cell, coverage)
    assert hint in cell.cause


def test_an_ignored_level():
    right, wrong = judged(at_level(lambda _: 0.9), levels=[0.9, 0.95])
    assert (right.verdict, wrong.verdict) == ("pass", "fail")
    assert "ignores the level" in wrong.cause


@pytest.mark.parametrize("fault", ["rectifier dropped", "rectifier flipped"])
@pytest.mark.parametrize(("proxy_mean", "way"), [(0.5, "downward"), (0.6, "upward")])
def test_a_broken_rectifier(fault, proxy_mean, way):
    (cell,) = judged(partial(by_hand, fault=fault), Binary(proxy_mean=proxy_mean))
    assert cell.verdict == "fail"
    assert cell.cause.startswith(f"It is biased {way}")


def test_the_variance_divided_by_all_rows():
    (cell,) = judged(partial(by_hand, fault="all rows"))
    assert (cell.verdict, cell.diagnosis) == ("fail", "too narrow")


def test_an_inverted_tuning_ratio_is_valid_but_wasteful():
    scenario = Binary(correlation=0.8, n_labeled=300, n_unlabeled=3000)
    (right,), (wrong,) = (
        judged(partial(by_hand, fault=f), scenario) for f in (None, "n/N inverted")
    )
    assert (wrong.verdict, wrong.diagnosis) == ("pass", "")
    assert wrong.ess_ratio < 1.2 < 2.3 < right.ess_ratio


def test_a_standard_error_twenty_percent_too_large():
    (cell,) = judged(scaled(1.2), replications=20_000)
    assert (cell.verdict, cell.diagnosis) == ("pass", "conservative")
    assert covers(cell, 0.952)
    assert re.search(r"about (18|19|20|21|22)% too wide", cell.cause)


def test_the_tails_tell_a_two_sided_interval_from_a_one_sided_one():
    def lower_bound(y_true, confidence_level, counts):
        return ge.true_only(y_true, counts=counts).interval(2 * confidence_level - 1)[0], np.inf

    (one,), (two,) = (judged(method, replications=20_000) for method in (lower_bound, ge.true_only))
    assert (one.verdict, two.verdict) == ("pass", "pass")
    assert (one.miss_below, one.miss_above) == pytest.approx((0, 0.1), abs=0.015)
    assert (two.miss_below, two.miss_above) == pytest.approx((0.05, 0.05), abs=0.015)


def test_a_one_sided_bound_that_is_too_close():
    (cell,) = judged(lambda y_true: (ge.true_only(y_true).interval(0.5)[0], np.inf))
    assert (cell.verdict, cell.diagnosis, cell.infinite_width) == ("fail", "too narrow", 1)


def test_clusters_treated_as_independent_rows():
    (cell,) = judged(ge.ppi_plus_plus, Clustered())
    assert (cell.verdict, cell.diagnosis) == ("fail", "too narrow")


def test_sampling_probabilities_ignored():
    (cell,) = judged(ge.true_only, Active())
    assert cell.verdict == "fail"
    assert cell.cause.startswith("It is biased upward")


def test_a_fixed_time_interval_used_as_a_sequence():
    def peeking(y_labeled):
        n = np.arange(1, y_labeled.shape[-1] + 1)
        return ge.Estimate(y_labeled.cumsum(-1) / n, np.broadcast_to(n**-0.5, y_labeled.shape))

    (cell,) = judged(peeking, Stream(Gaussian(n_labeled=1000)))
    assert (cell.verdict, cell.diagnosis) == ("fail", "too narrow")
    assert covers(cell, 0.40)
    assert "At step 1,000 alone its paths cover" in cell.cause


def test_zero_widths_are_named():
    (cell,) = judged(partial(ge.true_only, published=True), Binary(0.02, 0.02, n_labeled=50))
    assert (cell.verdict, cell.diagnosis) == ("fail", "degenerate")
    assert cell.zero_width == pytest.approx(0.98**50, abs=0.07)


def test_skew_shows_as_lopsided_misses():
    skewed = Custom(lambda rng: {"y_true": rng.lognormal(size=40)}, truth=np.exp(0.5))
    (cell,) = judged(partial(ge.true_only, published=True), skewed, replications=4000)
    assert (cell.verdict, cell.diagnosis) == ("fail", "lopsided")
    assert cell.miss_below > 5 * cell.miss_above


def test_widths_that_merely_vary_are_too_narrow():
    def draw(rng):
        return {"x": rng.normal(), "s": np.sqrt(rng.chisquare(2) / 2)}

    z = stats.norm.ppf(0.95)
    (cell,) = judged(lambda x, s: (x - z * s, x + z * s), Custom(draw, truth=0))
    assert (cell.verdict, cell.diagnosis, cell.point_estimate) == (
        "fail",
        "too narrow",
        "midpoint",
    )


@pytest.mark.parametrize("estimator", [ge.true_only, ge.ppi, ge.ppi_plus_plus])
def test_correct_estimators_get_no_diagnosis(estimator):
    grid = [Binary(correlation=tenth / 10) for tenth in range(10)]
    for seed, replications in [(0, None), (1, None), (2, 50_000)]:
        cells = judged(estimator, grid, levels=[0.9, 0.95], seed=seed, replications=replications)
        assert {(cell.verdict, cell.diagnosis, cell.cause) for cell in cells} == {("pass", "", "")}
