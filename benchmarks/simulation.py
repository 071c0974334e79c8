"""``simulate`` against a loop written by hand, and ``performance`` on a million rows."""

import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pytest_glide import Custom, grid, performance, simulate

from .timing import Result, cost, duration, processor_seconds, seconds

REPLICATIONS = 1000
SIZES = [50, 100]


def draw(rng: np.random.Generator, n: int) -> dict[str, Any]:
    return {"x": rng.standard_t(3, n)}


def huber(steps: int) -> Callable[..., dict[str, float]]:
    def fit(x: Any) -> dict[str, float]:
        centre = 0.0
        for _ in range(steps):
            centre += np.clip(x - centre, -1.345, 1.345).mean()
        return {"estimate": centre, "se": x.std() / len(x) ** 0.5}

    return fit


def simulation() -> Iterator[Result]:
    """Processor time, with the rivals taking turns, since the gap is smaller than most noise."""
    example = draw(np.random.default_rng(0), max(SIZES))
    method = huber(round(0.1 / seconds(lambda: huber(100)(**example), repeat=9)))
    settings = grid(Custom(draw, truth=0, n=SIZES[0]), n=SIZES)

    def by_hand() -> object:
        rng, rows = np.random.default_rng(0), []
        for n, replication in product(SIZES, range(REPLICATIONS)):
            rows.append({"n": n, "replication": replication, **method(**draw(rng, n))})
        return pd.DataFrame(rows)

    def with_store() -> object:
        with tempfile.TemporaryDirectory() as folder:
            return simulate(method, settings, replications=REPLICATIONS, store=folder)

    rivals = by_hand, lambda: simulate(method, settings, replications=REPLICATIONS), with_store
    rounds = [[processor_seconds(work) for work in rivals] for _ in range(7)]
    loop, plain, stored = np.min(rounds, axis=0) / (REPLICATIONS * len(SIZES))
    yield cost("`simulate` of a 1 ms method, against a loop", loop, plain, 1.15)
    yield cost("the same with a new store", loop, stored, 1.15)

    fits = _million_rows()
    taken = seconds(lambda: performance(fits, truth=0, by=["n", "errors"], reference="a", null=0))
    yield Result("seconds for `performance` on a million rows", taken, 1, duration(taken), True)


def _million_rows() -> pd.DataFrame:
    """Shuffled, with text for two of the factors and 2% of the fits failed."""
    rng = np.random.default_rng(0)
    levels: list[Any] = [range(10), ["normal", "t", "skewed", "mixed", "binary"], list("abcd")]
    index = pd.MultiIndex.from_product(
        [*levels, range(5000)], names=["n", "errors", "method", "rep"]
    )
    fits = index.to_frame(index=False).sample(frac=1, random_state=0)
    estimate = np.where(rng.random(len(fits)) < 0.02, np.nan, rng.normal(size=len(fits)))
    return fits.assign(estimate=estimate, se=rng.uniform(0.8, 1.2, len(fits)))
