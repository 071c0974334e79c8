"""Coverage and width of the default estimators with few labels, and what they cost in time.

    python -m benchmarks.few_labels [--real-data DIR] [GROUP ...]

It takes about ten minutes.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from time import process_time
from timeit import Timer
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import conftest
import glide_estimators as reference
from pytest_glide import Binary, Clustered, Empirical, Gaussian, Scenario, Stream

from .comparing import hard, show, tested

COMPARED = ["misses at 0.90", "at 0.95", "as published", "at 0.95", "width over published"]


def binary(labels: int, rate: float, correlation: float, pool: int, lean: float) -> Binary:
    """At a ``lean`` of 1 the proxy's only errors are false passes, and at −1 false failures."""
    odds = rate / (1 - rate) * max(correlation + 1e-9, 0.1) ** (-2 * lean)
    return Binary(rate, odds / (1 + odds), correlation, labels, pool)


def grid() -> None:
    """The constants of the correction were chosen on settings like these."""
    settings = product(
        (20, 30, 50, 100, 200, 500),
        (0.01, 0.05, 0.1, 0.3, 0.5, 0.7, 0.9, 0.95, 0.99),
        (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97),
        (200, 2000, 100_000),
        (-1, 0, 1),
    )
    methods = {"default": "ppi_plus_plus", "published": hard.published("ppi_plus_plus")}
    _summary([binary(*s) for s in settings if s[2] or not s[4]], [0.9, 0.95], methods)


def random() -> None:
    """Settings and levels that played no part in choosing the constants."""
    rng = np.random.default_rng(20)

    def setting() -> Binary:
        labels, rate, pool = np.exp(rng.uniform(np.log([20, 0.01, 200]), np.log([500, 0.5, 1e5])))
        rate = rng.choice([rate, 1 - rate])
        return binary(round(labels), rate, rng.uniform(0, 0.97), round(pool), rng.uniform(-1, 1))

    _summary([setting() for _ in range(600)], [0.8, 0.9, 0.95, 0.99], {"default": "ppi_plus_plus"})


