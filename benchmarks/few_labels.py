"""The default estimators beside their published formulas, with few labels and in time.

    python -m benchmarks.few_labels [--real-data DIR] [GROUP ...]

It takes about five minutes.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from runpy import run_path
from time import process_time
from timeit import Timer

import numpy as np
from threadpoolctl import threadpool_limits

import conftest
import glide_estimators as reference
from pytest_glide import Empirical, Gaussian, Scenario, Stream

from .comparing import hard, show, tested

COMPARED = ["misses at 0.90", "at 0.95", "as published", "at 0.95", "width over published"]


def _compared(name: str, scenario: Scenario) -> list[str]:
    ours, paper = (tested(method, scenario, 20_000) for method in (name, hard.published(name)))
    wider = ours.width_mean[0] / paper.width_mean[0]
    misses = [f"{missed:.2f}α" for missed in [*ours.missed, *paper.missed]]
    return [*misses, f"{wider:.2f}" if 0 < wider < np.inf else "–"]


def cases() -> None:
    rows = (
        [f"`{c.estimator}`", c.setting, *_compared(c.estimator, c.scenario)] for c in hard.CASES
    )
    show(rows, ["estimator", "setting", *COMPARED])


def real(folder: Path) -> None:
    data = run_path("tests/estimating/test_real_data.py")
    rows = []
    for name in data["NAMES"]:
        y, proxy = data["read"](folder, name)
        for n in (30, 100):
            scenario = Empirical(y, proxy, n_labeled=n)
            rows.append([name, f"{n}", *_compared("ppi_plus_plus", scenario)])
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
        group.__name__: group for group in (cases, priors, speed)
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
