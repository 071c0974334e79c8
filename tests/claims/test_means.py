"""Bias, mean losses, average coverage and intervals as tests, through ``evaluate``."""

from functools import partial
from math import inf, sqrt
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.means import false_share, hundred_tests, residuals, split_conformal
from pytest_glide import Custom, Exact, InputError, dataset, evaluate, load_answers, write_reports


def sample(rng):
    return {"x": rng.normal(2, 1, 10)}


def binomial(n, p):
    return [(stats.binom.pmf(k, n, p), {"k": k}) for k in range(n + 1)]


NORMAL, FLIPS = Custom(sample, truth=2.0), Exact(binomial, truth=lambda p: p, n=20, p=0.1)
MOMENTS = Custom(sample, truth={"mean": 2.0, "var": 1.0})
FDR = {"scenarios": Custom(hundred_tests, nulls=80), "limit": 0.1, "bounds": (0, 1)}


def one(*arguments, **keywords):
    (row,) = evaluate(*arguments, **keywords).query("role == 'tested'").itertuples()
    return row


def bias(method, scenario=NORMAL, **keywords):
    return one(method, scenario, check="bias", **keywords)


def t_interval(x, confidence_level, factor=1):
    reach = factor * stats.t.ppf((1 + confidence_level) / 2, 9) * x.std(ddof=1) / sqrt(10)
    return x.mean() - reach, x.mean() + reach


def fit(x, confidence_level):
    lower, upper = t_interval(x, confidence_level)
    return SimpleNamespace(lower=lower, upper=upper, estimate=x.mean())


def test_each_coordinate_has_one_cell_and_its_bias_is_that_of_theory():
    table = evaluate(lambda x: {"var": x.var(), "mean": x.mean()}, MOMENTS, check="bias")
    assert list(zip(table.coordinate, table.verdict, table.diagnosis, strict=True)) == [
        ("mean", "pass", ""),
        ("var", "fail", "too low"),
    ]
    assert table.rate[1] == pytest.approx(-0.1 / (0.9 * sqrt(2 / 9)), abs=3 * table.rate_se[1])
    assert table.level.isna().all()
    assert "level" not in table.finding[1]
    assert "normal approximation" in table.finding[1]


@pytest.mark.parametrize(
    "method",
    [
        fit,
        lambda x: [x.mean()],
        lambda x: {"estimate": x.mean(), "se": 1},
        lambda x: stats.norm(x.mean(), 1),
        lambda x, alpha=0.3: x.mean() + alpha - 0.3,
    ],
)
def test_an_estimate_is_found_in_any_form_and_a_default_alpha_is_left_alone(method):
    errors = [dataset(NORMAL, k)["x"].mean() - 2 for k in range(50)]
    assert bias(method, replications=50).rate == pytest.approx(np.mean(errors) / np.std(errors))


@given(scale=st.floats(1e-9, 1e9), sign=st.sampled_from([1, -1]))
def test_a_standardised_bias_has_no_unit(scale, sign):
    def draw(rng):
        return {"x": rng.exponential() - 0.5}

    scenario = Custom(draw, truth=0)
    scaled, plain = (
        bias(lambda x, k=k: k * x, scenario, replications=40) for k in (sign * scale, 1)
    )
    assert (scaled.rate, scaled.rate_se) == pytest.approx((sign * plain.rate, plain.rate_se))


def test_estimates_without_spread():
    assert bias(lambda x: x[0] + 2 - x[0]).verdict == "pass"
    constant = bias(lambda x: 3)
    assert (constant.verdict, constant.diagnosis, constant.rate) == ("fail", "constant", inf)


def test_a_bias_is_not_lost_to_the_size_of_its_numbers():
    timestamps = Custom(sample, truth=1.7e9)
    assert bias(lambda x: 1.7e9 + 1e-4 * x[0], timestamps).verdict == "fail"
    assert "too small" in bias(lambda x: 1e-200 * x[0], Custom(sample, truth=0)).finding


def test_an_unbiased_estimate_of_a_rare_event_passes():
    rare = Custom(lambda rng: {"hit": rng.random() < 0.01}, truth=0.01)
    assert {bias(lambda hit: hit, rare, seed=seed).verdict for seed in range(5)} == {"pass"}


def test_a_pass_that_rests_on_wild_estimates_says_so():
    assert bias(lambda x: 2.5 + (x[0] - 2) / (x[1] - 2)).diagnosis == "heavy tails"


def test_listed_outcomes_give_exact_figures():
    assert bias(lambda k: k / 20, FLIPS).rate == pytest.approx(0, abs=1e-9)
    laplace = bias(lambda k: (k + 1) / 22, FLIPS)
    assert (laplace.verdict, laplace.rate) == ("fail", pytest.approx(0.8 / sqrt(1.8)))
    for bounds in (None, (0, 1)):
        for limit, verdict in [(0.0045, "pass"), (0.004, "fail")]:
            row = one(lambda k: (k / 20 - 0.1) ** 2, FLIPS, limit=limit, bounds=bounds)
            assert (row.verdict, row.basis, row.rate) == (verdict, "exact", pytest.approx(0.0045))


