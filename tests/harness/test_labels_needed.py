from dataclasses import FrozenInstanceError
from functools import partial
from math import inf
from re import search

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import glide_estimators as ge
from benchmarks.labels import by_formula, formula_ranges, formula_truth, in_theory
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Custom,
    Empirical,
    Exact,
    Gaussian,
    InputError,
    Judge,
    MultiProxy,
    Stratified,
    Stream,
    evaluate,
    labels_needed,
)
from pytest_glide.sample_size.pilot import Pilot

Z = stats.norm.ppf(0.975)
PUBLISHED = partial(ge.ppi_plus_plus, published=True)
WALD = partial(ge.true_only, published=True)
# A rule that settles in a few hundred datasets, for tests that are about something else.
COARSE = {"detect": 1.5, "replications": 100}


def sample_mean(rng, n_labeled):
    return {"mean": rng.normal() / np.sqrt(n_labeled), "n": n_labeled}


MEAN = Custom(sample_mean, truth=0, n_labeled=10)


def z_interval(mean, n):
    return ge.Estimate(mean, n**-0.5)


def known_variance(method=z_interval, half_width=0.1, **options):
    return labels_needed(method, MEAN, half_width=half_width, vectorized=True, **COARSE | options)


@pytest.mark.parametrize(("correlation", "half_width"), [(0.3, 0.15), (0.9, 0.09)])
def test_it_agrees_with_theory_on_gaussian_data(correlation, half_width):
    scenario = Gaussian(correlation=correlation, n_labeled=100, n_unlabeled=500)
    budget = labels_needed(PUBLISHED, scenario, half_width=half_width, **COARSE)
    assert budget.labels == pytest.approx(in_theory(1, correlation, half_width, 600), rel=0.03)
    assert budget.low == budget.high == budget.labels == budget.scenario.n_labeled
    assert budget.scenario.n_unlabeled == 600 - budget.labels


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.floats(0.15, 0.6), st.sampled_from([0.8, 0.9, 0.95]))
def test_a_width_with_no_noise_gives_the_exact_count(half_width, level):
    exact = np.ceil((stats.norm.ppf((1 + level) / 2) / half_width) ** 2)
    assert known_variance(half_width=half_width, level=level).labels == max(exact, 5)


def test_it_is_seeded_frozen_and_says_what_it_checked():
    first, second = (labels_needed(ge.ppi_plus_plus, Judge(), half_width=0.04) for _ in range(2))
    assert first.table.equals(second.table)
    checked = first.table.query("verdict == 'pass'").labels
    assert checked.min() == first.labels
    assert str(first).splitlines()[0] == (
        f"ppi_plus_plus needs {first.labels} labels in a pool of 1,100 for ±0.04 at the 95% level. "
        f"It is valid at all {len(checked)} counts checked, from there to {checked.max()}."
    )
    with pytest.raises(FrozenInstanceError):
        first.labels = 1


def wald_misses(n, p, level):
    mean = np.arange(n + 1) / n
    margin = stats.norm.ppf((1 + level) / 2) * np.sqrt(mean * (1 - mean) / (n - 1))
    return stats.binom.pmf(np.arange(n + 1), n, p) @ (abs(mean - p) > margin) / (1 - level)


def test_a_lucky_count_is_no_answer_if_higher_ones_fail():
    assert wald_misses(45, 0.05, 0.9) < 1.1 < 1.3 < wald_misses(100, 0.05, 0.9)
    rare = Binary(0.05, 0.05, n_unlabeled=10_000)
    budget = labels_needed(WALD, rare, half_width=0.06, level=0.9, between=(45, 5000))
    assert budget.table.set_index("labels").half_width[45] < 0.06
    assert budget.labels > 100
    above = [wald_misses(n, 0.05, 0.9) for n in range(budget.labels, 4 * budget.labels)]
    assert np.mean(np.greater(above, 1.3)) < 0.05
    assert "Fewer would be narrow enough, but with" in str(budget)


