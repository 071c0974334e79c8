"""GLIDE's studies on its own simulators and samplers, with no subclass."""

import glide.estimators as glide
import numpy as np
import pytest
from glide import samplers, simulators

from pytest_glide import Custom

annotate = simulators.simulate_annotation


def seeds(rng):
    return rng.integers(2**32, size=2).tolist()


def uniform(rng, correlation):
    data, labels = seeds(rng)
    y, f = simulators.generate_binary_dataset(1500, 0.55, 0.5, correlation, data)
    return {
        "y_true": annotate(y, samplers.UniformSampler().sample(1500, 500, labels)),
        "y_proxy": f,
    }


def stratified(rng, correlation):
    data, labels = seeds(rng)
    means = [0.55, 0.4, 0.55, 0.5], [0.5, 0.45, 0.6, 0.55]
    correlations = correlation + np.array([-0.1, 0, -0.2, 0])
    draw = simulators.generate_stratified_binary_dataset
    y, f, groups = draw([500, 750, 750, 500], *means, correlations, data)
    chosen = samplers.StratifiedSampler().sample(f, groups, 500, "proportional", labels)
    return {"y_true": annotate(y, chosen), "y_proxy": f, "groups": groups}


def active(rng, correlation):
    data, labels = seeds(rng)
    draw = simulators.generate_binary_dataset_with_oracle_sampling
    y, f, uncertainty = draw(4400, 0.55, 0.5, correlation, data)
    pi, chosen = samplers.ActiveSampler().sample(uncertainty, 200, labels)
    return {"y_true": annotate(y, chosen), "y_proxy": f, "pi": pi}


@pytest.mark.parametrize(
    ("estimator", "study", "labels"),
    [
        (glide.PPIMeanEstimator(), Custom(uniform, truth=0.55, correlation=0.8), 500),
        (glide.StratifiedPPIMeanEstimator(), Custom(stratified, 0.495, correlation=0.8), 500),
        (glide.ASIMeanEstimator(), Custom(active, truth=0.55, correlation=0.8), 200),
    ],
    ids=["ppi", "stratified", "asi"],
)
def test_it_is_valid_and_worth_more_than_its_labels(estimator, study, labels, ess_at_least):
    result = ess_at_least(estimator.estimate, study, ratio=1.5, levels=0.9)
    print(result.table[["estimator", "coverage", "n_labeled", "ess", "ess_se"]])
    assert result.cells[0].n_labeled == pytest.approx(labels, rel=0.05)
    assert [cell.verdict for cell in result.comparisons] == ["pass", "fail"]


LABEL, PROXY, BUDGET = 50.0, 1.0, 25_000


def cost_optimal(rng):
    data, labels = seeds(rng)
    draw = simulators.generate_binary_dataset_with_oracle_sampling
    y, f, uncertainty = draw(6200, 0.55, 0.5, 0.8, data)
    sampler = samplers.CostOptimalSampler().fit(y[:200])
    # The sampler tries each distinct score as a threshold, so a few steps keep it quick.
    scores = np.ceil(20 * uncertainty[200:]) / 20
    pi, chosen = sampler.sample(scores, LABEL, PROXY, BUDGET, labels)
    # The 200 labels that tune the sampler are paid for too.
    cost = LABEL * (200 + np.nansum(chosen)) + PROXY * np.sum(pi > 0)
    return {"y_true": annotate(y[200:], chosen), "y_proxy": f[200:], "pi": pi, "cost": cost}


def labels_alone(rng):
    y, _ = simulators.generate_binary_dataset(500, 0.55, 0.5, 0.8, seeds(rng)[0])
    return {"y": y, "cost": LABEL * 500}


def test_the_cost_optimal_sampler_saves_cost(ess_at_least):
    (cell,) = ess_at_least(
        glide.ASIMeanEstimator().estimate,
        Custom(cost_optimal, truth=0.55),
        baseline=glide.ClassicalMeanEstimator().estimate,
        baseline_scenario=Custom(labels_alone, truth=0.55),
        ratio=1,
        levels=0.9,
    ).cells
    print(
        f"{cell.ess_ratio:.3f} ± {cell.ess_ratio_se:.3f} times as precise, at cost {cell.cost:,.0f}"
    )
    assert cell.ess_ratio - 6 * cell.ess_ratio_se > 1
