"""What each kind of claim costs, and what the harness adds to a library's own time."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy import stats

from pytest_glide import Custom, dataset, evaluate

from .timing import Result, cost, seconds


def regression(rng: np.random.Generator) -> dict[str, Any]:
    X = rng.normal(size=(200, 20))
    return {"y": X.sum(axis=1) + rng.normal(size=200), "X": X}


def two_samples(rng: np.random.Generator) -> dict[str, Any]:
    return {"a": rng.normal(size=64), "b": rng.normal(size=64)}


def coordinates() -> Iterator[Result]:
    def z_intervals(x: Any, confidence_level: float) -> Any:
        half = stats.norm.ppf((1 + confidence_level) / 2)
        return {"lower": x - half, "upper": x + half}

    def measured(count: int) -> tuple[float, float]:
        scenario = Custom(lambda rng: {"x": rng.normal(size=count)}, np.zeros(count))
        study = partial(evaluate, z_intervals, scenario, levels=0.9, replications=5000)
        took = seconds(study, repeat=1)
        tracemalloc.start()
        study()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return took, peak / 1e6

    (few, less), (many, more) = measured(500), measured(5000)
    yield cost("5,000 coordinates over 500, in time", few, many, 12)
    detail = f"{more:,.0f} MB against {less:,.0f} MB"
    yield Result("The same, in memory", more / less, 12, detail, at_most=True)


def claims() -> Iterator[Result]:
    def every(y: Any, X: Any, alpha: float) -> Any:
        return sm.OLS(y, X).fit().conf_int(alpha)

    def first(y: Any, X: Any, alpha: float) -> Any:
        return every(y, X, alpha)[0]

    def study(method: Callable[..., Any], truth: Any) -> float:
        scenario = Custom(regression, truth)
        return seconds(partial(evaluate, method, scenario, levels=0.9, replications=1000)) / 1000

    one, twenty = study(first, 1), study(every, [1] * 20)
    yield cost("Twenty coordinates of statsmodels' OLS, over one", one, twenty, 1.5)

    scenario = Custom(two_samples)
    samples = [dataset(scenario, index) for index in range(20)] * 100
    alone = seconds(lambda: [stats.ttest_ind(**sample) for sample in samples], repeat=5)
    checked = seconds(
        partial(evaluate, stats.ttest_ind, scenario, alpha=0.05, replications=2000), repeat=5
    )
    yield cost("SciPy's t test in a check, over its own time", alone / 2000, checked / 2000, 1.15)