@pytest.mark.parametrize(
    ("method", "keywords", "said"),
    [
        (lambda x: np.nan, {"check": "bias"}, "returns NaN"),
        (lambda x: inf, {"limit": 1}, "infinite"),
        (lambda x: (x.mean(), x.std()), {"check": "bias"}, "which is the estimate cannot be told"),
        (lambda x: {"lower": 1, "upper": x.max()}, {"check": "bias"}, "bounds and no estimate"),
        (lambda x: stats.ttest_1samp(x, 2), {"check": "bias"}, "which is the estimate"),
        (lambda x: x, {"limit": 1}, "wrong shape"),
        (lambda x: "low", {"limit": 1}, "returns text"),
        (lambda x: x[0], {"limit": 1, "bounds": (0, 3)}, "outside bounds=(0, 3)"),
        (lambda x: x[0] > 30, {"limit": 0.001}, "as in bounds=(0, 1)"),
    ],
)
def test_unusable_answers_are_errors(method, keywords, said):
    row = one(method, NORMAL, **keywords)
    assert row.verdict == "error"
    assert said in row.finding


def test_broken_replications_are_left_out_or_count_as_the_worst():
    def fragile(x):
        return np.nan if x[0] > 3.6 else 0.01 * (x[1] > 2)

    bounded = one(fragile, NORMAL, limit=0.01, bounds=(0, 1), allow_errors=0.2)
    assert (bounded.verdict, bounded.diagnosis) == ("fail", "unusable")
    unbounded = one(fragile, NORMAL, limit=0.01, allow_errors=0.2)
    assert unbounded.verdict == "pass"
    assert "that broke are left out" in unbounded.finding


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        ({"check": "bias", "levels": 0.9}, "has no levels="),
        ({"check": "bias", "calibrated": True}, "two-sided"),
        ({"check": "bias", "limit": 1}, "limit= has no meaning"),
        ({"check": "bais"}, "Did you mean 'bias'"),
        ({"check": "mean"}, "needs its limit"),
        ({"bounds": (0, 1)}, "bounds= has no meaning"),
        ({"limit": 0}, "must be above 0"),
        ({"limit": 10, "bounds": (0, 1)}, "must lie between 0 and 1"),
        ({"limit": 0.9, "bounds": (0, 1)}, "cannot be caught"),
        ({"limit": 1, "bounds": (0, inf)}, "two finite numbers"),
        ({"limit": 1, "guide": lambda x: 1}, "takes a guide"),
        ({"average": True, "levels": 0.9}, "one entry for each coordinate"),
        ({"average": True, "joint": True}, "one of joint=True and average=True"),
    ],
)
def test_refusals(keywords, said):
    with pytest.raises(InputError, match=said):
        evaluate(lambda x: x.mean(), NORMAL, **keywords)


def test_no_level_is_made_up_for_a_loss():
    with pytest.raises(InputError, match="has no level to give it"):
        evaluate(lambda x, alpha: alpha, NORMAL, limit=0.1)
    row = one(partial(lambda x, alpha: alpha, alpha=0.5), NORMAL, limit=0.1, bounds=(0, 1))
    assert (row.verdict, row.rate) == ("fail", pytest.approx(0.5))


def test_benjamini_and_hochberg_have_their_known_rate_and_selecting_all_fails():
    row = one(false_share, **FDR, replications=1000)
    assert (row.verdict, row.basis) == ("pass", "sampled")
    assert row.rate == pytest.approx(0.08, abs=3 * row.rate_se)
    assert one(lambda p, is_null: is_null.mean(), **FDR).verdict == "fail"
    assert one(false_share, **FDR | {"limit": 0.15}, calibrated=True).diagnosis == "conservative"


@pytest.mark.parametrize("method", [false_share, lambda p, is_null: is_null.mean()])
def test_a_share_that_is_read_as_a_p_value_is_pointed_to_its_check(method):
    assert "mean_at_most" in one(method, FDR["scenarios"], alpha=0.1).cause


def test_a_bool_is_a_loss_and_bounds_may_be_any():
    row = one(lambda x: x[0] > 2, NORMAL, limit=0.5, bounds=[0, 1], replications=200)
    moved = one(lambda x: 1 + 4 * (x[0] > 2), NORMAL, limit=3, bounds=(1, 5), replications=200)
    assert (moved.rate, moved.rate_se) == pytest.approx((1 + 4 * row.rate, 4 * row.rate_se))
    assert moved.target == pytest.approx(3.3)


