"""Registers the reference estimators, as a user would register their own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import glide_estimators as reference
from pytest_glide import (
    Active,
    Binary,
    Clustered,
    Gaussian,
    MultiProxy,
    Scenario,
    Stratified,
    Stream,
    register,
)

Array = NDArray[np.float64]


def register_all(scenario: Scenario, *estimators: Callable[..., Any]) -> None:
    for estimator in estimators:
        register(estimator, scenario=scenario, vectorized=True)


register(reference.proxy_only, vectorized=True, expect="invalid")
register_all(Binary(), reference.true_only, reference.ppi, reference.ppi_plus_plus, reference.ptd)
register_all(Gaussian(quantile=0.75, n_labeled=200, n_unlabeled=200), reference.true_only_quantile)
register_all(MultiProxy(), reference.multi_ppi_plus_plus, reference.multi_ptd)
register_all(
    Stratified(),
    reference.stratified_true_only,
    reference.stratified_ppi_plus_plus,
    reference.stratified_ptd,
)
register_all(Active(), reference.weighted_true_only, reference.asi, reference.weighted_ptd)
register_all(
    Clustered(),
    reference.clustered_true_only,
    reference.clustered_ppi_plus_plus,
    reference.clustered_ptd,
)

STREAM = Stream(Binary(n_labeled=500, n_unlabeled=1500), start=10)
PRIORS = {
    "gaussian": reference.GaussianPrior(0.1),
    "laplace": reference.LaplacePrior(0.1),
    "student": reference.StudentPrior(0.1),
}
register_all(STREAM, reference.classical_sequence)
for name, sequence in {
    "ppi": reference.ppi_sequence,
    "ppi++": reference.ppi_plus_plus_sequence,
}.items():
    register_all(STREAM, sequence)
    for kind, prior in PRIORS.items():
        assisted = partial(sequence, prior=prior)
        register(assisted, name=f"{name}_{kind}_sequence", scenario=STREAM, vectorized=True)
register(
    reference.ppi_plus_plus_sequence,
    name="growing_pool_sequence",
    scenario=STREAM.vary(growing=True),
    vectorized=True,
)
register(
    partial(reference.ppi_plus_plus_sequence, prior=PRIORS["gaussian"]),
    name="growing_pool_gaussian_sequence",
    scenario=STREAM.vary(growing=True),
    vectorized=True,
)


@register(scenario=Stream(Gaussian(quantile=0.5, n_labeled=100, n_unlabeled=200)), vectorized=True)
def median_sequence(y_labeled: Array, proxy_labeled: Array, proxy_unlabeled: Array) -> Any:
    loss = reference.quantile_loss(0.5)
    return reference.loss_sequence(
        loss, y_labeled, proxy_labeled, proxy_unlabeled, search=(-1, 2), resolution=31
    )


@register(scenario=STREAM.vary(start=200), vectorized=True, expect="invalid")
def fixed_time_at_every_step(y_labeled: Array) -> reference.Estimate:
    n = np.arange(1, y_labeled.shape[-1] + 1)
    mean = y_labeled.cumsum(axis=-1) / n
    return reference.Estimate(mean, np.sqrt(mean * (1 - mean) / n))