def test_the_answer_lies_just_above_a_stretch_that_fails():
    def patchy(mean, n):
        return ge.Estimate(mean, np.where((n >= 200) & (n < 300), 0.4, 1) * n**-0.5)

    assert 300 <= known_variance(patchy, half_width=0.2).labels <= 330


def test_intervals_of_no_width_are_not_taken_for_narrow_ones():
    budget = labels_needed(WALD, Binary(0.005, 0.005), half_width=0.012)
    assert budget.table.half_width[0] < 0.012
    assert budget.labels is None


def test_a_method_that_widens_as_the_pool_runs_out_is_found_in_its_window():
    # Var = 0.4/n + 1/(1500 − n) is least at 581 labels, and too large at both 512 and 1,024.
    def draw(rng, n_labeled, n_unlabeled):
        return sample_mean(rng, 1 / (0.4 / n_labeled + 1 / n_unlabeled))

    scenario = Custom(draw, truth=0, n_labeled=500, n_unlabeled=1000)
    half_width = Z * np.sqrt(0.4 / 540 + 1 / 960) + 1e-9
    budget = labels_needed(z_interval, scenario, half_width=half_width, vectorized=True, **COARSE)
    assert budget.labels == pytest.approx(540, abs=3)
    assert "too wide again" in str(budget)