def test_a_mean_squared_error_needs_no_bounds():
    def squared(x):
        return (x.mean() - 2) ** 2

    rows = [one(squared, NORMAL, limit=limit) for limit in (0.1, 0.07)]
    assert [(row.verdict, row.basis) for row in rows] == [
        ("pass", "approximate"),
        ("fail", "approximate"),
    ]


def test_split_conformal_covers_on_average_and_a_narrower_one_gets_its_remedy():
    row = one(split_conformal, Custom(residuals), average=True, levels=0.9)
    assert (row.verdict, row.coverage) == ("pass", pytest.approx(0.9, abs=3 * row.rate_se))
    assert row.replications < 250

    def narrow(held_out, alpha):
        return np.multiply(split_conformal(held_out, alpha), 0.5)

    row = one(narrow, Custom(residuals), average=True, levels=0.9)
    assert (row.verdict, row.diagnosis) == ("fail", "too narrow")
    assert "times the width" in row.cause or "more width" in row.cause


@pytest.mark.parametrize(("labels", "verdict"), [(9, "pass"), (8, "fail")])
@pytest.mark.parametrize("vectorized", [False, True])
def test_sets_for_test_points_cover_on_average(labels, verdict, vectorized):
    def sets(u):
        each = [set(range(labels))] * 50
        return [each] * len(u) if vectorized else each

    digits = Custom(lambda rng: {"u": rng.random(), "truth": rng.integers(10, size=50)})
    row = one(sets, digits, average=True, levels=0.9, vectorized=vectorized)
    assert (row.verdict, row.width_mean) == (verdict, labels)
    assert row.rate == pytest.approx(labels / 10, abs=4 * row.rate_se)


@pytest.mark.parametrize("method", [t_interval, fit])
@pytest.mark.parametrize("keywords", [{}, {"null": 2}, {"null": 1.2, "power": 0.5}])
def test_an_interval_rejects_where_the_matching_t_test_does(method, keywords):
    def t_test(x, null):
        return 2 * stats.t.sf(abs(x.mean() - null) / x.std(ddof=1) * sqrt(10), 9)

    rows = (one(m, NORMAL, alpha=0.1, replications=150, **keywords) for m in (method, t_test))
    by_interval, by_p_value = ((row.check, row.measure, row.rate) for row in rows)
    assert by_interval == by_p_value


def test_each_coordinate_is_tested_against_its_own_null():
    def intervals(x, confidence_level):
        rows = {"b": t_interval(x, confidence_level), "a": t_interval(x + 5, confidence_level)}
        return pd.DataFrame(rows, index=["lower", "upper"]).T

    scenario = Custom(sample, truth={"a": 7, "b": 2})
    table = evaluate(intervals, scenario, power=0.9, null={"b": 2, "a": 0})
    assert dict(zip(table.coordinate, table.verdict, strict=True)) == {"b": "fail", "a": "pass"}


def test_a_pair_that_is_no_interval_is_not_read_as_one():
    row = one(lambda x, alpha: (x.mean() - 2, stats.norm.isf(alpha)), NORMAL, alpha=0.05)
    assert "which is the p-value cannot be told" in row.finding
    with pytest.raises(InputError, match="as in null=0"):
        evaluate(t_interval, NORMAL, power=0.8)


def test_every_question_about_an_interval_reads_the_same_stored_answers(tmp_path):
    evaluate(fit, NORMAL, levels=0.95, replications=400, store=tmp_path)
    for keywords in [{"check": "bias"}, {"alpha": 0.05}, {"power": 0.5, "null": 0}]:
        row = one(fit, NORMAL, replications=400, store=tmp_path, **keywords)
        assert row.reused == 400
        assert row.rate == one(fit, NORMAL, replications=400, **keywords).rate
    assert len(load_answers(tmp_path)) == 400


@pytest.mark.parametrize(
    ("method", "keywords", "truly"),
    [
        (lambda x: x.mean() + 0.05, {"check": "bias"}, 0.05 * sqrt(10)),
        (lambda x: x[0] > 2, {"limit": 0.45, "bounds": (0, 1)}, 0.5),
    ],
)
def test_a_budget_leaves_a_bound_that_holds_and_evidence_grows(method, keywords, truly, tmp_path):
    first, second = (one(method, NORMAL, budget=80, store=tmp_path, **keywords) for _ in range(2))
    assert (first.verdict, first.ok) == ("inconclusive", True)
    assert "is ruled out" in first.finding
    assert first.calls <= 80 < second.replications
    assert first.bound > second.bound > truly


def test_a_table_without_levels_redraws(tmp_path):
    table = evaluate(lambda x: [x.mean(), x.var(ddof=1)], MOMENTS, check="bias")
    write_reports(table, tmp_path)
    assert pd.read_csv(tmp_path / "results.csv").level.isna().all()
    assert "level 0.95" not in (tmp_path / "report.html").read_text("utf-8")
