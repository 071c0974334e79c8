"""A user's own simulator, and one design against another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import glide_estimators as ge
from pytest_glide import (
    Active,
    Baselines,
    Binary,
    Clustered,
    Custom,
    Gaussian,
    InputError,
    Scenario,
    Stratified,
    dataset,
    evaluate,
)


def table_of(estimator, scenario, **options):
    options = {"levels": 0.9, "replications": 600} | options
    return evaluate(estimator, scenario, **options).set_index("estimator")


def as_simulator(scenario, convert=np.asarray):
    def simulate(rng):
        return {name: convert(column[0]) for name, column in scenario.draw(rng, 1).items()}

    return Custom(simulate, truth=scenario.truth)


@pytest.mark.parametrize(
    "convert", [np.asarray, pd.Series, lambda a: [None if v != v else v for v in a]]
)
@pytest.mark.parametrize(
    ("estimator", "scenario"),
    [
        (lambda y_labeled: ge.true_only(y_labeled), Binary(n_labeled=100, n_unlabeled=50)),
        (ge.asi, Active(n_labeled=100, n_unlabeled=150)),
        (ge.stratified_ppi_plus_plus, Stratified((80, 80), (0.1, 0.8), (0.1, 0.7), 0.5, 0, 80)),
        (ge.clustered_ppi_plus_plus, Clustered(n_clusters=40, n_labeled_clusters=20)),
    ],
    ids=["uniform", "pi", "groups", "clusters"],
)
def test_a_simulator_gets_the_baselines_and_the_label_count_of_its_design(
    estimator, scenario, convert
):
    own, built_in = (
        table_of(estimator, s, replications=150)
        for s in (as_simulator(scenario, convert), scenario)
    )
    assert own.errors.sum() == 0
    assert own.n_labeled.tolist() == pytest.approx(built_in.n_labeled.tolist(), rel=0.04)
    assert own.width_mean.tolist() == pytest.approx(built_in.width_mean.tolist(), rel=0.05)
    assert own.ess.iloc[0] == pytest.approx(built_in.ess.iloc[0], rel=0.1)


def plain_mean(y_true):
    labels = y_true[~np.isnan(y_true)]
    return ge.Estimate(labels.mean(), labels.std(ddof=1) / len(labels) ** 0.5)


def plain_proxy(y_proxy, alpha):
    (count,) = y_proxy.shape
    return ge.Estimate(y_proxy.mean(), y_proxy.std(ddof=1) / count**0.5).interval(1 - alpha)


@dataclass(frozen=True)
class OwnBaselines(Scenario):
    truth = 0.55
    baselines = Baselines(plain_mean, plain_proxy)

    def draw(self, rng, size):
        return Gaussian(n_labeled=50, n_unlabeled=50).draw(rng, size)


def test_a_users_baselines_need_not_be_vectorized():
    table = table_of(plain_mean, OwnBaselines())
    assert table.errors.tolist() == [0, 0, 0]
    assert (table.ess_ratio.iloc[0], table.n_labeled.iloc[0]) == (1, 50)
    assert table.width_mean["Proxy only"] == pytest.approx(2 * 1.645 / 10, rel=0.02)


def test_a_drawn_truth_is_shown():
    data = dataset(Custom(lambda rng: {"x": (truth := rng.normal()) + 1, "truth": truth}), 3)
    assert data["x"] == data["truth"] + 1


def priced(rng, n, price, spread=0.0):
    return {"x": rng.normal(size=n), "cost": n * price * rng.lognormal(-(spread**2) / 2, spread)}


def known_variance(x):
    return ge.Estimate(x.mean(axis=-1), x.shape[-1] ** -0.5 + 0 * x[..., 0])


def test_two_designs_are_compared_per_unit_of_cost():
    cheap, dear = Custom(priced, 0, n=40, price=1, spread=0.5), Custom(priced, 0, n=10, price=3)
    options = {"baseline": known_variance, "baseline_scenario": dear, "vectorized": True}
    tables = [table_of(known_variance, cheap, seed=seed, **options) for seed in range(30)]
    ratios, errors = np.transpose([(t.ess_ratio.iloc[0], t.ess_ratio_se.iloc[0]) for t in tables])
    assert ratios.mean() == pytest.approx(3, abs=4 * errors.mean() / 30**0.5)
    assert ratios.std() == pytest.approx(errors.mean(), rel=0.45)
    assert tables[0].cost.tolist() == pytest.approx([40, 30], rel=0.1)
    verdicts = [
        table_of(known_variance, cheap, ratio=r, replications=None, **options).verdict.iloc[0]
        for r in (2.5, 3.5)
    ]
    assert verdicts == ["pass", "fail"]


def test_with_no_costs_two_designs_are_compared_per_label():
    table = table_of(
        ge.ppi_plus_plus,
        Binary(correlation=0.9),
        baseline_scenario=Gaussian(true_std=0.4975, n_labeled=100),
        vectorized=True,
    )
    assert table.ess.iloc[0] == pytest.approx(500 / (1 - 0.81 * 2 / 3), rel=0.05)
    assert table.width_mean["True only, other design"] > 2 * table.width_mean["True only"]


def test_one_design_with_a_cost_and_one_without_are_refused():
    plain = Custom(lambda rng: {"x": rng.normal(size=9)}, truth=0)
    with pytest.raises(InputError, match="both or neither"):
        table_of(
            known_variance,
            plain,
            baseline=known_variance,
            baseline_scenario=Custom(priced, 0, n=9, price=1),
        )