def test_a_pool_that_is_too_small_is_told_a_size_that_will_do():
    budget = labels_needed(PUBLISHED, Judge(), half_width=0.01)
    assert (budget.labels, budget.low, budget.high, budget.scenario) == (None,) * 4
    assert float(search(r"narrowest is ±([\d.]*\d)", str(budget))[1]) == pytest.approx(
        Z * np.sqrt(0.16 / 1045), rel=0.02
    )
    rows = int(search(r"too small: it would take about ([\d,]+)", str(budget))[1].replace(",", ""))
    assert labels_needed(PUBLISHED, Judge(n_unlabeled=rows), half_width=0.01).labels
    assert not labels_needed(PUBLISHED, Judge(n_unlabeled=rows * 9 // 10), half_width=0.01).labels


@pytest.mark.parametrize(
    ("method", "options", "reason"),
    [
        (ge.proxy_only, {}, "does not stay valid.*biased"),
        (ge.proxy_only, {"half_width": 0.001}, "Nor is it valid.*biased"),
        (lambda y_true, alpha: (0.0, 1.0), {}, "A larger pool does little"),
        (lambda y_true, alpha: (0.0, inf), {}, "infinite throughout"),
        (PUBLISHED, {"between": (10, 100)}, "10 to 100 labels.*Widen the range"),
    ],
)
def test_with_no_answer_it_says_why(method, options, reason):
    budget = labels_needed(method, Binary(), **{"half_width": 0.03} | options)
    assert budget.labels is None
    assert search(reason, str(budget))


def test_a_standard_error_that_is_a_little_too_small_never_gets_a_count():
    def narrow(y_true, y_proxy, counts):
        fit = PUBLISHED(y_true, y_proxy, counts=counts)
        return ge.Estimate(fit.estimate, 0.9 * fit.standard_error)

    assert labels_needed(narrow, Binary(), half_width=0.05, vectorized=True).labels is None


@pytest.mark.parametrize(
    ("method", "scenario"),
    [
        (ge.asi, Active()),
        (ge.stratified_ppi_plus_plus, Stratified(allocation="neyman")),
        (ge.multi_ppi_plus_plus, MultiProxy()),
        (ge.clustered_ppi_plus_plus, Clustered(n_clusters=200)),
        (lambda y_labeled: ge.true_only(y_labeled), Judge(n_unlabeled=200)),
    ],
)
def test_every_design_gets_the_width_that_was_asked_for(method, scenario):
    budget = labels_needed(method, scenario, half_width=0.07, **COARSE)
    row = evaluate(method, budget.scenario, levels=0.95, replications=300, seed=1).iloc[0]
    assert row.width_mean / 2 == pytest.approx(0.07, rel=0.02)
    assert ("labelled clusters" in str(budget)) == isinstance(scenario, Clustered)


def test_a_vector_is_planned_for_its_widest_coordinate():
    def draw(rng, n_labeled):
        return {"mean": rng.normal(size=2) * [1, 2] / np.sqrt(n_labeled), "n": n_labeled}

    def each(mean, n):
        return mean - Z * np.array([1, 2]) / np.sqrt(n), mean + Z * np.array([1, 2]) / np.sqrt(n)

    scenario = Custom(draw, truth=[0, 0], n_labeled=10)
    assert labels_needed(each, scenario, half_width=0.4, **COARSE).labels == 97


def test_listed_outcomes_are_summed():
    def flips(n_labeled):
        chances = stats.binom.pmf(np.arange(n_labeled + 1), n_labeled, 0.3)
        return [(chance, {"k": k, "n": n_labeled}) for k, chance in enumerate(chances)]

    def hoeffding(k, n, alpha):
        return k / n - (margin := np.sqrt(np.log(2 / alpha) / (2 * n))), k / n + margin

    assert labels_needed(hoeffding, Exact(flips, 0.3, n_labeled=10), half_width=0.3).labels == 21


def pilot(rows=120, errors=6):
    y = (np.arange(rows) % 10 < 7).astype(float)
    return y, np.where(np.arange(rows) % 41 < 2, 1 - y, y) if errors else y


def test_the_range_of_a_pilot_is_that_of_its_populations():
    y, proxy = pilot()
    budget = labels_needed(
        ge.ppi_plus_plus, Empirical(y, proxy, 100, 4900), half_width=0.02, **COARSE
    )
    rng, counts = np.random.default_rng(0), {}
    for harsh in (False, True):
        drawn = [Pilot({"y_true": y, "y_proxy": proxy}).population(rng, harsh) for _ in range(500)]
        counts[harsh] = [by_formula(each["y_true"], each["y_proxy"], 0.02) for each in drawn]
    assert budget.labels == pytest.approx(by_formula(y, proxy, 0.02), rel=0.05)
    # An end is a quantile of a hundred or two populations, and varies by about 4% with the seed.
    assert budget.low == pytest.approx(np.quantile(counts[False], 0.05), rel=0.15)
    assert budget.high == pytest.approx(np.quantile(counts[True], 0.95), rel=0.15)
    assert f"120 rows leaves that uncertain: the 90% range is {budget.low} to " in str(budget)
    assert "takes the labels to have been drawn at random" in str(budget)


def test_a_judge_that_never_erred_in_the_pilot_may_still_err():
    y, proxy = pilot(60, errors=0)
    budget = labels_needed(
        ge.ppi_plus_plus, Empirical(y, proxy, 100, 4900), half_width=0.02, **COARSE
    )
    # A judge that is wrong 2.5% of the time gets 60 rows right in one pilot of five.
    erring = Judge(0.7, 0.975, 0.975)
    assert budget.labels < in_theory(0.21, erring.correlation, 0.02) < budget.high


def test_a_pilot_can_put_the_high_end_out_of_reach():
    budget = labels_needed(ge.true_only, Empirical(*pilot(), 100, 900), half_width=0.03, **COARSE)
    assert budget.low < budget.labels < budget.high == inf
    assert "to more than 950." in str(budget)


@pytest.mark.parametrize("name", ["judge, 3% wrong", "normal"])
def test_the_range_holds_the_true_count_as_often_as_it_claims(name):
    truth, ends = formula_truth(name), formula_ranges(name, 60, 250, draws=19)
    ours, plain = (np.mean((e[:, 0] <= truth) & (truth <= e[:, 1])) for e in ends.values())
    assert 0.86 < ours < 0.98
    assert plain < 0.86


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_a_population_is_made_of_the_pilots_own_whole_clusters(seed, harsh, discrete):
    rng = np.random.default_rng(seed)
    clusters = rng.permutation(np.r_[np.arange(8), rng.integers(8, size=22)])
    y = np.arange(30.0) % 2 if discrete else rng.normal(size=30)
    # The proxy says which row a copy came from.
    columns = {"y_true": y, "y_proxy": np.arange(30.0) + 100, "clusters": clusters}
    drawn = Pilot(columns).population(rng, harsh)
    rows = drawn["y_proxy"].astype(int) - 100
    for copy in np.unique(drawn["clusters"]):
        members = rows[drawn["clusters"] == copy]
        assert sorted(members) == np.flatnonzero(clusters == clusters[members[0]]).tolist()
    assert set(rows) == set(range(30))
    assert set(drawn["y_true"]) == set(y)
    assert len(set(rows[drawn["y_true"] != y[rows]])) <= (harsh and discrete)


@pytest.mark.parametrize(
    ("method", "design"),
    [
        (ge.stratified_ppi_plus_plus, {"groups": np.array(["law", "art"])[np.arange(120) % 2]}),
        (ge.asi, {"uncertainty": 1 + np.arange(120) % 2}),
        (ge.clustered_ppi_plus_plus, {"clusters": np.arange(120) // 3}),
    ],
)
def test_a_pilot_may_have_any_design(method, design, monkeypatch):
    monkeypatch.setattr("pytest_glide.sample_size.pilot.ROWS_RESAMPLED", 120)
    scenario = Empirical(*pilot(), 50, 250, **design)
    budget = labels_needed(method, scenario, half_width=0.07, between=(30, 200), **COARSE)
    assert budget.low < budget.labels < budget.high < inf


@pytest.mark.parametrize(
    ("method", "scenario", "options", "message"),
    [
        (WALD, Binary(), {"half_width": 0}, "half_width must lie between"),
        (WALD, Binary(), {"half_width": "3%"}, "half_width must be a number"),
        (WALD, Judge(), {"half_width": 3}, r"not in percent: did you mean 0\.03"),
        (WALD, Binary(), {"level": 95}, r"write 0\.95"),
        (WALD, Binary(), {"level": [0.9, 0.95]}, "plans for one level"),
        (WALD, Binary(), {"levels": 0.9}, "plans for one level"),
        (WALD, Binary(), {"sed": 1}, "Did you mean 'seed'"),
        (WALD, Binary(), {"between": 100}, "the fewest and the most"),
        (WALD, Binary(), {"between": (100, 50)}, "at least 100"),
        (WALD, [Binary(), Binary()], {}, "takes one scenario"),
        (WALD, Binary, {}, "must be an instance"),
        (WALD, Stream(Binary()), {}, "takes no Stream"),
        (WALD, Stratified(), {"between": (2, 5)}, "allows no label count"),
        (WALD, Custom(lambda rng, n: {"y_true": [n]}, 0, n=3), {}, "no such parameter"),
        (lambda mean, alpha: {0}, MEAN, {}, "gives a set, which has no half-width"),
        (WALD, Binary(), {"max_replications": 50}, "No verdict in Binary.*Raise that limit"),
        (lambda mean, alpha: 1 / 0, MEAN, {}, "ZeroDivisionError"),
    ],
)
def test_refusals(method, scenario, options, message):
    with pytest.raises(InputError, match=message):
        labels_needed(method, scenario, **{"half_width": 0.03} | options)


@pytest.mark.parametrize(("scenario", "says_so"), [(Judge(), True), (Binary(), False)])
@pytest.mark.parametrize("half_width", [0.3, 0.001])
def test_a_plan_for_a_judge_says_that_labels_must_be_random(scenario, says_so, half_width):
    budget = labels_needed(ge.true_only, scenario, half_width=half_width, between=(50, 60))
    assert ("takes the labels to have been drawn at random" in str(budget)) == says_so