def _summary(settings: list[Binary], levels: list[float], methods: dict[str, Any]) -> None:
    rows = []
    for name, method in methods.items():
        cells = tested(method, list(settings), 10_000, levels=levels)
        for level, some in cells.groupby("level"):
            # The largest of many noisy figures is too large, so the suspects are measured afresh.
            suspects = [
                settings[study] for study in some.nlargest(len(settings) // 51, "missed").study
            ]
            again = tested(method, list(suspects), 300_000, levels=level, seed=1)
            wider = some.width_mean / [_wilson_width(s, level) for s in settings]
            misses = f"{again.missed.max():.2f}α", f"{some.missed.mean():.2f}α"
            rows.append([name, f"{level}", *misses, f"{wider.mean():.3f}", f"{wider.max():.2f}"])
    print(f"PPI++ in {len(settings):,} settings")
    show(rows, ["", "level", "most misses", "mean misses", "mean width over Wilson's", "most"])


def _wilson_width(setting: Binary, level: Any) -> float:
    n = setting.n_labeled
    ones = np.arange(n + 1)
    lower, upper = hard.wilson(np.array([0.0, 1.0]), level, np.transpose([n - ones, ones]))
    return float(stats.binom.pmf(ones, n, setting.true_mean) @ (upper - lower))


def _compared(name: str, scenario: Scenario) -> list[str]:
    ours, paper = (tested(method, scenario, 40_000) for method in (name, hard.published(name)))
    wider = ours.width_mean[0] / paper.width_mean[0]
    misses = [f"{missed:.2f}α" for missed in [*ours.missed, *paper.missed]]
    return [*misses, f"{wider:.2f}" if 0 < wider < np.inf else "–"]


def cases() -> None:
    rows = (
        [f"`{c.estimator}`", c.setting, *_compared(c.estimator, c.scenario)] for c in hard.CASES
    )
    show(rows, ["estimator", "setting", *COMPARED])


def clusters() -> None:
    """Random clustered settings, which played no part in choosing the correction."""
    rng, settings = np.random.default_rng(1), []
    for _ in range(100):
        rate, labeled = 1 - 0.5 * 30 ** -rng.random(), int(10 * 15 ** rng.random())
        sizes = [(1, 3, 5, 7, 9), (2,), (5,), (20,), (1, 2, 20)][rng.integers(5)]
        icc = max(rng.uniform(-0.2, 0.9), 0)
        settings.append(
            Clustered(rate, rate, rng.uniform(0, 0.9), 4 * labeled, labeled, sizes, icc)
        )
    rows = []
    for name in ("clustered_true_only", "clustered_ppi_plus_plus"):
        ours, paper = (tested(m, list(settings), 2000) for m in (name, hard.published(name)))
        suspects = [settings[study] for study in set(ours.nlargest(6, "missed").study)]
        most = tested(name, list(suspects), 30_000, seed=1).missed.max(), paper.missed.max()
        wider = (ours.width_mean / paper.width_mean).median()
        rows.append([f"`{name}`", *(f"{missed:.2f}α" for missed in most), f"{wider:.2f}"])
    show(rows, ["estimator", "most misses", "as published", "median width over published"])


def real(folder: Path) -> None:
    frame = pd.read_csv(folder / "politeness.csv")
    data = {"politeness": (frame.human.to_numpy(), frame.llm.to_numpy())}
    for name in ("galaxies", "forest", "gene_expression"):
        with np.load(folder / f"{name}.npz") as arrays:
            data[name] = arrays["Y"], arrays["Yhat"]
    rows = [
        [name, f"{n}", *_compared("ppi_plus_plus", Empirical(*columns, n_labeled=n))]
        for (name, columns), n in product(data.items(), (30, 50))
    ]
    show(rows, ["data", "labels", *COMPARED])


def priors() -> None:
    """The boundary that is not proved, where the pool's error matters most."""
    worst = []
    for correlation, pool, scale, bias in product(
        (0.1, 0.5, 0.9, 0.99), (1000, 4000), (0.003, 0.1, 1), (0, 0.05)
    ):
        stream = Stream(Gaussian(0, bias, correlation, 1000, pool), start=10)
        for sequence in (reference.ppi_sequence, reference.ppi_plus_plus_sequence):
            assisted = partial(sequence, prior=reference.GaussianPrior(scale))
            worst.append(tested(assisted, stream, 1000, vectorized=True).missed.to_numpy())
    misses = [f"{missed:.2f}α" for missed in np.max(worst, axis=0)]
    show([[f"{len(worst)}", *misses]], ["settings", "most misses at 0.90", "at 0.95"])


def speed() -> None:
    def studies() -> Iterator[tuple[str, Scenario, int]]:
        for name, scenario in hard.PUBLISHED_SETTINGS.items():
            yield name, scenario, 1000 if "ptd" in name or "clustered" in name else 50_000
        yield "ppi_plus_plus", Gaussian(), 2000
        yield (
            "ppi_plus_plus",
            next(c.scenario for c in hard.CASES if "ratings" in c.setting),
            20_000,
        )
        for name in ("classical_sequence", "ppi_sequence", "ppi_plus_plus_sequence"):
            yield name, conftest.STREAM, 1000
            yield name, Stream(Gaussian(n_unlabeled=1500)), 1000

    rows = []
    for name, scenario, replications in studies():
        ours, paper = (
            min(Timer(partial(tested, m, scenario, replications), timer=process_time).repeat(3, 1))
            for m in (name, hard.published(name))
        )
        rows.append([f"`{name}`", scenario.family, f"{ours / paper:.2f}"])
    show(rows, ["estimator", "scenario", "a study's time over the published formula's"])


def main() -> None:
    groups: dict[str, Callable[[], None]] = {
        group.__name__: group for group in (grid, random, cases, clusters, priors, speed)
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks.few_labels")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--real-data", type=Path, help="the folder with galaxies.npz and the rest")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(groups):
        parser.error(f"There is no group {unknown.pop()!r}. Choose from {', '.join(groups)}.")
    with threadpool_limits(1):
        if options.real_data:
            real(options.real_data)
        for name in options.groups or groups:
            groups[name]()


if __name__ == "__main__":
    main()
