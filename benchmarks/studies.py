"""Whole studies through ``evaluate``, per replication."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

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
    dataset,
    evaluate,
)

from . import rivals
from .rivals import CORRELATIONS, LEVELS
from .timing import Result, cost, seconds, speedup


def per_replication(
    estimator: Callable[..., Any], scenario: Scenario, replications: int, **options: Any
) -> float:
    options = {"levels": 0.9, "vectorized": True} | options
    return (
        seconds(lambda: evaluate(estimator, scenario, replications=replications, **options))
        / replications
    )


def published() -> Iterator[Result]:
    grid = [Binary(correlation=correlation) for correlation in CORRELATIONS]
    formula = partial(reference.ppi_plus_plus, published=True)
    study = partial(evaluate, formula, grid, levels=LEVELS, vectorized=True)
    ours = seconds(partial(study, replications=20_000)) / 20_000 / len(grid)
    glide = seconds(
        lambda: [rivals.glide_loop("PPI", rivals.uniform, r, LEVELS, 100) for r in CORRELATIONS]
    )
    by_hand = seconds(lambda: [rivals.numpy_loop(r, 1000) for r in CORRELATIONS])
    yield speedup(
        "Published PPI++ study, against GLIDE's loop", glide / 100 / len(grid), ours, 1200
    )
    yield speedup("The same, against hand-vectorized NumPy", by_hand / 1000 / len(grid), ours, 5)


def designs() -> Iterator[Result]:
    studies: list[tuple[Any, Scenario, str, rivals.Replication]] = [
        (reference.asi, Active(), "ASI", rivals.active),
        (reference.stratified_ppi_plus_plus, Stratified(), "StratifiedPPI", rivals.stratified),
        (reference.clustered_ppi_plus_plus, Clustered(), "ClusteredPPI", rivals.clustered),
        (reference.multi_ppi_plus_plus, MultiProxy(), "MultiPPI", rivals.several),
        (reference.ptd, Binary(), "PTD", rivals.uniform),
        (reference.weighted_ptd, Active(), "IPWPTD", rivals.active),
        (reference.stratified_ptd, Stratified(), "StratifiedPTD", rivals.stratified),
        (reference.clustered_ptd, Clustered(), "ClusteredPTD", rivals.clustered),
        (reference.multi_ptd, MultiProxy(), "MultiPTD", rivals.several),
    ]
    for ours, scenario, theirs, design in studies:
        time = per_replication(partial(ours, published=True), scenario, 5000, levels=LEVELS)
        loop = seconds(partial(rivals.glide_loop, theirs, design, 0.5, LEVELS, 20)) / 20
        yield speedup(
            f"`{ours.__name__}` study, against GLIDE's loop",
            loop,
            time,
            20 if "PTD" in theirs else 100,
        )


def overhead() -> Iterator[Result]:
    theirs = rivals.glide_method("PPI")
    # As many calls as the harness makes below, so that the two timings are equally noisy.
    samples = [dataset(Binary(), index) for index in range(200)] * 25

    def bare_loop() -> None:
        for sample in samples:
            theirs(sample["y_true"], sample["y_proxy"], confidence_level=0.9)

    alone = seconds(bare_loop) / len(samples)
    ours = per_replication(theirs, Binary(), 5000, vectorized=False)
    loop = seconds(partial(rivals.glide_loop, "PPI", rivals.uniform, 0.5, [0.9], 500)) / 500
    yield speedup("`glide-py`'s PPI at one level, against GLIDE's loop", loop, ours, 2.5)
    yield cost("The same, over the estimator's own time", alone, ours, 1.15)

    def idle(y_true: Any, y_proxy: Any) -> tuple[Any, Any]:
        return y_proxy[:, 0] - 9, y_proxy[:, 0] + 9

    rng = np.random.default_rng(0)
    draws: dict[Any, Any] = {Binary: rng.random, Gaussian: rng.standard_normal}
    for kind, draw in draws.items():
        for rows, replications in [(1500, 10_000), (999_999, 30)]:
            scenario = kind(n_labeled=rows // 3, n_unlabeled=2 * rows // 3)
            # A number for each row's outcome and one for its proxy.
            numbers = seconds(partial(draw, (2, 150_000))) * rows / 150_000
            harness = per_replication(idle, scenario, replications)
            yield cost(
                f"Harness on {rows:,} {kind.__name__} rows, over drawing them", numbers, harness, 2
            )


def sequences() -> Iterator[Result]:
    def stream(steps: int) -> Stream:
        return Stream(Gaussian(correlation=0.8, n_labeled=steps, n_unlabeled=2 * steps))

    def refit(y_labeled: Any, proxy_labeled: Any, proxy_unlabeled: Any) -> list[object]:
        y_true = np.r_[np.full(len(proxy_unlabeled), np.nan), y_labeled]
        y_proxy = np.r_[proxy_unlabeled, proxy_labeled]
        ends = range(len(proxy_unlabeled) + 3, len(y_true) + 1)
        return [reference.ppi_plus_plus(y_true[:n], y_proxy[:n]).interval(0.9) for n in ends]

    plain = per_replication(reference.ppi_plus_plus_sequence, stream(1000), 1000)
    refits = seconds(lambda: [refit(**dataset(stream(1000), index)) for index in range(5)]) / 5
    yield speedup("1,000 paths of 1,000 steps, against refitting each step", refits, plain, 100)
    longer = per_replication(reference.ppi_plus_plus_sequence, stream(10_000), 1000)
    yield cost("Ten times the steps", plain, longer, 12)
    priors = [reference.GaussianPrior(0.1), reference.StudentPrior(0.1)]
    assisted = [partial(reference.ppi_plus_plus_sequence, prior=prior) for prior in priors]
    gaussian, student = (per_replication(method, stream(1000), 1000) for method in assisted)
    yield cost("Student-t prior over Gaussian, in a study", gaussian, student, 5)
    path = dataset(stream(1000), 0)
    gaussian, student = (seconds(lambda m=method: m(**path).interval()) for method in assisted)  # type: ignore[misc]
    yield cost("The same, by hand on one path", gaussian, student, 5)


def scaling() -> Iterator[Result]:
    few, many = (
        n * per_replication(reference.ppi_plus_plus, Binary(), n) for n in (100_000, 1_000_000)
    )
    yield cost("Ten times the replications", few, many, 12)
    for rows in (1000, 10_000, 100_000):
        small, large = (
            per_replication(
                reference.ppi_plus_plus,
                Gaussian(n_labeled=n // 2, n_unlabeled=n // 2),
                10**7 // rows,
            )
            for n in (rows, 10 * rows)
        )
        yield cost(f"Ten times the rows, from {rows:,}", small, large, 12)
