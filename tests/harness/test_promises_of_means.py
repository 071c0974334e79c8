"""Both promises of the criteria on means and ranks, by simulation at their edges.

A chance of 1e-6 cannot be seen, so ``false_failure`` is 0.01 here. ``benchmarks/means.py`` runs
more shapes, and the default.
"""

from functools import partial

import pytest
from scipy import stats

from benchmarks.means import SHAPES, errors, losses, ranks, shares, verdicts
from pytest_glide import Rule
from pytest_glide.criteria.bias import Bias
from pytest_glide.criteria.bounded_mean import mean_at_most
from pytest_glide.criteria.expected_loss import UnboundedLoss
from pytest_glide.criteria.uniform_ranks import UniformRanks

RUNS, RULE = 600, Rule(false_failure=0.01)
MOST = stats.binom.isf(1e-3, RUNS, 0.01) / RUNS
HOLD = ["normal", "exponential", "t(3)", "lognormal(1)", "1 in 50"]
run = partial(verdicts, runs=RUNS, most=4000)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", HOLD)
def test_bias(name, sign):
    assert run(Bias(RULE), errors(SHAPES[name], 0.1 * sign)).failed <= MOST
    faulty = run(Bias(RULE), errors(SHAPES[name], 0.3 * sign))
    assert faulty.passed <= MOST
    assert faulty.failed > 0.8


@pytest.mark.parametrize("name", HOLD)
def test_a_mean_without_bounds(name):
    assert run(UnboundedLoss(RULE, 1), losses(SHAPES[name], 1.1)).failed <= MOST
    assert run(UnboundedLoss(RULE, 1), losses(SHAPES[name], 1.3)).passed <= MOST


def test_the_approximation_fails_where_the_manual_says():
    assert run(Bias(RULE), errors(SHAPES["1 in 1,000"], 0)).failed > 0.3


@pytest.mark.parametrize("concentration", [0.1, 2, 100])
def test_shares(concentration):
    criterion = mean_at_most(RULE, 0.1, 0.1, bold=True)
    assert run(criterion, shares(0.11, concentration)).failed <= MOST
    assert run(criterion, shares(0.13, concentration)).passed <= MOST


@pytest.mark.parametrize(
    "off", [ranks, lambda by: ranks(-by), lambda by: ranks(0, 1 / (1 + by / 1.6449))]
)
def test_ranks(off):
    criterion = UniformRanks(Rule(0.05, 0.01, 0.25))
    assert run(criterion, off(0.05)).failed <= MOST
    faulty = run(criterion, off(0.25))
    assert faulty.passed <= MOST
    assert faulty.failed > 0.9


def test_a_correct_method_passes_soon():
    assert run(Bias(Rule()), errors(SHAPES["normal"], 0)).replications < 240
    assert run(UniformRanks(Rule(0.05, detect=0.25)), ranks(0)).replications < 1490
