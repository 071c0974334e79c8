"""DoubleML's coverage study of the partially linear model, as a slow library would run it.

The design is that of Chernozhukov et al. (2018), which DoubleML ships. The learners are quick
ones, and the budget keeps a run short. With ``--glide-store``, each run goes on from the last,
until every cell is settled.
"""

import pytest
from doubleml import DoubleMLData, DoubleMLPLR
from doubleml.plm.datasets import make_plr_CCDDHNR2018
from sklearn.linear_model import Lasso, LinearRegression

from pytest_glide import Custom

THETA = 0.5
LEARNERS = {"ols": LinearRegression(), "lasso": Lasso(alpha=0.02)}
SCORES = ["partialling out", "IV-type"]


def draw(rng):
    """DoubleML draws from NumPy's global generator, which is seeded for every dataset."""
    return {"data": make_plr_CCDDHNR2018(500, 20, THETA, return_type="DataFrame")}


PARTIALLY_LINEAR = Custom(draw, truth=THETA)


def configuration(learner, score):
    def partially_linear(data):
        roles = DoubleMLData(data, "y", "d")
        outcome_learner = learner if score == "IV-type" else None
        model = DoubleMLPLR(roles, learner, learner, outcome_learner, score=score)
        return model.fit()

    return partially_linear


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("learner", LEARNERS)
def test_coverage(learner, score, coverage_check):
    method = configuration(LEARNERS[learner], score)
    coverage_check(method, PARTIALLY_LINEAR, levels=[0.9, 0.95], budget=200)


def test_the_budget_is_enough_to_reject_a_learner_that_learns_nothing(coverage_check):
    method = configuration(Lasso(alpha=10), "partialling out")
    coverage_check(method, PARTIALLY_LINEAR, levels=0.95, budget=100, expect="invalid")
