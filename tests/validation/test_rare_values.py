"""Rare labels and rare gross errors of the judge, which a small sample often lacks."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import glide_estimators as reference
from pytest_glide import Custom, Empirical, Stream

pytestmark = pytest.mark.coverage

ROWS = 10_000
EVENLY = (np.arange(ROWS) + 0.5) / ROWS
SHUFFLED, SHUFFLED_AGAIN = np.random.default_rng(0).permuted([EVENLY, EVENLY], axis=1)
SCORES = stats.beta.ppf(EVENLY, 16, 4)
JUDGED = SCORES + stats.norm.ppf(SHUFFLED, scale=0.03)
UNPARSED = np.where(SHUFFLED_AGAIN < 0.02, 0, JUDGED)


def unparsed(proxy=UNPARSED, n_labeled=50, n_unlabeled=600, **design):
    """The judge returns 0 on 2% of rows, as it would if its answer could not be parsed."""
    return Empirical(SCORES, proxy, n_labeled=n_labeled, n_unlabeled=n_unlabeled, **design)


def from_step_10(y, proxy):
    return Stream(Empirical(y, proxy, n_labeled=100, n_unlabeled=600), start=10)


SEVERAL = unparsed(np.column_stack([UNPARSED, SHUFFLED]))
ACTIVE = unparsed(uncertainty=1 + np.arange(ROWS) % 3)
STRATIFIED = unparsed(groups=np.arange(ROWS) % 4)
CLUSTERED = unparsed(n_labeled=25, n_unlabeled=300, clusters=np.arange(ROWS) % (ROWS // 2))
UNPARSED_IN = {
    **dict.fromkeys(["ppi", "ppi_plus_plus", "ptd"], unparsed()),
    **dict.fromkeys(["multi_ppi_plus_plus", "multi_ptd"], SEVERAL),
    **dict.fromkeys(["asi", "weighted_ptd"], ACTIVE),
    **dict.fromkeys(["stratified_ppi_plus_plus", "stratified_ptd"], STRATIFIED),
    **dict.fromkeys(["clustered_ppi_plus_plus", "clustered_ptd"], CLUSTERED),
    "ppi_plus_plus_sequence": from_step_10(SCORES, UNPARSED),
}


@pytest.mark.parametrize("name", UNPARSED_IN)
def test_a_judge_that_sometimes_returns_0(name, coverage_check):
    coverage_check(name, UNPARSED_IN[name])


def test_scores_of_1_and_09_with_a_rare_0(coverage_check):
    y = np.repeat([1, 0.9, 0], [90, 6, 4])
    coverage_check("true_only", Empirical(y, y, n_labeled=30))


@pytest.mark.parametrize("values", [(5, 4, 1), (1, 2, 5)], ids=["rare 1", "rare 5"])
@pytest.mark.parametrize("name", ["true_only", "ppi_plus_plus"])
def test_a_rare_rating_that_the_judge_never_gives(name, values, coverage_check):
    y, proxy = np.repeat(values, [70, 27, 3]), np.repeat(values[:2], [70, 30])
    coverage_check(name, Empirical(y, proxy, n_labeled=50))


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("name", ["classical_sequence", "ppi_sequence", "ppi_plus_plus_sequence"])
def test_a_stream_of_costs_that_are_mostly_0(name, unit, coverage_check):
    costs = unit * np.r_[np.zeros(9000), stats.expon.ppf(EVENLY[5::10])]
    coverage_check(name, from_step_10(costs, costs * stats.lognorm.ppf(SHUFFLED, 0.5)))


def two_models(rng):
    """They are as good as each other, and differ on 6% of questions."""
    a = rng.random(20) < 0.5
    return {"y_true_a": a, "y_true_b": a ^ (rng.random(20) < 0.06)}


def test_two_models_that_seldom_differ(coverage_check):
    coverage_check(reference.paired_difference, Custom(two_models, truth=0), vectorized=True)


def test_a_rare_value_far_from_untied_labels_is_a_limit_that_bounds_mend(coverage_check):
    scores = Empirical(np.where(SHUFFLED_AGAIN < 0.04, 0, SCORES), JUDGED, n_labeled=30)
    coverage_check("ppi_plus_plus", scores, expect="invalid")
    coverage_check(partial(reference.ppi_plus_plus, bounds=(0, 1)), scores, vectorized=True)
