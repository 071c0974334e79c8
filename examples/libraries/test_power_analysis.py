"""``labels_needed`` beside ppi_py's power analysis, which works from a formula."""

from functools import partial

import numpy as np
import pytest
from ppi_py import ppi_mean_ci, ppi_mean_power, ppi_power
from scipy.stats import norm

import glide_estimators as ge
from pytest_glide import Empirical, Gaussian, Judge, labels_needed

PUBLISHED = partial(ge.ppi_plus_plus, published=True)
Z = norm.ppf(0.975)


def their_interval(y_labeled, proxy_labeled, proxy_unlabeled, alpha):
    return ppi_mean_ci(y_labeled, proxy_labeled, proxy_unlabeled, alpha=alpha)


@pytest.mark.parametrize(
    ("method", "scenario", "variance", "half_width"),
    [
        (PUBLISHED, Gaussian(correlation=0.5), 1, 0.1),
        (PUBLISHED, Gaussian(correlation=0.9), 1, 0.07),
        (PUBLISHED, Judge(0.7, 0.9, 0.8, n_unlabeled=5000), 0.21, 0.025),
        (their_interval, Judge(0.5, 0.9, 0.9, n_unlabeled=2000), 0.25, 0.03),
    ],
)
def test_the_cheapest_pair_in_a_fixed_pool(method, scenario, variance, half_width):
    # Where predictions are all but free, ppi_py uses the whole pool and the fewest labels.
    pool = scenario.n_labeled + scenario.n_unlabeled
    worth = variance * (Z / half_width) ** 2
    theirs = ppi_power(scenario.correlation, 0, 1, 1e-9, effective_n=worth, n_max=pool)
    assert theirs["n"] + theirs["N"] == pool
    ours = labels_needed(method, scenario, half_width=half_width)
    assert ours.labels == pytest.approx(theirs["n"], rel=0.05)


def test_the_cheapest_pair_from_a_pilot():
    rng = np.random.default_rng(0)
    human = (rng.random(300) < 0.6).astype(float)
    judge = np.where(rng.random(300) < 0.88, human, 1 - human)
    worth = human.var() * (Z / 0.025) ** 2
    theirs = ppi_mean_power(human, judge, cost_Y=1, cost_Yhat=0.02, effective_n=worth)
    scenario = Empirical(human, judge, n_labeled=theirs["n"], n_unlabeled=theirs["N"])
    ours = labels_needed(PUBLISHED, scenario, half_width=0.025)
    assert ours.labels == pytest.approx(theirs["n"], rel=0.05)
    assert ours.low < theirs["n"] < ours.high
